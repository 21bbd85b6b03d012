"""A message as Outlook holds it in a .pst, a .msg or a winmail.dat: sets of numbered properties (MS-OXPROPS)."""

import enum
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from nbmail.mail.outlook.code_pages import WESTERN, in_code_page, page_of_strings

Blocks = Callable[[], Iterable[bytes]]
"""A function that yields a file piece by piece, and raises an error when it reaches damage."""


class MapiTag(enum.IntEnum):
    """The properties that nbmail reads."""

    MESSAGE_CLASS = 0x001A
    SUBJECT = 0x0037
    SUBMIT_TIME = 0x0039
    AUTHOR_NAME = 0x0042
    AUTHOR_ADDRESS = 0x0065
    RECEIVER_ADDRESS = 0x0076
    TRANSPORT_HEADERS = 0x007D
    RECIPIENT_TYPE = 0x0C15
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    DISPLAY_CC = 0x0E03
    DISPLAY_TO = 0x0E04
    DELIVERY_TIME = 0x0E06
    MESSAGE_FLAGS = 0x0E07
    MESSAGE_STATUS = 0x0E17
    BODY = 0x1000
    REPORT_TEXT = 0x1001
    RTF = 0x1009
    HTML = 0x1013
    MESSAGE_ID = 0x1035
    REFERENCES = 0x1039
    IN_REPLY_TO = 0x1042
    ICON = 0x1080
    LAST_VERB = 0x1081
    FLAG_STATUS = 0x1090
    DISPLAY_NAME = 0x3001
    ADDRESS = 0x3003
    TOP_FOLDER = 0x35E0
    CONTENT_COUNT = 0x3602
    SPECIAL_FOLDERS = 0x36D8
    ATTACHMENT_DATA = 0x3701
    SHORT_FILE_NAME = 0x3704
    ATTACHMENT_METHOD = 0x3705
    FILE_NAME = 0x3707
    SHORT_LINK = 0x3708
    LINK = 0x370D
    MEDIA_TYPE = 0x370E
    CONTENT_ID = 0x3712
    CONTENT_LOCATION = 0x3713
    SMTP_ADDRESS = 0x39FE
    INTERNET_CODE_PAGE = 0x3FDE
    LOCALE = 0x3FF1
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01
    AUTHOR_SMTP_ADDRESS = 0x5D02
    RECEIVER_SMTP_ADDRESS = 0x5D07


class MapiType(enum.IntEnum):
    """The property types that nbmail treats differently."""

    INTEGER = 0x0003
    ERROR = 0x000A
    OBJECT = 0x000D
    STRING = 0x001E
    UNICODE = 0x001F
    BINARY = 0x0102


WANTED_TAGS = frozenset(MapiTag)
EMBEDDED_MESSAGE, OLE_OBJECT = 5, 6  # methods of attaching


@dataclass
class MapiProperties:
    """The properties of one message, recipient, attachment or folder. One that is absent is empty or 0."""

    values: dict[int, tuple[int, bytes]] = field(default_factory=dict)
    """By tag, the type and the bytes as they are stored."""
    is_damaged: bool = False

    def note_damage(self) -> None:
        self.is_damaged = True

    def data(self, tag: MapiTag) -> bytes:
        kind, data = self.values.get(tag, (0, b""))
        return b"" if kind == MapiType.ERROR else data

    def number(self, tag: MapiTag, size: int = 4) -> int:
        return int.from_bytes(self.data(tag)[:size], "little")

    def is_unicode(self, tag: MapiTag) -> bool:
        return self.values.get(tag, (0, b""))[0] == MapiType.UNICODE

    def text(self, tag: MapiTag, code_page: int = WESTERN) -> str:
        if not (data := self.data(tag)):
            return ""
        if self.is_unicode(tag):
            return data[: len(data) & ~1].decode("utf-16-le", "replace").replace("\0", "")
        return in_code_page(data, code_page).replace("\0", "")

    def code_page(self, inherited: int = WESTERN) -> int:
        """Return the code page of a message's 8-bit strings, and of those of its recipients and attachments."""
        tags = MapiTag.CODE_PAGE, MapiTag.LOCALE, MapiTag.INTERNET_CODE_PAGE
        return page_of_strings(*map(self.number, tags)) or inherited

    def subject(self, code_page: int) -> str:
        # A store may begin it with a marker and the length of its "Re: " (MS-PST, section 2.5.3.1.1.1).
        return re.sub(r"(?s)\A\x01.?", "", self.text(MapiTag.SUBJECT, code_page))


@dataclass
class MapiAttachment:
    """An attached file or message. One with neither `blocks` nor `open_item` is a link, or is lost."""

    properties: MapiProperties = field(default_factory=MapiProperties)
    blocks: Blocks | None = None
    open_item: "Callable[[], MapiItem] | None" = None


@dataclass
class MapiItem:
    """A message, or a calendar entry, a contact or the like."""

    properties: MapiProperties = field(default_factory=MapiProperties)
    recipients: list[MapiProperties] = field(default_factory=list)
    attachments: list[MapiAttachment] = field(default_factory=list)
