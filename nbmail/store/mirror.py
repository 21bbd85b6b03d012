"""Record what a server last held, and where its messages are on disk. All of it can be downloaded again."""

import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nbmail.store.database import Database

_DEPARTURE_SECONDS = 30 * 86400
_COPY = """SELECT folder, uid, flags, size, date, copies.key, message, pack, offset, length, checksum, id
    FROM copies LEFT JOIN messages ON number = message"""
_IS_WANTED = "message IS NULL AND NOT is_repeat"
_DEPART = """INSERT OR REPLACE INTO departures SELECT checksum, ?
    FROM copies JOIN messages ON number = message JOIN folders ON name = folder WHERE NOT holds_all AND folder = ?"""


class MirroredFolder(NamedTuple):
    name: str
    shown: str
    flags: int
    holds_all: bool
    validity: int = 0
    next_uid: int = 0
    messages: int = 0
    modseq: int = 0
    problem: str = ""
    """Why the folder could not be read, if so."""
    unused_uid: int = 0
    """No message has had this UID or a higher one. Unlike a `next_uid` that is only inferred, it does not fall."""


class Stored(NamedTuple):
    """Where a downloaded message is. A pack is a file of messages, one after another, that never changes."""

    pack: str
    offset: int
    length: int
    checksum: bytes


class MirroredCopy(NamedTuple):
    folder: str
    uid: int
    flags: str
    size: int
    date: int
    key: str | None
    message: int | None
    """The number of the downloaded message. It is None until the download, and so are `stored` and `id`."""
    stored: Stored | None
    id: bytes | None
    """The message's id, or None if nothing has needed it yet."""

    @property
    def is_deleted(self) -> bool:
        return "\\deleted" in self.flags.split()


class MovedCopy(NamedTuple):
    """A copy that nbmail has just moved, and the place where the server says it now is."""

    original: MirroredCopy
    folder: str
    validity: int
    uid: int


class FiledSpam(NamedTuple):
    """A message that is in the spam folder, or lately was."""

    date: int
    left_at: float | None = None
    is_copied_out: bool = False
    """True if a copy has appeared in another folder while this one stayed."""


class WithheldCopy(NamedTuple):
    """A message that the server lists and does not give."""

    folder: str
    uid: int
    date: int
    """When it arrived, or 0 if the server does not even say that."""
    reason: str
    asked_at: float


class Mirror(Database):
    version = 2
    schema = """
        CREATE TABLE folders (
            name TEXT PRIMARY KEY, shown, flags, holds_all, validity, next_uid, messages, modseq, problem
        );
        CREATE TABLE copies (
            folder TEXT, uid INTEGER, flags, size, date, key TEXT, is_arrival, message INTEGER,
            PRIMARY KEY (folder, uid)
        ) WITHOUT ROWID;
        CREATE INDEX copies_by_message ON copies (message);
        CREATE TABLE messages (number INTEGER PRIMARY KEY, pack TEXT, offset, length, checksum BLOB, key TEXT, id BLOB);
        CREATE INDEX messages_by_pack ON messages (pack);
        CREATE INDEX messages_by_checksum ON messages (checksum);
        CREATE INDEX messages_by_key ON messages (key) WHERE key NOT NULL;
        CREATE TABLE departures (checksum BLOB PRIMARY KEY, time) WITHOUT ROWID;
        CREATE TABLE filed_spam (id BLOB PRIMARY KEY, date, left_at, has_turned_up) WITHOUT ROWID"""

    def __init__(self, root: Path) -> None:
        super().__init__(root / "mirror.sqlite")
        self.root, self.packs = root, root / "packs"

    def check_version(self, found: int) -> None:
        if found > self.version:  # an older mirror is brought up to date, which spares a long download
            super().check_version(found)

    def bring_up_to_date(self, connection: sqlite3.Connection, found: int) -> None:
        if not found:
            super().bring_up_to_date(connection, found)
        connection.execute("ALTER TABLE copies ADD is_repeat NOT NULL DEFAULT 0")
        connection.execute("ALTER TABLE folders ADD unused_uid NOT NULL DEFAULT 0")
        connection.execute("UPDATE folders SET unused_uid = next_uid")
        connection.execute("CREATE TABLE withheld (folder, uid, date, reason, asked_at, PRIMARY KEY (folder, uid))")

    def folders(self) -> dict[str, MirroredFolder]:
        return {row[0]: MirroredFolder(*row) for row in self.rows("SELECT * FROM folders")}

    def flags_in(self, folder: str) -> dict[int, str]:
        return dict(self.rows("SELECT uid, flags FROM copies WHERE folder = ?", folder))

    def put_folder(
        self,
        folder: MirroredFolder,
        gone: Iterable[int] = (),
        flags: Mapping[int, str] | None = None,
        new: Iterable[Sequence[Any]] = (),
    ) -> None:
        """Record a folder's state and changes. Each of `new` is a (uid, flags, size, date, key, is_arrival)."""
        name, removed = folder.name, [(folder.name, uid) for uid in gone]
        with self.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", folder)
            connection.executemany(f"{_DEPART} AND uid = ?", ((time.time(), *copy) for copy in removed))
            for table in ("copies", "withheld"):
                connection.executemany(f"DELETE FROM {table} WHERE folder = ? AND uid = ?", removed)
            changes = ((text, name, uid) for uid, text in (flags or {}).items())
            connection.executemany("UPDATE copies SET flags = ? WHERE folder = ? AND uid = ?", changes)
            connection.executemany(
                """INSERT INTO copies
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT number FROM messages WHERE key = ?6), 0)""",
                ((name, *copy) for copy in new),
            )
            self.set_meta(is_indexed=False)

    def drop_folder(self, name: str) -> None:
        with self.writing() as connection:
            connection.execute(_DEPART, (time.time(), name))
            for table in ("copies", "withheld"):
                connection.execute(f"DELETE FROM {table} WHERE folder = ?", (name,))
            connection.execute("DELETE FROM folders WHERE name = ?", (name,))
            self.set_meta(is_indexed=False)

    def copies_in(self, folder: str, from_uid: int = 0) -> list[MirroredCopy]:
        return self._copies("folder = ? AND uid >= ? ORDER BY uid", folder, from_uid)

    def newest_downloaded(self, folder: str, below_uid: int, most: int) -> list[MirroredCopy]:
        return self._copies(
            "folder = ? AND uid < ? AND message NOT NULL ORDER BY uid DESC LIMIT ?", folder, below_uid, most
        )

    def copies_with_checksums(self, checksums: Sequence[bytes]) -> list[MirroredCopy]:
        return [copy for checksum in checksums for copy in self._copies("checksum = ?", checksum)]

    def copies_in_pack(self, pack: str) -> list[MirroredCopy]:
        return self._copies("pack = ? ORDER BY date DESC, number, folder", pack)

    def copies_of(self, key: bytes) -> list[MirroredCopy]:
        return self._copies("id = ?", key)

    def not_downloaded(self) -> list[MirroredCopy]:
        return self._copies(f"{_IS_WANTED} ORDER BY date DESC, uid DESC")

    def counts_not_downloaded(self) -> dict[str, int]:
        """Count each folder's mail that is still to come. That leaves out what the server withholds."""
        query = f"""SELECT folder, count(*) FROM copies
            WHERE {_IS_WANTED} AND (folder, uid) NOT IN (SELECT folder, uid FROM withheld) GROUP BY folder"""
        return dict(self.rows(query))

    def count_unlisted(self, folder: str) -> int:
        """Count the messages that a folder has by the server's own count, and that it has not listed."""
        query = """SELECT messages - (SELECT count(*) FROM copies WHERE folder = ?1) - (
                SELECT count(*) FROM withheld
                WHERE folder = ?1 AND uid NOT IN (SELECT uid FROM copies WHERE folder = ?1)
            ) FROM folders WHERE name = ?1"""
        return max([0, *(count for (count,) in self.rows(query, folder))])

    def withheld(self) -> list[WithheldCopy]:
        return [WithheldCopy(*row) for row in self.rows("SELECT * FROM withheld ORDER BY asked_at, uid")]

    def add_withheld(self, copies: Sequence[WithheldCopy]) -> None:
        with self.writing() as connection:
            connection.executemany("INSERT OR REPLACE INTO withheld VALUES (?, ?, ?, ?, ?)", copies)
            if copies:
                self.set_meta(is_indexed=False)

    def mark_repeats(self) -> None:
        """Mark the copies in a folder of all mail that other folders hold too, so that they are not downloaded.

        A date and a size tell them. If that folder has more such messages than the others, none of them is a repeat.
        Gmail needs none of this, because it has a key for each message.
        """
        statement = r"""UPDATE copies SET is_repeat = (date, size) IN (
                SELECT date, size FROM copies JOIN folders ON name = folder
                WHERE date AND NOT instr(copies.flags, '\deleted')
                GROUP BY date, size HAVING sum(holds_all) <= sum(NOT holds_all)
            ) WHERE key IS NULL AND folder IN (SELECT name FROM folders WHERE holds_all)"""
        with self.writing() as connection:
            connection.execute(statement)
            connection.execute("UPDATE copies SET message = NULL WHERE is_repeat AND message NOT NULL")
            connection.execute(
                "DELETE FROM withheld WHERE (folder, uid) IN (SELECT folder, uid FROM copies WHERE is_repeat)"
            )

    def arrivals(self) -> list[MirroredCopy]:
        """List the copies that the user may have moved, and that have not been checked for that yet."""
        return self._copies("is_arrival AND message NOT NULL")

    def settle_arrivals(self) -> None:
        with self.writing() as connection:
            connection.execute("UPDATE copies SET is_arrival = 0 WHERE is_arrival AND message NOT NULL")

    def was_elsewhere(self, copy: MirroredCopy) -> bool:
        """Tell whether a message lies in another folder too, or has lately left any."""
        query = """SELECT 1 FROM departures WHERE checksum = ?1 UNION ALL SELECT 1 FROM messages
            JOIN copies ON message = number JOIN folders ON name = folder
            WHERE checksum = ?1 AND folder != ?2 AND NOT holds_all"""
        return bool(copy.stored and self.rows(query, copy.stored.checksum, copy.folder))

    def add_messages(self, downloaded: Iterable[tuple[Sequence[MirroredCopy], Stored]]) -> None:
        """Record where downloaded messages are, each with the copies on the server that share it."""
        insert = "INSERT INTO messages VALUES (NULL, ?1, ?2, ?3, ?4, ?5, (SELECT id FROM messages WHERE checksum = ?4))"
        with self.writing() as connection:
            for copies, stored in downloaded:
                number = connection.execute(insert, (*stored, copies[0].key)).lastrowid
                rows = [(number, copy.folder, copy.uid) for copy in copies]
                connection.executemany("UPDATE copies SET message = ? WHERE folder = ? AND uid = ?", rows)
            has_come = "SELECT 1 FROM copies WHERE folder = withheld.folder AND uid = withheld.uid AND message NOT NULL"
            connection.execute(f"DELETE FROM withheld WHERE EXISTS ({has_come})")
            self.set_meta(is_indexed=False)

    def reuse_downloads(self, moved: Iterable[MovedCopy]) -> None:
        """Give moved copies the bytes that were downloaded for their originals, if those have left their folder.

        A copy whose size or date differs from its original's may be another message, so it is left to be downloaded.
        """
        statement = """UPDATE copies SET message = (
                SELECT number FROM messages
                WHERE checksum = ?1 AND NOT EXISTS (SELECT 1 FROM copies WHERE message = number)
            ) WHERE message IS NULL AND size = ?2 AND date = ?3 AND folder = ?4 AND uid = ?6
            AND EXISTS (SELECT 1 FROM folders WHERE name = ?4 AND validity = ?5)"""
        rows = [
            (original.stored.checksum, original.size, original.date, folder, validity, uid)
            for original, folder, validity, uid in moved
            if original.stored
        ]
        if rows:
            with self.writing() as connection:
                connection.executemany(statement, rows)
                self.set_meta(is_indexed=False)

    def set_ids(self, ids: Iterable[tuple[bytes, MirroredCopy]]) -> None:
        """Remember the message ids of downloaded copies, so that they need not be parsed for them again."""
        if rows := [(key, copy.stored.checksum) for key, copy in ids if copy.stored]:
            with self.writing() as connection:
                connection.executemany("UPDATE messages SET id = ? WHERE checksum = ?", rows)

    def pack_states(self) -> list[tuple[str, int, str]]:
        """List each pack's name, size and a text that changes with its mail's folders and flags. Newest come first."""
        return self.rows(
            """SELECT pack, max(offset + length), group_concat(shown || folders.flags || ' ' || number || copies.flags)
            FROM messages JOIN copies ON message = number JOIN folders ON name = folder
            GROUP BY pack ORDER BY max(date) DESC, min(number)"""
        )

    def pack_sizes(self) -> dict[str, int]:
        return dict(self.rows("SELECT pack, max(offset + length) FROM messages GROUP BY pack"))

    def packs_with_removed_mail(self) -> list[str]:
        query = "SELECT DISTINCT pack FROM messages WHERE NOT EXISTS (SELECT 1 FROM copies WHERE message = number)"
        return [pack for (pack,) in self.rows(query)]

    def replace_pack(self, pack: str, kept: Mapping[int, Stored]) -> None:
        """Move a pack's `kept` messages to their new places. The others are downloaded again if still on the server."""
        with self.writing() as connection:
            rows = ((stored.pack, stored.offset, number) for number, stored in kept.items())
            connection.executemany("UPDATE messages SET pack = ?, offset = ? WHERE number = ?", rows)
            lost = "SELECT number FROM messages WHERE pack = ?"
            connection.execute(f"UPDATE copies SET message = NULL WHERE message IN ({lost})", (pack,))
            connection.execute("DELETE FROM messages WHERE pack = ?", (pack,))
            self.set_meta(is_indexed=False)

    def forget_old_departures(self) -> None:
        with self.writing() as connection:
            for table, column in (("departures", "time"), ("filed_spam", "left_at")):
                connection.execute(f"DELETE FROM {table} WHERE {column} < ?", (time.time() - _DEPARTURE_SECONDS,))

    def filed_spam(self) -> dict[bytes, FiledSpam]:
        return {key: FiledSpam(*state) for key, *state in self.rows("SELECT * FROM filed_spam")}

    def set_filed_spam(self, states: Mapping[bytes, FiledSpam | None]) -> None:
        with self.writing() as connection:
            connection.executemany("DELETE FROM filed_spam WHERE id = ?", zip(states))
            rows = ((key, *state) for key, state in states.items() if state)
            connection.executemany("INSERT INTO filed_spam VALUES (?, ?, ?, ?)", rows)

    def _copies(self, condition: str, *values: object) -> list[MirroredCopy]:
        rows = self.rows(f"{_COPY} WHERE {condition}", *values)
        return [MirroredCopy._make((*row[:7], row[7] and Stored._make(row[7:11]), row[11])) for row in rows]
