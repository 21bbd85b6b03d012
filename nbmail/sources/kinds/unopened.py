"""Recognise the files that are not read: those that are not mail, and those in a form that nbmail cannot open."""

import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from nbmail.patterns import regex
from nbmail.sources.files.damaged_start import is_damaged_archive
from nbmail.sources.files.sniff import has_mail_headers, has_other_signature, may_be_mail
from nbmail.sources.found import MailFile
from nbmail.sources.ledger import Cause, LedgerEntry
from nbmail.sources.walking.registry import KINDS, FileKind, Fit, SourceFile
from nbmail.sources.walking.walk import Walk

_NAMED_LIKE_MAIL = regex(
    r"\.(?:mbox|mbx|zip|z\d\d|tar|tgz|tbz2?|txz|tzst|gz|bz2|xz|zst|lz4?|lzma)(?:\.\d{3}|\.?[a-z]{2})?\Z"
)
_ENCRYPTED = regex(rb"CRYPTED\x03\x07|age-encryption\.org/|Salted__")  # Dovecot's, age's and OpenSSL's
_OTHER_FORMATS = (
    ("7z", Cause.OTHER_ARCHIVE, rb"7z\xbc\xaf\x27\x1c"),
    ("RAR", Cause.OTHER_ARCHIVE, rb"Rar!\x1a\x07"),
    ("compress", Cause.OTHER_ARCHIVE, rb"\x1f\x9d[\x89-\x90]"),
    ("lzip", Cause.OTHER_ARCHIVE, rb"LZIP\x01"),
    ("old LZ4", Cause.OTHER_ARCHIVE, rb"\x02\x21\x4c\x18"),
    ("cpio", Cause.OTHER_ARCHIVE, rb"07070[127][0-9A-Fa-f]{70}"),
    ("split zip", Cause.OTHER_ARCHIVE, rb"PK\x07\x08"),
    ("Dovecot dbox", Cause.OTHER_STORE, rb"[12] M[0-9a-f]+ C[0-9a-f]+\n"),
    ("MMDF", Cause.OTHER_STORE, rb"\x01\x01\x01\x01\r?\n"),
    ("Emacs Rmail", Cause.OTHER_STORE, rb"BABYL OPTIONS:"),
    ("UW-IMAP", Cause.OTHER_STORE, rb"\*mbx\*\r\n"),
    ("Outlook Express", Cause.OTHER_STORE, rb"\xcf\xad\x12\xfe\xc5"),
    ("The Bat!", Cause.OTHER_STORE, rb"\x20\x06\x79\x19"),
    ("Lotus Notes", Cause.OTHER_STORE, rb"\x1a\x00\x00\x04\x00\x00"),
)


@dataclass(eq=False)
class UnreadKind(FileKind):
    """A kind of file that is only named in the ledger: as an omission if it may hold mail, and else as not mail."""

    code: str
    cause: Cause
    how_well: Fit
    matches: Callable[[str, bytes], object]
    """Tells from a file's name and first bytes whether it is of this kind."""
    may_hold_mail: bool = True
    may_be_damaged_mbox: bool = False
    has_signature: bool = False
    detail: str = ""

    def fit(self, name: str, opening: bytes) -> Fit:
        return self.how_well if self.matches(name, opening) else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        if self.may_hold_mail:
            walk.findings.omit(LedgerEntry(str(file.path), self.cause, self.detail))
        else:
            walk.pass_over(file.path, self.cause)
        return ()


def _is_utf16_mail(name: str, opening: bytes) -> bool:
    """Tell whether a file is mail that an editor or a shell has saved as UTF-16."""
    return opening.startswith((b"\xff\xfe", b"\xfe\xff")) and has_mail_headers(opening[2:].replace(b"\0", b""))


def _may_be_encrypted_mail(name: str, opening: bytes) -> bool:
    # Keyrings and stored passwords end in .gpg too, so there the name must say what it holds.
    content, _, suffix = name.rpartition(".")
    is_pgp = suffix in ("gpg", "pgp") and (_NAMED_LIKE_MAIL.search(content) or content.endswith(".eml"))
    return bool(is_pgp) or (is_encrypted(opening) and may_be_mail(content))


def _is_named_like_mail(name: str, opening: bytes) -> bool:
    """Tell whether a file is named like a mailbox, an archive or a piece of one, and is no document or picture."""
    suffix = _NAMED_LIKE_MAIL.search(name)
    has_the_name = suffix is not None and may_be_mail(name) and may_be_mail(name[: suffix.start()])
    return has_the_name and bool(opening) and not has_other_signature(opening)


def _other_format(title: str, cause: Cause, signature: bytes) -> UnreadKind:
    """Make the kind for another program's archive or mail store, which is known by its first bytes."""
    pattern = re.compile(signature)

    def matches(name: str, opening: bytes) -> bool:
        return pattern.match(opening) is not None and may_be_mail(name)

    return UnreadKind(title, cause, Fit.CERTAIN, matches, has_signature=True, detail=title)


def is_encrypted(opening: bytes) -> bool:
    """Tell whether a file's first bytes say that all of it is encrypted."""
    return _ENCRYPTED.match(opening) is not None


EMPTY = UnreadKind("empty", Cause.EMPTY, Fit.FALLBACK, lambda _, opening: not opening, may_hold_mail=False)
NO_MAIL_INSIDE = UnreadKind("archive-without-mail", Cause.NO_MAIL_INSIDE, Fit.NO, lambda *_: False, may_hold_mail=False)
"""An archive inside another is given this kind once it has been searched in vain."""

_UNREAD_KINDS = (
    EMPTY,
    NO_MAIL_INSIDE,
    UnreadKind(
        "unknown",
        Cause.OTHER_CONTENT,
        Fit.FALLBACK,
        lambda _, opening: opening,
        may_hold_mail=False,
        may_be_damaged_mbox=True,
    ),
    UnreadKind("utf-16", Cause.UTF_16, Fit.STRONG, _is_utf16_mail),
    UnreadKind("encrypted", Cause.ENCRYPTED, Fit.STRONG, _may_be_encrypted_mail),
    UnreadKind("damaged-archive", Cause.DAMAGED_START, Fit.STRONG, is_damaged_archive),
    UnreadKind("misnamed", Cause.MISNAMED, Fit.DOUBTFUL, _is_named_like_mail, may_be_damaged_mbox=True),
    UnreadKind(
        "mirror",
        Cause.OTHER_STORE,
        Fit.CERTAIN,
        lambda name, opening: name == "mirror.sqlite" and opening.startswith(b"SQLite format 3"),
        detail="nbmail",
    ),
    *itertools.starmap(_other_format, _OTHER_FORMATS),
)
KINDS.update((kind.code, kind) for kind in _UNREAD_KINDS)
