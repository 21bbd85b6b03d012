"""A server's folders: their names, and what each is for."""

from collections.abc import Iterable
from typing import NamedTuple

from nbmail.mail.flags import Flag, combined
from nbmail.mail.imap_utf7 import from_imap_utf7, to_imap_utf7

INBOX, SPAM_FOLDER = "INBOX", "nbmail spam"

_SPECIAL_USES = {b"\\junk": Flag.JUNK, b"\\trash": Flag.IN_TRASH, b"\\sent": Flag.IN_SENT, b"\\drafts": Flag.DRAFT}
_GMAILS_ROOTS = ("[Gmail]", "[Google Mail]")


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


def folders_from(
    listing: Iterable[tuple[Iterable[bytes], bytes | None, bytes | str | None]], prefix: str
) -> list[Folder]:
    """Read the answer to LIST, with the inbox first. Folders that can hold no mail are left out."""
    folders = []
    for attributes, delimiter, written in listing:
        uses = {attribute.lower() for attribute in attributes}
        if uses & {b"\\noselect", b"\\nonexistent"}:
            continue
        name = "NIL" if written is None else as_text(written)  # the parser reads a folder called NIL as None
        name = INBOX if name.upper() == INBOX else name
        own = name.removeprefix(prefix)
        levels = [from_imap_utf7(level) for level in (own.split(delimiter.decode()) if delimiter else [own])]
        shown = "/".join(level.replace("/", "∕") for level in levels[len(levels) > 1 and levels[0] in _GMAILS_ROOTS :])
        flags = combined(flag for use, flag in _SPECIAL_USES.items() if use in uses)
        flags |= Flag.JUNK if shown == SPAM_FOLDER else Flag.NONE
        folders.append(Folder(name, shown, flags, b"\\all" in uses, bool(uses & {b"\\flagged", b"\\important"})))
    return sorted(folders, key=lambda folder: (folder.name != INBOX, folder.shown.casefold()))


def as_text(written: bytes | str) -> str:
    return written.decode("utf-8", "replace") if isinstance(written, bytes) else written
