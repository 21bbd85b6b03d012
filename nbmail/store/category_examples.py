"""Store the tokens of the messages that the user has put in categories, so that training parses nothing.

The same file holds the model that filing uses, in pages by token id, so that a message reads only what it needs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Ids, run_starts
from nbmail.engine.categories.fields import Addressing, CategoryInput
from nbmail.engine.categories.votes import ROW
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.fields import COLUMNS
from nbmail.store.database import Database

_PAGE_SHIFT = 18


class Example(NamedTuple):
    id: bytes
    date: int
    recipients: str
    list_id: str
    tokens: bytes


class ExampleStore(Database):
    version = 2
    cache_kilobytes = 200  # a page is seldom read twice
    schema = """
        CREATE TABLE votes (page INTEGER PRIMARY KEY, tokens BLOB NOT NULL);
        CREATE TABLE dates (id BLOB PRIMARY KEY, date INTEGER NOT NULL) WITHOUT ROWID;
        CREATE TABLE examples (
            id BLOB NOT NULL UNIQUE, recipients TEXT NOT NULL, list_id TEXT NOT NULL, tokens BLOB NOT NULL
        )
    """

    def dates(self, tokenizer: str) -> dict[bytes, int]:
        """Get the date of each example. If another tokenizer made the examples, they are removed first."""
        if self.meta("tokenizer") != tokenizer:
            with self.writing() as connection:
                for table in ("dates", "examples"):
                    connection.execute(f"DELETE FROM {table}")
                self.set_meta(tokenizer=tokenizer)
        return dict(self.rows("SELECT id, date FROM dates"))

    def add(self, examples: Sequence[Example]) -> None:
        with self.writing() as connection:
            connection.executemany("INSERT OR REPLACE INTO dates VALUES (?, ?)", (one[:2] for one in examples))
            connection.executemany(
                "INSERT OR REPLACE INTO examples VALUES (?, ?, ?, ?)", ((one.id, *one[2:]) for one in examples)
            )

    def remove(self, ids: Sequence[bytes]) -> None:
        with self.writing() as connection:
            connection.execute("PRAGMA secure_delete = ON")
            for table in ("dates", "examples"):
                connection.executemany(f"DELETE FROM {table} WHERE id = ?", zip(ids))
            connection.execute("DELETE FROM votes")
            self.set_meta(trained_on=None, outline=None)

    def set_model(self, trained_on: str, outline: str, rows: NDArray[np.void]) -> None:
        """Replace the model. `trained_on` identifies the assignments, and `rows` are in order of id."""
        pages = rows["id"] >> _PAGE_SHIFT
        starts = np.flatnonzero(run_starts(pages))
        parts = zip(pages[starts].tolist(), np.split(rows, starts)[1:], strict=True)
        with self.writing() as connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("DELETE FROM votes")
            connection.executemany("INSERT INTO votes VALUES (?, ?)", ((page, part.tobytes()) for page, part in parts))
            self.set_meta(trained_on=trained_on, outline=outline)

    def rows_for(self, tokens: Ids) -> NDArray[np.void]:
        """Load the model's pages that may hold these tokens."""
        query = "SELECT tokens FROM votes WHERE page IN ({}) ORDER BY page"
        pages = self.rows_among(query, np.unique(tokens >> _PAGE_SHIFT).tolist())
        with self.decoding():
            return np.frombuffer(b"".join(page for (page,) in pages), ROW)

    def load(self, ids: Sequence[bytes]) -> CategoryInput:
        stored = {key: rest for key, *rest in self.rows_among("SELECT * FROM examples WHERE id IN ({})", ids)}
        with self.decoding():
            recipients, lists, singles = ([stored[key][column] for key in ids] for column in range(3))
            return CategoryInput(Documents.from_singles(singles, COLUMNS), Addressing.of(recipients, lists))
