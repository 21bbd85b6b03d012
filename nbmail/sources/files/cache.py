"""Keep unpacked and converted mail in the data directory, one folder for each original, within limits on space."""

import contextlib
import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from nbmail.errors import cause_of
from nbmail.patterns import regex
from nbmail.sources.ledger import Cause, Omission

MOST_EXPANSION = 200
"""How many times its size a file may expand to. Mail compresses tenfold at best, and a zip bomb a thousandfold."""
FREE_EXPANSION = 512 << 20
"""Any file may expand by this many bytes, so that a small archive of very repetitive mail is not refused."""
SPARE_SPACE = 200 << 20
"""This many bytes are left free on the disk, so that the index and the labels can still be written."""

_CACHE_NAME = regex(r"[0-9a-f]{16}")  # anything else beside the caches is the user's own
_ORIGIN = "origin"


def cache_for(origin: Path, cache_root: Path) -> Path:
    """Return the cache folder for one file of a source."""
    return cache_root / hashlib.sha256(bytes(origin)).hexdigest()[:16]


def start_cache(origin: Path, cache_root: Path) -> None:
    """Make a file's cache, in place of any earlier one."""
    cache = cache_for(origin, cache_root)
    shutil.rmtree(cache, ignore_errors=True)
    for folder in (cache_root, cache):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (cache / _ORIGIN).write_bytes(bytes(origin))


def remove_caches(cache_root: Path, is_needed: Callable[[Path], bool]) -> None:
    """Remove each cache for whose original file `is_needed` returns False."""
    for cache in cache_root.glob("*"):
        if _CACHE_NAME.fullmatch(cache.name):
            origin = cache / _ORIGIN
            if not (origin.is_file() and is_needed(Path(os.fsdecode(origin.read_bytes())))):
                shutil.rmtree(cache, ignore_errors=True)


def discard_if_cached(stored: Path, cache_root: Path) -> None:
    """Remove a damaged file if it lies in a cache, so that the next pass makes it again."""
    if stored.is_relative_to(cache_root) and _CACHE_NAME.fullmatch(stored.relative_to(cache_root).parts[0]):
        try:
            stored.unlink(missing_ok=True)
        except OSError as error:
            logging.getLogger(__name__).warning("Cannot remove a damaged file from the cache: %s", error)


@contextlib.contextmanager
def writing_cache(origin: Path) -> Iterator[None]:
    """Turn a failure to write a file's mail to the cache into an Omission of that file."""
    try:
        yield
    except OSError as error:
        raise Omission(origin, Cause.NOT_UNPACKED, cause_of(error)) from error


def check_room(origin: Path, folder: Path, size: int) -> None:
    """Raise unless `size` more bytes in `folder` leave room for the index and the labels."""
    if (lacking := size + SPARE_SPACE - shutil.disk_usage(folder).free) > 0:
        raise Omission(origin, Cause.NO_ROOM, f"{(lacking >> 20) + 1:,}")


def expansion_limit(size: int) -> int:
    """Return how many bytes of mail a file of this size may be unpacked or converted into."""
    return FREE_EXPANSION + MOST_EXPANSION * size


def check_expansion(origin: Path, size: int, expanded_size: int) -> None:
    if expanded_size > expansion_limit(size):
        raise Omission(origin, Cause.EXPANDS_TOO_FAR, MOST_EXPANSION)
