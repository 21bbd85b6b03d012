"""Record one pass over a source. Every state in between is one that a later pass can finish."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nbmail.engine.tokens.documents import Documents
from nbmail.mail.flags import Flag
from nbmail.store.index import Index, Summary
from nbmail.store.search_writer import NO_MESSAGE, TextFile, queue_texts


class CopyRow(NamedTuple):
    path: str
    ordinal: int
    offset: int
    length: int
    quoted: bool
    checksum: bytes
    folders: tuple[str, ...]
    flags: Flag


class Checkpoint(NamedTuple):
    """How far an mbox was read, for going on from there once it has grown."""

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
    """Of the messages that are parsed for it, in order."""


class Parsed(NamedTuple):
    summaries: list[Summary]
    search_texts: TextFile
    documents: Documents


class KnownMessages:
    """The messages that the index held when this was first asked, by the checksums of their copies."""

    def __init__(self, index: Index) -> None:
        self._index = index

    @cached_property
    def numbers(self) -> dict[bytes, int]:
        return dict(self._index.rows("SELECT checksum, message FROM copies"))

    def __contains__(self, checksum: bytes) -> bool:
        return checksum in self.numbers


class SourceWriter:
    """Records one source's files and copies. Only the holder of the import lock may use one."""

    def __init__(self, index: Index, source: Path, token_key: str, known: KnownMessages) -> None:
        self._index, self._token_key, self._known = index, token_key, known
        with index.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO sources (path) VALUES (?)", (bytes(source),))
            self._source = index.rows("SELECT number FROM sources WHERE path = ?", bytes(source))[0][0]
            rows = index.rows("SELECT path, number, position, record FROM files WHERE source = ?", self._source)
        self._earlier = {os.fsdecode(row[0]): row[1:] for row in rows}
        self._numbers = {path: row[0] for path, row in self._earlier.items()}
        self._positions: dict[str, int] = {}
        self._opened: set[str] = set()
        self._placements: dict[tuple[tuple[str, ...], Flag], int] = {}
        self.new_messages = 0

    def visit(self, path: str) -> FileRecord | None:
        """Note the file's place in the source. Returns its record, if it was once read to its end."""
        self._positions[path] = len(self._positions)
        if path not in self._earlier or not (stored := self._earlier[path][2]):
            return None
        stamp, left_out, read_whole, checkpoint = json.loads(stored)
        return FileRecord(stamp, left_out, read_whole, checkpoint and Checkpoint(*checkpoint))

    def copies_up_to(self, path: str, count: int) -> tuple[tuple[Any, ...], Iterable[tuple[int, int]]]:
        """Of a file's first copies, get the last one's (offset, length, quoted, checksum) and each one's span."""
        query = "SELECT {} FROM copies WHERE file = ? AND ordinal BETWEEN ? AND ? ORDER BY ordinal"
        number, last = self._numbers[path], count - 1
        found = self._index.rows(query.format("offset, length, quoted, checksum"), number, last, last)
        if not found:
            raise self._index.damage()
        return found[0], self._index.rows(query.format("offset, length"), number, 0, last)

    def write(self, batch: Batch, parsed: Parsed | None) -> None:
        with self._index.writing() as connection:
            connection.execute("UPDATE sources SET complete = 0 WHERE number = ? AND complete", (self._source,))
            numbers = dict(zip(batch.parsed_checksums, self._add_messages(parsed), strict=True)) if parsed else {}
            connection.executemany(
                "INSERT OR REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (
                        self._file(copy.path),
                        copy.ordinal,
                        numbers.get(copy.checksum) or self._known.numbers[copy.checksum],
                        self._placement(copy.folders, copy.flags),
                        *copy[2:6],
                    )
                    for copy in batch.copies
                ],
            )
            for end in batch.ends:
                number = self._file(end.path)
                connection.execute("DELETE FROM copies WHERE file = ? AND ordinal >= ?", (number, end.copies))
                connection.execute("UPDATE files SET record = ? WHERE number = ?", (json.dumps(end.record), number))

    def finish(self, unreadable: Sequence[str], problems: Sequence[str]) -> None:
        """End the pass. Files that were not seen are gone, unless they are in a place that could not be read."""
        spared = tuple(os.path.join(path, "") for path in unreadable)  # "" spares everything
        gone = [
            (row[0],)
            for path, row in self._earlier.items()
            if path not in self._positions and not (path + os.sep).startswith(spared)
        ]
        moved = [
            (position, self._earlier[path][0])
            for path, position in self._positions.items()
            if path in self._earlier and self._earlier[path][1] != position
        ]
        with self._index.writing() as connection:
            connection.executemany("DELETE FROM copies WHERE file = ?", gone)
            connection.executemany("DELETE FROM files WHERE number = ?", gone)
            connection.executemany("UPDATE files SET position = ? WHERE number = ?", moved)
            connection.execute(
                "UPDATE sources SET complete = 1, problems = ? WHERE number = ?", (json.dumps(problems), self._source)
            )
            if gone:
                self._index.set_meta(may_have_orphans=True)

    def copy_count(self) -> int:
        query = "SELECT count(*) FROM copies WHERE file IN (SELECT number FROM files WHERE source = ?)"
        return int(self._index.rows(query, self._source)[0][0])

    def _add_messages(self, parsed: Parsed) -> list[int]:
        """Add those that are new, and return every one's number."""
        ids = [summary.id for summary in parsed.summaries]
        lookup = "SELECT id, number FROM messages WHERE id IN ({})"
        numbers = dict(self._index.rows_among(lookup, ids))
        rows = sorted({key: row for row, key in reversed(list(enumerate(ids))) if key not in numbers}.values())
        if rows:
            self._index.connection().executemany(
                "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [(*one[:-1], *(one.problem or (None, None))) for one in map(parsed.summaries.__getitem__, rows)],
            )
            numbers = dict(self._index.rows_among(lookup, ids))
            added = {row: numbers[ids[row]] for row in rows}
            queue_texts(self._index, [added.get(row, NO_MESSAGE) for row in range(len(ids))], parsed.search_texts)
            documents = parsed.documents if len(rows) == len(ids) else parsed.documents.take(np.array(rows))
            self._index.add_chunk(self._token_key, list(added.values()), documents)
            self.new_messages += len(rows)
        return [numbers[key] for key in ids]

    def _file(self, path: str) -> int:
        """Get a file's number. From its first new copy until its end, it has no record."""
        if path not in self._opened:
            self._opened.add(path)
            connection = self._index.connection()
            if path in self._numbers:
                connection.execute("UPDATE files SET record = NULL WHERE number = ?", (self._numbers[path],))
                self._index.set_meta(may_have_orphans=True)
            else:
                values = (self._source, os.fsencode(path), self._positions[path])
                insert = "INSERT INTO files (source, path, position) VALUES (?, ?, ?)"
                self._numbers[path] = connection.execute(insert, values).lastrowid
        return int(self._numbers[path])

    def _placement(self, folders: tuple[str, ...], flags: Flag) -> int:
        if (number := self._placements.get((folders, flags))) is None:
            values = (self._source, json.dumps(folders), flags.value)
            self._index.connection().execute("INSERT OR IGNORE INTO placements VALUES (NULL, ?, ?, ?)", values)
            query = "SELECT number FROM placements WHERE source = ? AND folders = ? AND flags = ?"
            number = self._placements[folders, flags] = int(self._index.rows(query, *values)[0][0])
        return number


def remove_source(index: Index, source: Path) -> None:
    with index.writing() as connection:
        for number in index.rows("SELECT number FROM sources WHERE path = ?", bytes(source)):
            connection.execute("DELETE FROM copies WHERE file IN (SELECT number FROM files WHERE source = ?)", number)
            connection.execute("DELETE FROM files WHERE source = ?", number)
            connection.execute("DELETE FROM placements WHERE source = ?", number)
            connection.execute("DELETE FROM sources WHERE number = ?", number)
            index.set_meta(may_have_orphans=True)


def drop_orphans(index: Index) -> None:
    """Remove the messages that have no copy left, with their tokens and queued texts."""
    if not index.meta("may_have_orphans"):
        return
    with index.writing() as connection:
        index.set_meta(may_have_orphans=False)
        if not connection.execute("DELETE FROM messages WHERE number NOT IN (SELECT message FROM copies)").rowcount:
            return
        living = set(index.integers("SELECT number FROM messages").tolist())
        for table in ("chunks", "search_queue"):
            for number, members in index.rows(f"SELECT number, messages FROM {table}"):
                if living.isdisjoint(np.frombuffer(members, "<i8").tolist()):
                    connection.execute(f"DELETE FROM {table} WHERE number = ?", (number,))
        # A contentless search table cannot forget one row, but numbers are never used twice.
        if not living:
            connection.execute("INSERT INTO search (search) VALUES ('delete-all')")
