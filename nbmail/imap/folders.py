"""A server's folders: their names, and what each is for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nbmail.mail.flags import Flag, combined
from nbmail.mail.imap_utf7 import from_imap_utf7, to_imap_utf7

INBOX, SPAM_FOLDER = "INBOX", "nbmail spam"

_SPECIAL_USES = {b"\\junk": Flag.JUNK, b"\\trash": Flag.IN_TRASH, b"\\sent": Flag.IN_SENT, b"\\drafts": Flag.DRAFT}
_GMAILS_ROOTS = ("[Gmail]", "[Google Mail]")
_PROTONS_ROOT = "Folders"
"""Proton Bridge makes folders only below this one."""
_OUTLOOKS_OTHER_ITEMS = (
    {
        "calendar",
        "kalender",
        "calendrier",
        "calendario",
        "calendário",
        "agenda",
        "календарь",
        "日历",
        "行事曆",
        "予定表",
    },
    {
        "contacts",
        "kontakte",
        "contactos",
        "contatti",
        "contatos",
        "contactpersonen",
        "контакты",
        "联系人",
        "連絡人",
        "連絡先",
    },
    {"tasks", "aufgaben", "tâches", "tareas", "attività", "tarefas", "taken", "задачи", "任务", "工作", "タスク"},
    {"journal", "diario", "diário", "logboek", "дневник", "日记", "日誌", "ジャーナル"},
    {"notes", "notizen", "notas", "note", "anotações", "notities", "заметки", "便笺", "記事", "メモ"},
)
"""The names of the folders that Exchange lists although they hold no mail, in its most used languages."""

Listing = Sequence[tuple[Iterable[bytes], bytes | None, bytes | str | None]]
"""The answer to LIST: each folder's attributes, delimiter and name."""


class Folder(NamedTuple):
    name: str
    """The name as the server writes it."""
    shown: str
    """The decoded name, with "/" between its levels."""
    flags: Flag = Flag.NONE
    """The flags that all its mail gets from the folder's special use, such as Junk."""
    holds_all: bool = False
    is_view: bool = False
    """True if it only shows mail from other folders, such as all starred mail."""
    holds_no_mail: bool = False
    """True for Exchange's calendars, contacts and the like."""
    is_archive: bool = False

    @property
    def is_for_filed_spam(self) -> bool:
        return self.shown == SPAM_FOLDER


class FolderNaming(NamedTuple):
    """How a server names the user's own folders."""

    prefix: str
    delimiter: str

    def name_for(self, title: str) -> str:
        """Return the server's name for a new top-level folder, without characters that have a special meaning."""
        safe = "".join("_" if letter in f'{self.delimiter}/\\%*"' else letter for letter in title).lstrip("#~.")
        return self.prefix + to_imap_utf7(safe or "_")


def folders_from(listing: Listing, prefix: str, greeting: str = "") -> list[Folder]:
    """Read the answer to LIST, with the inbox first. Folders that cannot be opened are left out."""
    folders = []
    for attributes, delimiter, written in listing:
        uses = {attribute.lower() for attribute in attributes}
        if uses & {b"\\noselect", b"\\nonexistent"}:
            continue
        name = "NIL" if written is None else as_text(written)  # the parser reads a folder called NIL as None
        name = INBOX if name.upper() == INBOX else name
        shown = _shown_name(name.removeprefix(prefix), delimiter)
        flags = combined(flag for use, flag in _SPECIAL_USES.items() if use in uses)
        flags |= Flag.JUNK if shown == SPAM_FOLDER else Flag.NONE
        is_view = bool(uses & {b"\\flagged", b"\\important"})
        folders.append(Folder(name, shown, flags, b"\\all" in uses, is_view, is_archive=b"\\archive" in uses))
    if "microsoft exchange" in greeting.lower():  # on any other server, a folder called Calendar does hold mail
        names = {folder.shown.casefold() for folder in folders}
        # With two names of one kind, one is the user's own folder, and nothing tells which.
        other_items = {name for kind in _OUTLOOKS_OTHER_ITEMS if len(names & kind) == 1 for name in names & kind}
        folders = [one._replace(holds_no_mail=one.shown.casefold().split("/")[0] in other_items) for one in folders]
    return sorted(folders, key=lambda folder: (folder.name != INBOX, folder.shown.casefold()))


def naming_for(listing: Listing, namespace: FolderNaming, greeting: str) -> FolderNaming:
    """Find out where a server makes new folders. That is the user's namespace, except on Proton Bridge."""
    by_name = {as_text(name or ""): (attributes, delimiter) for attributes, delimiter, name in listing}
    attributes, delimiter = by_name.get(_PROTONS_ROOT, ((), None))
    is_only_a_parent = b"\\noselect" in map(bytes.lower, attributes)
    if is_only_a_parent or {_PROTONS_ROOT, "Labels"} <= by_name.keys() or "proton" in greeting.lower():
        separator = as_text(delimiter or namespace.delimiter[:1])
        return FolderNaming(_PROTONS_ROOT + separator, separator)
    return namespace


def _shown_name(name: str, delimiter: bytes | None) -> str:
    levels = [from_imap_utf7(level) for level in (name.split(delimiter.decode()) if delimiter else [name])]
    if len(levels) > 1 and (levels[0] in _GMAILS_ROOTS or levels[:2] == [_PROTONS_ROOT, SPAM_FOLDER]):
        del levels[0]
    return "/".join(level.replace("/", "∕") for level in levels)


def as_text(written: bytes | str) -> str:
    return written.decode("utf-8", "replace") if isinstance(written, bytes) else written
