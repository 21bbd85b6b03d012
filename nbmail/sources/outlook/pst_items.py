"""Have libpff decode the nodes of a .pst or .ost file."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import pypff

from nbmail.mail.outlook.content import blocks_of
from nbmail.mail.outlook.damage import surviving_damage
from nbmail.mail.outlook.items import (
    EMBEDDED_MESSAGE,
    WANTED_TAGS,
    MapiAttachment,
    MapiItem,
    MapiProperties,
    MapiTag,
    MapiType,
)
from nbmail.sources.found import BLOCK
from nbmail.sources.outlook.pst_index import ATTACHMENT_NODE, MESSAGE_NODE, ROOT_FOLDER, Patch, PstIndex, PstNode

_RECIPIENT_TABLE = 0x692
_ONLY_NODE = 0x200024
_MOST_HELD_BYTES = 2 << 20  # of the attached files of one message
_LOADED_TAGS = WANTED_TAGS - {MapiTag.ATTACHMENT_DATA}


class _OneNodeStore:
    """A file object that shows libpff a store in which one node is the root folder, and also its only item.

    This lets libpff open any node, however deep, without reading the whole index or failing on damage to it.
    """

    def __init__(self, index: PstIndex, node: PstNode, patches: tuple[Patch, ...]) -> None:
        nodes = [node._replace(number=number, parent=ROOT_FOLDER) for number in (ROOT_FOLDER, _ONLY_NODE)]
        self._index, self._patches, self._position = index, (index.root_of(nodes), *patches), 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self._position = offset + (0, self._position, self._index.size)[whence]

    def tell(self) -> int:
        return self._position

    def read(self, size: int) -> bytes:
        for offset, patch in self._patches:
            if 0 <= (within := self._position - offset) < len(patch):
                data = patch[within : within + size]
                break
        else:
            data = self._index.read(self._position, size)
        self._position += len(data)
        return data


def node_properties(index: PstIndex, node: PstNode) -> MapiProperties:
    """Read what can be read of a node's own properties."""
    properties = MapiProperties(is_damaged=not index.is_intact(node))
    with surviving_damage(properties.note_damage):
        _load(_record_set(index, node), properties)
    return properties


def pst_item(index: PstIndex, node: PstNode) -> MapiItem:
    """Read a message. It raises if not even its properties can be read."""
    item = MapiItem(MapiProperties(is_damaged=not index.is_intact(node)))
    _load(_record_set(index, node), item.properties)
    inner: list[PstNode] = []
    with surviving_damage(item.properties.note_damage):
        inner = index.inner_nodes(node)
        for table in (_opened(index, one) for one in inner if one.number == _RECIPIENT_TABLE):
            for row in range(table.number_of_record_sets):
                item.recipients.append(MapiProperties())
                _load(table.get_record_set(row), item.recipients[-1])
    attached = [one for one in sorted(inner) if one.kind == ATTACHMENT_NODE]
    item.attachments = [_attachment(index, one, node, _MOST_HELD_BYTES // len(attached)) for one in attached]
    return item


def _opened(index: PstIndex, node: PstNode, *patches: Patch) -> Any:
    """Open a node as the root folder, which gives its properties whatever its kind is."""
    store = pypff.file()
    store.open_file_object(_OneNodeStore(index, node, patches))
    return _present(store.root_folder)


def _record_set(index: PstIndex, node: PstNode, *patches: Patch) -> Any:
    return _present(_opened(index, node, *patches).get_record_set(0))


def _present(found: Any) -> Any:
    """Return what was looked for. None, which libpff gives for some damage, raises as other damage does."""
    if found is None:
        raise ValueError("a part of it is missing")
    return found


def _first(candidates: Iterator[Any]) -> Any:
    return _present(next(candidates, None))


def _load(record_set: Any, properties: MapiProperties) -> None:
    unread = iter(range(record_set.number_of_entries))
    while True:
        with surviving_damage(properties.note_damage):  # it then goes on with the next entry
            for entry in map(record_set.get_entry, unread):
                if entry.entry_type in _LOADED_TAGS:
                    properties.values[entry.entry_type] = entry.value_type, entry.data or b""
            return


def _attachment(index: PstIndex, node: PstNode, message: PstNode, room: int) -> MapiAttachment:
    """Read an attachment's properties. Content of more than `room` bytes is read again when it is written."""
    attachment = MapiAttachment(MapiProperties(is_damaged=not index.is_intact(node)))
    with surviving_damage(attachment.properties.note_damage):
        pieces = index.pieces_of(node)
        record_set = _record_set(index, node, *pieces[:1])
        _load(record_set, attachment.properties)
        entry = record_set.get_entry_by_type(MapiTag.ATTACHMENT_DATA)
        if attachment.properties.number(MapiTag.ATTACHMENT_METHOD) == EMBEDDED_MESSAGE:
            number = int.from_bytes(_present(_present(entry).data)[:4], "little")
            inner = _first(one for one in index.inner_nodes(node) if one.number == number or one.kind == MESSAGE_NODE)
            attachment.open_item = partial(pst_item, index, inner)
        elif entry is not None and entry.value_type == MapiType.OBJECT:
            attachment.blocks = partial(_object_blocks, index, node, message)
        elif entry is not None and not pieces and len(data := entry.data or b"") <= room:
            attachment.blocks = blocks_of(data)
        elif entry is not None:
            attachment.blocks = partial(_file_blocks, index, node, pieces)
    return attachment


def _file_blocks(index: PstIndex, node: PstNode, pieces: list[Patch]) -> Iterator[bytes]:
    for patches in [[piece] for piece in pieces] or [[]]:
        yield _present(_record_set(index, node, *patches).get_entry_by_type(MapiTag.ATTACHMENT_DATA)).data or b""


def _object_blocks(index: PstIndex, node: PstNode, message: PstNode) -> Iterator[bytes]:
    """Yield an OLE object, such as a picture in RTF. libpff reaches one only through its message."""
    opened = _opened(index, message).get_sub_item(0)
    attachments = getattr(opened, "attachments", ())  # libpff may take a damaged message for a folder
    attachment = _first(one for one in attachments if one.identifier == node.number)
    left = attachment.size or 0
    while left > 0:
        if not (block := attachment.read_buffer(min(left, BLOCK))):
            raise EOFError
        left -= len(block)
        yield block
