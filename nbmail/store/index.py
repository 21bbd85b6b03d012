"""Define and query the index: what each source holds, and each message's summary, words and tokens."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.mail.authentication import Proof
from nbmail.mail.flags import Flag
from nbmail.store.choices import path_from
from nbmail.store.database import Database
from nbmail.store.index_rows import Brief, FileStatus, Placement, Summary, Tally, as_records

_LOCATIONS = """SELECT ifnull(stored, path), offset, length, form, checksum, recipe
    FROM copies JOIN files ON number = file"""


class Index(Database):
    version = 10
    page_size = 16384
    schema = """
        CREATE TABLE sources (
            number INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE,
            complete INTEGER NOT NULL DEFAULT 0, tally TEXT NOT NULL DEFAULT '[]', drives TEXT NOT NULL DEFAULT '{}'
        );
        CREATE TABLE ledger (
            source INTEGER NOT NULL, fate TEXT NOT NULL, path BLOB NOT NULL, cause TEXT NOT NULL, detail BLOB NOT NULL
        );
        CREATE INDEX ledger_by_fate ON ledger (fate, source);
        CREATE INDEX ledger_by_path ON ledger (path);
        CREATE TABLE files (
            number INTEGER PRIMARY KEY, source INTEGER NOT NULL, path BLOB NOT NULL, position INTEGER NOT NULL,
            stored BLOB, record TEXT, UNIQUE (source, path)
        );
        CREATE INDEX files_by_path ON files (path);
        CREATE TABLE placements (
            number INTEGER PRIMARY KEY, source INTEGER NOT NULL, folders TEXT NOT NULL, flags INTEGER NOT NULL,
            UNIQUE (source, folders, flags)
        );
        CREATE TABLE copies (
            file INTEGER NOT NULL, ordinal INTEGER NOT NULL, message INTEGER NOT NULL, placement INTEGER NOT NULL,
            offset INTEGER NOT NULL, length INTEGER NOT NULL, form INTEGER NOT NULL, checksum BLOB NOT NULL,
            recipe TEXT NOT NULL, PRIMARY KEY (file, ordinal)
        ) WITHOUT ROWID;
        CREATE INDEX copies_by_message ON copies (message);
        CREATE TABLE messages (
            number INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB NOT NULL UNIQUE, subject TEXT NOT NULL,
            sender TEXT NOT NULL, sender_name TEXT NOT NULL, date INTEGER, size INTEGER NOT NULL,
            has_attachment INTEGER NOT NULL, fault TEXT, fault_limit INTEGER, recipients TEXT NOT NULL,
            list_id TEXT NOT NULL, header_id TEXT NOT NULL, own_key INTEGER NOT NULL, parent_key INTEGER NOT NULL,
            root_key INTEGER NOT NULL, proof INTEGER NOT NULL, list_carrier TEXT NOT NULL,
            list_name TEXT NOT NULL, can_unsubscribe INTEGER NOT NULL, file_names TEXT, file_sizes TEXT
        );
        CREATE TABLE fact_blocks (block INTEGER PRIMARY KEY, records BLOB NOT NULL, names TEXT NOT NULL);
        CREATE TABLE offered_groups (
            number INTEGER PRIMARY KEY, message INTEGER NOT NULL UNIQUE, tie TEXT NOT NULL, members BLOB NOT NULL
        );
        CREATE TABLE chunks (
            number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, messages BLOB NOT NULL,
            documents BLOB NOT NULL
        );
        CREATE TABLE search_queue (
            number INTEGER PRIMARY KEY, messages BLOB NOT NULL, file TEXT NOT NULL UNIQUE, checksum INTEGER NOT NULL
        );
        -- The body comes first, since a word in any other column takes two more bytes.
        CREATE VIRTUAL TABLE search USING fts5 (
            body, sender, subject, recipients, filenames, content = '', columnsize = 0,
            tokenize = "unicode61 remove_diacritics 0 categories 'L* N* Co M*'"
        );
        CREATE TABLE file_queue (message INTEGER PRIMARY KEY, missed_at INTEGER);
        CREATE TABLE unreadable_files (message INTEGER PRIMARY KEY);
        CREATE VIRTUAL TABLE file_search USING fts5 (
            text, content = '', columnsize = 0, tokenize = "unicode61 remove_diacritics 0 categories 'L* N* Co M*'"
        );
        -- Fewer and larger writes, since an import adds thousands of messages in a row.
        INSERT INTO search (search, rank)
            VALUES ('automerge', 16), ('crisismerge', 32), ('hashsize', 16777216), ('pgsz', 8000);
        -- Numbers start from the clock, so that none from before a rebuild can name another message.
        INSERT INTO sqlite_sequence
            SELECT column1, CAST((julianday('now') - 2460000) * 86400000 AS INTEGER) * 1000
            FROM (VALUES ('messages'), ('chunks'))
    """

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Open a transaction that changes the index and raises its revision."""
        with super().writing() as connection:
            yield connection
            connection.execute(
                "INSERT INTO meta VALUES ('revision', 1) ON CONFLICT (key) DO UPDATE SET value = value + 1"
            )

    def writing_aside(self) -> AbstractContextManager[sqlite3.Connection]:
        """Open a transaction that leaves the revision alone. It is for tables that no list shows, such as search."""
        return super().writing()

    def revision(self) -> tuple[int, int]:
        """Get a value that differs after any change to the listed mail, by any process, and after a rebuild."""
        number = self.meta("revision", 0)
        return self.discards, number

    def source_passes(self) -> dict[Path, tuple[bool, Tally]]:
        """Get, for each source, whether its last reading was complete, and the counts of the last complete one."""
        rows = self.rows("SELECT path, complete, tally FROM sources")
        return {path_from(path): (bool(done), Tally(*json.loads(tally))) for path, done, tally in rows}

    def ledger(self, status: FileStatus, source: Path | None = None) -> list[tuple[Path, str, str, str]]:
        """Get the (source, path, cause, detail) of the files with this status, in one source or in all."""
        query = """SELECT s.path, l.path, cause, detail FROM ledger l JOIN sources s ON s.number = source
            WHERE fate = ? AND s.path = ifnull(?, s.path) ORDER BY l.rowid"""
        return [
            (path_from(holder), os.fsdecode(path), cause, os.fsdecode(detail))
            for holder, path, cause, detail in self.rows(query, status, source and bytes(source))
        ]

    def files_with_counts(self, source: Path) -> list[tuple[str, int]]:
        """Get the path of each of a source's files that was read, and how many copies it holds."""
        query = """SELECT f.path, (SELECT count(*) FROM copies WHERE file = f.number) FROM files f
            JOIN sources s ON s.number = source WHERE s.path = ? ORDER BY position"""
        return [(os.fsdecode(path), count) for path, count in self.rows(query, bytes(source))]

    def has_files_at(self, place: Path, source: Path | None = None, table: str = "files") -> bool:
        """Tell whether this file, or any file in this folder, is indexed. `source` limits the search to one source."""
        query = f"""SELECT 1 FROM {table} f JOIN sources s ON s.number = source
            WHERE (f.path = ? OR (f.path >= ? AND f.path < ?)) AND s.path = ifnull(?, s.path) LIMIT 1"""
        inside, past = (bytes(place) + bytes([ord(os.sep) + step]) for step in (0, 1))
        return bool(self.rows(query, bytes(place), inside, past, source and bytes(source)))

    def accounts_for(self, place: Path) -> bool:
        """Tell whether this file, or any file in this folder, is indexed or named in a ledger."""
        return self.has_files_at(place) or self.has_files_at(place, table="ledger")

    def placements(self) -> dict[int, Placement]:
        rows = self.rows("SELECT p.number, path, folders, flags FROM placements p JOIN sources s ON s.number = source")
        return {
            number: Placement(path_from(path), tuple(json.loads(folders)), Flag(flags))
            for number, path, folders, flags in rows
        }

    def copies_in_order(self) -> Ints:
        """Get every copy's (file, ordinal, message, placement), in source order."""
        files = self.integers("SELECT number FROM files ORDER BY source, position, number")
        query = """SELECT group_concat(file), group_concat(ordinal), group_concat(message), group_concat(placement)
            FROM copies"""
        ranks = np.zeros(int(files.max(initial=0)) + 1, np.int64)
        ranks[files] = np.arange(len(files))
        with self.decoding():
            copies = np.column_stack([integers_in(column) for column in self.rows(query)[0]])
            return copies[np.lexsort((copies[:, 1], ranks[copies[:, 0]]))]

    def integers(self, query: str, *values: object) -> Ints:
        """Run a query for one column of integers, without making a Python object for each row."""
        (text,) = self.rows(f"WITH found (value) AS ({query}) SELECT group_concat(value) FROM found", *values)[0]
        return integers_in(text)

    def summaries(self, numbers: Sequence[int]) -> dict[int, Summary]:
        rows = self.rows_among("SELECT * FROM messages WHERE number IN ({})", numbers)
        return {row[0]: Summary.from_row(row[1:]) for row in rows}

    def briefs(self, numbers: Sequence[int]) -> dict[int, Brief]:
        rows = self.rows_among(f"SELECT {', '.join(Brief._fields)} FROM messages WHERE number IN ({{}})", numbers)
        return {brief.number: brief for brief in as_records(Brief, rows)}

    def thread_keys(self) -> tuple[Ints, Ints]:
        """Get every message's number, and its three `Envelope.thread_keys`."""
        columns = ", ".join(f"group_concat({name})" for name in ("number", "own_key", "parent_key", "root_key"))
        numbers, *keys = map(integers_in, self.rows(f"SELECT {columns} FROM messages")[0])
        return numbers, np.column_stack(keys)

    def addressees(self, numbers: Sequence[int]) -> tuple[list[str], list[str]]:
        """Get the recipients and the list of each of these messages. Both are empty for one that is gone."""
        rows = self.rows_among("SELECT number, recipients, list_id FROM messages WHERE number IN ({})", numbers)
        found = {row[0]: row for row in rows}
        ordered = [found.get(number, (number, "", "")) for number in numbers]
        return [row[1] for row in ordered], [row[2] for row in ordered]

    def copies_checksum(self) -> str:
        """Get a value that changes when a copy is added, removed, moved or flagged."""
        return str(self.rows("SELECT count(*), sum(message % 1000003 * placement) FROM copies")[0])

    def addressing_at(self, placements: Sequence[int]) -> Iterator[tuple[str, str]]:
        """Get the sender and the recipients of the mail at these placements."""
        query = """SELECT DISTINCT sender, recipients FROM messages
            WHERE number IN (SELECT message FROM copies WHERE placement IN ({}))"""
        return self.rows_among(query, placements)

    def envelopes_in(self, paths: Sequence[str]) -> Iterator[tuple[int, str, str, str]]:
        """Get the placement, the sender, the recipients and the list of the mail in these files."""
        query = """SELECT DISTINCT placement, sender, recipients, list_id
            FROM files f CROSS JOIN copies ON file = f.number CROSS JOIN messages m ON m.number = message
            WHERE path IN ({})"""
        return self.rows_among(query, list(map(os.fsencode, paths)))

    def placements_of(self, ids: Sequence[bytes]) -> Iterator[tuple[bytes, int]]:
        """Get the id and the placement of each copy of these messages."""
        return self.rows_among(
            "SELECT id, placement FROM messages JOIN copies ON message = number WHERE id IN ({})", ids
        )

    def ids_by_checksum(self, ids: Sequence[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Get the checksum and the id of each copy of these messages."""
        return self.rows_among(
            "SELECT checksum, id FROM messages JOIN copies ON message = number WHERE id IN ({})", ids
        )

    def list_mail(self, list_id: str) -> list[tuple[bytes, str, int]]:
        """Get the id, the list's carrier and the placement of each copy of a list's mail."""
        query = "SELECT id, list_carrier, placement FROM messages JOIN copies ON message = number WHERE list_id = ?"
        return self.rows(query, list_id)

    def list_names(self) -> dict[str, str]:
        """Get each list's name by its id, as its newest message has it that is not known to be forged."""
        query = """SELECT list_id, list_name, max(ifnull(date, 0)) FROM messages
            WHERE list_name != '' AND proof != ? GROUP BY list_id"""
        return {list_id: name for list_id, name, _ in self.rows(query, int(Proof.FAILED))}

    def regular_senders(self, weeks: int, days: int, not_at: Sequence[int]) -> list[str]:
        """Find the senders whose mail falls in at least `weeks` weeks and spans `days` days.

        Messages that have a copy at one of the placements in `not_at` do not count.
        """
        query = """SELECT sender FROM messages WHERE sender != '' AND proof >= ?
            AND number NOT IN (SELECT message FROM copies WHERE placement IN (SELECT value FROM json_each(?)))
            GROUP BY sender HAVING count(DISTINCT date / 604800) >= ? AND max(date) - min(date) >= ? * 86400"""
        return self.column(query, int(Proof.NONE), json.dumps(not_at), weeks, days)

    def ids_and_header_ids(self) -> tuple[dict[bytes, int], dict[str, list[bytes]]]:
        """Get each message's number by its id, and the ids by Message-ID."""
        numbers, by_header = {}, dict[str, list[bytes]]()
        for number, key, header_id in self.rows("SELECT number, id, header_id FROM messages"):
            numbers[key] = number
            by_header.setdefault(header_id, []).append(key)
        by_header.pop("", None)
        return numbers, by_header

    def file_paths(self, numbers: Sequence[int]) -> dict[int, str]:
        rows = self.rows_among("SELECT number, path FROM files WHERE number IN ({})", numbers)
        return {number: os.fsdecode(path) for number, path in rows}

    def locations(self, message: int) -> list[tuple[Any, ...]]:
        """Get the (path, offset, length, form, checksum, recipe) of each copy of a message."""
        return [(os.fsdecode(path), *rest) for path, *rest in self.rows(f"{_LOCATIONS} WHERE message = ?", message)]

    def copy_locations(self, copies: Ints) -> list[tuple[Any, ...] | None]:
        """Get the location of each row from `copies_in_order`, as `locations` does, or None if the copy has moved."""
        query = """SELECT message, offset, length, form, checksum, recipe FROM json_each(?)
            LEFT JOIN copies ON file = value >> 32 AND ordinal = value & 0xFFFFFFFF ORDER BY json_each.rowid"""
        files, messages = copies[:, 0].tolist(), copies[:, 2].tolist()
        keys = json.dumps((copies[:, 0].astype(np.int64) << 32 | copies[:, 1]).tolist())
        with self.reading() as connection:
            stored = self.rows_among("SELECT number, ifnull(stored, path) FROM files WHERE number IN ({})", [*{*files}])
            paths = {number: os.fsdecode(path) for number, path in stored}
            rows = zip(connection.execute(query, [keys]), files, messages, strict=True)
            return [(paths[file], *row[1:]) if row[0] == message else None for row, file, message in rows]

    def count_up_to(self, number: int) -> int:
        return self.integer("SELECT count(*) FROM messages WHERE number <= ?", number)

    def numbers_by(self, column: str) -> Ints:
        """Get every message's number, sorted by "subject" or by "sender"."""
        order = {"subject": "subject", "sender": "iif(sender_name = '', sender, sender_name)"}[column]
        return self.integers(f"SELECT number FROM messages ORDER BY {order} COLLATE NOCASE, number")

    def numbers_starting(self, id_prefix: str) -> list[int]:
        """Find up to two messages whose ids start with these hexadecimal digits."""
        bounds = (bytes.fromhex(id_prefix.ljust(32, digit)) for digit in "0f")
        return self.column("SELECT number FROM messages WHERE id BETWEEN ? AND ? LIMIT 2", *bounds)


def integers_in(text: str | None) -> Ints:
    """Parse what `group_concat` has made of a column of integers."""
    return np.fromstring(text, np.int64, sep=",") if text else np.zeros(0, np.int64)
