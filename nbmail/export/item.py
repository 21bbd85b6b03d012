"""Describe a message for the output formats, and make safe file names from it."""

import os
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from nbmail.mail.flags import Flag
from nbmail.patterns import regex

_UNSAFE = regex(r'[\x00-\x1f\x7f<>:"/\\|?*\u200e\u200f\u202a-\u202e\u2066-\u2069]')
_RESERVED = regex(r"(?i)(?:con|conin\$|conout\$|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(?:\.|$)")
_SUFFIX = regex(r"(?:\.tar)?\.[A-Za-z0-9_+-]{1,12}\Z")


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
    has_attachment: bool
    has_problem: bool

    def with_blocks(self, blocks: Callable[[], Iterable[bytes]]) -> "Item":
        return Item._make((blocks, *self[1:]))  # three times as fast as `_replace`


def safe_name(text: str, fallback: str, most_bytes: int = 120) -> str:
    """Return a file name that every file system accepts, that is not hidden and that stays inside its folder.

    The default length leaves room for a number and a suffix, even in eCryptfs's 143 bytes.
    """
    name = _UNSAFE.sub("_", text).encode(errors="replace")[:most_bytes].decode(errors="ignore").strip(" .")
    return f"_{name}" if _RESERVED.match(name) or name.startswith("-") else name or fallback


def safe_stem_and_suffix(file_name: str) -> tuple[str, str]:
    """Make an attached file's name safe, in two pieces, so that a cut or a number leaves the suffix as it is."""
    name = unicodedata.normalize("NFC", file_name).rstrip(" .")
    name = "".join("_" if unicodedata.category(one) == "Cn" else one for one in name)  # macOS refuses unassigned ones
    suffix = found[0] if (found := _SUFFIX.search(name)) else ""
    return safe_name(name.removesuffix(suffix), "attachment", 110), suffix


def give_date(path: Path, item: Item) -> None:
    """Give a file its message's date, if every file system can hold that."""
    if item.date and 0 < item.date < 1 << 31:
        os.utime(path, (item.date, item.date))


class UniqueNames:
    """Hands out file names that differ even where the file system ignores case."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def claim(self, stem: str, suffix: str = "") -> str:
        """Return the name, with a number before its suffix if it is taken."""
        candidate = name = stem + suffix
        while (key := unicodedata.normalize("NFC", candidate).casefold()) in self._counts:
            first = unicodedata.normalize("NFC", name).casefold()
            self._counts[first] += 1
            candidate = f"{stem} ({self._counts[first]}){suffix}"
        self._counts[key] = 1
        return candidate
