"""Write Maildir++, with folders and flags, as Dovecot reads it."""

import functools
import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from nbmail.export.eml import write_message
from nbmail.export.folder_names import disk_names
from nbmail.export.item import Item
from nbmail.mail.flags import MAILDIR_LETTERS, Flag
from nbmail.mail.imap_utf7 import to_imap_utf7

_INFO = ";2," if os.name == "nt" else ":2,"  # Windows allows no ":" in a name
_JUNK_KEYWORD = "a"  # the letter of a folder's first keyword
_LONGEST_NAME = 240  # file systems allow 255 bytes


def write_maildir(root: Path, items: Iterable[Item], folders: Collection[str], in_utf7: bool = True) -> None:
    """Write the messages to a new Maildir, whose top folder is the inbox. Names are in IMAP's UTF-7, or else UTF-8."""
    names = _directory_names(folders, to_imap_utf7 if in_utf7 else str)
    for name in ("", *names.values()):
        _create(root / name)
    holders = {folder: root / name / "cur" for folder, name in names.items()}
    for number, item in enumerate(items):
        holder, letters = holders[item.folder], _letters(item.flags)
        if _JUNK_KEYWORD in letters:
            holder.with_name("dovecot-keywords").write_bytes(b"0 $Junk\n")
        write_message(holder / f"{max(item.date or 0, 0)}.N{number}.{item.id[:8]}{_INFO}{letters}", item)
    (root / "subscriptions").write_bytes("".join(f"{name[1:]}\n" for name in sorted(names.values()) if name).encode())


@functools.cache
def _letters(flags: Flag) -> str:
    letters = "".join(letter for letter, flag in MAILDIR_LETTERS.items() if flag in flags)
    return letters + _JUNK_KEYWORD * (Flag.JUNK in flags)


def _create(folder: Path) -> None:
    for path in (folder, folder / "cur", folder / "new", folder / "tmp"):
        path.mkdir(mode=0o700, exist_ok=True)


def _directory_names(folders: Collection[str], encode: Callable[[str], str]) -> dict[str, str]:
    """Return each mail folder's Maildir++ name, which is empty for the inbox."""

    others = [folder for folder in folders if folder.upper() != "INBOX"]
    places = disk_names(others, _without_separators, lambda name: len(encode(name).encode()), _LONGEST_NAME)
    return {folder: "".join(f".{encode(name)}" for name in places.get(folder, ())) for folder in folders}


def _without_separators(name: str, is_top: bool) -> str:
    """Replace what Dovecot would misread in a folder's name: a dot separates levels, and "~" is a home folder."""
    if is_top and name.upper() == "INBOX":  # Dovecot and mbsync each refuse the other's way to name its subfolders
        return "Inbox folders"
    return re.sub(r"\.|^~", "_", name)
