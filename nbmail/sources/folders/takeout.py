"""Read a Gmail Takeout's labels as folders and flags, and find the parts of one download."""

import csv
import functools
import re
from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.mail.text import decode_header
from nbmail.patterns import regex
from nbmail.sources.folders.names import Role, role_of_name

SEPARATOR = regex(rb"From \d+@xxx ")

_LABELS = regex(rb"\nX-Gmail-Labels:([^\n]*+(?>\n[ \t][^\n]*+)*+)")
_LONGEST_LABELS = 20_000  # bytes; room for hundreds of labels, and within the csv module's limit for a field
_PART = regex(r"(takeout-.+)-(\d{3})(\.zip|\.tgz|\.tar\.gz)", re.I)
_SMALLEST_PART_SIZE = 10**9  # Google's smallest; a smaller file with a number in its name is not a part
_BARE_PART = regex(r".+-(\d{3})(?:\.\w{1,8})?")


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip().casefold() for name in text.split("|"))


_UNREAD = _names("unread|ungelesen|non lus|non lu|no leídos|no leído|da leggere|não lida|непрочитанные|未读|未讀|未読")
_OPENED = _names("opened|geöffnet|ouvert|ouverts|abierto|abiertos|aperti|aberto|открытые|已打开|已開啟|開封済み")
_STARRED = _names("starred|markiert|favoris|destacados|speciali|com estrela|помеченные|已加星标|已加星號|スター付き")
_GMAILS_OWN = regex(
    r"(?i)(?:important|wichtig|importantes?|importanti|важные|重要|archived|archiviert|archivé|archivados?"
    r"|(?:category|kategorie|catégorie|categoría|categoria|категория|类别|類別|カテゴリ)\b.*)"
)


def labels(head: bytes) -> tuple[str, ...]:
    """Return the labels in a header block, which begins with a line end."""
    found = _LABELS.search(head)
    return _parse_labels(found[1][:_LONGEST_LABELS]) if found else ()


@functools.lru_cache(maxsize=4096)
def _parse_labels(value: bytes) -> tuple[str, ...]:
    row = next(csv.reader([decode_header(value)], skipinitialspace=True), [])
    return tuple(dict.fromkeys(label.strip() for label in row if label.strip()))


@functools.lru_cache(maxsize=4096)
def folders_and_flags(all_labels: tuple[str, ...], fallback: str) -> tuple[tuple[str, ...], Flag]:
    """Turn labels into folders, the main one first, and flags. With no folder among them, use `fallback`."""
    names = {label.casefold() for label in all_labels}
    flags = (Flag.STARRED if names & _STARRED else Flag.NONE) | (Flag.NONE if names & _UNREAD else Flag.SEEN)
    folders = sorted((label for label in all_labels if label.casefold() not in _UNREAD | _OPENED), key=_prominence)
    return tuple(folders) or (fallback,), flags | Flag.FOLDERS_ARE_LABELS


def is_gmails_own(label: str) -> bool:
    """Tell whether this is one of Gmail's automatic labels, or its label for starred mail."""
    return label.casefold() in _STARRED or _GMAILS_OWN.fullmatch(label) is not None


def _prominence(label: str) -> int:
    """Rank a label as a main folder: those with a role, then the user's own, then Gmail's."""
    if role := role_of_name(label):
        return role.value
    if is_gmails_own(label):
        return len(Role) + (2 if label.casefold().startswith("archiv") else 3)
    return len(Role) + 1


def parts_of(path: Path) -> list[Path]:
    """Return all parts of the download that this archive belongs to: the archives in order, then any bare mbox."""
    numbered = _numbered_parts(path)
    parts = [part for _, part in sorted(numbered) if _PART.fullmatch(part.name) or part.suffix.lower() == ".mbox"]
    return sorted(parts, key=lambda part: not _PART.fullmatch(part.name)) or [path]


def missing_parts(path: Path) -> list[Path]:
    """Return the paths of the parts that are missing from this archive's download, up to the last one present."""
    own, numbered = _PART.fullmatch(path.name), _numbered_parts(path)
    if not own:
        return []
    present = {number for number, _ in numbered}
    last = max((number for number, part in numbered if _PART.fullmatch(part.name)), default=0)
    return [path.with_name(f"{own[1]}-{number:03}{own[3]}") for number in range(1, last) if number not in present]


def _numbered_parts(path: Path) -> list[tuple[int, Path]]:
    """Return a download's parts with their numbers. Google sends a file that is too large for an archive bare."""
    own = _PART.fullmatch(path.name)
    if not own or not path.is_file():
        return []
    archives, bare = [], []
    for other in path.parent.iterdir():
        if part := _PART.fullmatch(other.name):
            archives += [(int(part[2]), other)] if (part[1], part[3]) == (own[1], own[3]) else []
        elif part := _BARE_PART.fullmatch(other.name):
            bare.append((int(part[1]), other))
    taken = {number for number, _ in archives}
    bare = [(number, other) for number, other in bare if number not in taken and _is_bare_part(other)]
    return archives + [(number, other) for number, other in bare if number <= max(taken) + len(bare)]


def _is_bare_part(path: Path) -> bool:
    return path.suffix.lower() == ".mbox" or (path.is_file() and path.stat().st_size >= _SMALLEST_PART_SIZE)
