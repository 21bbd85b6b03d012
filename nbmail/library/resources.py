"""Find the files that ship with nbmail, such as the demo mailbox, the icons and the add-on."""

from importlib import resources
from pathlib import Path


def resource(*names: str) -> Path:
    return Path(str(resources.files("nbmail.resources")), *names)
