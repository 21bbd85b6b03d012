"""What every container yields, and how its bytes are read again."""

import enum
import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nbmail.errors import NbmailError, failing_as
from nbmail.mail.flags import Flag
from nbmail.mail.message import MOST_BYTES
from nbmail.wording import tr

ReadAt = Callable[[int, int], bytes]
"""(offset, size) to bytes; fewer at the end of the file."""

BLOCK = 1 << 20

_QUOTED_FROM = re.compile(rb"\n>(?=>*+From )")


class SourceChanged(NbmailError):
    """The bytes at a location are no longer the message that was indexed there."""


class Location(NamedTuple):
    path: str
    offset: int
    length: int
    quoted: bool
    """Whether lines that begin with "From " have an mbox's extra ">"."""
    checksum: bytes


class Found(NamedTuple):
    """One copy of a message."""

    location: Location
    raw: bytes
    """Only the first block of a message that is over the size limit."""
    folders: tuple[str, ...]
    """The main folder first."""
    flags: Flag


class LeftOut(enum.StrEnum):
    """Why something in a source is not listed. The index stores these codes."""

    DELETED = "deleted"
    BANNER = "banner"
    BOOKKEEPING = "bookkeeping"


@dataclass
class Findings:
    """What a scan has to say besides the mail."""

    left_out: Counter[LeftOut] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """Paths whose mail is unknown rather than gone."""

    def failed(self, path: str, error: NbmailError) -> None:
        self.problems.append(str(error))
        self.unreadable.append(path)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


class MailFile(NamedTuple):
    path: str
    size: int
    stamp: str
    """Differs whenever `messages` could."""
    messages: Callable[[], Iterator[Found]]
    messages_after: Callable[[int], Iterator[Found]] | None = None
    """Of a file that can grow: yields the messages after the one that ends at this offset."""
    context: str = ""
    """Whatever else than the file's bytes decides what its messages yield."""


def stamp_of(status: os.stat_result, context: object = "") -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {context!a}"


def reader_of(file_descriptor: int) -> ReadAt:
    def read_at(offset: int, size: int) -> bytes:
        os.lseek(file_descriptor, offset, os.SEEK_SET)
        return os.read(file_descriptor, size)

    return read_at


def reader_of_bytes(data: bytes) -> ReadAt:
    return lambda offset, size: data[offset : offset + size]


def locate(path: str, read_at: ReadAt, start: int, end: int, quoted: bool = False) -> tuple[Location, bytes]:
    if end - start > MOST_BYTES:
        digest = hashlib.sha256()
        for offset in range(start, end, BLOCK):
            digest.update(read_at(offset, min(BLOCK, end - offset)))
        return Location(path, start, end - start, quoted, digest.digest()[:16]), read_at(start, BLOCK)
    stored = read_at(start, end - start)
    location = Location(path, start, end - start, quoted, hashlib.sha256(stored).digest()[:16])
    return location, _unquote(stored) if quoted else stored


def read_blocks(location: Location) -> Iterator[bytes]:
    """Yield a message in blocks that end at line ends. Raises before the last if it has changed."""
    digest, left = hashlib.sha256(), location.length
    with failing_as("read", location.path):
        try:
            with open(location.path, "rb") as file:
                file.seek(location.offset)
                while True:
                    block = file.read(min(left, 8 * BLOCK))
                    if len(block) < left:
                        block += file.readline(left - len(block))
                    digest.update(block)
                    left -= len(block)
                    last = not left or not block
                    if last and digest.digest()[:16] != location.checksum:
                        raise SourceChanged(tr("{path} has changed since it was read.", path=location.path))
                    yield _unquote(block) if location.quoted else block
                    if last:
                        return
        except FileNotFoundError:
            raise SourceChanged(tr("{path} is no longer there.", path=location.path)) from None


def read_message(location: Location) -> bytes:
    """Read a message again, giving what `Found.raw` held."""
    if location.length <= MOST_BYTES:
        return b"".join(read_blocks(location))
    return _first_block(read_blocks(location))[:BLOCK]


def _first_block(blocks: Iterable[bytes]) -> bytes:
    first = b""
    for block in blocks:  # to the end, where the checksum is verified
        first = first or block
    return first


def _unquote(stored: bytes) -> bytes:
    return _QUOTED_FROM.sub(b"\n", b"\n" + stored)[1:] if b">From" in stored else stored
