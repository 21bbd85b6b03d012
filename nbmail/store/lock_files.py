"""Lock other threads and processes out, through an empty SQLite file."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from nbmail.store.connections import until_free
from nbmail.store.database import Database


@contextlib.contextmanager
def exclusive(path: Path, keep_waiting: Callable[[], bool]) -> Iterator[None]:
    """Hold the lock at `path`. It is released even if its holder crashes."""
    with Database(path).translating_errors(), contextlib.closing(sqlite3.connect(path, timeout=0.1)) as connection:
        until_free(lambda: connection.execute("BEGIN EXCLUSIVE"), keep_waiting)
        yield
