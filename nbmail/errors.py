"""Failures that are the user's to read, as opposed to bugs."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from typing import Literal

from nbmail.wording import Translated, tr

FileAction = Literal["read", "write", "write in", "remove", "set aside", "create the data directory", "use"]


class NbmailError(Exception):
    """A failure whose text is one plain sentence that names the thing and the cause."""


_SHARING_VIOLATIONS = (32, 33)
_CAUSES = Translated(
    lambda: {
        "ENOENT": tr("no such file or directory"),
        "EACCES": tr("permission denied"),
        "EPERM": tr("operation not permitted"),
        "ENOSPC": tr("no space left on device"),
        "EROFS": tr("read-only file system"),
        "ENOTDIR": tr("not a directory"),
        "EISDIR": tr("is a directory"),
        "ENAMETOOLONG": tr("file name too long"),
        "EIO": tr("input/output error"),
        "ENOMEM": tr("not enough memory"),
        "ECONNREFUSED": tr("connection refused"),
        "ENETUNREACH": tr("network is unreachable"),
        "timed out": tr("timed out"),
        "BUG": tr("nbmail met a bug, whose details are in its log"),
        "IN_USE": tr("another program is using it"),
        "DENIED_OR_IN_USE": tr("permission denied, or another program is using it"),
        "NO_DISK_ACCESS": tr("nbmail needs Full Disk Access, under System Settings > Privacy & Security"),
    }
)


def cause_of(error: OSError) -> str:
    """Name what the operating system refused: a usual cause by a code, and any other in the system's words."""
    if sys.platform == "win32" and error.errno == errno.EACCES:  # `open` does not say which of the two it is
        return "IN_USE" if error.winerror in _SHARING_VIOLATIONS else "DENIED_OR_IN_USE"
    # That is how macOS guards ~/Library/Mail, whatever its permissions are.
    if sys.platform == "darwin" and error.errno == errno.EPERM and "/Library/" in str(error.filename):
        return "NO_DISK_ACCESS"
    code = errno.errorcode.get(error.errno or 0, "").removeprefix("WSA")
    return code if code in _CAUSES else (error.strerror or str(error)).lower().rstrip(".")


def worded_cause(cause: str) -> str:
    """Put a cause into the user's words, to end a sentence with. A rare one stays as the system gave it."""
    return _CAUSES.get(cause, cause)


def is_closed_pipe(error: Exception) -> bool:
    """Tell whether a write has failed because the reader has gone."""
    is_as_on_windows = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and is_as_on_windows)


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
