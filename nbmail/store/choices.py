"""The added sources and the user's choices, apart from the index so that it can be rebuilt."""

import json
import os
from pathlib import Path
from typing import Any

from nbmail.store.database import Database


class SettingsStore(Database):
    schema = """
        CREATE TABLE sources (number INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE);
        -- What nbmail told a mail client was spam. Found in Junk later, it is no news.
        CREATE TABLE guesses (id BLOB PRIMARY KEY) WITHOUT ROWID
    """

    def get(self, key: str, default: Any = None) -> Any:
        stored = self.meta(key)
        return default if stored is None else json.loads(stored)

    def set(self, **values: object) -> None:
        self.set_meta(**{key: json.dumps(value) for key, value in values.items()})

    def sources(self) -> list[Path]:
        return [path_from(stored) for (stored,) in self.rows("SELECT path FROM sources ORDER BY number")]

    def add_source(self, path: Path) -> None:
        with self.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO sources (path) VALUES (?)", (bytes(path),))

    def remove_source(self, path: Path) -> None:
        with self.writing() as connection:
            connection.execute("DELETE FROM sources WHERE path = ?", (bytes(path),))

    def add_guesses(self, ids: list[bytes]) -> None:
        with self.writing() as connection:
            connection.executemany("INSERT OR IGNORE INTO guesses VALUES (?)", zip(ids))

    def guesses(self) -> list[bytes]:
        return [key for (key,) in self.rows("SELECT id FROM guesses")]


def path_from(stored: bytes) -> Path:
    """Paths are stored as bytes, because a file's name need not be text."""
    return Path(os.fsdecode(stored))
