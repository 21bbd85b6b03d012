"""What every container yields, and how its bytes are read again."""

import enum
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

from nbmail.errors import NbmailError
from nbmail.mail.flags import Flag
from nbmail.mail.message import MOST_BYTES
from nbmail.sources.files.apple_attachments import with_attachments
from nbmail.sources.files.compression import decompressed, naming_damage
from nbmail.sources.ledger import Cause, Omission, reading
from nbmail.wording import tr

ReadAt = Callable[[int, int], bytes]
"""(offset, size) to bytes; fewer at the end of the file."""

BLOCK = 1 << 20

_QUOTED_FROM = re.compile(rb"\n>(?=>*+From )")


class SourceChanged(NbmailError):
    """The bytes at a location are no longer the message that was indexed there."""


class Storage(enum.IntEnum):
    """How a file holds a message. The index stores the number."""

    PLAIN = 0
    QUOTED = 1
    """Lines that begin with "From " have an mbox's extra ">"."""
    COMPRESSED = 2
    """The whole file is compressed, and offsets count in its content."""


class Location(NamedTuple):
    path: str
    offset: int
    length: int
    form: Storage
    checksum: bytes
    recipe: str = ""
    """Where its attachments are, if they are stored apart. The checksum covers them, and the length does not."""


class Found(NamedTuple):
    """One copy of a message."""

    location: Location
    raw: bytes
    """Only the first block of a message that is over the size limit."""
    folders: tuple[str, ...]
    """The main folder first."""
    flags: Flag
    separator: bytes = b""
    """Its line in an mbox, which may hold the only date."""


class MailFile(NamedTuple):
    path: str
    """As the user knows it."""
    stored: str
    """Where its bytes are on disk."""
    size: int
    stamp: str
    """Differs whenever `messages` could."""
    messages: Callable[[], Iterator[Found]]
    messages_after: Callable[[int], Iterator[Found]] | None = None
    """Of a file that can grow: yields the messages after the one that ends at this offset."""
    context: str = ""
    """Whatever else than the file's bytes decides what its messages yield."""


def reader_of(file_descriptor: int) -> ReadAt:
    def read_at(offset: int, size: int) -> bytes:
        os.lseek(file_descriptor, offset, os.SEEK_SET)
        return os.read(file_descriptor, size)

    return read_at


def reader_of_bytes(data: bytes) -> ReadAt:
    return lambda offset, size: data[offset : offset + size]


def checksum_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def locate(path: str, read_at: ReadAt, start: int, end: int, form: Storage = Storage.PLAIN) -> tuple[Location, bytes]:
    if end - start > MOST_BYTES:
        digest = hashlib.sha256()
        for offset in range(start, end, BLOCK):
            digest.update(read_at(offset, min(BLOCK, end - offset)))
        return Location(path, start, end - start, form, digest.digest()[:16]), read_at(start, BLOCK)
    stored = read_at(start, end - start)
    location = Location(path, start, end - start, form, checksum_of(stored))
    return location, unquote(stored) if form == Storage.QUOTED else stored


def read_blocks(location: Location) -> Iterator[bytes]:
    """Yield a message in blocks that end at line ends. Raises before the last if it has changed."""
    path = location.path
    try:
        with reading(path), open(path, "rb") as file:
            if location.recipe:
                yield _assembled(file, location)
            elif location.form == Storage.COMPRESSED:
                with naming_damage(path), decompressed(file) as content:
                    yield from _checked_blocks(content, location)
            else:
                yield from _checked_blocks(file, location)
    except Omission as omission:
        if isinstance(omission.__cause__, FileNotFoundError):
            raise SourceChanged(tr("{path} is no longer there.", path=path)) from None
        raise _changed(path) if omission.entry.cause is Cause.DAMAGED else omission from None


def _assembled(file: IO[bytes], location: Location) -> bytes:
    file.seek(location.offset)
    raw = with_attachments(file.read(location.length), location.recipe)
    if checksum_of(raw) != location.checksum:
        raise _changed(location.path)
    return raw


def _checked_blocks(file: IO[bytes], location: Location) -> Iterator[bytes]:
    file.seek(location.offset)
    digest, held = hashlib.sha256(), None
    for block in whole_lines(file, location.length):
        if held is not None:
            yield held
        digest.update(block)
        held = unquote(block) if location.form == Storage.QUOTED else block
    if digest.digest()[:16] != location.checksum:
        raise _changed(location.path)
    yield held or b""


def whole_lines(file: IO[bytes], length: int) -> Iterator[bytes]:
    """Read this many bytes, or to the file's end, in blocks that end at line ends."""
    while block := file.read(min(length, 8 * BLOCK)):
        block += file.readline(length - len(block))
        length -= len(block)
        yield block


def _changed(path: str) -> SourceChanged:
    return SourceChanged(tr("{path} has changed since it was read.", path=path))


def held_bytes(blocks: Iterable[bytes], length: int) -> bytes:
    """Join a message's blocks. Of one that is past the limit, keep only the start."""
    if length <= MOST_BYTES:
        return b"".join(blocks)
    first = b""
    for block in blocks:  # to the end, where the checksum is verified
        first = first or block
    return first[:BLOCK]


def unquote(stored: bytes) -> bytes:
    """Take an mbox's quoting off whole lines."""
    return _QUOTED_FROM.sub(b"\n", b"\n" + stored)[1:] if b">From" in stored else stored
