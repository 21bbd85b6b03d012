"""Fill the search index. An import only queues the texts, since indexing them would take a quarter of its time.

The texts wait in compressed files that the workers write themselves, and the index lists the files that are queued.
"""

import contextlib
import marshal
import os
import zlib
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import lz4.block
import numpy as np

from nbmail.errors import failing_as
from nbmail.mail.documents.files import may_hold_text
from nbmail.mail.headers import unfolded
from nbmail.mail.message import Message
from nbmail.mail.text import decode_header
from nbmail.private_files import private_opener
from nbmail.store.home import RANDOM_NAME, named
from nbmail.store.index import Index
from nbmail.store.search import searchable

NO_MESSAGE = -1
"""Takes the place of a message's number where the index had the message already, so its text is skipped."""

SEARCHED_CHARACTERS = 200_000
"""How much of a message's text can be searched. It is as much as the reader shows."""

_RECIPIENT_HEADERS = frozenset([b"to", b"cc", b"bcc"])

Texts = tuple[str, str, str, bytes, bytes, str, bool]
"""A message's sender, subject, body, raw recipients, their charset, file names, and whether files may hold text."""


class TextFile(NamedTuple):
    name: str
    checksum: int


class QueuedBatch(NamedTuple):
    packed_numbers: bytes
    file: TextFile

    def numbers(self) -> list[int]:
        """List the number of the message that each of the file's texts belongs to."""
        return np.frombuffer(self.packed_numbers, "<i8").tolist()  # type: ignore[no-any-return]


class SearchRows(NamedTuple):
    """A queued batch, ready for the index."""

    file: TextFile
    rows: list[tuple[object, ...]] | None
    """None if its file is damaged or gone."""
    with_documents: list[int]
    """The messages whose attached files may hold text."""


def queue_folder(index: Index) -> Path:
    return index.path.with_name("search-queue")


def texts_of(message: Message) -> Texts:
    """Gather what the search needs of a message. Whatever can wait until after the import is left undone."""
    recipients = b", ".join([value for _, value in message.headers.named(_RECIPIENT_HEADERS)])
    return (
        f"{message.sender_name} {message.sender}",
        message.subject,
        message.content[1].text[:SEARCHED_CHARACTERS],
        recipients[:SEARCHED_CHARACTERS],
        message.charset,
        "\n".join([part.filename for part in message.parts])[:SEARCHED_CHARACTERS],
        any(map(may_hold_text, message.parts)),
    )


def write_texts(folder: Path, texts: list[Texts]) -> TextFile:
    """Write a batch's texts to a new file. It is not synced, since a damaged one only means reading the mail again."""
    path, packed = folder / os.urandom(8).hex(), lz4.block.compress(marshal.dumps(texts), mode="fast", acceleration=4)
    with failing_as("write in", folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        with open(path, "wb", opener=private_opener) as file:
            file.write(packed)
    return TextFile(path.name, zlib.crc32(packed))


def read_texts(folder: Path, file: TextFile) -> list[Texts] | None:
    """Read a batch's texts back, or None if the file is damaged or gone."""
    with failing_as("read", folder / file.name), contextlib.suppress(FileNotFoundError):
        packed = (folder / file.name).read_bytes()
        return marshal.loads(lz4.block.decompress(packed)) if zlib.crc32(packed) == file.checksum else None
    return None


def queue_texts(index: Index, numbers: Sequence[int], file: TextFile) -> None:
    """Queue the file that holds these messages' texts, inside a transaction."""
    values = np.array(numbers, "<i8").tobytes(), *file
    index.connection().execute("INSERT INTO search_queue (messages, file, checksum) VALUES (?, ?, ?)", values)


def queued_batches(index: Index) -> list[QueuedBatch]:
    rows = index.rows("SELECT messages, file, checksum FROM search_queue ORDER BY number")
    return [QueuedBatch(messages, TextFile(*file)) for messages, *file in rows]


def prepare(folder: Path, batches: list[QueuedBatch]) -> list[SearchRows]:
    """Read queued batches, and fold their texts as a search does. A worker may run this."""
    return [_prepared(batch, read_texts(folder, batch.file)) for batch in batches]


def _prepared(batch: QueuedBatch, all_texts: list[Texts] | None) -> SearchRows:
    if all_texts is None:
        return SearchRows(batch.file, None, [])
    by_number = dict(zip(batch.numbers(), all_texts, strict=True))
    by_number.pop(NO_MESSAGE, None)
    return SearchRows(
        batch.file,
        [(number, *map(searchable, _columns(texts))) for number, texts in by_number.items()],
        [number for number, (*_, has_documents) in by_number.items() if has_documents],
    )


def add(index: Index, batches: Iterable[SearchRows]) -> int:
    """Move batches from the queue into the search index, all or none, and queue their attached files.

    Return how many of them were still in the queue.
    """
    insert = "INSERT INTO search (rowid, sender, subject, body, recipients, filenames) VALUES (?, ?, ?, ?, ?, ?)"
    indexed = []
    with index.writing_aside() as connection:
        for file, rows, with_documents in batches:
            if _unqueue(index, file):
                if rows is None:
                    raise index.damage()
                connection.executemany("INSERT INTO file_queue (message) VALUES (?)", zip(with_documents))
                connection.executemany(insert, rows)
                indexed.append(queue_folder(index) / file.name)
    _remove(indexed)
    return len(indexed)


def keep_queued_texts_of(index: Index, numbers: Container[int]) -> None:
    """Remove the texts of all other messages from the queue. Call it inside a transaction."""
    folder = queue_folder(index)
    for batch in queued_batches(index):
        members = batch.numbers()
        if kept := [row for row, number in enumerate(members) if number in numbers]:
            if len(kept) == len(members):
                continue
            if (texts := read_texts(folder, batch.file)) is None:
                raise index.damage()
            queue_texts(index, [members[row] for row in kept], write_texts(folder, [texts[row] for row in kept]))
        _unqueue(index, batch.file)


def _unqueue(index: Index, file: TextFile) -> bool:
    """Take a file off the queue, and tell whether it was there."""
    return index.connection().execute("DELETE FROM search_queue WHERE file = ?", (file.name,)).rowcount > 0


def remove_unqueued_files(index: Index) -> None:
    """Remove the files that a cancelled import or a removed source left. It needs the import lock."""
    queued = set(index.column("SELECT file FROM search_queue"))
    _remove([path for path in named(queue_folder(index), RANDOM_NAME) if path.name not in queued])


def _columns(texts: Texts) -> tuple[str, ...]:
    sender, subject, body, recipients, charset, filenames, _ = texts
    return sender, subject, body, decode_header(unfolded(recipients), charset), filenames


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with failing_as("remove", path):
            path.unlink(missing_ok=True)
