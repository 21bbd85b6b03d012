"""Fill the search index. An import only queues the texts, since indexing them would take a quarter of its time."""

import marshal
import zlib
from collections.abc import Sequence

import numpy as np

from nbmail.store.index import Index

NO_MESSAGE = -1
"""Stands for a text whose message the index had already."""


def pack_texts(texts: Sequence[tuple[str, str, str]]) -> bytes:
    """Pack each message's (sender, subject, body) for the queue."""
    return marshal.dumps(list(texts))


def unpack_texts(packed: bytes) -> list[tuple[str, str, str]]:
    texts: list[tuple[str, str, str]] = marshal.loads(packed)
    return texts


def queue_texts(index: Index, numbers: Sequence[int], packed: bytes) -> None:
    """Queue the texts of these messages, inside a transaction."""
    values = np.array(numbers, "<i8").tobytes(), zlib.crc32(packed), packed
    index.connection().execute("INSERT INTO search_queue (messages, checksum, texts) VALUES (?, ?, ?)", values)


def queued_batches(index: Index) -> int:
    return int(index.rows("SELECT count(*) FROM search_queue")[0][0])


def index_queued(index: Index, most_batches: int) -> None:
    """Move the oldest batches of the queue into the search index, all or none."""
    with index.writing_search() as connection:
        query = "SELECT number, messages, checksum, texts FROM search_queue ORDER BY number LIMIT ?"
        for batch, messages, checksum, packed in connection.execute(query, (most_batches,)).fetchall():
            if zlib.crc32(packed) != checksum:
                raise index.damage()
            rows = zip(np.frombuffer(messages, "<i8").tolist(), unpack_texts(packed), strict=True)
            connection.executemany(
                "INSERT INTO search (rowid, sender, subject, body) VALUES (?, ?, ?, ?)",
                ((number, *texts) for number, texts in rows if number != NO_MESSAGE),
            )
            connection.execute("DELETE FROM search_queue WHERE number = ?", (batch,))
