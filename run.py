#!/usr/bin/env python3
"""Run nbmail from this checkout, or its checks, setting up an environment first if it needs it.

python3 run.py [ARGUMENT...]        as `nbmail [ARGUMENT...]`
python3 run.py --test [ARGUMENT...] as `pytest [ARGUMENT...]`
python3 run.py --lint               lint, types and layers
python3 run.py --check              both of these
python3 run.py --translations       update and compile the catalogs of other languages
python3 run.py --package            build, in dist, a copy for this system that needs no Python

The environment is .venv, or the folder that NBMAIL_VENV names.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / os.environ.get("NBMAIL_VENV", ".venv")
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CHECKS = {
    "Python lint": ["-m", "ruff", "check", "."],
    "Formatting": ["-m", "ruff", "format", "--check", "."],
    "Types": ["-m", "mypy"],
    "Layers": ["-c", "from importlinter.cli import lint_imports_command; lint_imports_command()"],
    "JavaScript lint": ["-m", "deno", "lint"],
}
TOOLS = {"--translations": ("test", "tools.translations"), "--package": ("installer", "installers.build")}
"""The extra that each needs, and its module."""


def install(extra):
    marker = ENVIRONMENT / f"installed-{extra or 'app'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if marker.exists() and marker.read_text() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}; this happens once.", file=sys.stderr)
    if not any(ENVIRONMENT.glob("installed-*")) and subprocess.call([sys.executable, "-m", "venv", ENVIRONMENT]):
        sys.exit("Python cannot make a virtual environment. On Debian and Ubuntu: sudo apt install python3-venv")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", f".[{extra}]" if extra else "."], cwd=ROOT):
        sys.exit("The packages that nbmail needs could not be installed; pip says why above.")
    marker.write_text(wanted)


def test(arguments):
    install("test")
    # pytest-qt imports Qt before any test could say what it lacks.
    check = [PYTHON, "-m", "nbmail.system_check"]
    return subprocess.call(check) or subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)


def lint():
    """Run every static check, and return the names of those that fail."""
    install("lint")
    failed, environment = [], os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    for name, arguments in CHECKS.items():
        print(f"== {name}", flush=True)
        if subprocess.call([PYTHON, *arguments], cwd=ROOT, env=environment):
            failed.append(name)
    return failed


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036  (this script is what an older Python meets first)
        sys.exit("nbmail needs Python 3.11 or later.")
    if arguments[:1] == ["--test"]:
        return test(arguments[1:])
    if arguments in (["--lint"], ["--check"]):
        if failed := lint():
            sys.exit(f"Failed: {', '.join(failed)}.")
        return test([]) if arguments == ["--check"] else 0
    if arguments and arguments[0] in TOOLS:
        extra, module = TOOLS[arguments[0]]
        install(extra)
        return subprocess.call([PYTHON, "-m", module, *arguments[1:]], cwd=ROOT)
    install("")
    command = [PYTHON, "-m", "nbmail", *arguments]
    return subprocess.call(command) if os.name == "nt" else os.execv(PYTHON, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
