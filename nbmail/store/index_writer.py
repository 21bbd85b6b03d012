"""Record one pass over a source in the index. If it is cut off at any point, a later pass can finish it."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nbmail.engine.tokens.documents import Documents
from nbmail.mail.flags import Flag
from nbmail.store import token_chunks
from nbmail.store.index import Index
from nbmail.store.index_rows import FileStatus, SummaryRow, Tally
from nbmail.store.search_writer import NO_MESSAGE, TextFile, queue_texts

_STATUSES = ", ".join(f"'{status}'" for status in FileStatus)  # naming them lets SQLite use the index


class CopyRow(NamedTuple):
    ordinal: int
    path: str
    folders: tuple[str, ...]
    flags: Flag
    location: tuple[str, int, int, int, bytes, str]
    """The copy's stored path, offset, length, form, checksum and recipe."""


class Checkpoint(NamedTuple):
    """How far an mbox was read, so that reading can go on from there once it has grown."""

    copies: int
    offset: int
    heads: int
    """A digest of those copies' first bytes."""
    left_out: dict[str, int]
    size: int
    context: str


class FileRecord(NamedTuple):
    """What the last reading of a file found."""

    stamp: str
    left_out: dict[str, int]
    read_whole: bool
    """False if only its new end was read."""
    checkpoint: Checkpoint | None


class FileEnd(NamedTuple):
    path: str
    copies: int
    record: FileRecord


class Batch(NamedTuple):
    """What one transaction records."""

    copies: list[CopyRow]
    ends: list[FileEnd]
    parsed_checksums: list[bytes]
    """The checksums of the messages that are parsed for this batch, in order."""


class Parsed(NamedTuple):
    summaries: list[SummaryRow]
    search_texts: TextFile
    documents: Documents


class KnownMessages:
    """Looks up indexed messages by the checksums of their copies, in all files or `only` in those at some paths.

    It reads the index once, at first use.
    """

    def __init__(self, index: Index, only: Sequence[str] | None = None) -> None:
        self._index, self._only = index, only

    @cached_property
    def numbers(self) -> dict[bytes, int]:
        if self._only is None:
            return dict(self._index.rows("SELECT checksum, message FROM copies"))
        query = "SELECT checksum, message FROM files CROSS JOIN copies ON file = number WHERE path IN ({})"
        return dict(self._index.rows_among(query, list(map(os.fsencode, self._only))))


class SourceWriter:
    """Records one source's files and copies. Only the holder of the import lock may use one."""

    def __init__(
        self, index: Index, source: Path, token_key: str, known: KnownMessages, only: Sequence[str] | None = None
    ) -> None:
        """With `only`, the files at other paths stay as they are. The last pass must then have been complete."""
        self._index, self._token_key, self._known, self._is_partial = index, token_key, known, only is not None
        with index.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO sources (path) VALUES (?)", (bytes(source),))
            ((self._source, drives),) = index.rows("SELECT number, drives FROM sources WHERE path = ?", bytes(source))
            query = f"SELECT path, number, position, record FROM files WHERE source = {self._source:d}"
            if only is None:
                rows = index.rows(query)
            else:
                rows = list(index.rows_among(f"{query} AND path IN ({{}})", list(map(os.fsencode, only))))
        self._numbers = {os.fsdecode(path): number for path, number, _, _ in rows}
        self._earlier_positions = {number: position for _, number, position, _ in rows}
        self._earlier_records = {number: record for _, number, _, record in rows}
        self._positions: dict[str, int] = {}
        self._stored: dict[str, str] = {}
        self._lost: set[str] = set()
        self._missing: list[int] = []
        self._tally = Tally()
        self.drives: dict[str, bool] = json.loads(drives)
        """The links and mounted drives that the last pass followed."""
        self._opened: set[str] = set()
        self._placements: dict[tuple[tuple[str, ...], Flag], int] = {}
        self.new_messages = 0
        self._untouched = self._tally_of_other_files(source) if self._is_partial else Tally()

    def _tally_of_other_files(self, source: Path) -> Tally:
        whole, (files, copies) = self._index.source_passes()[source][1], self._counts()
        left_out = Counter(whole.left_out)
        for record in filter(None, self._earlier_records.values()):
            left_out -= Counter(FileRecord(*json.loads(record)).left_out)
        return Tally(files=whole.files - files, copies=whole.copies - copies, left_out=left_out)

    def _counts(self) -> tuple[int, int]:
        """Count the files that this pass covers, and their copies."""
        if self._is_partial:
            condition, value = "number IN (SELECT value FROM json_each(?))", json.dumps(list(self._numbers.values()))
        else:
            condition, value = "source = ?", self._source
        files = self._index.integer(f"SELECT count(*) FROM files WHERE {condition}", value)
        query = f"SELECT count(*) FROM copies WHERE file IN (SELECT number FROM files WHERE {condition})"
        return files, self._index.integer(query, value)

    def visit(self, path: str, stored_at: str, position: int | None = None) -> FileRecord | None:
        """Note the file's place in the source. Returns its record, if it was once read to its end."""
        self._positions[path] = len(self._positions) if position is None else position
        if stored_at != path:
            self._stored[path] = stored_at
        if not (stored := self._earlier_records.get(self._numbers.get(path))):
            return None
        stamp, left_out, read_whole, checkpoint = json.loads(stored)
        return FileRecord(stamp, left_out, read_whole, checkpoint and Checkpoint(*checkpoint))

    def knows(self, checksum: bytes) -> bool:
        """Tell whether the index has a copy with this checksum, so that the message needs no parsing."""
        return checksum in self._known.numbers

    def copies_up_to(self, path: str, count: int) -> tuple[tuple[Any, ...], Iterable[tuple[int, int]]]:
        """Describe a file's first `count` copies.

        Returns the (offset, length, form, checksum) of the last, and the (offset, length) of each.
        """
        query = "SELECT {} FROM copies WHERE file = ? AND ordinal BETWEEN ? AND ? ORDER BY ordinal"
        number, last = self._numbers[path], count - 1
        found = self._index.rows(query.format("offset, length, form, checksum"), number, last, last)
        if not found:
            raise self._index.damage()
        return found[0], self._index.rows(query.format("offset, length"), number, 0, last)

    def write(self, batch: Batch, pieces: Sequence[Parsed]) -> None:
        """Record a batch. `pieces` hold the messages that were parsed for it, in order."""
        with self._index.writing() as connection:
            connection.execute("UPDATE sources SET complete = 0 WHERE number = ? AND complete", (self._source,))
            added = [number for parsed in pieces for number in self._add_messages(parsed)]
            numbers = dict(zip(batch.parsed_checksums, added, strict=True))
            rows = []
            for ordinal, path, folders, flags, (_, offset, length, form, checksum, recipe) in batch.copies:
                message = numbers.get(checksum) or self._known.numbers[checksum]
                file, placement = self._file(path), self._placement(folders, flags)
                rows.append((file, ordinal, message, placement, offset, length, int(form), checksum, recipe))
            self._index.insert("INSERT OR REPLACE INTO copies", rows)
            for end in batch.ends:
                number = self._file(end.path)
                connection.execute("DELETE FROM copies WHERE file = ? AND ordinal >= ?", (number, end.copies))
                connection.execute("UPDATE files SET record = ? WHERE number = ?", (json.dumps(end.record), number))

    def finish(self, spared: Sequence[str], has_changed: bool) -> None:
        """End the pass by removing the files that it did not see, except under the `spared` paths ("" spares all).

        A file that holds a message's last copy may only have moved, so it stays until `drop_missing`.
        """
        if has_changed:  # a file that was read and then moved may have been read again
            self._lost.update(path for path in self._positions if not os.path.lexists(self._stored.get(path, path)))
        prefixes = tuple(os.path.join(path, "") for path in spared)
        gone = [
            number
            for path, number in self._numbers.items()
            if (path not in self._positions or path in self._lost) and not (path + os.sep).startswith(prefixes)
        ]
        positions = {self._numbers.get(path): position for path, position in self._positions.items()}
        moved = [(new, file) for file, new in positions.items() if self._earlier_positions.get(file, new) != new]
        has_last_copy = """SELECT 1 FROM copies own WHERE file = ?1
            AND NOT EXISTS (SELECT 1 FROM copies WHERE message = own.message AND file != ?1)"""
        with self._index.writing() as connection:
            for number in gone:
                if connection.execute(has_last_copy, (number,)).fetchone():
                    self._missing.append(number)
                else:
                    self._drop_file(number)
            connection.executemany("UPDATE files SET position = ? WHERE number = ?", moved)

    def drop_missing(self, is_sure: bool) -> None:
        """Remove the files that `finish` kept. Unless `is_sure`, only those go whose mail has turned up elsewhere."""
        is_elsewhere = """SELECT min(EXISTS (SELECT 1 FROM copies WHERE message = own.message AND file != ?1))
            FROM copies own WHERE file = ?1"""
        if self._missing:
            with self._index.writing():
                for number in self._missing:
                    if is_sure or self._index.rows(is_elsewhere, number)[0][0]:
                        self._drop_file(number)
                self._write_tally()

    def _drop_file(self, number: int) -> None:
        connection = self._index.connection()
        connection.execute("DELETE FROM copies WHERE file = ?", (number,))
        connection.execute("DELETE FROM files WHERE number = ?", (number,))
        self._index.set_meta(may_have_orphans=True)

    def _write_tally(self) -> None:
        (files, copies), untouched = self._counts(), self._untouched
        tally = json.dumps(self._tally._replace(files=untouched.files + files, copies=untouched.copies + copies))
        self._index.connection().execute("UPDATE sources SET tally = ? WHERE number = ?", (tally, self._source))

    def write_ledger(
        self,
        entries: Mapping[FileStatus, Sequence[tuple[str, str, str]]],
        left_out: dict[str, int],
        drives: dict[str, bool],
    ) -> None:
        """Record the (path, cause, detail) of each file that was not read, and that the pass has ended."""
        with self._index.writing() as connection:
            connection.execute(f"DELETE FROM ledger WHERE fate IN ({_STATUSES}) AND source = ?", (self._source,))
            connection.executemany(
                "INSERT INTO ledger VALUES (?, ?, ?, ?, ?)",
                (
                    (self._source, status, os.fsencode(path), cause, os.fsencode(detail))
                    for status, named in entries.items()
                    for path, cause, detail in named
                ),
            )
            update = "UPDATE sources SET complete = 1, drives = ? WHERE number = ?"
            connection.execute(update, (json.dumps(drives), self._source))
            left_out = dict(Counter(left_out) + Counter(self._untouched.left_out))
            self._tally = Tally(not_mail=len(entries[FileStatus.NOT_MAIL]), left_out=left_out)
            self._write_tally()

    def skipped_paths(self) -> set[str]:
        """Get the paths that the last pass skipped at the user's request."""
        query = "SELECT path FROM ledger WHERE fate = ? AND source = ?"
        return set(map(os.fsdecode, self._index.column(query, FileStatus.SKIPPED, self._source)))

    def lose(self, path: str) -> None:
        """Record that a visited file could not be read after all."""
        self._lost.add(path)

    def copy_count(self) -> int:
        return self._untouched.copies + self._counts()[1]

    def _add_messages(self, parsed: Parsed) -> list[int]:
        """Add the messages that are new to the index, and return the numbers of all of them."""
        ids = [summary[0] for summary in parsed.summaries]
        numbers = dict(self._index.rows_among("SELECT id, number FROM messages WHERE id IN ({})", ids))
        rows = sorted({key: row for row, key in reversed(list(enumerate(ids))) if key not in numbers}.values())
        if rows:
            # With OR FAIL, SQLite keeps no journal for undoing a single statement.
            last = self._index.insert("INSERT OR FAIL INTO messages", [(None, *parsed.summaries[row]) for row in rows])
            added = dict(zip(rows, range(last + 1 - len(rows), last + 1), strict=True))
            numbers.update({ids[row]: number for row, number in added.items()})
            queue_texts(self._index, [added.get(row, NO_MESSAGE) for row in range(len(ids))], parsed.search_texts)
            documents = parsed.documents if len(rows) == len(ids) else parsed.documents.take(np.array(rows))
            token_chunks.add(self._index, self._token_key, list(added.values()), documents)
            self.new_messages += len(rows)
        return [numbers[key] for key in ids]

    def _file(self, path: str) -> int:
        """Get a file's number, and clear its record, so that a file that is only half read will be read again."""
        if path not in self._opened:
            self._opened.add(path)
            connection = self._index.connection()
            stored = os.fsencode(self._stored[path]) if path in self._stored else None
            if path in self._numbers:
                update = "UPDATE files SET record = NULL, stored = ? WHERE number = ?"
                connection.execute(update, (stored, self._numbers[path]))
                self._index.set_meta(may_have_orphans=True)
            else:
                values = (self._source, os.fsencode(path), self._positions[path], stored)
                insert = "INSERT INTO files (source, path, position, stored) VALUES (?, ?, ?, ?)"
                self._numbers[path] = connection.execute(insert, values).lastrowid
        return int(self._numbers[path])

    def _placement(self, folders: tuple[str, ...], flags: Flag) -> int:
        if (number := self._placements.get((folders, flags))) is None:
            values = (self._source, json.dumps(folders), flags.value)
            self._index.connection().execute("INSERT OR IGNORE INTO placements VALUES (NULL, ?, ?, ?)", values)
            query = "SELECT number FROM placements WHERE source = ? AND folders = ? AND flags = ?"
            number = self._placements[folders, flags] = self._index.integer(query, *values)
        return number


def remove_source(index: Index, source: Path) -> None:
    """Remove a source's files and copies. Its messages stay until `forgetting.drop_orphans`."""
    with index.writing() as connection:
        for number in index.rows("SELECT number FROM sources WHERE path = ?", bytes(source)):
            connection.execute("DELETE FROM copies WHERE file IN (SELECT number FROM files WHERE source = ?)", number)
            connection.execute("DELETE FROM files WHERE source = ?", number)
            connection.execute(f"DELETE FROM ledger WHERE fate IN ({_STATUSES}) AND source = ?", number)
            connection.execute("DELETE FROM placements WHERE source = ?", number)
            connection.execute("DELETE FROM sources WHERE number = ?", number)
            index.set_meta(may_have_orphans=True)
