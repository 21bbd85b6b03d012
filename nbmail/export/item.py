"""Describe a message for the output formats, and make safe file names from it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

from nbmail.mail.flags import Flag

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u200e\u200f\u202a-\u202e\u2066-\u2069]')
_RESERVED = re.compile(r"(?i)(?:con|conin\$|conout\$|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(?:\.|$)")


class Item(NamedTuple):
    """One message to export, with all that any format writes about it."""

    blocks: Callable[[], Iterable[bytes]]
    """Returns the message's bytes, in blocks that end at line ends."""
    id: str
    subject: str
    sender: str
    date: int | None
    folder: str
    flags: Flag
    verdict: str
    score: float | None
    label: str | None
    reason: str
    header_id: str
    recipients: str
    file: str
    category: str | None
    is_category_own: bool
    size: int


def safe_name(text: str, fallback: str, most_bytes: int = 120) -> str:
    """Return a file name that every file system accepts, that is not hidden and that stays inside its folder.

    The default length leaves room for a number and a suffix, even in eCryptfs's 143 bytes.
    """
    name = _UNSAFE.sub("_", text).encode(errors="replace")[:most_bytes].decode(errors="ignore").strip(" .")
    return f"_{name}" if _RESERVED.match(name) or name.startswith("-") else name or fallback


class UniqueNames:
    """Hands out file names that differ even where the file system ignores case."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def claim(self, name: str) -> str:
        """Return `name`, with a number added if it is taken."""
        candidate = name
        while (key := unicodedata.normalize("NFC", candidate).casefold()) in self._counts:
            first = unicodedata.normalize("NFC", name).casefold()
            self._counts[first] += 1
            candidate = f"{name} ({self._counts[first]})"
        self._counts[key] = 1
        return candidate
