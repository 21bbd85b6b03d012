"""What the reader of each of Outlook's formats provides."""

from typing import IO, NamedTuple, Protocol

from nbmail.mail.flags import Flag
from nbmail.mail.outlook.content import OutlookMessage, message_of
from nbmail.mail.outlook.items import MapiItem
from nbmail.mail.outlook.status import flags_of, is_mail
from nbmail.sources.outlook.records import StoredItem


class OpenedItem(NamedTuple):
    message: OutlookMessage | None
    """None if it is not mail."""
    flags: Flag = Flag.NONE
    subject: str = ""


class ItemReader(Protocol):
    """Opens the items of one file. On damage, it may raise any error."""

    def __init__(self, file: IO[bytes]) -> None: ...

    def open(self, item: StoredItem) -> OpenedItem: ...


def opened_item(item: MapiItem) -> OpenedItem:
    """Read the message in an item, if it is one."""
    own = item.properties
    if not own.values:
        raise ValueError("it has no properties")
    if is_mail(own):
        return OpenedItem(message_of(item), flags_of(own), own.subject(own.code_page()))
    return OpenedItem(None)
