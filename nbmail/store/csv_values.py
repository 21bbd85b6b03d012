"""Remember the labels and categories that have gone out in a CSV or come back in one.

An import uses them to tell a row that is merely old from one that the user has changed.
"""

import enum
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from nbmail.store.user_file import UserFile


class CsvUse(enum.StrEnum):
    EXPORTED_LABEL = enum.auto()
    EXPORTED_CATEGORY = enum.auto()
    EXPORTED_GUESS = enum.auto()
    IMPORTED_LABEL = enum.auto()
    IMPORTED_CATEGORY = enum.auto()
    UNRECORDED_CATEGORY = enum.auto()
    """The message had a category before exports were recorded, so an old file may name any. It has no text."""


class CsvValue(NamedTuple):
    id: bytes
    use: CsvUse
    text: str


def record(file: UserFile, values: Iterable[CsvValue]) -> None:
    with file.writing() as connection:
        connection.executemany("INSERT OR IGNORE INTO csv_values VALUES (?, ?, ?)", values)


def forget_imports(file: UserFile, ids: Iterable[bytes]) -> None:
    """Let the same edits to these messages be imported again, as after an undo or a new export."""
    rows = ((key, CsvUse.IMPORTED_LABEL, CsvUse.IMPORTED_CATEGORY) for key in ids)
    with file.writing() as connection:
        connection.executemany("DELETE FROM csv_values WHERE id = ? AND use IN (?, ?)", rows)


def fill_from(file: UserFile, backup: UserFile) -> None:
    record(file, map(CsvValue._make, backup.rows("SELECT id, use, text FROM csv_values")))


def by_message_and_use(file: UserFile) -> dict[tuple[bytes, str], list[str]]:
    texts = defaultdict(list)
    for key, use, text in file.rows("SELECT id, use, text FROM csv_values"):
        texts[key, use].append(text)
    return dict(texts)
