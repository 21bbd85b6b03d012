"""Write files that only their owner can read, since they hold mail."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from nbmail.windows_files import move

STAGE_PREFIX = ".nbmail-partial-"
"""Begins the name of the folder in which an export is written, until it is whole."""


def private_opener(path: str, flags: int) -> int:
    """Open a file, as the `opener` of `open`. A new one is private from its first moment."""
    return os.open(path, flags, 0o600)


def create_private(path: Path) -> None:
    """Make an empty private file, unless one exists. That is not opened, since closing it would drop its locks."""
    with contextlib.suppress(FileExistsError):
        open(path, "xb", opener=private_opener).close()


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give an empty private file to fill. It takes the place of `target` if the block ends without an error."""
    partial = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        create_private(partial)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        move(partial, target)
    finally:
        partial.unlink(missing_ok=True)
