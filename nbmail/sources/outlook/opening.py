"""Provide what the readers of Outlook's formats share, and the smallest reader, for winmail.dat."""

from collections.abc import Callable
from typing import IO, NamedTuple

from nbmail.mail.flags import Flag
from nbmail.mail.message import MOST_BYTES
from nbmail.mail.outlook.content import OutlookMessage, message_of
from nbmail.mail.outlook.items import MapiItem
from nbmail.mail.outlook.status import flags_of, is_mail
from nbmail.mail.outlook.tnef_reader import TnefReader
from nbmail.sources.outlook.records import StoredItem


class OpenedItem(NamedTuple):
    message: OutlookMessage | None
    """None if it is not mail."""
    flags: Flag = Flag.NONE
    subject: str = ""


OpenItem = Callable[[StoredItem], OpenedItem]
"""A function that opens the items of one file. On damage, it raises an error that `is_damage` accepts."""


def opened_item(item: MapiItem) -> OpenedItem:
    """Read the message in an item, if it is one."""
    own = item.properties
    if not own.values:
        raise ValueError("it has no properties")
    if is_mail(own):
        return OpenedItem(message_of(item), flags_of(own), own.subject(own.code_page()))
    return OpenedItem(None)


def open_winmail(file: IO[bytes]) -> OpenedItem:
    """Open a winmail.dat that was saved from its message. It has no flags, and mostly no sender."""
    return opened_item(TnefReader().item(file.read(MOST_BYTES)))._replace(flags=Flag.NONE)
