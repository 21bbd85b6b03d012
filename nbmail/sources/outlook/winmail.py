"""Open a winmail.dat that was saved from its message."""

from typing import IO

from nbmail.mail.message import MOST_BYTES
from nbmail.mail.outlook.tnef_reader import TnefReader
from nbmail.sources.outlook.opening import OpenedItem, opened_item
from nbmail.sources.outlook.records import StoredItem


class WinmailReader:
    """Opens the one message in such a file. It has no flags, and mostly no sender."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def open(self, item: StoredItem) -> OpenedItem:
        message, _, subject = opened_item(TnefReader().item(self._file.read(MOST_BYTES)))
        return OpenedItem(message, subject=subject)
