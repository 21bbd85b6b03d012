"""Read the filter's input. Only a failure imports the words for it, because start-up time counts."""

import os
import sys
from collections.abc import Iterator

_LIST_BYTES_AT_ONCE = 1 << 20


def read(path: str | None) -> bytes:
    """Read all of a file, or else of the standard input."""
    try:
        if not path:
            return sys.stdin.buffer.read()
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        from nbmail.errors import NbmailError, cannot

        raise NbmailError(cannot("read", path or "<stdin>", error)) from error


def read_if_small(path: str, most_bytes: int) -> bytes | None:
    """Read a small ordinary file. Return None for anything else, such as a folder or what can be read only once."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > most_bytes:
            return None
        with open(path, "rb") as file:
            return file.read()
    except OSError:  # whoever reads it next meets this too, and reports it
        return None


def listed_paths() -> Iterator[list[str]]:
    """Yield the paths that the standard input lists, in groups of those that have come so far.

    A client may wait for their answers before it names the next.
    """
    unfinished = b""
    while block := sys.stdin.buffer.read1(_LIST_BYTES_AT_ONCE):  # type: ignore[union-attr]
        *lines, unfinished = (unfinished + block).split(b"\n")
        yield _paths_in(lines)
    yield _paths_in([unfinished])


def _paths_in(lines: list[bytes]) -> list[str]:
    return [path for line in lines if (path := os.fsdecode(line.rstrip(b"\r")))]
