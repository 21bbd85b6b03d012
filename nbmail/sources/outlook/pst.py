"""List the folders and messages of a .pst or .ost file, and open each message."""

from collections import Counter
from collections.abc import Iterator
from typing import IO, NamedTuple

from nbmail.mail.flags import Flag
from nbmail.mail.outlook.code_pages import WESTERN
from nbmail.mail.outlook.items import MapiProperties, MapiTag
from nbmail.sources.outlook.opening import OpenedItem, opened_item
from nbmail.sources.outlook.pst_index import FOLDER_NODE, MESSAGE_NODE, ROOT_FOLDER, PstIndex, PstNode
from nbmail.sources.outlook.pst_items import node_properties, pst_item
from nbmail.sources.outlook.records import StoredItem, StoreListing

_STORE_NODE = 0x21
_SAMPLED_MESSAGES = 50
_TOP_OF_AN_OST = "IPM_SUBTREE"
_JUNK_AMONG_SPECIAL_FOLDERS = 4  # MS-OXOSFLD, section 2.2.4


class _PstFolder(NamedTuple):
    parent: int
    properties: MapiProperties


def list_pst(file: IO[bytes]) -> StoreListing:
    """List a store's items by folder. Each item names its folder, so a folder's damaged table loses no mail."""
    index = PstIndex(file)
    folders, messages, store = dict[int, _PstFolder](), list[PstNode](), MapiProperties()
    for node in index.nodes():
        if node.kind == MESSAGE_NODE:
            messages.append(node)
        elif node.kind == FOLDER_NODE:
            folders[node.number] = _PstFolder(node.parent, node_properties(index, node))
        elif node.number == _STORE_NODE:
            store = node_properties(index, node)
    if index.has_lost_nodes and not messages:
        raise ValueError("its index cannot be read")
    counts, top = Counter(node.parent for node in messages), _number_in(store.data(MapiTag.TOP_FOLDER))
    page = _page_of_names(index, folders, messages)
    paths = {number: tuple(_names_upwards(folders, number, top, page))[::-1] for number in {*folders, *counts}}
    junk = {_junk_folder(folder.properties) for folder in folders.values()} - {0}
    damaged = [()] * index.has_lost_nodes + [
        paths[number]
        for number, (_, properties) in folders.items()
        if (properties.is_damaged and counts[number])
        or (index.has_lost_nodes and properties.number(MapiTag.CONTENT_COUNT) > counts[number])
    ]
    items = [
        StoredItem(str(node.number), paths[node.parent], Flag.JUNK if node.parent in junk else Flag.NONE, node)
        for node in sorted(messages, key=lambda node: node.parent)
    ]
    return StoreListing(items, damaged)


def open_pst_item(index: PstIndex, item: StoredItem) -> OpenedItem:
    """Open an item that `list_pst` has listed."""
    return opened_item(pst_item(index, PstNode(*item.place)))


def _page_of_names(index: PstIndex, folders: dict[int, _PstFolder], messages: list[PstNode]) -> int:
    """Find the code page of an old store's folder names. Only its messages name one."""
    name = MapiTag.DISPLAY_NAME
    if all(one.properties.is_unicode(name) or one.properties.data(name).isascii() for one in folders.values()):
        return WESTERN
    sample = messages[:: len(messages) // _SAMPLED_MESSAGES + 1]
    pages = Counter(node_properties(index, node).code_page() for node in sample if index.is_intact(node))
    return max(pages, key=pages.__getitem__, default=WESTERN)


def _names_upwards(folders: dict[int, _PstFolder], number: int, top: int, page: int) -> Iterator[str]:
    """Yield the names from a folder up to the one that Outlook shows as the store. A lost name becomes a number."""
    seen = {0, ROOT_FOLDER, top}
    while number not in seen:
        seen.add(number)
        parent, properties = folders.get(number) or (0, MapiProperties())
        if (name := properties.text(MapiTag.DISPLAY_NAME, page)) == _TOP_OF_AN_OST:
            return
        yield name or str(number)
        number = parent


def _number_in(entry_id: bytes) -> int:
    return int.from_bytes(entry_id[20:], "little") if len(entry_id) == 24 else 0


def _junk_folder(properties: MapiProperties) -> int:
    """Find the Junk folder, whatever its name, in the list that the inbox keeps: a count, offsets, and the ids."""
    data = properties.data(MapiTag.SPECIAL_FOLDERS)
    count = int.from_bytes(data[:4], "little")
    offsets = [int.from_bytes(data[4 * n : 4 * n + 4], "little") for n in range(1, min(count, 6) + 1)] + [len(data)]
    start, end = [*offsets[_JUNK_AMONG_SPECIAL_FOLDERS:], 0, 0][:2]
    return _number_in(data[start:end])
