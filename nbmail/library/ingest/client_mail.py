"""Read the messages that a mail client hands over: in a file, a folder or a stream."""

import itertools
import os
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from nbmail.errors import failing_as
from nbmail.library.ingest import batch_jobs
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.identity import joined_with_unix_line_ends
from nbmail.mail.large_data import blocks_in
from nbmail.mail.message import MOST_BYTES, Message
from nbmail.sources.found import BLOCK, ReadAt, Storage, locate, reader_of, reader_of_bytes, unquote
from nbmail.sources.mbox.splitter import Splitter

PATIENCE = 20.0
"""Seconds that a client waits for a locked file."""
_LARGEST_HELD_MBOX = 8 << 20


def message_from(data: bytes) -> Message:
    return batch_jobs.Raw.whole(data).message()


def messages_in(
    library: Library, path: str | None, as_mbox: bool, stream: BinaryIO
) -> Iterator[tuple[str | None, Message]]:
    """Yield the messages of a file, a folder or else the stream. Unless `as_mbox`, a file is one message.

    Each comes with its file's path, which begins with `path` as it was given.
    """
    if path and os.path.isdir(path):
        from nbmail.library.ingest.message_bytes import read_unlisted  # rarely needed, and start-up time counts

        real = os.path.realpath(path)
        for file_path, raw in read_unlisted(library, [Path(real)], Task()):
            yield os.path.join(path, os.path.relpath(file_path, real)), raw.message()
    elif path and as_mbox and os.path.isfile(path):
        with failing_as("read", path), open(path, "rb", buffering=0) as file:
            yield from ((path, message) for _, message in _split(reader_of(file.fileno())))
    else:
        with failing_as("read", path or "<stdin>"), open(path, "rb") if path else nullcontext(stream) as content:
            messages = _split_stream(library, content) if as_mbox else [message_from(content.read())]
            yield from ((path, message) for message in messages)


def _split_stream(library: Library, stream: BinaryIO) -> Iterator[Message]:
    """Yield each message of an mbox that can be read only once. A large one waits on disk, to spare memory."""
    opening = stream.read(_LARGEST_HELD_MBOX)
    if len(opening) < _LARGEST_HELD_MBOX:
        yield from (message for _, message in _split(reader_of_bytes(opening)))
        return
    with library.scratch_folder() as folder:
        copy = folder / "mbox"
        with failing_as("write", copy):
            folder.mkdir(mode=0o700)
            with copy.open("wb") as written:
                written.write(opening)
                written.writelines(iter(lambda: stream.read(BLOCK), b""))
        del opening
        with copy.open("rb", buffering=0) as file:
            yield from (message for _, message in _split(reader_of(file.fileno())))


def pieces_of(data: bytes, as_mbox: bool) -> list[tuple[bytes, Message]]:
    """Split `data` into (bytes, message) pairs. Joined together, the bytes are exactly `data`."""
    found = list(_split(reader_of_bytes(data), held=data)) if as_mbox else []
    if not found:
        return [(data, message_from(data))]
    bounds = itertools.pairwise([0, *(start for start, _ in found[1:]), len(data)])
    return [(data[start:end], message) for (start, end), (_, message) in zip(bounds, found, strict=True)]


def _split(read_at: ReadAt, held: bytes = b"") -> Iterator[tuple[int, Message]]:
    """Yield each message of an mbox, with the offset of its separator. `held` is the mbox, if it is in memory."""
    splitter = Splitter(read_at)
    for entry in splitter.entries():
        end = entry.end if entry.separator else _end_of(read_at, entry.end)
        if held and _LARGEST_HELD_MBOX < end - entry.start <= MOST_BYTES:  # there is room for only one more copy
            blocks = blocks_in(held, entry.start, end)
            data = joined_with_unix_line_ends(map(unquote, blocks) if entry.form == Storage.QUOTED else blocks)
            message = Message(data)
        else:
            message = batch_jobs.Raw.at(*locate("", splitter.read, entry.start, end, entry.form)).message()
        yield entry.start - len(entry.separator), message
        if not entry.separator:
            return  # not an mbox, so a separator in it is the message's own text


def _end_of(read_at: ReadAt, offset: int) -> int:
    while block := read_at(offset, BLOCK):
        offset += len(block)
    return offset
