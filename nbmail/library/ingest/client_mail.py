"""Read the messages that a mail client hands over: in a file, a folder or a stream."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from nbmail.errors import failing_as
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.rereadable import Rereadable
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.sources.found import locate
from nbmail.sources.mbox.splitter import Splitter

PATIENCE = 20.0
"""Seconds that a client waits for a locked file."""


def message_from(data: bytes) -> Message:
    return Raw.whole(data).message()


def messages_in(
    library: Library, path: str | None, as_mbox: bool, stream: BinaryIO
) -> Iterator[tuple[str | None, Raw]]:
    """Yield the messages of a file, a folder or else the stream. Unless `as_mbox`, a file is one message.

    Each comes with its file's path, which begins with `path` as it was given.
    """
    if path and os.path.isdir(path):
        from nbmail.library.ingest.message_bytes import read_unlisted  # rarely needed, and start-up time counts

        real = os.path.realpath(path)
        for file_path, raw in read_unlisted(library, [Path(real)], Task()):
            yield os.path.join(path, os.path.relpath(file_path, real)), raw
    elif as_mbox:
        with Rereadable.opened(path, stream, library.home) as mbox:
            yield from ((path, raw) for _, raw in split(mbox))
    else:
        with failing_as("read", path or "<stdin>"), open(path, "rb") if path else nullcontext(stream) as content:
            raw = Raw.whole(content.read())
        yield path, raw


def split(mbox: Rereadable) -> Iterator[tuple[int, Raw]]:
    """Yield each message of an mbox, with the offset of its separator."""
    splitter = Splitter(mbox.read_at)
    for entry in splitter.entries():
        end = entry.end if entry.separator else mbox.size()
        may_be_quoted = entry.may_be_quoted or not entry.separator
        raw = Raw.at(*locate("", splitter.read, entry.start, end, entry.form, may_be_quoted))
        yield entry.start - len(entry.separator), raw
        if not entry.separator:
            return  # not an mbox, so a separator in it is the message's own text
