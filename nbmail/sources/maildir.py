"""Maildir in its layouts: what a folder is called, and what a file's name says."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from nbmail.mail.flags import MAILDIR_LETTERS, Flag, combined
from nbmail.sources import client_flags
from nbmail.sources.folder_names import from_imap_utf7, role_of_name

# U+F03A and U+F022 are what ":" becomes on Windows and on SMB shares.
_INFO = re.compile("[:;!\uf03a\uf022]2,([A-Za-z]*)")


def is_maildir(path: Path) -> bool:
    """Thunderbird's has no new/, and archives drop empty folders."""
    return (path / "cur").is_dir() or ((path / "new").is_dir() and (path / "tmp").is_dir())


def keywords(path: Path) -> dict[str, bytes]:
    """Dovecot's meaning for each of the flags a to z."""
    table = path / "dovecot-keywords"
    lines = re.findall(rb"(?m)^(\d\d?) (\S+)", table.read_bytes()) if table.is_file() else []
    return {chr(ord("a") + int(number)): name for number, name in lines}


def flags_of(file_name: str, meanings: dict[str, bytes]) -> Flag:
    info = _INFO.search(file_name)
    given = info[1] if info else ""
    standard = combined(flag for letter, flag in MAILDIR_LETTERS.items() if letter in given)
    return standard | client_flags.of_keywords(meanings[letter] for letter in given if letter in meanings)


def root_name(path: Path) -> list[str]:
    """The name of a Maildir that the user pointed at."""
    names = os.listdir(path)
    has_subfolders = any(name.startswith(".") and is_maildir(path / name) for name in names)
    if has_subfolders or "subscriptions" in names or path.name.lower() in ("maildir", ".maildir"):
        return ["INBOX"]
    return name_parts(path.name, ())


def name_parts(name: str, siblings: Collection[str]) -> list[str]:
    """A dot is a separator in Maildir++, and in a flat layout, but not in "Acme Ltd. v2.0"."""
    parts = name.removeprefix(".").split(".")
    flat = all(part and part == part.strip() for part in parts) and (
        parts[0].upper() == "INBOX"
        or parts[0].startswith("[")
        or role_of_name(from_imap_utf7(parts[-1])) is not None
        or any(other != name and other.partition(".")[0] == parts[0] for other in siblings)
    )
    return [from_imap_utf7(part) for part in (parts if flat or name.startswith(".") else [name]) if part]
