"""Store the listed messages' tokens in the index, a batch of messages to a chunk.

A chunk's `key` names the model and the version of the tokenizer that made it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.engine.tokens.documents import Documents
from nbmail.store.index import Index

_SMALL_BYTES = 256 << 10
_MANY_SMALL_CHUNKS = 20


def members(index: Index, key: str, after: int = 0) -> dict[int, Ints]:
    """Get the numbers of the messages in each chunk with this key, and with a number above `after`."""
    rows = index.rows("SELECT number, messages FROM chunks WHERE key = ? AND number > ?", key, after)
    with index.decoding():
        return {number: np.frombuffer(messages, "<i8") for number, messages in rows}


def load(index: Index, *numbers: int) -> Documents | None:
    """Load chunks as one, or return None if any was removed meanwhile."""
    stored = dict(index.rows_among("SELECT number, documents FROM chunks WHERE number IN ({})", numbers))
    with index.decoding():
        return Documents.from_bytes(*map(stored.__getitem__, numbers)) if len(stored) == len(numbers) else None


def load_merged(index: Index, key: str, messages: Ints, after: int) -> Documents | None:
    """Load a former chunk's tokens from the one that it was merged into, whose number is above `after`."""
    with index.reading():
        for number, held in members(index, key, after).items():
            if len(starts := np.flatnonzero(held == messages[0])):
                start, end = starts[0], starts[0] + len(messages)
                if np.array_equal(held[start:end], messages) and (documents := load(index, number)):
                    return documents.take(np.arange(start, end))
    return None


def add(index: Index, key: str, messages: Sequence[int], documents: Documents) -> None:
    with index.writing() as connection:
        values = (key, np.array(messages, "<i8").tobytes(), documents.to_bytes())
        connection.execute("INSERT INTO chunks (key, messages, documents) VALUES (?, ?, ?)", values)


def merge_small(index: Index, check: Callable[[], object]) -> None:
    """Merge the small chunks, since scoring takes time for each. It needs the import lock, and `check` may raise."""
    query = "SELECT number, length(documents) FROM chunks WHERE key = ? AND length(documents) < ? ORDER BY number"
    for key in index.column("SELECT DISTINCT key FROM chunks"):
        small, group, size = index.rows(query, key, _SMALL_BYTES), list[int](), 0
        for number, its_size in small if len(small) >= _MANY_SMALL_CHUNKS else ():
            group, size = [*group, number], size + its_size
            if size >= 4 * _SMALL_BYTES or number == small[-1][0]:
                check()
                _merge(index, key, group)
                group, size = [], 0


def _merge(index: Index, key: str, numbers: Sequence[int]) -> None:
    with index.writing(), index.decoding():
        if rows := list(
            index.rows_among("DELETE FROM chunks WHERE number IN ({}) RETURNING messages, documents", numbers)
        ):
            messages = np.frombuffer(b"".join(packed for packed, _ in rows), "<i8").tolist()
            add(index, key, messages, Documents.from_bytes(*(stored for _, stored in rows)))


def keep_keys(index: Index, keys: Sequence[str]) -> None:
    """Remove the chunks that have any other key."""
    with index.writing() as connection:
        connection.execute(f"DELETE FROM chunks WHERE key NOT IN ({','.join('?' * len(keys))})", keys)


def keep_messages(index: Index, living: Ints) -> None:
    """Remove the tokens of all other messages. Call it inside a transaction."""
    for number, key, packed in index.rows("SELECT number, key, messages FROM chunks"):
        messages = np.frombuffer(packed, "<i8")
        kept = np.flatnonzero(np.isin(messages, living))
        if len(kept) < len(messages):
            if len(kept) and (documents := load(index, number)):
                add(index, key, messages[kept].tolist(), documents.take(kept))
            index.connection().execute("DELETE FROM chunks WHERE number = ?", (number,))
