"""Write Maildir++, with folders and flags, as Dovecot reads it."""

import base64
import os
import re
from collections.abc import Iterable
from pathlib import Path

from nbmail.export.eml import write_message
from nbmail.export.item import Item, folder_parts
from nbmail.mail.flags import MAILDIR_LETTERS, Flag

_INFO = ";2," if os.name == "nt" else ":2,"  # Windows allows no ":" in a name
_LONGEST_NAME = 240  # file systems allow 255 bytes


def write_maildir(root: Path, items: Iterable[Item]) -> None:
    """Write the messages to a new Maildir, whose top folder is the inbox."""
    folders: dict[str, Path] = {}
    _create(root)
    for number, item in enumerate(items):
        if item.folder not in folders:
            folders[item.folder] = _create(root / _directory_name(item.folder))
        folder = folders[item.folder]
        flags = "".join(letter for letter, flag in MAILDIR_LETTERS.items() if flag in item.flags)
        if Flag.JUNK in item.flags:
            (folder / "dovecot-keywords").write_bytes(b"0 $Junk\n")
            flags += "a"
        write_message(folder / "cur" / f"{max(item.date or 0, 0)}.N{number}.{item.id[:8]}{_INFO}{flags}", item)
    names = sorted({path.name[1:] for path in folders.values() if path != root})
    (root / "subscriptions").write_bytes("".join(f"{name}\n" for name in names).encode())


def _create(folder: Path) -> Path:
    for path in (folder, folder / "cur", folder / "new", folder / "tmp"):
        path.mkdir(mode=0o700, exist_ok=True)
    return folder


def _directory_name(folder: str) -> str:
    """Return a mail folder's Maildir++ name, which is empty for the inbox."""
    if folder.upper() == "INBOX":
        return ""
    # Here a dot separates folders, so one inside a name cannot stay.
    parts = [_imap_utf7(part.replace(".", "_")) for part in folder_parts(folder)]
    while len(parts) > 1 and len(".".join(parts)) > _LONGEST_NAME:
        parts.pop(0)
    return "." + ".".join(parts)


def _imap_utf7(name: str) -> str:
    """Encode a name in IMAP's modified UTF-7 (RFC 3501, section 5.1.3)."""

    def shift(run: re.Match[str]) -> str:
        return "&" + base64.b64encode(run[0].encode("utf-16-be"), b"+,").decode().rstrip("=") + "-"

    return re.sub(r"[^ -~]+", shift, name.replace("&", "&-"))
