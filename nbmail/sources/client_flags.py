"""Each client's way of noting a message's state, as `Found.flags` letters plus T for deleted."""

import re
from collections.abc import Iterable

# Thunderbird writes its lines first. The same names further down are the sender's.
_THUNDERBIRD_LINES = re.compile(rb"(?:\n(?:X-Mozilla-[\w-]++|X-Account-Key|X-UIDL|>From )[^\n]*+)*+")
_MOZILLA_HEADER = re.compile(rb"\nX-Mozilla-(Status2?|Keys):([^\n]*+)")
_STATUS_HEADER = re.compile(rb"\n(Status|X-Status|X-Keywords):([^\n]{0,1000})")
_JUNK_KEYWORDS = {b"junk", b"$junk", b"spam"}
_NOT_JUNK_KEYWORDS = {b"nonjunk", b"notjunk", b"$notjunk"}


def letters(bits: int, meanings: dict[str, int]) -> str:
    return "".join(letter for letter, mask in meanings.items() if bits & mask)


def of_keywords(keywords: Iterable[bytes]) -> str:
    names = {keyword.lower() for keyword in keywords}
    return "J" if names & _JUNK_KEYWORDS and not names & _NOT_JUNK_KEYWORDS else ""


def of_thunderbird(head: bytes) -> str:
    """`head` begins with a line end."""
    own = _THUNDERBIRD_LINES.match(head)
    values = dict(reversed(_MOZILLA_HEADER.findall(own[0] if own else b"")))
    return (
        letters(_hexadecimal(values.get(b"Status", b"")), {"F": 0x4, "R": 0x2, "S": 0x1, "T": 0x8})
        + letters(_hexadecimal(values.get(b"Status2", b"")), {"T": 0x200000})
        + of_keywords(values.get(b"Keys", b"").split())
    )


def of_status_headers(head: bytes) -> str:
    """The headers of mutt, Dovecot and UW-IMAP. `head` begins with a line end."""
    values = dict(_STATUS_HEADER.findall(head))
    if not values:
        return ""
    extended = values.get(b"X-Status", b"").strip()
    meanings = {"D": b"T", "F": b"F", "R": b"A", "T": b"D"} if extended.isupper() and len(extended) < 5 else {}
    return (
        "".join(flag for flag, letter in meanings.items() if letter in extended)
        + ("S" if b"R" in values.get(b"Status", b"") else "")
        + of_keywords(values.get(b"X-Keywords", b"").replace(b",", b" ").split())
    )


def _hexadecimal(value: bytes) -> int:
    return int(value, 16) if re.fullmatch(rb"\s*[0-9a-fA-F]{1,8}\s*", value) else 0
