"""Work out a message's id. It is a digest of the body and headers, and is the same in every mail format."""

import functools
import hashlib
import itertools
import re
from collections.abc import Iterable

SCHEME = 1
"""The version of the ids. A change needs a new index version, and a migration that makes the labels' ids again."""
ID_BYTES = 16  # 128 bits: no two messages collide by chance

_ADDED_BY_CLIENTS = re.compile(
    rb"""(?x)
    status | content-length | lines | x-(?:status | keywords | label | uidl? | tuid | imap | imapbase
      | account-key | identity-key | bogosity | gmail-labels | gm-(?:thrid|msgid|labels) | folder | flags
      | uniform-type-identifier | universally-unique-identifier | junk | seen | unsent)
    | x-(?:mozilla | evolution | kmail | claws | sylpheed | offlineimap | getmail | nbmail | mutt | gnus
      | spam | rspamd? | dspam | crm114 | spambayes | apple-(?:content-length|mail-remote)) (?:-.*)?
    """
)
_HEADERS_AT_ONCE = 10_000  # bounds the memory for a message that has millions
_QUOTED_FROM = re.compile(rb"\n>++From ")


@functools.lru_cache(maxsize=4096)
def is_added_by_client(name: bytes) -> bool:
    """Tell whether a header is one that mail clients and filters add, and so is left out of the id."""
    return _ADDED_BY_CLIENTS.fullmatch(name) is not None


def unix_line_ends(raw: bytes) -> bytes:
    """Convert a message's line ends to LF."""
    if b"\r" not in raw:
        return raw
    if raw.find(b"\n", 0, -1) < 0:  # an mbox adds a last one
        return raw.replace(b"\r", b"\n")
    raw = raw.replace(b"\r\n", b"\n")
    # Converting a CRLF file to CRLF once more leaves runs of CR.
    return re.sub(rb"(?<!\r)\r++\n", b"\n", raw) if b"\r\n" in raw else raw


def body_digest(body: bytes) -> bytes:
    """Digest a body that has Unix line ends, ignoring an mbox's quoting and final blank lines."""
    if b">From" in body:
        body = _QUOTED_FROM.sub(b"\nFrom ", b"\n" + body)[1:]
    return hashlib.sha256(body.rstrip(b"\r\n")).digest()


def message_id(own_headers: Iterable[tuple[bytes, bytes]], digest: bytes) -> bytes:
    """Make the id from the headers that no client added, and the body's digest."""
    hasher, headers = hashlib.sha256(b"%d\0%s" % (SCHEME, digest)), iter(own_headers)
    batch = list(itertools.islice(headers, _HEADERS_AT_ONCE))
    while True:
        # Clients refold headers, so white space is no part of the identity.
        hasher.update(b"\0" + b"\0".join(map(b":".join, batch)).translate(None, b" \t\r\n"))
        if not (batch := list(itertools.islice(headers, _HEADERS_AT_ONCE))):
            return hasher.digest()[:ID_BYTES]
