"""Find the nodes of a .pst or .ost file, and check their blocks (MS-PST, section 2.2).

libpff decodes a node's content. But it keeps quiet about a wrong checksum, holds a whole attachment in memory, and from
Python cannot reach an attached message, so the index is read here.
"""

import bisect
import os
import struct
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from nbmail.mail.outlook.compressed_rtf import outlook_crc

FOLDER_NODE, MESSAGE_NODE, ATTACHMENT_NODE = 0x02, 0x04, 0x05
ROOT_FOLDER = 0x122

Patch = tuple[int, bytes]
"""An offset, and the bytes that libpff is shown there in place of the file's own."""

_HEADER_BYTES, _VERSION_AT = 512, 10
_NODE_TREE, _BLOCK_TREE = 0x81, 0x80
_HOLDS_BLOCK_IDS = 2  # a bit of a block's id
_MOST_LEVELS = 8
_MOST_PAGES_KEPT = 2000


class PstNode(NamedTuple):
    """A folder, a message, an attachment, a table or a long value."""

    number: int
    data: int
    """The id of its block, or of the block that lists its blocks."""
    inner: int
    """The id of the block that lists the nodes inside it, or 0."""
    parent: int = 0

    @property
    def kind(self) -> int:
        return self.number & 0x1F


class _PstFormat(NamedTuple):
    word: str
    """The struct code of ids and offsets."""
    roots_at: int
    page_size: int
    counts_at: int
    counts: str
    """A page's number of entries, the most that fit, their size, and the page's level."""
    trailer_at: int
    checksum_at: int
    """Where the checksum is within the trailer of a page or a block."""
    block_trailer: int
    block_unit: int


_ANSI = _PstFormat("I", 184, 512, 496, "<BBBB", 500, 8, 12, 64)
_UNICODE = _PstFormat("Q", 216, 512, 488, "<BBBB", 496, 4, 16, 64)
_LARGE_PAGES = _PstFormat("Q", 216, 4096, 4056, "<HHBB", 4072, 4, 24, 512)  # an .ost from Outlook 2013 on


class _IndexPage(NamedTuple):
    level: int
    entries: list[tuple[int, ...]]
    is_intact: bool
    data: bytes


class PstIndex:
    """The two trees of a store: that of its nodes, and that of its blocks. Damage raises ValueError or struct.error."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.size = file, file.seek(0, os.SEEK_END)
        self._pages: dict[int, _IndexPage] = {}
        header = self.read(0, _HEADER_BYTES)
        if not header.startswith(b"!BDN") or len(header) < _HEADER_BYTES:
            raise ValueError("its header is missing")
        version = header[_VERSION_AT]
        self._format = form = _ANSI if version < 21 else _UNICODE if version < 36 else _LARGE_PAGES
        _, self._node_root, _, self._block_root = struct.unpack_from(f"<4{form.word}", header, form.roots_at)
        self.has_lost_nodes = False

    def read(self, offset: int, size: int) -> bytes:
        if (page := self._pages.get(offset)) and len(page.data) == size:  # libpff walks the tree anew for each block
            return page.data
        self._file.seek(min(offset, self.size))
        return self._file.read(size)

    def nodes(self) -> Iterator[PstNode]:
        """Yield the top-level nodes. A damaged page loses only its own nodes, and sets `has_lost_nodes`."""
        waiting, seen = [self._node_root], set[int]()
        while waiting:
            if (offset := waiting.pop()) in seen:
                continue
            seen.add(offset)
            try:
                page = self._page(offset, _NODE_TREE)
            except (ValueError, struct.error):
                self.has_lost_nodes = True
                continue
            self.has_lost_nodes |= not page.is_intact
            if page.level:
                waiting += [child for _, _, child in reversed(page.entries)]
            else:
                yield from (PstNode(number & 0xFFFFFFFF, *rest) for number, *rest in page.entries if number)

    def inner_nodes(self, node: PstNode) -> list[PstNode]:
        """List the nodes inside a node."""
        return list(self._listed_nodes(node.inner, may_branch=True)) if node.inner else []

    def is_intact(self, node: PstNode, levels: int = _MOST_LEVELS) -> bool:
        """Check the blocks of a node and of those inside it, except attachments and attached messages."""
        try:
            self._check_data(node.data, levels)
            inner = [one for one in self.inner_nodes(node) if one.kind not in (ATTACHMENT_NODE, MESSAGE_NODE)]
        except (ValueError, struct.error):
            return False
        return levels > 0 and all(self.is_intact(one, levels - 1) for one in inner)

    def root_of(self, nodes: list[PstNode]) -> Patch:
        """Return a patch that replaces the root of the tree of nodes with one that lists only these."""
        form, entry = self._format, struct.Struct(f"<4{self._format.word}")
        page = bytearray(self.read(self._node_root, form.page_size))
        page[: form.counts_at] = b"".join(entry.pack(*node) for node in nodes).ljust(form.counts_at, b"\0")
        struct.pack_into(form.counts, page, form.counts_at, len(nodes), form.counts_at // entry.size, entry.size, 0)
        struct.pack_into("<I", page, form.trailer_at + form.checksum_at, outlook_crc(bytes(page[: form.trailer_at])))
        return self._node_root, bytes(page)

    def pieces_of(self, node: PstNode) -> list[Patch]:
        """Return a patch for each piece of a value of over 8 MB. Each makes the node seem to hold only that piece."""
        form, inner = self._format, self.inner_nodes(node)
        lists = {one: self._listed_blocks(one.data) for one in inner if one.data & _HOLDS_BLOCK_IDS}
        large = [one for one, (level, _) in lists.items() if level > 1 and one.kind != MESSAGE_NODE]
        if len(large) != 1:
            return []
        (offset, size), data = self._place_of(node.inner), self._block(node.inner)
        if len(data) != size or data[1]:  # compressed or in two levels, which so short a list never needs
            return []
        word = struct.Struct(f"<{form.word}")
        block_id_at = word.size * (3 * inner.index(large[0]) + 2)
        patches, stored = [], bytearray(self.read(offset, self._padded(size)))
        for piece in lists[large[0]][1]:
            word.pack_into(stored, block_id_at, piece)
            checksum = outlook_crc(bytes(stored[:size]))
            struct.pack_into("<I", stored, len(stored) - form.block_trailer + form.checksum_at, checksum)
            patches.append((offset, bytes(stored)))
        return patches

    def _page(self, offset: int, tree: int) -> _IndexPage:
        form, data = self._format, self.read(offset, self._format.page_size)
        if len(data) < form.page_size or data[form.trailer_at] != tree:
            raise ValueError("a page of its index is missing")
        count, _, size, level = struct.unpack_from(form.counts, data, form.counts_at)
        leaf = f"<3{form.word}I" if tree == _NODE_TREE else f"<2{form.word}H"
        entry = struct.Struct(f"<3{form.word}" if level else leaf)
        entries = [entry.unpack_from(data, number * size) for number in range(count)]
        return _IndexPage(level, entries, self._matches(data[: form.trailer_at], data[form.trailer_at :]), data)

    def _matches(self, data: bytes, trailer: bytes) -> bool:
        (checksum,) = struct.unpack_from("<I", trailer, self._format.checksum_at)
        return checksum in (0, outlook_crc(data))

    def _place_of(self, block: int) -> tuple[int, ...]:
        """Return a block's offset and size."""
        block, offset = block & ~1, self._block_root
        for _ in range(_MOST_LEVELS):
            if offset not in self._pages:
                if len(self._pages) > _MOST_PAGES_KEPT:
                    self._pages.clear()
                self._pages[offset] = self._page(offset, _BLOCK_TREE)
            level, entries, _, _ = self._pages[offset]
            after = bisect.bisect(entries, (block + 2,))
            if not after or not (level or entries[after - 1][0] & ~1 == block):
                break
            if not level:
                return entries[after - 1][1:]
            offset = entries[after - 1][2]
        raise ValueError("a block is missing")

    def _padded(self, size: int) -> int:
        size += self._format.block_trailer
        return size + -size % self._format.block_unit

    def _block(self, block: int) -> bytes:
        """Read and check a block. Only a block that lists other blocks is decoded."""
        form, (offset, size) = self._format, self._place_of(block)
        padded = self._padded(size)
        stored = self.read(offset, padded)
        data, trailer = stored[:size], stored[padded - form.block_trailer :]
        if struct.unpack_from("<H", trailer) != (size,) or not self._matches(data, trailer):
            raise ValueError("a block is damaged")
        if block & _HOLDS_BLOCK_IDS and form is _LARGE_PAGES and struct.unpack_from("<18xH", trailer)[0] > size:
            return zlib.decompressobj().decompress(data, 1 << 16)
        return data

    def _check_data(self, block: int, levels: int) -> None:
        if block & _HOLDS_BLOCK_IDS:
            level, children = self._listed_blocks(block)
            if level >= levels:
                raise ValueError("its blocks lead in a circle")
            for child in children:
                self._check_data(child, level)
        elif block:
            self._block(block)

    def _listed_blocks(self, block: int) -> tuple[int, tuple[int, ...]]:
        """Return a list's level, and the ids in it."""
        data = self._block(block)
        _, level, count = struct.unpack_from("<BBH", data)
        return level, struct.unpack_from(f"<{count}{self._format.word}", data, 8)

    def _listed_nodes(self, block: int, may_branch: bool) -> Iterator[PstNode]:
        data, word = self._block(block), self._format.word
        _, level, count = struct.unpack_from("<BBH", data)
        width = 2 if level and may_branch else 3
        values = struct.unpack_from(f"<{count * width}{word}", data, struct.calcsize(f"<{word}"))
        for start in range(0, len(values), width):
            if width == 2:
                yield from self._listed_nodes(values[start + 1], may_branch=False)
            else:
                yield PstNode(values[start] & 0xFFFFFFFF, values[start + 1], values[start + 2])
