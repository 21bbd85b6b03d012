"""Failures that are the user's to read, as opposed to bugs."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from typing import Literal

from nbmail.wording import Worded, tr

FileAction = Literal["read", "write", "write in", "remove", "set aside", "create the data directory", "use"]


class NbmailError(Exception):
    """A failure whose text is one plain sentence that names the thing and the cause."""


_NEEDS_FULL_DISK_ACCESS = "nbmail needs Full Disk Access, under System Settings > Privacy & Security"

_IN_USE = "another program is using it"
_DENIED_OR_IN_USE = "permission denied, or another program is using it"
_SHARING_VIOLATIONS = (32, 33)
_CAUSES = Worded(
    lambda: {
        "no such file or directory": tr("no such file or directory"),
        "permission denied": tr("permission denied"),
        "operation not permitted": tr("operation not permitted"),
        "no space left on device": tr("no space left on device"),
        "read-only file system": tr("read-only file system"),
        "not a directory": tr("not a directory"),
        "is a directory": tr("is a directory"),
        "file name too long": tr("file name too long"),
        "input/output error": tr("input/output error"),
        "connection refused": tr("connection refused"),
        "network is unreachable": tr("network is unreachable"),
        "timed out": tr("timed out"),
        _IN_USE: tr("another program is using it"),
        _DENIED_OR_IN_USE: tr("permission denied, or another program is using it"),
        _NEEDS_FULL_DISK_ACCESS: tr("nbmail needs Full Disk Access, under System Settings > Privacy & Security"),
    }
)


def cause_of(error: OSError) -> str:
    """Name what the operating system refused, in a form that can be stored. The usual causes read alike everywhere."""
    windows_code = getattr(error, "winerror", None)
    if sys.platform == "win32" and error.errno == errno.EACCES:  # `open` does not say which of the two it is
        return _IN_USE if windows_code in _SHARING_VIOLATIONS else _DENIED_OR_IN_USE
    # That is how macOS guards ~/Library/Mail, whatever its permissions are.
    if sys.platform == "darwin" and error.errno == errno.EPERM and "/Library/" in str(error.filename):
        return _NEEDS_FULL_DISK_ACCESS
    if error.errno and (usual := os.strerror(error.errno).lower()) in _CAUSES:
        return usual
    return (error.strerror or str(error)).lower().rstrip(".")


def worded_cause(cause: str) -> str:
    """Put a cause into the user's words, to end a sentence with. A rare one stays as the system gave it."""
    return _CAUSES.get(cause, cause)


def cannot(action: FileAction, path: str | os.PathLike[str], error: OSError) -> str:
    """Say in one sentence what the operating system refused, and why."""
    gaps = {"path": os.fspath(path), "cause": worded_cause(cause_of(error))}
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
