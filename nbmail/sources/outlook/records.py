"""Define the records that pass between the walk and the workers that convert Outlook's files."""

from pathlib import Path
from typing import NamedTuple

from nbmail.mail.flags import Flag
from nbmail.sources.ledger import Cause

Loss = tuple[tuple[str, ...], Cause, str]
"""What could not be read: its names below the file, the cause, and the detail."""


class StoredItem(NamedTuple):
    """Something in a file that may be a message."""

    name: str = ""
    """What the store calls it. It is empty in a file that is one message."""
    folder: tuple[str, ...] = ()
    flags: Flag = Flag.NONE
    place: tuple[int, ...] = ()
    """Where its reader finds it."""


class StoreListing(NamedTuple):
    items: list[StoredItem]
    damaged_folders: list[tuple[str, ...]]
    """The folders that may lack some of their mail. An empty tuple stands for the store itself."""
    not_mail: int = 0
    """How many other items, such as contacts, are known not to be mail without opening them."""


class OutlookFile(NamedTuple):
    kind: str
    path: Path
    """The path that the user sees. `stored` is where the bytes are."""
    stored: Path


class ConversionJob(NamedTuple):
    """One item to convert. Jobs that follow one another with the same output share that file."""

    file: OutlookFile
    item: StoredItem
    output: Path


class ConvertedItem(NamedTuple):
    """The outcome of one `ConversionJob`."""

    size: int = 0
    """The size of the message that was written, or 0 if there is none."""
    flags: Flag = Flag.NONE
    losses: tuple[Loss, ...] = ()
    is_mail: bool = True
    failure: tuple[Cause, str] | None = None
    """The cause and detail of a passing failure that is not the item's fault, such as a full disk."""

    @classmethod
    def lost(cls, item: StoredItem, cause: Cause = Cause.LOST_MESSAGE, detail: str = "") -> "ConvertedItem":
        """Return the outcome for an item of which nothing can be read."""
        return cls(losses=(((*item.folder, item.name), cause, detail),))
