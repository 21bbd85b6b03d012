"""The files that may hold mail, in a form that nbmail does not read. Each is an omission."""

import itertools
import re
from collections.abc import Iterable

from nbmail.sources.files.file_types import has_other_signature, may_be_mail
from nbmail.sources.files.sniff import has_mail_headers
from nbmail.sources.found import MailFile
from nbmail.sources.ledger import Cause, LedgerEntry
from nbmail.sources.walking.registry import KINDS, FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walking.walk import Walk

_NAMED_LIKE_MAIL = re.compile(
    r"\.(?:mbox|mbx|zip|z\d\d|tar|tgz|tbz2?|txz|gz|bz2|xz|zst|lz4?|lzma)(?:\.\d{3}|\.?[a-z]{2})?\Z"
)
_ENCRYPTED = re.compile(rb"CRYPTED\x03\x07|age-encryption\.org/|Salted__")  # Dovecot's, age's and OpenSSL's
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


class _UnopenedKind(FileKind):
    cause: Cause
    detail = ""

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        walk.findings.omit(LedgerEntry(str(file.path), self.cause, self.detail))
        return ()


@register_kind
class Utf16Kind(_UnopenedKind):
    """Mail that an editor or a shell has saved as UTF-16."""

    code = "utf-16"
    cause = Cause.UTF_16

    def fit(self, name: str, opening: bytes) -> Fit:
        is_utf16 = opening.startswith((b"\xff\xfe", b"\xfe\xff"))
        return Fit.STRONG if is_utf16 and has_mail_headers(opening[2:].replace(b"\0", b"")) else Fit.NO


@register_kind
class EncryptedKind(_UnopenedKind):
    """A file that only a key opens."""

    code = "encrypted"
    cause = Cause.ENCRYPTED

    def fit(self, name: str, opening: bytes) -> Fit:
        # Keyrings and stored passwords end in .gpg too, so there the name must say what it holds.
        content, _, suffix = name.rpartition(".")
        is_pgp = suffix in ("gpg", "pgp") and (_NAMED_LIKE_MAIL.search(content) or content.endswith(".eml"))
        return Fit.STRONG if is_pgp or (is_encrypted(opening) and may_be_mail(content)) else Fit.NO


@register_kind
class MisnamedKind(_UnopenedKind):
    """A file that is named like a mailbox or an archive, or a piece of one, and that is nothing known."""

    code = "misnamed"
    cause = Cause.MISNAMED
    may_be_damaged_mbox = True

    def fit(self, name: str, opening: bytes) -> Fit:
        suffix = _NAMED_LIKE_MAIL.search(name)
        is_misnamed = opening and suffix and may_be_mail(name) and may_be_mail(name[: suffix.start()])
        return Fit.DOUBTFUL if is_misnamed and not has_other_signature(opening) else Fit.NO


class OtherFormatKind(_UnopenedKind):
    """Another program's archive or mail store, known by its first bytes."""

    has_signature = True

    def __init__(self, title: str, cause: Cause, signature: bytes) -> None:
        self.code, self.detail, self.cause, self._signature = title, title, cause, re.compile(signature)

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if self._signature.match(opening) and may_be_mail(name) else Fit.NO


KINDS.update((kind.code, kind) for kind in itertools.starmap(OtherFormatKind, _OTHER_FORMATS))


def is_encrypted(opening: bytes) -> bool:
    """Tell whether a file's first bytes say that all of it is encrypted."""
    return _ENCRYPTED.match(opening) is not None
