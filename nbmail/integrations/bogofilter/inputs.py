"""Read the filter's input. Only a failure imports the words for it, because start-up time counts."""

import os
import sys
from collections.abc import Iterable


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


def read_into(held: list[bytes], paths: Iterable[str | None]) -> None:
    """Add every input that can be read to `held`, then raise the first failure if there was one."""
    failures = []
    for path in paths:
        try:
            held.append(read(path))
        except Exception as error:
            failures.append(error)
    if failures:
        raise failures[0]
