"""Open a .msg file: one item, in a compound file with a stream for each long property (MS-OXMSG)."""

import contextlib
import struct
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import olefile

from nbmail.mail.outlook.damage import surviving_damage
from nbmail.mail.outlook.items import (
    OLE_OBJECT,
    WANTED_TAGS,
    MapiAttachment,
    MapiItem,
    MapiProperties,
    MapiTag,
    MapiType,
)
from nbmail.sources.found import BLOCK
from nbmail.sources.outlook.opening import OpenedItem, opened_item
from nbmail.sources.outlook.records import StoredItem

_TABLE, _VALUE = "__properties_version1.0", "__substg1.0_{:04x}{:04x}"
_RECIPIENT, _ATTACHMENT = "__recip_version1.0_#", "__attach_version1.0_#"
_TOP_HEADER, _INNER_HEADER, _ROW_HEADER = 32, 24, 8  # bytes before a table's entries
_ENTRY = struct.Struct("<HH4x8s")
_IN_STREAMS = (MapiType.STRING, MapiType.UNICODE, MapiType.BINARY)
_STREAMS = {_VALUE.format(tag, kind): (tag, kind) for tag in WANTED_TAGS for kind in _IN_STREAMS}
_CONTENT_OF_OBJECTS = ("contents", "package", "\x01ole10native")


@contextlib.contextmanager
def _failing_as_damage() -> Iterator[None]:
    """Surround a call of olefile, which raises errors of any type on damage."""
    try:
        yield
    except Exception as error:
        raise ValueError("its compound file is damaged") from error


class MsgReader:
    """Opens a .msg file. It follows olefile's tree of entries itself, since a lookup by path searches all of it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        with _failing_as_damage():
            self._ole: Any = olefile.OleFileIO(file)

    def open(self, item: StoredItem) -> OpenedItem:
        return opened_item(self._item(self._ole.root, _TOP_HEADER))

    def _item(self, storage: Any, header_size: int) -> MapiItem:
        item = MapiItem(self._properties(storage, header_size))
        for name, child in sorted(storage.kids_dict.items()):
            if name.startswith(_RECIPIENT):
                item.recipients.append(self._properties(child, _ROW_HEADER))
            elif name.startswith(_ATTACHMENT):
                item.attachments.append(self._attachment(child))
        header = self._readable(storage.kids_dict.get(_TABLE), item.properties).ljust(header_size, b"\0")
        recipients, attachments = struct.unpack_from("<16xII", header)
        item.properties.is_damaged |= len(item.recipients) < recipients or len(item.attachments) < attachments
        return item

    def _properties(self, storage: Any, header_size: int) -> MapiProperties:
        properties, streams = MapiProperties(), storage.kids_dict
        table = self._readable(streams.get(_TABLE), properties)[header_size:]
        for kind, tag, value in _ENTRY.iter_unpack(table[: len(table) - len(table) % _ENTRY.size]):
            properties.is_damaged |= not (kind or tag)
            if tag in WANTED_TAGS and kind not in _IN_STREAMS:
                properties.values[tag] = kind, value
            elif tag in WANTED_TAGS and int.from_bytes(value[:4], "little") > 2:  # more than a terminator
                properties.is_damaged |= _VALUE.format(tag, kind) not in streams
        for name, stream in streams.items():
            if (key := _STREAMS.get(name)) and key[0] != MapiTag.ATTACHMENT_DATA:
                data = self._readable(stream, properties)
                # The format has no checksums, but no text holds a whole sector of zeros.
                properties.is_damaged |= key[1] != MapiType.BINARY and bytes(64) in data
                properties.values[key[0]] = key[1], data
        return properties

    def _attachment(self, storage: Any) -> MapiAttachment:
        attachment = MapiAttachment(self._properties(storage, _ROW_HEADER))
        stream = storage.kids_dict.get(_VALUE.format(MapiTag.ATTACHMENT_DATA, MapiType.BINARY))
        if inner := storage.kids_dict.get(_VALUE.format(MapiTag.ATTACHMENT_DATA, MapiType.OBJECT)):
            if attachment.properties.number(MapiTag.ATTACHMENT_METHOD) != OLE_OBJECT:
                attachment.open_item = partial(self._item, inner, _INNER_HEADER)
            stream = next(filter(None, map(inner.kids_dict.get, _CONTENT_OF_OBJECTS)), None)
        attachment.blocks = partial(self._blocks, stream) if stream else None
        return attachment

    def _readable(self, stream: Any, properties: MapiProperties) -> bytes:
        """Read as much of a stream as there is, and note in `properties` if that is not all."""
        blocks: list[bytes] = []
        with surviving_damage(properties.note_damage):
            blocks.extend(self._blocks(stream))
        return b"".join(blocks)

    def _blocks(self, stream: Any) -> Iterator[bytes]:
        """Yield a stream piece by piece. olefile would hold all of a large one, twice."""
        if stream is None:
            raise ValueError("a stream is missing")
        ole, left, sector = self._ole, stream.size, stream.isectStart
        if left < ole.minisectorcutoff:
            with _failing_as_damage():
                data = ole._open(sector, left).read() if left else b""
            yield data
            left -= len(data)
        else:
            sectors_left = len(ole.fat)  # damage can lead in a circle
            while left > 0 and sector < len(ole.fat) and sectors_left > 0:
                first = sector
                while ole.fat[sector] == sector + 1 < len(ole.fat) and (sector - first) * ole.sectorsize < BLOCK:
                    sector += 1
                self._file.seek((first + 1) * ole.sectorsize)
                data = self._file.read(wanted := min(left, (sector + 1 - first) * ole.sectorsize))
                yield data
                left, sectors_left = left - len(data), sectors_left - (sector + 1 - first)
                sector = ole.fat[sector] if len(data) == wanted else len(ole.fat)
        if left:
            raise EOFError
