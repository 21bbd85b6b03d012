"""Fill the search index. An import only queues the texts, since indexing them would take a quarter of its time.

The texts wait in files that the workers write themselves, and the index lists the files that are queued.
"""

import contextlib
import marshal
import os
import zlib
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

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


def queue_folder(index: Index) -> Path:
    return index.path.with_name("search-queue")


def texts_of(message: Message) -> Texts:
    """Gather what the search needs of a message. Whatever can wait until after the import is left undone."""
    recipients = b", ".join([value for name, value in message.headers if name in _RECIPIENT_HEADERS])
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
    path, packed = folder / os.urandom(8).hex(), marshal.dumps(texts)
    with failing_as("write in", folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        with open(path, "wb", opener=private_opener) as file:
            file.write(packed)
    return TextFile(path.name, zlib.crc32(packed))


def read_texts(folder: Path, file: TextFile) -> list[Texts] | None:
    """Read a batch's texts back, or None if the file is damaged or gone."""
    with failing_as("read", folder / file.name), contextlib.suppress(FileNotFoundError):
        packed = (folder / file.name).read_bytes()
        return marshal.loads(packed) if zlib.crc32(packed) == file.checksum else None
    return None


def queue_texts(index: Index, numbers: Sequence[int], file: TextFile) -> None:
    """Queue the file that holds these messages' texts, inside a transaction."""
    values = np.array(numbers, "<i8").tobytes(), *file
    index.connection().execute("INSERT INTO search_queue (messages, file, checksum) VALUES (?, ?, ?)", values)


def queued_batches(index: Index) -> int:
    return index.integer("SELECT count(*) FROM search_queue")


def index_queued(index: Index, most_batches: int) -> None:
    """Move the oldest batches of the queue into the search index, all or none, and queue their attached files."""
    folder = queue_folder(index)
    with index.writing_aside() as connection:
        query = "SELECT number, messages, file, checksum FROM search_queue ORDER BY number LIMIT ?"
        batches = index.rows(query, most_batches)
        for batch, messages, *file in batches:
            if (all_texts := read_texts(folder, TextFile(*file))) is None:
                raise index.damage()
            rows = dict(zip(np.frombuffer(messages, "<i8").tolist(), all_texts, strict=True))
            rows.pop(NO_MESSAGE, None)
            connection.executemany(
                "INSERT INTO file_queue (message) VALUES (?)",
                ((number,) for number, (*_, has_documents) in rows.items() if has_documents),
            )
            connection.executemany(
                "INSERT INTO search (rowid, sender, subject, body, recipients, filenames) VALUES (?, ?, ?, ?, ?, ?)",
                ((number, *map(searchable, _columns(texts))) for number, texts in rows.items()),
            )
            connection.execute("DELETE FROM search_queue WHERE number = ?", (batch,))
    _remove([folder / name for _, _, name, _ in batches])


def keep_queued_texts_of(index: Index, numbers: Container[int]) -> None:
    """Remove the texts of all other messages from the queue. Call it inside a transaction."""
    folder = queue_folder(index)
    for batch, messages, *file in index.rows("SELECT number, messages, file, checksum FROM search_queue"):
        members = np.frombuffer(messages, "<i8").tolist()
        if kept := [row for row, number in enumerate(members) if number in numbers]:
            if len(kept) == len(members):
                continue
            if (texts := read_texts(folder, TextFile(*file))) is None:
                raise index.damage()
            queue_texts(index, [members[row] for row in kept], write_texts(folder, [texts[row] for row in kept]))
        index.connection().execute("DELETE FROM search_queue WHERE number = ?", (batch,))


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
