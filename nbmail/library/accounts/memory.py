"""Give back the memory that a sync has used, since a watcher then rests for a long time."""

import ctypes
import gc
import sys

from nbmail.library.ingest import worker
from nbmail.library.library import Library

_LONG_WORK_SECONDS = 0.5
"""Collecting garbage takes as long as a short sync, so it follows only a long one."""


def give_back(library: Library, seconds_of_work: float) -> None:
    for database in library.databases:
        database.drop_caches()
    worker.end_tracker()
    if seconds_of_work > _LONG_WORK_SECONDS:
        gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):  # musl has none
        trim(0)
