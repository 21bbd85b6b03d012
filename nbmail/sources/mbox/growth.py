"""Tell cheaply whether an mbox has only grown at its end since it was read."""

import zlib
from collections.abc import Iterable

from nbmail.errors import NbmailError, failing_as
from nbmail.sources.found import Location, read_blocks, reader_of

_HEAD_BYTES = 256
"""Thunderbird rewrites its status lines in place, and they lie within this much of a message's start."""
_ROOM_FOR_QUOTING = 64
_OPENING_BYTES = 64 << 10


def add_head(digest: int, message: bytes) -> int:
    """Extend a running digest of the messages' first bytes. It is the same with and without an mbox's ">" quoting."""
    return zlib.crc32(message[: _HEAD_BYTES + _ROOM_FOR_QUOTING].replace(b">", b"")[:_HEAD_BYTES], digest)


def has_only_grown(last: Location, spans: Iterable[tuple[int, int]], digest: int) -> bool:
    """Check that the `last` message read is intact and in its place, and that the heads at `spans` give `digest`.

    Any edit that changes a length moves the last message. `spans` are the (offset, length) of it and all before it.
    """
    try:
        for _ in read_blocks(last):
            pass
        with failing_as("read", last.path), open(last.path, "rb", buffering=0) as file:
            read_at, found = reader_of(file.fileno()), 0
            if b"\nX-IMAP" in read_at(0, _OPENING_BYTES):  # an IMAP server rewrites flags in place, deep in the headers
                return False
            for offset, length in spans:
                found = add_head(found, read_at(offset, min(length, _HEAD_BYTES + _ROOM_FOR_QUOTING)))
    except NbmailError:
        return False
    return found == digest
