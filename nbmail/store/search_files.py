"""Keep the words of attached files, and know whose files are still waiting or could not be read."""

from collections.abc import Iterable
from typing import NamedTuple

from nbmail.engine.arrays import Ints
from nbmail.store.index import Index

_WAITING = "SELECT message FROM file_queue JOIN messages ON number = message"


class FileWords(NamedTuple):
    """The searchable text of all of one message's files."""

    message: int
    text: str
    is_whole: bool


def waiting(index: Index) -> Ints:
    """Get the numbers of the messages whose files have not been read yet."""
    return index.integers(_WAITING)


def due(index: Index) -> list[int]:
    """List the waiting messages, without those that were out of reach when the sources were last read."""
    return index.column(f"{_WAITING} WHERE missed_at IS NOT ? ORDER BY message", index.meta("revision"))


def is_waiting(index: Index, message: int) -> bool:
    return bool(index.rows(f"{_WAITING} WHERE message = ?", message))


def postpone(index: Index, messages: Iterable[int], revision: int) -> None:
    """Note that these messages were out of reach at this revision of the index."""
    with index.writing_aside() as connection:
        rows = ((revision, message) for message in messages)
        connection.executemany("UPDATE file_queue SET missed_at = ? WHERE message = ?", rows)


def add(index: Index, all_words: Iterable[FileWords]) -> None:
    """Index these texts, except where another process has done so, or the message has been removed meanwhile."""
    with index.writing_aside() as connection:
        for message, text, is_whole in all_words:
            if is_waiting(index, message):
                connection.execute("DELETE FROM file_queue WHERE message = ?", (message,))
                connection.execute("INSERT INTO file_search (rowid, text) VALUES (?, ?)", (message, text))
                if not is_whole:
                    connection.execute("INSERT INTO unreadable_files VALUES (?)", (message,))
