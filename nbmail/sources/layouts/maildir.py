"""Read Maildirs, whether nested, flat or Maildir++: their folders' names, and the flags in their files' names."""

import re

from nbmail.mail.flags import MAILDIR_LETTERS, Flag, combined
from nbmail.patterns import regex
from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.folders import client_flags
from nbmail.sources.folders.names import folder_name, levels_of
from nbmail.sources.kinds.mbox_file import MBOX_SUFFIXES
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.layouts import mh
from nbmail.sources.ledger import Cause
from nbmail.sources.mbox.thunderbird_index import read_index
from nbmail.sources.walking.registry import (
    KINDS,
    Claim,
    FileKind,
    Fit,
    Layout,
    Naming,
    SourceFile,
    kind_by_suffix,
    register_layout,
)

# U+F03A and U+F022 are what ":" becomes on Windows and on SMB shares.
_INFO = regex("[:;!\uf03a\uf022]2,([A-Za-z]*)")
_DELIVERED_NAME = regex(r"\d{9,10}(?:_\d+)?\.[^.]+\.")  # the time, something unique, the host
_NUMBERED_NAME = regex(r"\d[\w.,=-]*+\Z")
_KEYWORDS = "dovecot-keywords"
_ROOT_NAMES = ("maildir", ".maildir")
_MAIL_FOLDERS = ("cur", "new")


@register_layout
class MaildirLayout(Layout):
    """Names a Maildir's folder. Its cur/, new/ and tmp/ add nothing to that name."""

    side_files = (_KEYWORDS,)
    first_subfolders = _MAIL_FOLDERS

    def naming(self, folder: SourceFolder) -> Naming | None:
        name, parent = folder.name, folder.parent
        if _is_part_of_maildir(folder):
            return Naming(Fit.STRONG, [])
        if not _is_maildir(folder) or _is_thunderbirds(folder):  # a dot is not a level in Thunderbird
            return None
        siblings = parent.entries if parent else ()
        return Naming(Fit.STRONG, ["INBOX"] if name.lower() in _ROOT_NAMES else levels_of(name, siblings))

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.STRONG if _is_maildir(folder) else Fit.NO

    def mailbox_names(self, folder: SourceFolder) -> list[str]:
        has_subfolders = any(name.startswith(".") and _is_maildir(folder.child(name)) for name in folder.entries)
        if has_subfolders or "subscriptions" in folder.entries or folder.name.lower() in _ROOT_NAMES:
            return ["INBOX"]
        return levels_of(folder.name, ())

    def place_alone(self, file: SourceFile) -> SourceFile:
        path = file.path
        folder = folder_name([path.parent.parent.name]) if path.parent.name in _MAIL_FOLDERS else file.folder
        # A user who adds a deleted message's own file wants to see it.
        return file._replace(folder=folder, flags=_flags_of(path.name, {}) & ~Flag.DELETED)


@register_layout
class MaildirPartLayout(Layout):
    """Takes each file in a Maildir's cur/ and new/ for a message, and each in its tmp/ for an unfinished one."""

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.STRONG if _is_part_of_maildir(folder) else Fit.NO

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        maildir = folder.parent
        assert maildir
        names = [name for name in folder.entries if not name.startswith(".") and not name.endswith(MBOX_SUFFIXES)]
        if folder.name not in _MAIL_FOLDERS:
            is_whole = maildir.has_folder("new") or _is_thunderbirds(maildir)
            unfinished = _NUMBERED_NAME if is_whole else _DELIVERED_NAME
            return dict.fromkeys(filter(unfinished.match, names), Cause.UNFINISHED_DELIVERY)
        keywords, is_thunderbirds = _keywords(maildir), _is_thunderbirds(maildir)
        msf = maildir.path.parent / f"{maildir.name}.msf"
        index = read_index(maildir.side_file(msf.name, beside=True), msf) if is_thunderbirds and names else None
        indexed = index.flags_in_maildir() if index else {}
        # In its IMAP store, Thunderbird writes "read" into each message, and never changes that.
        has_status = is_thunderbirds and not (index and index.is_imap)
        return {
            name: Claim(_kind_of(name), _flags_of(name, keywords) | indexed.get(name, Flag.NONE), has_status)
            for name in names
        }


def _kind_of(name: str) -> FileKind:
    kind = kind_by_suffix(name)
    return kind if kind and kind.is_mail else KINDS[MessageKind.code]


def _is_part_of_maildir(folder: SourceFolder) -> bool:
    """Tell whether a folder is the cur/, new/ or tmp/ of a Maildir, and not a mail folder with such a name."""
    if not folder.parent or folder.name not in (*_MAIL_FOLDERS, "tmp"):
        return False
    return _is_maildir(folder.parent) and not _is_mail_folder(folder)


def _is_mail_folder(folder: SourceFolder) -> bool:
    return folder.has_folder("cur") or any(map(folder.holds, mh.SIGNS)) or _is_thunderbirds(folder)


def _is_maildir(folder: SourceFolder) -> bool:
    """Tell whether a folder is a Maildir. Thunderbird's has no new/, and some archives drop empty folders."""
    try:
        if folder.has_folder("cur"):
            return not _is_mail_folder(folder.child("cur"))
        if not folder.has_folder("new"):
            return False
        if folder.name.startswith(".") and folder.parent and folder.parent.has_folder("cur"):
            return True
        names = [entry.name for entry in folder.tree.entries(folder.path / "new") if not entry.name.startswith(".")]
    except OSError:  # the walk records the failure when it enters the folder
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
