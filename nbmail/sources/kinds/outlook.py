"""Recognise Outlook's files. Their mail is converted, by code that is imported late since most runs meet none."""

from collections.abc import Iterator

from nbmail.patterns import regex
from nbmail.sources.files.damaged_start import nearly_starts_with
from nbmail.sources.files.sniff import has_other_signature, may_be_mail
from nbmail.sources.found import MailFile
from nbmail.sources.outlook.single_files import UnconvertedMessage
from nbmail.sources.walking.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walking.walk import Walk

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_TNEF = b"\x78\x9f\x3e\x22"
_LONGEST_SIGNATURE = 4
_STREAMS_OF_A_MSG = tuple(name.encode("utf-16-le") for name in ("__substg1.0_", "__nameid_version1.0"))
_START_OF_AN_OLM = regex(rb"(?s)PK\x03\x04.{26}(?:Categories\.xml|Local/|Accounts/).*com\.microsoft\.__Messages/")


def _fit_if_damaged(name: str, opening: bytes, *suffixes: str) -> Fit:
    """Fit a file with a damaged start by its name, so that it is reported. A text file of that name does not fit."""
    is_no_text = b"\0" in opening or len(opening) <= _LONGEST_SIGNATURE
    return Fit.DOUBTFUL if name.endswith(suffixes) and is_no_text and not has_other_signature(opening) else Fit.NO


class _OutlookStoreKind(FileKind):
    is_unpacked = is_useful_in_part = True

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        from nbmail.sources.outlook.stores import store_mail_file

        yield store_mail_file(file, walk)


@register_kind
class PstKind(_OutlookStoreKind):
    """Outlook's store: a .pst, or the .ost in which it keeps a server's mail."""

    code = "pst"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if opening.startswith(b"!BDN") else _fit_if_damaged(name, opening, ".pst", ".ost")


@register_kind
class OlmKind(_OutlookStoreKind):
    """An export of Outlook for Mac, which is also a zip file."""

    code = "olm"

    def fit(self, name: str, opening: bytes) -> Fit:
        is_olm = (name.endswith(".olm") and opening.startswith(b"PK")) or _START_OF_AN_OLM.match(opening)
        return Fit.MORE_EXACT if is_olm else _fit_if_damaged(name, opening, ".olm")


class _OutlookMessageKind(FileKind):
    is_unpacked = is_useful_in_part = True

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        yield MailFile(str(file.path), "", 0, "", UnconvertedMessage(file))


@register_kind
class MsgKind(_OutlookMessageKind):
    """One item that was saved from Outlook. Word's and Excel's older files begin with the same bytes."""

    code = "msg"

    def fit(self, name: str, opening: bytes) -> Fit:
        if not opening.startswith(_COMPOUND_FILE):
            is_damaged = opening.startswith(b"\0\0") or len(opening) < 2 or nearly_starts_with(opening, _COMPOUND_FILE)
            return _fit_if_damaged(name, opening, ".msg") if is_damaged else Fit.NO
        has_streams = any(stream in opening for stream in _STREAMS_OF_A_MSG)
        return Fit.CERTAIN if name.endswith((".msg", ".oft")) or (has_streams and may_be_mail(name)) else Fit.NO


@register_kind
class WinmailKind(_OutlookMessageKind):
    """A winmail.dat that was saved from its message."""

    code = "winmail"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if opening.startswith(_TNEF) else _fit_if_damaged(name, opening, "winmail.dat")
