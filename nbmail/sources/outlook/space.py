"""Hold converted mail to the limits on disk space that an archive's mail has."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from nbmail.errors import cause_of
from nbmail.sources.archives import unpacker
from nbmail.sources.ledger import Cause, Omission
from nbmail.sources.outlook.records import OutlookFile


@contextlib.contextmanager
def writing_cache(file: OutlookFile) -> Iterator[None]:
    """Turn a failure to write a file's mail into an Omission."""
    try:
        yield
    except OSError as error:
        raise Omission(file.path, Cause.NOT_UNPACKED, cause_of(error)) from error


def check_room(file: OutlookFile, output: Path, size: int) -> None:
    """Raise unless `size` more bytes leave room for the index and the labels."""
    if (lacking := size + unpacker.SPARE_SPACE - shutil.disk_usage(output.parent).free) > 0:
        raise Omission(file.path, Cause.NO_ROOM, f"{(lacking >> 20) + 1:,}")


def check_expansion(file: OutlookFile, stored_size: int, converted_size: int) -> None:
    """Raise if a file has given far more than mail of its size could."""
    if converted_size > unpacker.FREE_EXPANSION + unpacker.MOST_EXPANSION * stored_size:
        raise Omission(file.path, Cause.EXPANDS_TOO_FAR, unpacker.MOST_EXPANSION)
