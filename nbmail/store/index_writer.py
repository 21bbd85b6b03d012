"""Record one pass over a source. Every state in between is one that a later pass can finish."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nbmail.engine.tokens.documents import Documents
from nbmail.mail.flags import Flag
from nbmail.store.index import Index, Summary


class CopyRow(NamedTuple):
    path: str
    ordinal: int
    offset: int
    length: int
    quoted: bool
    checksum: bytes
    folders: tuple[str, ...]
    flags: Flag


class FileEnd(NamedTuple):
    path: str
    copies: int
    stamp: str
    left_out: Mapping[str, int]


class Parsed(NamedTuple):
    summaries: list[Summary]
    search_texts: list[tuple[str, str, str]]
    documents: Documents


class SourceWriter:
    """Only the holder of the import lock may use one."""

    def __init__(self, index: Index, source: Path, token_key: str) -> None:
        self._index, self._token_key = index, token_key
        with index.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO sources (path) VALUES (?)", (bytes(source),))
            self._source = index.rows("SELECT number FROM sources WHERE path = ?", bytes(source))[0][0]
            rows = index.rows(
                "SELECT path, number, position, stamp, left_out FROM files WHERE source = ?", self._source
            )
        self._earlier = {os.fsdecode(row[0]): row[1:] for row in rows}
        self._numbers = {path: row[0] for path, row in self._earlier.items()}
        self._positions: dict[str, int] = {}
        self._opened: set[str] = set()
        self._placements: dict[tuple[tuple[str, ...], Flag], int] = {}
        self._known: dict[bytes, int] | None = None
        self.new_messages = 0

    def visit(self, path: str, stamp: str) -> Counter[str] | None:
        """Note the file's place. If it is unchanged, returns what was left out of it."""
        self._positions[path] = len(self._positions)
        earlier = self._earlier.get(path)
        return Counter(json.loads(earlier[3] or "{}")) if stamp and earlier and earlier[2] == stamp else None

    def knows(self, checksum: bytes) -> bool:
        if self._known is None:
            self._known = dict(self._index.rows("SELECT checksum, message FROM copies"))
        return checksum in self._known

    def write(
        self, copies: Sequence[CopyRow], new: Sequence[bytes], parsed: Parsed | None, ends: Sequence[FileEnd]
    ) -> None:
        """`new` holds the checksums of the messages in `parsed`."""
        with self._index.writing() as connection:
            connection.execute("UPDATE sources SET complete = 0 WHERE number = ? AND complete", (self._source,))
            numbers = dict(zip(new, self._add_messages(parsed), strict=True)) if parsed else {}
            known = self._known or {}
            connection.executemany(
                "INSERT OR REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (
                        self._file(copy.path),
                        copy.ordinal,
                        numbers.get(copy.checksum) or known[copy.checksum],
                        self._placement(copy.folders, copy.flags),
                        *copy[2:6],
                    )
                    for copy in copies
                ],
            )
            for end in ends:
                number = self._file(end.path)
                connection.execute("DELETE FROM copies WHERE file = ? AND ordinal >= ?", (number, end.copies))
                left_out = json.dumps(end.left_out) if end.left_out else None
                connection.execute(
                    "UPDATE files SET stamp = ?, left_out = ? WHERE number = ?", (end.stamp, left_out, number)
                )

    def finish(self, unreadable: Sequence[str], problems: Sequence[str]) -> None:
        """Files that were not seen are gone, unless they are in a place that could not be read."""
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
            if gone or (self._opened and self._earlier):
                _drop_orphans(self._index)

    def copy_count(self) -> int:
        query = "SELECT count(*) FROM copies WHERE file IN (SELECT number FROM files WHERE source = ?)"
        return int(self._index.rows(query, self._source)[0][0])

    def _add_messages(self, parsed: Parsed) -> list[int]:
        connection = self._index.connection()
        ids = [summary.id for summary in parsed.summaries]
        lookup = "SELECT id, number FROM messages WHERE id IN ({})"
        numbers = dict(self._index.rows_among(lookup, ids))
        rows = sorted({key: row for row, key in reversed(list(enumerate(ids))) if key not in numbers}.values())
        if rows:
            insert = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            connection.executemany(
                insert, [(*one[:-1], *(one.problem or (None, None))) for one in map(parsed.summaries.__getitem__, rows)]
            )
            numbers = dict(self._index.rows_among(lookup, ids))
            connection.executemany(
                "INSERT INTO search (rowid, sender, subject, body) VALUES (?, ?, ?, ?)",
                [(numbers[ids[row]], *parsed.search_texts[row]) for row in rows],
            )
            documents = parsed.documents if len(rows) == len(ids) else parsed.documents.take(np.array(rows))
            self._index.add_chunk(self._token_key, [numbers[ids[row]] for row in rows], documents)
            self.new_messages += len(rows)
        return [numbers[key] for key in ids]

    def _file(self, path: str) -> int:
        """From its first new copy until its end, a file has no stamp."""
        if path not in self._opened:
            self._opened.add(path)
            connection = self._index.connection()
            if path in self._numbers:
                connection.execute("UPDATE files SET stamp = NULL WHERE number = ?", (self._numbers[path],))
            else:
                values = (self._source, os.fsencode(path), self._positions[path])
                insert = "INSERT INTO files (source, path, position) VALUES (?, ?, ?)"
                self._numbers[path] = connection.execute(insert, values).lastrowid
        return int(self._numbers[path])

    def _placement(self, folders: tuple[str, ...], flags: Flag) -> int:
        if (folders, flags) not in self._placements:
            values = (self._source, json.dumps(folders), flags.value)
            self._index.connection().execute("INSERT OR IGNORE INTO placements VALUES (NULL, ?, ?, ?)", values)
            query = "SELECT number FROM placements WHERE source = ? AND folders = ? AND flags = ?"
            self._placements[folders, flags] = self._index.rows(query, *values)[0][0]
        return self._placements[folders, flags]


def remove_source(index: Index, source: Path) -> None:
    with index.writing() as connection:
        for number in index.rows("SELECT number FROM sources WHERE path = ?", bytes(source)):
            connection.execute("DELETE FROM copies WHERE file IN (SELECT number FROM files WHERE source = ?)", number)
            connection.execute("DELETE FROM files WHERE source = ?", number)
            connection.execute("DELETE FROM placements WHERE source = ?", number)
            connection.execute("DELETE FROM sources WHERE number = ?", number)
        _drop_orphans(index)


def _drop_orphans(index: Index) -> None:
    connection = index.connection()
    if not connection.execute("DELETE FROM messages WHERE number NOT IN (SELECT message FROM copies)").rowcount:
        return
    living = set(index.integers("SELECT number FROM messages").tolist())
    for number, members in index.rows("SELECT number, messages FROM chunks"):
        if living.isdisjoint(np.frombuffer(members, "<i8").tolist()):
            connection.execute("DELETE FROM chunks WHERE number = ?", (number,))
    # A contentless search table cannot forget one row, but numbers are never used twice.
    if not living:
        connection.execute("INSERT INTO search (search) VALUES ('delete-all')")
