"""Maildir, be it nested, flat or Maildir++: what a folder is called, and what a file's name says."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from nbmail.mail.flags import MAILDIR_LETTERS, Flag, combined
from nbmail.sources import client_flags
from nbmail.sources.folder_names import folder_name, from_imap_utf7, role_of_name
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.registry import KINDS, Claim, Fit, Layout, Naming, Skip, SourceFile, kind_by_suffix, register_layout
from nbmail.sources.tree import SourceFolder, natural_order

# U+F03A and U+F022 are what ":" becomes on Windows and on SMB shares.
_INFO = re.compile("[:;!\uf03a\uf022]2,([A-Za-z]*)")
_DELIVERED_NAME = re.compile(r"\d{9,10}(?:_\d+)?\.[^.]+\.")  # the time, something unique, the host
_KEYWORDS = "dovecot-keywords"
_ROOT_NAMES = ("maildir", ".maildir")
# new/ comes first: a sync moves files from there to cur/, so none is missed between the two listings.
_MAIL_FOLDERS = ("new", "cur")


@register_layout
class MaildirLayout(Layout):
    """Takes each file in cur/ and new/ for a message of the folder above them."""

    side_files = (_KEYWORDS,)

    def naming(self, folder: SourceFolder) -> Naming | None:
        name, parent = folder.name, folder.parent
        if parent and name in (*_MAIL_FOLDERS, "tmp") and _is_maildir(parent):
            return Naming(Fit.CERTAIN, Skip.READ_WITH_PARENT if name in _MAIL_FOLDERS else Skip.NOT_MAIL)
        if not _is_maildir(folder) or _is_thunderbirds(folder):  # in Thunderbird's names, a dot is only a dot
            return None
        siblings = parent.entries if parent else ()
        return Naming(Fit.STRONG, ["INBOX"] if name.lower() in _ROOT_NAMES else _name_parts(name, siblings))

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.STRONG if _is_maildir(folder) else Fit.NO

    def mailbox_names(self, folder: SourceFolder) -> list[str]:
        has_subfolders = any(name.startswith(".") and _is_maildir(folder.child(name)) for name in folder.entries)
        if has_subfolders or "subscriptions" in folder.entries or folder.name.lower() in _ROOT_NAMES:
            return ["INBOX"]
        return _name_parts(folder.name, ())

    def claims_below(self, folder: SourceFolder) -> Iterator[tuple[Path, Claim]]:
        keywords, is_thunderbirds = _keywords(folder), _is_thunderbirds(folder)
        holders = [folder.path / name for name in _MAIL_FOLDERS if folder.has_folder(name)]
        entries = [(holder, entry) for holder in holders for entry in folder.tree.entries(holder)]
        for holder, entry in sorted(entries, key=lambda pair: natural_order(pair[1])):
            if not entry.name.startswith(".") and entry.is_file():
                kind = kind_by_suffix(entry.name)
                kind = kind if kind and kind.is_mail else KINDS[MessageKind.code]
                yield holder / entry.name, Claim(kind, _flags_of(entry.name, keywords), is_thunderbirds)

    def place_alone(self, file: SourceFile) -> SourceFile:
        path = file.path
        folder = folder_name([path.parent.parent.name]) if path.parent.name in _MAIL_FOLDERS else file.folder
        # A user who gives a deleted message by name wants to see it.
        return file._replace(folder=folder, flags=_flags_of(path.name, {}) & ~Flag.DELETED)


def _is_maildir(folder: SourceFolder) -> bool:
    """Tell whether a folder is a Maildir. Thunderbird's has no new/, and some archives drop empty folders."""
    if folder.has_folder("cur"):
        return True
    if not folder.has_folder("new"):
        return False
    if folder.has_folder("tmp") or (folder.name.startswith(".") and folder.parent and folder.parent.has_folder("cur")):
        return True
    try:
        names = [entry.name for entry in folder.tree.entries(folder.path / "new") if not entry.name.startswith(".")]
    except OSError:  # the walk names it when it gets there
        return False
    return bool(names) and all(map(_DELIVERED_NAME.match, names))


def _is_thunderbirds(folder: SourceFolder) -> bool:
    return folder.has_sibling(f"{folder.name}.msf")


def _keywords(folder: SourceFolder) -> dict[str, bytes]:
    """Read Dovecot's keyword for each of the flag letters a to z."""
    lines = re.findall(rb"(?m)^(\d\d?) (\S+)", folder.side_file(_KEYWORDS))
    return {chr(ord("a") + int(number)): name for number, name in lines}


def _flags_of(file_name: str, keywords: dict[str, bytes]) -> Flag:
    info = _INFO.search(file_name)
    given = info[1] if info else ""
    standard = combined(flag for letter, flag in MAILDIR_LETTERS.items() if letter in given)
    return standard | client_flags.of_keywords(keywords[letter] for letter in given if letter in keywords)


def _name_parts(name: str, siblings: Collection[str]) -> list[str]:
    """Split a folder's name into levels. Dots part them in Maildir++ and flat layouts, but not in "Acme Ltd. v2.0"."""
    parts = name.removeprefix(".").split(".")
    is_split = name.startswith(".") or (
        len(parts) > 1
        and all(part and part == part.strip() for part in parts)
        and (
            parts[0].upper() == "INBOX"
            or parts[0].startswith("[")
            or role_of_name(from_imap_utf7(parts[-1])) is not None
            or any(other != name and other.partition(".")[0] == parts[0] for other in siblings)
        )
    )
    return [from_imap_utf7(part) for part in (parts if is_split else [name]) if part]
