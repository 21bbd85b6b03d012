"""Provide what the readers of Outlook's formats share, and the smallest reader, for winmail.dat."""

import contextlib
from collections.abc import Iterator
from typing import IO, NamedTuple, Protocol

from nbmail.mail.flags import Flag
from nbmail.mail.message import MOST_BYTES
from nbmail.mail.outlook.content import OutlookMessage, message_of
from nbmail.mail.outlook.items import MapiItem, MapiProperties, raise_unless_damage
from nbmail.mail.outlook.status import flags_of, is_mail
from nbmail.mail.outlook.tnef_reader import TnefReader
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


@contextlib.contextmanager
def noting_damage(properties: MapiProperties) -> Iterator[None]:
    """Mark `properties` as damaged if the block fails, which the ledger then reports. A disk error is raised."""
    try:
        yield
    except Exception as error:
        raise_unless_damage(error)
        properties.is_damaged = True


class WinmailReader:
    """Opens a winmail.dat that was saved from its message. It has no flags, and mostly no sender."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def open(self, item: StoredItem) -> OpenedItem:
        message, _, subject = opened_item(TnefReader().item(self._file.read(MOST_BYTES)))
        return OpenedItem(message, subject=subject)
