"""Read the message in a winmail.dat (MS-OXTNEF)."""

import struct
from functools import partial

from nbmail.mail.outlook.content import blocks_of
from nbmail.mail.outlook.items import WANTED_TAGS, MapiAttachment, MapiItem, MapiProperties, MapiTag, MapiType

SIGNATURE = b"\x78\x9f\x3e\x22"

# Together these bound the time for a file and all those inside it.
_MOST_VALUES = 300_000
_MOST_PARSED_BYTES = 1 << 20  # of compressed RTF, names and headers
_ONLY_COPIED = (MapiTag.BODY, MapiTag.HTML, MapiTag.ATTACHMENT_DATA)

_MESSAGE_LEVEL, _ATTACHMENT_LEVEL = 1, 2
_NEXT_ATTACHMENT, _MESSAGE_PROPERTIES, _RECIPIENTS, _ATTACHMENT_PROPERTIES = 0x9002, 0x9003, 0x9004, 0x9005
_ATTRIBUTES = {
    0x8004: (MapiTag.SUBJECT, MapiType.STRING),
    0x800C: (MapiTag.BODY, MapiType.STRING),
    0x800F: (MapiTag.ATTACHMENT_DATA, MapiType.BINARY),
    0x8010: (MapiTag.SHORT_FILE_NAME, MapiType.STRING),
    0x9007: (MapiTag.CODE_PAGE, MapiType.INTEGER),
}
"""Maps TNEF's older attributes to the properties that replaced them."""
_FIXED_SIZES = dict.fromkeys((1, 2, 3, 4, 0xA, 0xB), 4) | dict.fromkeys((5, 6, 7, 0x14, 0x40), 8) | {0x48: 16}
_SIZED_TYPES = (MapiType.OBJECT, MapiType.STRING, MapiType.UNICODE, MapiType.BINARY)
_MULTIPLE, _FIRST_NAMED_TAG = 0x1000, 0x8000
_GUID_BYTES = 16
_ATTRIBUTE_HEADER = struct.Struct("<BHHI")


class _TnefCursor:
    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, size: int, padded: bool = False) -> memoryview:
        if size > len(self.rest):
            raise ValueError("it ends in the middle")
        taken, self.rest = self.rest[:size], self.rest[size + (-size % 4 if padded else 0) :]
        return taken

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")


class TnefReader:
    """Reads one file and the messages attached in it. The limits apply to all of them together."""

    def __init__(self) -> None:
        self._values_left, self._parsed_bytes_left = _MOST_VALUES, _MOST_PARSED_BYTES

    def item(self, data: bytes) -> MapiItem:
        """Read a message. Damage is noted in its properties, and what lies before it is kept."""
        item, cursor = MapiItem(), _TnefCursor(memoryview(data)[len(SIGNATURE) + 2 :])
        try:
            while len(cursor.rest) >= _ATTRIBUTE_HEADER.size and cursor.rest[0]:  # padding or a line end may follow
                self._count_value()
                level, code, _, size = _ATTRIBUTE_HEADER.unpack(cursor.take(_ATTRIBUTE_HEADER.size))
                if level not in (_MESSAGE_LEVEL, _ATTACHMENT_LEVEL):
                    raise ValueError("this is no attribute")
                self._attribute(item, level, code, cursor.take(size))
                cursor.take(2)  # a checksum, which some of Outlook's own versions get wrong
        except ValueError:
            item.properties.is_damaged = True
        item.properties.is_damaged |= bool(bytes(cursor.rest).strip(b"\0\r\n"))
        for attachment in item.attachments:
            self._take_content(attachment)
        return item

    def _attribute(self, item: MapiItem, level: int, code: int, value: memoryview) -> None:
        if code == _NEXT_ATTACHMENT or (level == _ATTACHMENT_LEVEL and not item.attachments):
            item.attachments.append(MapiAttachment())
        target = item.attachments[-1].properties if level == _ATTACHMENT_LEVEL else item.properties
        cursor = _TnefCursor(value)
        try:
            if code in _ATTRIBUTES:
                tag, kind = _ATTRIBUTES[code]
                if tag not in target.values:
                    self._store_value(target, tag, kind, value)
            elif code in (_MESSAGE_PROPERTIES, _ATTACHMENT_PROPERTIES):
                self._properties(cursor, target)
            elif code == _RECIPIENTS:
                for _ in range(cursor.number()):
                    self._count_value()
                    item.recipients.append(MapiProperties())
                    self._properties(cursor, item.recipients[-1])
        except ValueError:  # the next attribute is still found by this one's size
            target.is_damaged = True

    def _properties(self, cursor: _TnefCursor, target: MapiProperties) -> None:
        for _ in range(cursor.number()):
            self._count_value()
            kind, tag = cursor.number(2), cursor.number(2)
            if tag >= _FIRST_NAMED_TAG:
                cursor.take(_GUID_BYTES)
                cursor.take(cursor.number() if cursor.number() else 4, padded=True)  # its name, or its number
            size = _FIXED_SIZES.get(kind & ~_MULTIPLE)
            if not size and kind & ~_MULTIPLE not in _SIZED_TYPES:
                raise ValueError("this is no type of property")
            for _ in range(cursor.number() if kind & _MULTIPLE or not size else 1):
                self._count_value()
                value = cursor.take(size or cursor.number(), padded=True)
                if tag in WANTED_TAGS and (value or tag not in target.values):
                    self._store_value(target, tag, kind, value)

    def _store_value(self, target: MapiProperties, tag: int, kind: int, value: memoryview) -> None:
        cost = 0 if tag in _ONLY_COPIED else len(value)
        if cost > self._parsed_bytes_left:
            target.is_damaged = True
        else:
            self._parsed_bytes_left -= cost
            target.values[tag] = kind, bytes(value)

    def _take_content(self, attachment: MapiAttachment) -> None:
        if not (stored := attachment.properties.values.pop(MapiTag.ATTACHMENT_DATA, None)):
            return
        kind, data = stored
        data = data[_GUID_BYTES:] if kind == MapiType.OBJECT else data
        if kind == MapiType.OBJECT and data.startswith(SIGNATURE):
            attachment.open_item = partial(self._inner_item, [data])
        else:
            attachment.blocks = blocks_of(data)

    def _inner_item(self, once: list[bytes]) -> MapiItem:
        return self.item(once.pop())  # lets go of the bytes, or each level would hold a copy of all below it

    def _count_value(self) -> None:
        self._values_left -= 1
        if self._values_left < 0:
            raise ValueError("it has too many values")
