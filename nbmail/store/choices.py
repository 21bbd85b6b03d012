"""Store the user's sources and settings, in the same file as the labels."""

import json
import os
from pathlib import Path
from typing import Any

from nbmail.store.user_file import UserFile


class ChoiceStore:
    def __init__(self, file: UserFile) -> None:
        self._file = file

    def settings(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self._file.rows("SELECT key, value FROM settings")}

    def setting(self, key: str) -> Any:
        """Get a setting in its JSON form, or None if it was never set."""
        found = self._file.rows("SELECT value FROM settings WHERE key = ?", key)
        return json.loads(found[0][0]) if found else None

    def set(self, key: str, value: object) -> None:
        self._file.edit(
            "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2 WHERE value != ?2",
            [(key, json.dumps(value))],
        )

    def sources(self) -> list[Path]:
        return [path_from(stored) for stored in self._file.column("SELECT path FROM sources ORDER BY number")]

    def has_source(self, path: Path) -> bool:
        return bool(self._file.rows("SELECT 1 FROM sources WHERE path = ?", bytes(path)))

    def add_sources(self, *paths: Path) -> None:
        self._file.edit("INSERT OR IGNORE INTO sources (path) VALUES (?)", zip(map(bytes, paths)))

    def remove_source(self, path: Path) -> None:
        self._file.edit("DELETE FROM sources WHERE path = ?", [(bytes(path),)])

    def add_flagged(self, ids: list[bytes]) -> None:
        """Remember mail that was filed as spam on nbmail's verdict, so that finding it in Junk teaches nothing."""
        with self._file.writing() as connection:
            connection.executemany("INSERT OR IGNORE INTO guesses VALUES (?)", zip(ids))

    def flagged(self) -> list[bytes]:
        return self._file.column("SELECT id FROM guesses")

    def flagged_among(self, ids: list[bytes]) -> list[bytes]:
        return [key for (key,) in self._file.rows_among("SELECT id FROM guesses WHERE id IN ({})", ids)]

    def fill_from(self, other: "ChoiceStore") -> None:
        """Copy the other store's settings where none is set here, and its sources if there are none here."""
        with self._file.writing():
            for key, value in (other.settings() | self.settings()).items():
                self.set(key, value)
            if not self.sources():
                self.add_sources(*other.sources())
            self.add_flagged(other.flagged())


def path_from(stored: bytes) -> Path:
    """Read a stored path. Paths are stored as bytes, because a file's name need not be text."""
    return Path(os.fsdecode(stored))
