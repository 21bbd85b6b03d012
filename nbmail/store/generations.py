"""Replace a rebuildable file that cannot be removed.

Windows removes no file that a program has open. There the new one takes the next name, and whoever opens it later
removes the old one.
"""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from nbmail.private_files import create_private

GENERATION = r"-rebuilt-(\d+)"
"""What follows the stem in the name of each but the first."""


def with_companions(path: Path) -> list[Path]:
    """List a database's files, in the order in which they can be removed."""
    return [path.with_name(path.name + suffix) for suffix in ("-wal", "-shm", "")]


@contextlib.contextmanager
def folder_lock(folder: Path, to_remove: bool = False) -> Iterator[None]:
    """Keep a database's opening and closing apart from its removal, which would mix old files with new ones.

    Windows needs no lock, since it removes nothing that is open. Some network drives have none.
    """
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX if to_remove else fcntl.LOCK_SH)
        yield


def newest(first: Path) -> Path:
    """Find the file that is in use now, and remove those before it that nothing holds any more."""
    *earlier, last = (_named(first, number) for number in _numbers(first))
    for path in earlier:
        with contextlib.suppress(OSError):
            _remove(path)
    return last


def start_again(first: Path) -> Path:
    """Put an empty file in the place of the newest one, and name it."""
    number = _numbers(first)[-1]
    try:
        with folder_lock(first.parent, to_remove=True):
            _remove(_named(first, number))
    except PermissionError:
        number += 1
    create_private(_named(first, number))
    return _named(first, number)


def _numbers(first: Path) -> list[int]:
    numbers = [0]
    with contextlib.suppress(OSError):
        for name in os.listdir(first.parent):
            if name.startswith(f"{first.stem}-") and (
                found := re.fullmatch(rf"{first.stem}{GENERATION}\.sqlite", name)
            ):
                numbers.append(int(found[1]))
    return sorted(numbers)


def _named(first: Path, number: int) -> Path:
    return first.with_stem(f"{first.stem}-rebuilt-{number}") if number else first


def _remove(path: Path) -> None:
    for file in with_companions(path):
        file.unlink(missing_ok=True)
