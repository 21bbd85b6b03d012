"""The steps from each earlier format of the label store to the next.

A step never changes once it is released, and uses no code that may: it must still run on files that are years old.
"""

import contextlib
import json
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

Migration = Callable[[sqlite3.Connection, Path | None], None]
"""Takes the store, inside a transaction, and its data directory. A backup has none."""


def _keep_confirmations_with_labels(store: sqlite3.Connection, home: Path | None) -> None:
    store.execute("ALTER TABLE labels ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0")
    store.execute("CREATE INDEX confirmed_labels ON labels (id) WHERE confirmed")
    for (stored,) in _from_old_settings(home, "SELECT value FROM meta WHERE key = 'confirmed'"):
        ids = map(bytes.fromhex, json.loads(stored))
        store.executemany("UPDATE labels SET confirmed = 1 WHERE id = ? AND label NOT NULL", zip(ids))


def _from_old_settings(home: Path | None, query: str) -> list[Any]:
    """Query the settings file of format 1. As it did then, a damaged one gives nothing."""
    if not home or not (home / "settings.sqlite").exists():
        return []
    try:
        with contextlib.closing(sqlite3.connect(home / "settings.sqlite", timeout=60)) as settings:
            return settings.execute(query).fetchall()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return []
        raise


MIGRATIONS: tuple[Migration, ...] = (_keep_confirmations_with_labels,)
"""The first leads from format 1 to 2, and so on."""
