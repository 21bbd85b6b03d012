"""Print pip constraints that pin each dependency to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    if ">=" not in requirement.partition(";")[0]:
        raise SystemExit(f"{requirement} has no lowest version")
    print(requirement.replace(">=", "==", 1))
