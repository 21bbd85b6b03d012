"""Record what a server last held, and where its messages are on disk. All of it can be downloaded again."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nbmail.store import mirror_changes
from nbmail.store.database import Database
from nbmail.store.mirror_rows import MirroredCopy, MirroredFolder, MovedCopy, Stored, WithheldCopy

_DEPARTURE_SECONDS = 30 * 86400
_COPY = """SELECT folder, uid, flags, size, date, copies.key, message, pack, offset, length, checksum, id
    FROM copies {} LEFT JOIN messages ON number = message"""
_IS_WANTED = "message IS NULL AND NOT is_repeat"
_DEPART = """INSERT OR REPLACE INTO departures SELECT checksum, ?
    FROM copies JOIN messages ON number = message JOIN folders ON name = folder WHERE NOT holds_all AND folder = ?"""
AMONG = "IN (SELECT value FROM json_each(?))"
"""Tests a column against a list, which is passed as a JSON array."""
_COPIES_PER_PAGE = 1000
_TO_VERSION_2 = """ALTER TABLE copies ADD is_repeat NOT NULL DEFAULT 0;
    ALTER TABLE folders ADD unused_uid NOT NULL DEFAULT 0;
    UPDATE folders SET unused_uid = next_uid;
    CREATE TABLE withheld (folder, uid, date, reason, asked_at, PRIMARY KEY (folder, uid))"""
_TO_VERSION_3 = f"""CREATE TABLE copy_counts (folder TEXT PRIMARY KEY, copies) WITHOUT ROWID;
    INSERT INTO copy_counts SELECT folder, count(*) FROM copies GROUP BY folder;
    CREATE INDEX wanted_copies ON copies (date, uid, folder) WHERE {_IS_WANTED};
    CREATE INDEX wanted_keys ON copies (key) WHERE {_IS_WANTED} AND key NOT NULL;
    CREATE INDEX downloaded_copies ON copies (folder, uid) WHERE message NOT NULL;
    CREATE INDEX arrived_copies ON copies (folder, uid) WHERE is_arrival AND message NOT NULL;
    CREATE INDEX twins ON copies (date, size) WHERE key IS NULL;
    DROP INDEX messages_by_pack;
    CREATE INDEX messages_by_pack ON messages (pack, offset + length);
    CREATE INDEX messages_by_id ON messages (id) WHERE id NOT NULL;
    CREATE INDEX departures_by_time ON departures (time);
    CREATE INDEX filed_spam_by_leaving ON filed_spam (left_at) WHERE left_at NOT NULL"""


class Mirror(Database):
    version = 3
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
        for version, statements in ((2, _TO_VERSION_2), (3, _TO_VERSION_3)):
            for statement in statements.split(";") if found < version else ():
                connection.execute(statement)
        mirror_changes.start_noting(connection)

    def folders(self) -> dict[str, MirroredFolder]:
        return {row[0]: MirroredFolder(*row) for row in self.rows("SELECT * FROM folders")}

    def folder(self, name: str) -> MirroredFolder | None:
        return next(map(MirroredFolder._make, self.rows("SELECT * FROM folders WHERE name = ?", name)), None)

    def put_folder(self, folder: MirroredFolder) -> None:
        names, gaps = ", ".join(folder._fields), ", ".join(f"?{place + 1}" for place in range(len(folder)))
        if folder != self.folder(folder.name):
            self._change(
                f"INSERT INTO folders VALUES ({gaps}) ON CONFLICT DO UPDATE SET ({names}) = ({gaps})", [folder]
            )

    def drop_folder(self, name: str) -> None:
        with self.writing() as connection:
            connection.execute(_DEPART, (time.time(), name))
            for table in ("copies", "withheld", "copy_counts"):
                connection.execute(f"DELETE FROM {table} WHERE folder = ?", (name,))
            self._change("DELETE FROM folders WHERE name = ?", [(name,)])

    def add_copies(self, folder: str, new: Iterable[Sequence[Any]]) -> None:
        """Record copies, each given as (uid, flags, size, date, key, is_arrival)."""
        insert = (
            "INSERT INTO copies VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT number FROM messages WHERE key = ?6), 0)"
        )
        with self.writing():
            self._add_to_count(folder, self._change(insert, ((folder, *copy) for copy in new)))

    def remove_copies(self, folder: str, uids: Iterable[int]) -> None:
        removed = [(folder, uid) for uid in uids]
        with self.writing() as connection:
            connection.executemany(f"{_DEPART} AND uid = ?", ((time.time(), *copy) for copy in removed))
            self._change("DELETE FROM withheld WHERE folder = ? AND uid = ?", removed)
            self._add_to_count(folder, -self._change("DELETE FROM copies WHERE folder = ? AND uid = ?", removed))

    def set_flags(self, folder: str, flags: Mapping[int, str]) -> None:
        rows = ((text, folder, uid) for uid, text in flags.items())
        self._change("UPDATE copies SET flags = ? WHERE folder = ? AND uid = ?", rows)

    def flags_of(self, folder: str, uids: Sequence[int]) -> dict[int, str]:
        return dict(
            self.rows(f"SELECT uid, flags FROM copies WHERE folder = ? AND uid {AMONG}", folder, json.dumps(uids))
        )

    def newest_flags(self, folder: str, below_uid: int, most: int) -> dict[int, str]:
        query = "SELECT uid, flags FROM copies WHERE folder = ? AND uid < ? ORDER BY uid DESC LIMIT ?"
        return dict(self.rows(query, folder, below_uid, most))

    def uids_in(self, folder: str, uids: range) -> set[int]:
        query = "SELECT uid FROM copies WHERE folder = ? AND uid >= ? AND uid < ?"
        return set(self.column(query, folder, uids.start, uids.stop))

    def highest_uid(self, folder: str) -> int:
        return self.integer("SELECT ifnull(max(uid), 0) FROM copies WHERE folder = ?", folder)

    def count_known(self, folder: str, uids: range | None = None) -> int:
        """Count the UIDs that the server has listed in a folder, or in a part of it. Some may name withheld mail."""
        undescribed = self.column(
            """SELECT uid FROM withheld WHERE folder = ?1
            AND NOT EXISTS (SELECT 1 FROM copies WHERE folder = ?1 AND uid = withheld.uid)""",
            folder,
        )
        if uids is None:
            return len(undescribed) + sum(self.column("SELECT copies FROM copy_counts WHERE folder = ?", folder))
        query = "SELECT count(*) FROM copies WHERE folder = ? AND uid >= ? AND uid < ?"
        return sum(uid in uids for uid in undescribed) + self.integer(query, folder, uids.start, uids.stop)

    def count_unlisted(self, name: str) -> int:
        """Count the messages that a folder has by the server's own count, and that it has not listed."""
        return max(0, folder.messages - self.count_known(name)) if (folder := self.folder(name)) else 0

    def copies_where(self, condition: str, *values: object, index: str = "") -> list[MirroredCopy]:
        """Get the copies that meet a condition. `index` names one that SQLite must use, lest it read them all."""
        rows = self.rows(f"{_COPY.format(index and f'INDEXED BY {index}')} WHERE {condition}", *values)
        return [MirroredCopy._make((*row[:7], row[7] and Stored._make(row[7:11]), row[11])) for row in rows]

    def copies_in(self, folder: str, from_uid: int = 0) -> list[MirroredCopy]:
        return self.copies_where("folder = ? AND uid >= ? ORDER BY uid", folder, from_uid)

    def newest_downloaded(self, folder: str, below_uid: int, most: int) -> list[MirroredCopy]:
        condition = "folder = ? AND uid < ? AND message NOT NULL ORDER BY uid DESC LIMIT ?"
        return self.copies_where(condition, folder, below_uid, most, index="downloaded_copies")

    def copies_with_checksums(self, checksums: Sequence[bytes]) -> list[MirroredCopy]:
        return [copy for checksum in checksums for copy in self.copies_where("checksum = ?", checksum)]

    def copies_in_pack(self, pack: str) -> list[MirroredCopy]:
        return self.copies_where("pack = ? ORDER BY date DESC, number, folder", pack)

    def copies_of(self, key: bytes) -> list[MirroredCopy]:
        return self.copies_where("id = ?", key)

    def not_downloaded(self) -> Iterator[list[MirroredCopy]]:
        """Yield the copies that share each download, newest first. They are read a page at a time."""
        order, last = "ORDER BY date DESC, uid DESC, folder DESC", (float("inf"), 0, "")
        older = f"{_IS_WANTED} AND (date, uid, folder) < (?, ?, ?) {order} LIMIT {_COPIES_PER_PAGE}"
        while page := self.copies_where(older, *last, index="wanted_copies"):
            keys, sharing = json.dumps([copy.key for copy in page if copy.key]), dict[str | None, list[MirroredCopy]]()
            with_keys = f"{_IS_WANTED} AND copies.key NOT NULL AND copies.key {AMONG} {order}"
            for copy in self.copies_where(with_keys, keys, index="wanted_keys"):
                sharing.setdefault(copy.key, []).append(copy)
            yield from (copies for copy in page if (copies := sharing.get(copy.key, [copy]))[0] == copy)
            last = page[-1].date, page[-1].uid, page[-1].folder

    def counts_not_downloaded(self) -> dict[str, int]:
        """Count each folder's mail that is still to come. That leaves out what the server withholds."""
        query = f"""SELECT folder, count(*) FROM copies INDEXED BY wanted_copies
            WHERE {_IS_WANTED} AND (folder, uid) NOT IN (SELECT folder, uid FROM withheld) GROUP BY folder"""
        return dict(self.rows(query))

    def withheld(self) -> list[WithheldCopy]:
        return [WithheldCopy(*row) for row in self.rows("SELECT * FROM withheld ORDER BY asked_at, uid")]

    def add_withheld(self, copies: Sequence[WithheldCopy]) -> None:
        self._change("INSERT OR REPLACE INTO withheld VALUES (?, ?, ?, ?, ?)", copies)

    def mark_repeats(self) -> None:
        """Mark the copies in a folder of all mail that other folders hold too, so that they are not downloaded.

        A date and a size tell them. If that folder has more such messages than the others, none of them is a repeat.
        Gmail needs none of this, because it has a key for each message.
        """
        changed = """(folder, uid) IN (SELECT folder, uid
            FROM changed_twins CROSS JOIN copies INDEXED BY twins USING (date, size) WHERE key IS NULL)"""
        statement = rf"""UPDATE copies SET is_repeat = folder IN (SELECT name FROM folders WHERE holds_all)
            AND (date, size) IN (
                SELECT date, size
                FROM changed_twins CROSS JOIN copies INDEXED BY twins USING (date, size) JOIN folders ON name = folder
                WHERE key IS NULL AND date AND NOT instr(copies.flags, '\deleted')
                GROUP BY date, size HAVING sum(holds_all) <= sum(NOT holds_all)
            ) WHERE {changed}"""
        is_repeat = "SELECT is_repeat FROM copies WHERE folder = withheld.folder AND uid = withheld.uid"
        with self.writing() as connection:
            connection.execute(statement)
            connection.execute(f"UPDATE copies SET message = NULL WHERE is_repeat AND +message NOT NULL AND {changed}")
            connection.execute(f"DELETE FROM withheld WHERE ({is_repeat})")
            connection.execute("DELETE FROM changed_twins WHERE 1")

    def arrivals(self) -> list[MirroredCopy]:
        """List the copies that the user may have moved, and that have not been checked for that yet."""
        return self.copies_where("is_arrival AND message NOT NULL", index="arrived_copies")

    def settle_arrivals(self) -> None:
        with self.writing() as connection:
            connection.execute(
                "UPDATE copies INDEXED BY arrived_copies SET is_arrival = 0 WHERE is_arrival AND message NOT NULL"
            )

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

    def forget_old_departures(self) -> None:
        with self.writing() as connection:
            for table, column in (("departures", "time"), ("filed_spam", "left_at")):
                connection.execute(f"DELETE FROM {table} WHERE {column} < ?", (time.time() - _DEPARTURE_SECONDS,))

    def _change(self, statement: str, rows: Iterable[Sequence[object]]) -> int:
        """Run a statement for each row, and count the changes. After any, the index is behind."""
        with self.writing() as connection:
            if (count := connection.executemany(statement, rows).rowcount) > 0:
                self.set_meta(is_indexed=False)
        return max(count, 0)

    def _add_to_count(self, folder: str, copies: int) -> None:
        statement = "INSERT INTO copy_counts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET copies = copies + ?2"
        self._change(statement, [(folder, copies)] if copies else [])
