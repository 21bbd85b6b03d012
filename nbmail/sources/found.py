"""Describe a message that was found in a file, and read its bytes again from that location."""

import enum
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

from nbmail.errors import NbmailError
from nbmail.mail.flags import Flag
from nbmail.mail.identity import QUOTED_FROM
from nbmail.mail.large_data import blocks_in, joined
from nbmail.mail.message import MOST_BYTES
from nbmail.patterns import regex
from nbmail.sources.files.apple_attachments import with_attachments
from nbmail.sources.files.compression import decompressed, naming_damage
from nbmail.sources.ledger import Cause, Omission, reading
from nbmail.wording import tr

ReadAt = Callable[[int, int], bytes]
"""A function that reads `size` bytes at `offset`. It returns fewer at the end of the file."""

BLOCK = 1 << 20

_QUOTING = regex(rb"\n>(?=>*+From )")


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
    """Where a message is stored, with the checksum that shows whether it is still there."""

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
    """The message's bytes, or only the first block if it is over the size limit."""
    folders: tuple[str, ...]
    """Its mail folders, with the main one first."""
    flags: Flag
    separator: bytes = b""
    """Its "From " line in an mbox, which may hold its only date."""


class MailFile(NamedTuple):
    """A file that holds mail, with the function that reads its messages."""

    path: str
    """The path that the user sees. For a file in an archive, it begins with the archive's path."""
    stored: str
    """Where its bytes are on disk."""
    size: int
    stamp: str
    """A text that changes whenever `messages` may yield something else."""
    messages: Callable[[], Iterator[Found]]
    messages_after: Callable[[int], Iterator[Found]] | None = None
    """For a file that can grow, this yields the messages after the one that ends at the given offset."""
    context: str = ""
    """A text for everything besides the file's bytes that affects its messages, such as its folder's name."""
    position: int | None = None
    """Its place in the source's order, if that is not simply the order in which the files are found."""


def reader_of(file_descriptor: int) -> ReadAt:
    def read_at(offset: int, size: int) -> bytes:
        os.lseek(file_descriptor, offset, os.SEEK_SET)
        return os.read(file_descriptor, size)

    return read_at


def reader_of_bytes(data: bytes) -> ReadAt:
    return lambda offset, size: data[offset : offset + size]


def checksum_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def locate(
    path: str, read_at: ReadAt, start: int, end: int, form: Storage = Storage.PLAIN, may_be_quoted: bool = True
) -> tuple[Location, bytes]:
    """Read the message from `start` to `end`. Return its location, and its bytes as `Found.raw` holds them."""
    if end - start > MOST_BYTES:
        digest = hashlib.sha256()
        for offset in range(start, end, BLOCK):
            digest.update(read_at(offset, min(BLOCK, end - offset)))
        return Location(path, start, end - start, form, digest.digest()[:16]), read_at(start, BLOCK)
    stored = read_at(start, end - start)
    location = Location(path, start, end - start, form, checksum_of(stored))
    return location, unquote(stored) if may_be_quoted and form == Storage.QUOTED else stored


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
    while block := file.read(min(length, BLOCK)):
        block += file.readline(length - len(block))
        length -= len(block)
        yield block


def _changed(path: str) -> SourceChanged:
    return SourceChanged(tr("{path} has changed since it was read.", path=path))


def held_bytes(blocks: Iterable[bytes], length: int) -> bytes:
    """Join a message's blocks. If it is over the size limit, keep only its start."""
    if length <= MOST_BYTES:
        return joined(blocks)
    first = b""
    for block in blocks:  # read to the end, where the checksum is verified
        first = first or block
    return first[:BLOCK]


def unquote(stored: bytes) -> bytes:
    """Remove the ">" that an mbox puts before "From ". `stored` must begin at the start of a line."""
    if not QUOTED_FROM.search(stored):
        return stored
    return joined(_QUOTING.sub(b"\n", b"\n" + block)[1:] for block in blocks_in(stored))
