"""Work out a message's id. It is a digest of the body and headers, and is the same in every mail format."""

import hashlib
from collections.abc import Iterable, Iterator

from nbmail.mail.headers import Headers
from nbmail.mail.large_data import blocks_in, joined
from nbmail.mail.memo import remembered
from nbmail.patterns import regex

SCHEME = 1
"""The version of the ids. A change needs a new index version, and a migration that makes the labels' ids again."""
ID_BYTES = 16  # 128 bits: no two messages collide by chance
QUOTED_FROM = regex(rb"From (?<=>From )")
"""Finds ">From ". It starts at the rarest byte, which makes it twice as quick as `bytes.find`."""

CR = ord("\r")
"""As a number, it is found in bytes several times as fast."""

_ADDED_BY_CLIENTS = regex(
    rb"""(?x)
    status | content-length | lines | x-(?:status | keywords | label | uidl? | tuid | imap | imapbase
      | account-key | identity-key | bogosity | gmail-labels | gm-(?:thrid|msgid|labels) | folder | flags
      | uniform-type-identifier | universally-unique-identifier | junk | seen | unsent)
    | x-(?:mozilla | evolution | kmail | claws | sylpheed | offlineimap | getmail | nbmail | mutt | gnus
      | spam | rspamd? | dspam | crm114 | spambayes | apple-(?:content-length|mail-remote)) (?:-.*)?
    """
)
_QUOTES_BEFORE_FROM = regex(rb">(?<![^\n]>)>*+(?=From )")
_RUN_OF_CR = regex(rb"(?<!\r)\r++\n")
_LONE_CR = regex(rb"\r(?!\n)")
_TAIL_BYTES = 1000


def is_added_by_client(name: bytes) -> bool:
    """Tell whether a header is one that mail clients and filters add, and so is left out of the id."""
    return _ADDED_BY_CLIENTS.fullmatch(name) is not None


@remembered
def is_own_header(name: bytes) -> bool:
    return not is_added_by_client(name)


def unix_line_ends(raw: bytes) -> bytes:
    """Convert a message's line ends to LF."""
    if CR not in raw:
        return raw
    if raw.find(b"\n", 0, -1) < 0:  # an mbox adds a last one
        return raw.replace(b"\r", b"\n")
    if not _LONE_CR.search(raw):
        return raw.replace(b"\r", b"")  # removing one byte is several times quicker than replacing two
    if b"\r\r\n" in raw:  # a CRLF file was converted to CRLF once more
        return joined(_RUN_OF_CR.sub(b"\n", block) for block in blocks_in(raw))
    return raw.replace(b"\r\n", b"\n")


def joined_with_unix_line_ends(blocks: Iterable[bytes]) -> bytes:
    """Join a message's blocks and convert its line ends, without ever holding it in both forms."""

    def converted() -> Iterator[bytes]:
        held = b""
        for block in blocks:
            data = held + block
            text = data.rstrip(b"\r")  # the next block may start with the LF
            held = data[len(text) :]
            yield _RUN_OF_CR.sub(b"\n", text) if b"\r\r\n" in text else text.replace(b"\r\n", b"\n")
        yield held

    return unix_line_ends(joined(converted()))


def body_digest(raw: bytes, start: int) -> bytes:
    """Digest the body from `start` on, which has Unix line ends. Ignore an mbox's quoting and final blank lines."""
    hasher, view, end = hashlib.sha256(), memoryview(raw), len(raw)
    while end > start and raw[end - 1] in b"\r\n":
        tail_start = max(start, end - _TAIL_BYTES)
        end = tail_start + len(raw[tail_start:end].rstrip(b"\r\n"))
    if QUOTED_FROM.search(raw, start):
        for quotes in _QUOTES_BEFORE_FROM.finditer(raw, start):
            hasher.update(view[start : quotes.start()])
            start = quotes.end()
    hasher.update(view[start:end])
    return hasher.digest()


def message_id(own_headers: Iterable[Headers], digest: bytes) -> bytes:
    """Make the id from the body's digest and the headers that no client added, which may come in several groups."""
    hasher, is_empty = hashlib.sha256(b"%d\0%s" % (SCHEME, digest)), True
    for group in own_headers:
        pieces = [b"\0", b"", b":", b""] * len(group.names)
        pieces[1::4], pieces[3::4] = group.names, group.values
        # Clients refold headers, so white space is no part of the identity.
        hasher.update(b"".join(pieces).translate(None, b" \t\r\n"))
        is_empty = is_empty and not pieces
    if is_empty:
        hasher.update(b"\0")
    return hasher.digest()[:ID_BYTES]
