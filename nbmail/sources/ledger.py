"""Record each file of a source that is not read, with the cause. The index stores the causes' codes."""

import contextlib
import enum
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nbmail.errors import NbmailError, cause_of, worded_cause
from nbmail.patterns import regex
from nbmail.wording import Translated, tr


class Cause(enum.StrEnum):
    """Why a file or folder is not read."""

    OTHER_CONTENT = enum.auto()
    OTHER_NAME = enum.auto()
    EMPTY = enum.auto()
    NO_MAIL_INSIDE = enum.auto()
    THUNDERBIRD_INDEX = enum.auto()
    CLIENTS_OWN = enum.auto()
    SYSTEMS_OWN = enum.auto()
    NBMAILS_OWN = enum.auto()
    UNFINISHED_DELIVERY = enum.auto()
    SPECIAL_FILE = enum.auto()
    LINK_WITHIN = enum.auto()
    OUTLOOKS_ITEMS = enum.auto()

    UNREADABLE = enum.auto()
    BROKEN_LINK = enum.auto()
    UNPLUGGED = enum.auto()
    MISSING_PART = enum.auto()
    DAMAGED = enum.auto()
    DAMAGED_START = enum.auto()
    MISNAMED = enum.auto()
    ENCRYPTED = enum.auto()
    UTF_16 = enum.auto()
    OTHER_STORE = enum.auto()
    OUTLOOK_FOR_MAC = enum.auto()
    CLIENTS_DATABASE = enum.auto()
    WINDOWS_MAIL = enum.auto()
    OTHER_ARCHIVE = enum.auto()
    EXPANDS_TOO_FAR = enum.auto()
    TOO_LARGE_A_MESSAGE = enum.auto()
    TOO_MANY_FILES = enum.auto()
    TOO_MANY_FOLDERS = enum.auto()
    TOO_MANY_ARCHIVES = enum.auto()
    NO_ROOM = enum.auto()
    NOT_UNPACKED = enum.auto()
    LOST_MAIL = enum.auto()
    LOST_MESSAGE = enum.auto()
    LOST_TEXT = enum.auto()
    LOST_ATTACHMENT = enum.auto()
    NOT_SYNCED = enum.auto()
    WITHHELD = enum.auto()
    UNLISTED = enum.auto()


SERVERS_CAUSES = (Cause.WITHHELD, Cause.UNLISTED, Cause.OUTLOOKS_ITEMS)
"""These name mail on a server, which is shown by its account and folder rather than by its place in the mirror."""
_MIRRORS_FOLDERS = regex(r"^.*mirrors/[0-9a-f]{16}/([^/]+)/folders/")


class LedgerEntry(NamedTuple):
    """A file or folder that is not read. One in an archive has the archive's path before its own."""

    path: str
    cause: Cause
    detail: str = ""
    """A limit, a format's name, or what the system said."""

    @property
    def shown_path(self) -> str:
        if self.cause not in SERVERS_CAUSES:
            return self.path
        return _MIRRORS_FOLDERS.sub(r"\1/", self.path.replace(os.sep, "/"))

    @property
    def sentence(self) -> str:
        """The sentence that tells the user about this entry."""
        return _SENTENCES[self.cause].format(path=self.shown_path, detail=worded_cause(self.detail)).strip()


class Omission(NbmailError):
    """Something that may hold mail cannot be read."""

    def __init__(self, path: str | os.PathLike[str], cause: Cause, detail: object = "") -> None:
        self.entry = LedgerEntry(os.fspath(path), cause, str(detail))
        super().__init__(self.entry.sentence)

    def __reduce__(self) -> tuple[type["Omission"], LedgerEntry]:
        return Omission, self.entry


class LeftOut(enum.StrEnum):
    """Why something that a file holds or names is not listed."""

    DELETED = enum.auto()
    BANNER = enum.auto()
    BOOKKEEPING = enum.auto()
    REPEATED = enum.auto()
    """Thunderbird has stored it twice in one folder, and shows it once."""
    NOT_DOWNLOADED = enum.auto()
    ATTACHMENTS = enum.auto()
    """Apple Mail has stored the message without them."""
    LABELS = enum.auto()
    """The message is listed, but the file that should hold its labels or flags does not give them."""
    NOT_MAIL = enum.auto()
    """A calendar entry, a contact or the like, which Outlook keeps among its mail."""


@dataclass
class Findings:
    """What one pass over a source found besides the mail: counts, notes, and the files that were not read."""

    left_out: Counter[LeftOut] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    not_mail: list[LedgerEntry] = field(default_factory=list)
    omissions: dict[str, LedgerEntry] = field(default_factory=dict)
    """The files and folders that may hold mail and were not read, by path. Their mail does not count as gone."""

    def omit(self, entry: LedgerEntry) -> None:
        self.omissions.setdefault(entry.path, entry)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


@contextlib.contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn an operating system's error inside the block into an Omission."""
    try:
        yield
    except OSError as error:
        raise Omission(path, Cause.UNREADABLE, cause_of(error)) from error


_GAPS = {"path": "{path}", "detail": "{detail}"}
_SENTENCES = Translated(
    lambda: {
        Cause.OTHER_CONTENT: tr("{path} is not mail (an mbox, a message, or an archive of them).", **_GAPS),
        Cause.OTHER_NAME: tr("{path} cannot be read, but its name says that it is not mail.", **_GAPS),
        Cause.EMPTY: tr("{path} is empty.", **_GAPS),
        Cause.NO_MAIL_INSIDE: tr("{path} holds no mail in a form that nbmail reads.", **_GAPS),
        Cause.THUNDERBIRD_INDEX: tr(
            "{path} is Thunderbird's index, not mail: the mail is in the file of the same name without .msf.", **_GAPS
        ),
        Cause.CLIENTS_OWN: tr("{path} holds a mail client's previews, cache or attachments.", **_GAPS),
        Cause.SYSTEMS_OWN: tr("{path} is kept by the system or by version control.", **_GAPS),
        Cause.NBMAILS_OWN: tr("{path} is part of nbmail's own data.", **_GAPS),
        Cause.UNFINISHED_DELIVERY: tr("{path} is a delivery that has not finished.", **_GAPS),
        Cause.SPECIAL_FILE: tr("{path} is not a regular file, but a pipe, a socket or a device.", **_GAPS),
        Cause.LINK_WITHIN: tr("{path} is a link to another place in the same source.", **_GAPS),
        Cause.OUTLOOKS_ITEMS: tr("{path} holds calendar entries, contacts or the like, and is not mirrored.", **_GAPS),
        Cause.UNREADABLE: tr("Cannot read {path}: {detail}.", **_GAPS),
        Cause.BROKEN_LINK: tr("{path} is a link to {detail}, which is not there.", **_GAPS),
        Cause.UNPLUGGED: tr("{path} held mail and is empty now; its drive may be unplugged.", **_GAPS),
        Cause.MISSING_PART: tr("{path} is missing from this Takeout; put all of its parts in one folder.", **_GAPS),
        Cause.DAMAGED: tr("{path} is damaged or incomplete ({detail}).", **_GAPS),
        Cause.DAMAGED_START: tr("{path} is damaged or incomplete at its very start.", **_GAPS),
        Cause.MISNAMED: tr("{path} is named like mail or an archive, but its content is not mail.", **_GAPS),
        Cause.ENCRYPTED: tr("{path} is protected by a password or a key; unlock or unpack it first.", **_GAPS),
        Cause.UTF_16: tr("{path} is saved as UTF-16, which mail programs do not write; save it as UTF-8.", **_GAPS),
        Cause.OTHER_STORE: tr("{path} is in the format of {detail}; export its mail as mbox and add that.", **_GAPS),
        Cause.OUTLOOK_FOR_MAC: tr(
            "{path} holds mail in the format of Outlook for Mac; export it from Outlook as an .olm file and add that.",
            **_GAPS,
        ),
        Cause.CLIENTS_DATABASE: tr(
            "{path} holds mail in the format of {detail}; export its folders from there as .eml files and add those.",
            **_GAPS,
        ),
        Cause.WINDOWS_MAIL: tr(
            "{path} holds mail in the format of Windows Mail or the new Outlook for Mac; "
            "add the account that it came from, or save the messages as .eml files and add those.",
            **_GAPS,
        ),
        Cause.OTHER_ARCHIVE: tr(
            "{path} is packed in a way that nbmail cannot open ({detail}); unpack it first.", **_GAPS
        ),
        Cause.EXPANDS_TOO_FAR: tr(
            "{path} expands to more than {detail} times its size; unpack it yourself if you trust it.", **_GAPS
        ),
        Cause.TOO_LARGE_A_MESSAGE: tr("{path} expands to more than {detail} MB; unpack it first.", **_GAPS),
        Cause.TOO_MANY_FILES: tr("{path} holds more than {detail} files.", **_GAPS),
        Cause.TOO_MANY_FOLDERS: tr("{path} has more than {detail} levels of folders.", **_GAPS),
        Cause.TOO_MANY_ARCHIVES: tr("{path} lies inside {detail} other archives; unpack those first.", **_GAPS),
        Cause.NO_ROOM: tr("Unpacking {path} needs {detail} MB more free space in the data directory.", **_GAPS),
        Cause.NOT_UNPACKED: tr("Cannot unpack {path} into the data directory: {detail}.", **_GAPS),
        Cause.LOST_MAIL: tr(
            "{path} is damaged or incomplete, so some of its mail may be missing or misplaced.", **_GAPS
        ),
        Cause.LOST_MESSAGE: tr("The Outlook item {path} is too damaged to be read.", **_GAPS),
        Cause.LOST_TEXT: tr("The message {path} is damaged, and is listed with as much as could be read.", **_GAPS),
        Cause.NOT_SYNCED: tr("Some mail of {detail} has not been downloaded yet, into {path}.", **_GAPS),
        Cause.WITHHELD: tr(
            "The server lists the message {path}, but does not give it; nbmail will ask again. {detail}", **_GAPS
        ),
        Cause.UNLISTED: tr("The server counts more messages in {path} than it lists; {detail} are missing.", **_GAPS),
        Cause.LOST_ATTACHMENT: tr("The attachment {path} cannot be read in full; its message is listed.", **_GAPS),
    }
)
