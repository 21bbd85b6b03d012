"""Tell damage in an Outlook file from the failures that are not the file's fault."""

import contextlib
import errno
import logging
import struct
import zlib
from collections.abc import Callable, Iterator


def is_damage(error: Exception) -> bool:
    """Tell whether an error comes from a file's bytes, and not from the disk, a lack of memory or a bug."""
    if isinstance(error, OSError):
        return error.errno in (None, errno.EINVAL)  # libpff's own errors, and a seek to an impossible offset
    if isinstance(error, MemoryError):
        return bool(error.args)  # libpff raises it, with a text, for a value that it cannot read
    return isinstance(error, ValueError | EOFError | OverflowError | struct.error | zlib.error)


@contextlib.contextmanager
def surviving_damage(note: Callable[[], object] = lambda: None) -> Iterator[None]:
    """If the block meets damage, call `note` and go on after the block. Any other failure is raised."""
    try:
        yield
    except Exception as error:
        if not is_damage(error):
            raise
        logging.getLogger(__name__).info("Part of an Outlook item is damaged: it raised %s", type(error).__name__)
        note()
