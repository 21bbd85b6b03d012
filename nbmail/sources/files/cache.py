"""The folders in the data directory that hold what nbmail has unpacked or converted, one for each origin."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

_CACHE_NAME = re.compile(r"[0-9a-f]{16}")  # anything else beside the caches is the user's own
_ORIGIN = "origin"


def cache_for(origin: Path, cache_root: Path) -> Path:
    """Return the folder for what is made from one file of a source."""
    return cache_root / hashlib.sha256(bytes(origin)).hexdigest()[:16]


def start_cache(origin: Path, cache_root: Path) -> None:
    """Make a file's cache, in place of any earlier one."""
    cache = cache_for(origin, cache_root)
    shutil.rmtree(cache, ignore_errors=True)
    for folder in (cache_root, cache):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (cache / _ORIGIN).write_bytes(bytes(origin))


def remove_caches(cache_root: Path, is_needed: Callable[[Path], bool]) -> None:
    """Remove each cache, unless `is_needed` says so of the file that it was made from."""
    for cache in cache_root.glob("*"):
        if _CACHE_NAME.fullmatch(cache.name):
            origin = cache / _ORIGIN
            if not (origin.is_file() and is_needed(Path(os.fsdecode(origin.read_bytes())))):
                shutil.rmtree(cache, ignore_errors=True)


def discard_if_cached(stored: Path, cache_root: Path) -> None:
    """Remove a damaged file if it lies in a cache, so that the next pass makes it again."""
    if stored.is_relative_to(cache_root) and _CACHE_NAME.fullmatch(stored.relative_to(cache_root).parts[0]):
        with contextlib.suppress(OSError):
            stored.unlink()
