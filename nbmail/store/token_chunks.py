"""Store the listed messages' tokens in the index, a batch of messages to a chunk.

A chunk's `key` names the model and the version of the tokenizer that made it.
"""

from collections.abc import Sequence

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.engine.tokens.documents import Documents
from nbmail.store.index import Index


def members(index: Index, key: str) -> dict[int, Ints]:
    """Get the numbers of the messages in each chunk with this key."""
    rows = index.rows("SELECT number, messages FROM chunks WHERE key = ?", key)
    with index.decoding():
        return {number: np.frombuffer(messages, "<i8") for number, messages in rows}


def load(index: Index, number: int) -> Documents | None:
    """Load a chunk, or return None if it was removed meanwhile."""
    rows = index.rows("SELECT documents FROM chunks WHERE number = ?", number)
    with index.decoding():
        return Documents.from_bytes(rows[0][0]) if rows else None


def add(index: Index, key: str, messages: Sequence[int], documents: Documents) -> None:
    with index.writing() as connection:
        values = (key, np.array(messages, "<i8").tobytes(), documents.to_bytes())
        connection.execute("INSERT INTO chunks (key, messages, documents) VALUES (?, ?, ?)", values)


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
