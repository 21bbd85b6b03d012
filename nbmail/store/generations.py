"""Replace a rebuildable file, even if it cannot be removed.

Windows removes no file that a program has open. The new file then gets a numbered name, and the old one is removed
when the database is next opened.
"""

import contextlib
import os
import re
from pathlib import Path

from nbmail.errors import failing_as
from nbmail.private_files import create_private

GENERATION = r"-rebuilt-(\d+)"
"""The pattern that follows the stem in the name of a replacement."""


def with_companions(path: Path) -> list[Path]:
    """List a database's files, in the order in which they can be removed."""
    return [path.with_name(path.name + suffix) for suffix in ("-wal", "-shm", "")]


def newest(first: Path) -> Path:
    """Return the file that is in use now, and remove the earlier ones that no program has open."""
    *earlier, last = (_named(first, number) for number in _numbers(first))
    for path in earlier:
        with contextlib.suppress(OSError):  # it is still open somewhere, and the next opening tries again
            _remove(path)
    return last


def start_again(first: Path) -> Path:
    """Replace the newest file with an empty one, and return its path."""
    number = _numbers(first)[-1]
    try:
        _remove(_named(first, number))
    except PermissionError:
        number += 1
    create_private(_named(first, number))
    return _named(first, number)


def _numbers(first: Path) -> list[int]:
    pattern, names = re.compile(rf"{re.escape(first.stem)}{GENERATION}\.sqlite"), []
    with failing_as("read", first.parent), contextlib.suppress(FileNotFoundError, NotADirectoryError):
        names = os.listdir(first.parent)
    return sorted([0, *(int(found[1]) for name in names if (found := pattern.fullmatch(name)))])


def _named(first: Path, number: int) -> Path:
    return first.with_stem(f"{first.stem}-rebuilt-{number}") if number else first


def _remove(path: Path) -> None:
    for file in with_companions(path):
        file.unlink(missing_ok=True)
