"""The values that are written to a mirror's database and read from it."""

from typing import NamedTuple


class MirroredFolder(NamedTuple):
    name: str
    shown: str
    flags: int
    holds_all: bool
    validity: int = 0
    next_uid: int = 0
    messages: int = 0
    modseq: int = 0
    problem: str = ""
    """Why the folder could not be read, if so."""
    unused_uid: int = 0
    """No message has had this UID or a higher one. Unlike a `next_uid` that is only inferred, it does not fall."""


class Stored(NamedTuple):
    """Where a downloaded message is. A pack is a file of messages, one after another, that never changes."""

    pack: str
    offset: int
    length: int
    checksum: bytes


class MirroredCopy(NamedTuple):
    folder: str
    uid: int
    flags: str
    size: int
    date: int
    key: str | None
    message: int | None
    """The number of the downloaded message. It is None until the download, and so are `stored` and `id`."""
    stored: Stored | None
    id: bytes | None
    """The message's id, or None if nothing has needed it yet."""

    @property
    def is_deleted(self) -> bool:
        return "\\deleted" in self.flags.split()


class MovedCopy(NamedTuple):
    """A copy that nbmail has just moved, and the place where the server says it now is."""

    original: MirroredCopy
    folder: str
    validity: int
    uid: int


class FiledSpam(NamedTuple):
    """A message that is in the spam folder, or lately was."""

    date: int
    left_at: float | None = None
    is_copied_out: bool = False
    """True if a copy has appeared in another folder while this one stayed."""


class WithheldCopy(NamedTuple):
    """A message that the server lists and does not give."""

    folder: str
    uid: int
    date: int
    """When it arrived, or 0 if the server does not even say that."""
    reason: str
    asked_at: float
