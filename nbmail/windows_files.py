"""Work around two limits of Windows: the length of a path, and renames that fail for a moment."""

import os
import time
from pathlib import Path

_ANY_LENGTH = "\\\\?\\"
_SHORT = 240
"""Windows refuses a path of 260 characters, and a folder of 248."""
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6) if os.name == "nt" else ()


def of_any_length(path: Path) -> Path:
    """Name a path so that Windows allows it, and all below it, to be long."""
    if os.name != "nt" or (name := os.path.abspath(path)).startswith(_ANY_LENGTH):
        return path
    return Path(f"{_ANY_LENGTH}UNC{name[1:]}" if name.startswith("\\\\") else _ANY_LENGTH + name)


def reachable(path: Path) -> Path:
    """Name a path so that Windows opens it. One that is short enough stays as the user knows it."""
    return of_any_length(path) if os.name == "nt" and len(str(path)) > _SHORT else path


def move(source: Path, target: Path) -> None:
    """Rename a file, replacing any at `target`. Windows refuses for a moment while it scans a new file."""
    for pause in _PAUSES:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)
