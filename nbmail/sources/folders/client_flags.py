"""Read the flags that each mail client stores for a message."""

import re
from collections.abc import Iterable

from nbmail.mail.flags import Flag, combined
from nbmail.patterns import regex

# Thunderbird writes its lines first. The same names further down are the sender's.
_THUNDERBIRD_LINES = regex(rb"(?>\n(?:X-Mozilla-[\w-]++|X-Account-Key|X-UIDL|>From )[^\n]*+)*+")
_MOZILLA_HEADER = regex(rb"\nX-Mozilla-(Status2?|Keys):([^\n]*+)")
_MOZILLA_STATUS = {Flag.SEEN: 0x1, Flag.ANSWERED: 0x2, Flag.STARRED: 0x4, Flag.DELETED: 0x8}
_MOZILLA_STATUS2 = {Flag.DELETED: 0x200000}
_STATUS_HEADER = regex(rb"\n(Status|X-Status|X-Keywords):([^\n]{0,1000})")
"""In an mbox, this runs only where `Block.may_hold_state` has found one of these names."""
_X_STATUS = {Flag.DRAFT: b"T", Flag.STARRED: b"F", Flag.ANSWERED: b"A", Flag.DELETED: b"D"}
_IMAP_FLAGS = {
    b"\\seen": Flag.SEEN,
    b"\\answered": Flag.ANSWERED,
    b"\\flagged": Flag.STARRED,
    b"\\draft": Flag.DRAFT,
    b"$forwarded": Flag.FORWARDED,
}
_JUNK_KEYWORDS = {b"junk", b"$junk", b"spam"}
_NOT_JUNK_KEYWORDS = {b"nonjunk", b"notjunk", b"$notjunk"}


def of_bits(bits: int, masks: dict[Flag, int]) -> Flag:
    """Return the flags whose masks are set in `bits`."""
    return combined(flag for flag, mask in masks.items() if bits & mask)


def of_keywords(keywords: Iterable[bytes]) -> Flag:
    """Return the junk flag if IMAP keywords say junk, and none says the opposite."""
    names = {keyword.lower() for keyword in keywords}
    return Flag.JUNK if names & _JUNK_KEYWORDS and not names & _NOT_JUNK_KEYWORDS else Flag.NONE


def of_imap(flags: Iterable[bytes]) -> Flag:
    """Read the flags and keywords that an IMAP server gave."""
    names = {flag.lower() for flag in flags}
    return combined(_IMAP_FLAGS.get(name, Flag.NONE) for name in names) | of_keywords(names)


def of_thunderbird(head: bytes) -> Flag:
    """Read the X-Mozilla headers. `head` begins with a line end."""
    own = _THUNDERBIRD_LINES.match(head)
    values = dict(reversed(_MOZILLA_HEADER.findall(own[0] if own else b"")))
    return (
        of_bits(_hexadecimal(values.get(b"Status", b"")), _MOZILLA_STATUS)
        | of_bits(_hexadecimal(values.get(b"Status2", b"")), _MOZILLA_STATUS2)
        | of_keywords(values.get(b"Keys", b"").split())
    )


def of_status_headers(head: bytes) -> Flag:
    """Read the status headers of mutt, Dovecot and UW-IMAP. `head` begins with a line end."""
    values = dict(_STATUS_HEADER.findall(head))
    if not values:
        return Flag.NONE
    extended = values.get(b"X-Status", b"").strip()
    letters = _X_STATUS if extended.isupper() and len(extended) <= len(_X_STATUS) else {}
    return (
        combined(flag for flag, letter in letters.items() if letter in extended)
        | (Flag.SEEN if b"R" in values.get(b"Status", b"") else Flag.NONE)
        | of_keywords(values.get(b"X-Keywords", b"").replace(b",", b" ").split())
    )


def _hexadecimal(value: bytes) -> int:
    return int(value, 16) if re.fullmatch(rb"\s*[0-9a-fA-F]{1,8}\s*", value) else 0
