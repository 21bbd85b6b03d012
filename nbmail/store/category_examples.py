"""Store the tokens of the messages that the user has put in categories, so that training parses nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from nbmail.engine.categories.fields import Addressing, CategoryInput
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.fields import COLUMNS
from nbmail.store.database import Database


class Example(NamedTuple):
    id: bytes
    date: int
    recipients: str
    list_id: str
    tokens: bytes


class ExampleStore(Database):
    schema = """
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

    def load(self, ids: Sequence[bytes]) -> CategoryInput:
        stored = {key: rest for key, *rest in self.rows_among("SELECT * FROM examples WHERE id IN ({})", ids)}
        with self.decoding():
            recipients, lists, singles = ([stored[key][column] for key in ids] for column in range(3))
            return CategoryInput(Documents.from_singles(singles, COLUMNS), Addressing.of(recipients, lists))
