"""Failures that are the user's to read, as opposed to bugs."""

import contextlib
import os
from collections.abc import Iterator
from typing import Literal

from nbmail.wording import tr

FileAction = Literal["read", "write", "write in", "remove", "set aside", "create the data directory", "use"]


class NbmailError(Exception):
    """A failure whose text is one plain sentence that names the thing and the cause."""


def cause_of(error: OSError) -> str:
    """Return what the operating system said, to end a sentence with."""
    return (error.strerror or str(error)).lower()


def cannot(action: FileAction, path: str | os.PathLike[str], error: OSError) -> str:
    """Say in one sentence what the operating system refused, and why."""
    gaps = {"path": os.fspath(path), "cause": cause_of(error)}
    return {
        "read": tr("Cannot read {path}: {cause}.", **gaps),
        "write": tr("Cannot write {path}: {cause}.", **gaps),
        "write in": tr("Cannot write in {path}: {cause}.", **gaps),
        "remove": tr("Cannot remove {path}: {cause}.", **gaps),
        "set aside": tr("Cannot set aside {path}: {cause}.", **gaps),
        "create the data directory": tr("Cannot create the data directory {path}: {cause}.", **gaps),
        "use": tr("Cannot use {path}: {cause}.", **gaps),
    }[action]


@contextlib.contextmanager
def failing_as(action: FileAction, path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn an operating system's error inside the block into an NbmailError."""
    try:
        yield
    except OSError as error:
        raise NbmailError(cannot(action, path, error)) from error
