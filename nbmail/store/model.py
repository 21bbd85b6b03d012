"""Store one model's counts and calibration, with the stamp of the labels that they reflect."""

import json
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from nbmail.engine.arrays import Ids, Ints, run_starts
from nbmail.engine.calibration import Calibration, Census
from nbmail.engine.counts import Counts, Totals
from nbmail.engine.tokens.documents import Documents
from nbmail.store.database import Database
from nbmail.store.labels import Stamp

# Counts are kept in pages by the top bits of the id, so that one message reads and writes a few.
_PAGE_SHIFT = 19


class ModelStore(Database):
    version = 4
    cache_kilobytes = 200  # a page is seldom read twice
    schema = """
        CREATE TABLE examples (
            id BLOB PRIMARY KEY, lesson INTEGER NOT NULL, kind INTEGER NOT NULL, sender INTEGER NOT NULL
        ) WITHOUT ROWID;
        CREATE TABLE documents (id BLOB NOT NULL UNIQUE, tokens BLOB NOT NULL);
        CREATE TABLE pages (number INTEGER PRIMARY KEY, records BLOB NOT NULL)
    """

    def stamp(self, key: str) -> Stamp | None:
        """Get the stamp of the labels that the model reflects, or None if it is empty or from another tokenizer."""
        with self.reading():
            return Stamp(self.meta("epoch"), self.meta("revision")) if self.meta("key") == key else None

    def start_again(self, key: str, epoch: str) -> None:
        with self.writing() as connection:
            for table in ("examples", "documents", "pages", "meta"):
                connection.execute(f"DELETE FROM {table}")
            self.set_meta(key=key, epoch=epoch, revision=0)

    def calibration(self) -> tuple[Calibration | None, bool]:
        """Get the last calibration, and whether the labels are still those that it was fitted to."""
        with self.reading(), self.decoding():
            stored = self.meta("calibration")
            return (Calibration.from_json(stored), bool(self.meta("calibrated"))) if stored else (None, False)

    def set_calibration(self, calibration: Calibration) -> None:
        self.set_meta(calibration=calibration.to_json(), calibrated=True)

    def totals(self) -> Totals:
        stored = self.meta("totals")
        if not stored:
            return Totals()
        table, vocabulary = json.loads(stored)
        return Totals(np.array(table, np.int64), vocabulary)

    def counts(self, wanted: Ids | None = None) -> Counts:
        """Load the pages of counts that hold these tokens, or all pages."""
        with self.reading() as connection:
            if wanted is None:
                pages: Iterable[tuple[bytes]] = connection.execute("SELECT records FROM pages ORDER BY number")
            else:
                query = "SELECT records FROM pages WHERE number IN ({}) ORDER BY number"
                pages = self.rows_among(query, _page_numbers(wanted))
            data, totals = bytearray(), self.totals()
            for (page,) in pages:
                data += page
        if len(data) % 12:
            raise self.damage()
        records = np.frombuffer(data, "<u4").reshape(-1, 3)
        ids = records[:, 0].copy()
        if (ids[1:] <= ids[:-1]).any():
            raise self.damage()
        return Counts(ids, records[:, 1:].T, totals)

    def learn(self, ids: Sequence[bytes], documents: Documents, lessons: Ints, sign: int) -> None:
        """Add these examples, or with a sign of -1 take them away."""
        with self.writing() as connection:
            counts = self.counts(documents.ids)
            counts.learn(documents, lessons, sign)
            connection.executemany("REPLACE INTO pages VALUES (?, ?)", _pages(counts, _page_numbers(documents.ids)))
            if sign > 0:
                facts = zip(ids, lessons.tolist(), documents.kinds.tolist(), documents.senders.tolist(), strict=True)
                connection.executemany("INSERT INTO examples VALUES (?, ?, ?, ?)", facts)
                singles = zip(ids, documents.singles(), strict=True)
                connection.executemany("INSERT INTO documents VALUES (?, ?)", singles)
            else:
                for table in ("examples", "documents"):
                    connection.executemany(f"DELETE FROM {table} WHERE id = ?", zip(ids))
            self.set_meta(totals=json.dumps([counts.totals.table.tolist(), counts.totals.vocabulary]), calibrated=False)

    def lessons_of(self, ids: Sequence[bytes]) -> dict[bytes, int]:
        return dict(self.rows_among("SELECT id, lesson FROM examples WHERE id IN ({})", ids))

    def census(self) -> tuple[list[bytes], Census]:
        """List every example's id, and what calibration needs to know about them."""
        rows = self.rows("SELECT id, lesson, kind, sender FROM examples ORDER BY id")
        lessons, kinds, senders = (np.array([row[column] for row in rows], np.int64) for column in (1, 2, 3))
        return [row[0] for row in rows], Census(lessons.astype(np.int8), kinds, senders.astype(np.uint32))

    def documents(self, ids: Sequence[bytes], columns: int) -> Documents:
        stored = dict(self.rows_among("SELECT id, tokens FROM documents WHERE id IN ({})", ids))
        with self.decoding():
            return Documents.from_singles([stored[key] for key in ids], columns)


def _page_numbers(ids: Ids) -> list[int]:
    numbers = np.sort(ids >> _PAGE_SHIFT)
    found: list[int] = numbers[run_starts(numbers)].tolist()
    return found


def _pages(counts: Counts, numbers: list[int]) -> Iterator[tuple[int, bytes]]:
    """Pack each of these pages as records of (id, ham, spam), without the tokens that no example has any more."""
    is_seen = (counts.table[0] | counts.table[1])[:-1] > 0
    records = np.column_stack([counts.ids, *counts.table[:, :-1].view(np.uint32)])[is_seen].astype("<u4", copy=False)
    pages = records[:, 0] >> _PAGE_SHIFT
    starts, ends = np.searchsorted(pages, numbers), np.searchsorted(pages, numbers, "right")
    for number, start, end in zip(numbers, starts, ends, strict=True):
        yield number, records[start:end].tobytes()
