"""Name the stores of Outlook for Mac, eM Client, Mailbird and Windows Mail, whose mail must be exported to be read."""

from collections.abc import Iterable

from nbmail.patterns import regex
from nbmail.sources.found import MailFile
from nbmail.sources.kinds.unopened import UnreadKind
from nbmail.sources.ledger import Cause, LedgerEntry
from nbmail.sources.walking.registry import KINDS, FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walking.walk import Walk

_SQLITE = b"SQLite format 3\0"
_SQLITE_HEADER, _SQLITE_LEAF_PAGE = 100, b"\x0d"
_ESE_SIGNATURE = b"\xef\xcd\xab\x89"  # of Windows' own databases, after a checksum
_OUTLOOKS_SUFFIXES = (".olk15msgsource", ".olk15message", ".olk14msgsource", ".olk14message")
_OUTLOOKS_SOURCE = regex(rb"(?s)\xd0\r\0\0.{28}crSM")
_OUTLOOKS_FOLDERS = ("Messages", "Message Sources")


@register_kind
class OutlookForMacKind(FileKind):
    """One message in a profile of Outlook for Mac, from 2011 on."""

    code = "Outlook for Mac"
    has_signature = True

    def fit(self, name: str, opening: bytes) -> Fit:
        fits = (opening and name.endswith(_OUTLOOKS_SUFFIXES)) or _OUTLOOKS_SOURCE.match(opening)
        return Fit.CERTAIN if fits else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        # A profile has a file for each message, and one omission serves for all of them.
        folders = file.path.parents[: len(file.parents)]
        place = next((folder for folder in folders if folder.name in _OUTLOOKS_FOLDERS), file.path)
        walk.findings.omit(LedgerEntry(str(place), Cause.OUTLOOK_FOR_MAC))
        return ()


def _is_em_clients(name: str, opening: bytes) -> bool:
    has_the_name = name in ("mail_data.dat", "mail_index.dat") or name.endswith(".emdf")
    return (has_the_name and b"\0" in opening) or (opening.startswith(_SQLITE) and b"LocalMailContents" in opening)


def _is_mailbirds(name: str, opening: bytes) -> bool:
    """Tell whether a file is Mailbird's database. Other programs use its name too, so its tables count if they show."""
    if not opening.startswith(_SQLITE):
        return False
    shows_all_tables = opening.startswith(_SQLITE_LEAF_PAGE, _SQLITE_HEADER) and b"CREATE TABLE" in opening
    if name == "store.db":
        return not shows_all_tables or (b"Messages" in opening and b"Folders" in opening)
    return b"Folders_Messages" in opening and b"FTS_Messages" in opening


def _is_windows_mails(name: str, opening: bytes) -> bool:
    is_hx_store = (name == "hxstore.hxd" or opening.startswith(b"Nostromo")) and b"\0" in opening
    return is_hx_store or (name == "store.vol" and opening.startswith(_ESE_SIGNATURE, 4))


KINDS.update(
    (title, UnreadKind(title, cause, Fit.CERTAIN, matches, has_signature=True, detail=title))
    for title, cause, matches in (
        ("eM Client", Cause.CLIENTS_DATABASE, _is_em_clients),
        ("Mailbird", Cause.CLIENTS_DATABASE, _is_mailbirds),
        ("Windows Mail", Cause.WINDOWS_MAIL, _is_windows_mails),
    )
)
