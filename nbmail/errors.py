"""Failures that are the user's to read, as opposed to bugs."""

import contextlib
import os
from collections.abc import Iterator


class NbmailError(Exception):
    """Its text is one plain sentence that names the thing and the cause."""


class Cancelled(NbmailError):
    def __init__(self) -> None:
        super().__init__("Cancelled.")


def cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


@contextlib.contextmanager
def failing_as(verb: str, path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn an operating system's error into "Cannot VERB PATH: cause."."""
    try:
        yield
    except OSError as error:
        raise NbmailError(f"Cannot {verb} {os.fspath(path)}: {cause(error)}.") from error
