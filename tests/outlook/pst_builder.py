"""Build a small .pst or .ost file, in any of its three formats (MS-PST)."""

import itertools
import struct
import zlib

from tests.outlook.builders import INTEGER, OBJECT, UNICODE, crc, padded, properties

ANSI, WIDE, LARGE_PAGES = 14, 23, 36
ROOT, TOP, FIRST_FOLDER = 0x122, 0x8022, 0x8082
_ROW_ID, _ROW_VERSION = 0x67F2, 0x67F3


def pst(folders, version=WIDE, junk=None):
    """`folders` maps a path, with "|" between its names, to its items. `junk` is the path of the Junk folder."""
    store = _Store(version)
    numbers = {"": TOP} | {path: FIRST_FOLDER + 0x20 * n for n, path in enumerate(folders)}
    special = struct.pack("<6I", 5, *[24] * 5) + struct.pack("<20xI", numbers[junk]) if junk else None
    store.add(0x21, 0, properties(display_name="Store", top_folder=struct.pack("<20xI", TOP)))
    store.add(ROOT, ROOT, properties(display_name="", special_folders=special and (0x1102, special)))
    store.add(TOP, ROOT, properties(display_name="Top of the data file", content_count=0))
    message_numbers = itertools.count(0x200024, 0x20)
    for path, items in folders.items():
        parent, _, name = path.rpartition("|")
        store.add(numbers[path], numbers[parent], properties(display_name=name, content_count=len(items)))
        store.nodes += [(next(message_numbers), *store.message(item), numbers[path]) for item in items]
    return store.finish()


class _Store:
    def __init__(self, version):
        self.version, self.word = version, "I" if version == ANSI else "Q"
        self.data, self.blocks, self.nodes = bytearray(0x4400), [], []

    def add(self, number, parent, values):
        self.nodes.append((number, *self.property_node(values, {}), parent))

    def words(self, *values):
        return struct.pack(f"<{len(values)}{self.word}", *values)

    def trailer(self, first, data, block):
        mixed = len(self.data) ^ block
        start, checksum = struct.pack("<HH", first, (mixed >> 16 ^ mixed) & 0xFFFF), struct.pack("<I", crc(data))
        return start + (self.words(block) + checksum if self.version == ANSI else checksum + self.words(block))

    def block(self, data, lists_blocks=False):
        block, size, is_large = 4 * len(self.blocks) + 4 + 2 * lists_blocks, len(data), self.version == LARGE_PAGES
        if is_large and len(zlib.compress(data)) < size:
            data = zlib.compress(data)
        trailer = self.trailer(len(data), data, block) + struct.pack("<HH4x", 2, size) * is_large
        sizes = struct.pack("<HHH2x", len(data), size, 2) if is_large else struct.pack("<HH", len(data), 2)
        self.blocks.append((block, padded(self.words(block, len(self.data)) + sizes, len(self.words(0)))))
        self.data += data + bytes(-(len(data) + len(trailer)) % (512 if is_large else 64)) + trailer
        return block

    def stream(self, data):
        level, span = 0, 8176
        blocks = [self.block(data[start : start + span]) for start in range(0, len(data), span)]
        while len(blocks) > 1:
            groups = [blocks[start : start + 1000] for start in range(0, len(blocks), 1000)]
            level, span = level + 1, span * 1000
            heads = [
                struct.pack("<BBHI", 1, level, len(g), min(span, len(data) - n * span)) for n, g in enumerate(groups)
            ]
            blocks = [self.block(head + self.words(*group), True) for head, group in zip(heads, groups, strict=True)]
        return blocks[0]

    def inner(self, nodes):
        head = padded(struct.pack("<BBH", 2, 0, len(nodes)), len(self.words(0)))
        return self.block(head + b"".join(self.words(n, *nodes[n]) for n in sorted(nodes)), True) if nodes else 0

    def heap(self, kind, pieces):
        """Write a heap whose root is its last piece. The id of a piece is 32 times its number, from 1."""
        offsets = list(itertools.accumulate(map(len, pieces), initial=12))
        body = padded(b"".join(pieces), 2)
        head = struct.pack("<HBBI4x", 12 + len(body), 0xEC, kind, 32 * len(pieces))
        return self.block(head + body + struct.pack(f"<HH{len(offsets)}H", len(pieces), 0, *offsets))

    def cell(self, kind, data, pieces, inner):
        if kind == INTEGER or not data:
            return data.ljust(4, b"\0")
        if len(data) > 1000:
            inner[number := 0x801F + 0x20 * len(inner)] = self.stream(data), 0
            return struct.pack("<I", number)
        pieces.append(data)
        return struct.pack("<I", 32 * len(pieces))

    def property_node(self, values, inner):
        pieces = []
        rows = [
            struct.pack("<HH", tag, values[tag][0]) + self.cell(*values[tag], pieces, inner) for tag in sorted(values)
        ]
        pieces += [b"".join(rows), struct.pack("<BBBBI", 0xB5, 2, 6, 0, 32 * len(pieces) + 32)]
        return self.heap(0xBC, pieces), self.inner(inner)

    def table(self, rows):
        """`rows` maps the id of each row to its properties."""
        columns = {_ROW_ID: INTEGER, _ROW_VERSION: INTEGER}
        columns |= {tag: kind for row in rows.values() for tag, (kind, _) in row.items()}
        pieces, matrix, flag_bytes = [], b"", -(-len(columns) // 8)
        for number, row in rows.items():
            row = row | {_ROW_ID: (INTEGER, struct.pack("<I", number))}
            matrix += b"".join(self.cell(*row.get(tag, (UNICODE, b"")), pieces, {}) for tag in columns)
            matrix += b"\xff" * flag_bytes
        entry, first, size = "<IH" if self.version == ANSI else "<II", 32 * len(pieces) + 32, 4 * len(columns)
        pieces += [matrix, b"".join(struct.pack(entry, number, n) for n, number in enumerate(rows))]
        pieces.append(struct.pack("<BBBBI", 0xB5, 4, struct.calcsize(entry) - 4, 0, first + 32))
        head = struct.pack("<BB4HII4x", 0x7C, len(columns), size, size, size, size + flag_bytes, first + 64, first)
        described = sorted((tag, kind, 4 * n, n) for n, (tag, kind) in enumerate(columns.items()))
        pieces.append(head + b"".join(struct.pack("<HHHBB", kind, tag, at, 4, n) for tag, kind, at, n in described))
        return self.heap(0x7C, pieces), 0

    def message(self, item):
        inner = {0x8025 + 0x20 * n: self.attachment(*one) for n, one in enumerate(item.attachments)}
        if inner:
            inner[0x671] = self.table({number: {} for number in inner})
        if item.recipients:
            inner[0x692] = self.table(dict(enumerate(item.recipients, 1)))
        return self.property_node(properties(message_flags=0x10 * bool(item.attachments)) | item.values, inner)

    def attachment(self, values, item):
        kind, data = values.get(0x3701, (0, b""))
        if kind == OBJECT:
            reference = properties(attachment_data=(OBJECT, struct.pack("<II", 0x801F, len(data))))
            return self.property_node(values | reference, {0x801F: (self.stream(data), 0)})
        if not item:
            return self.property_node(values, {})
        reference = properties(attachment_data=(OBJECT, struct.pack("<II", 0x7000004, 0)))
        return self.property_node(values | reference, {0x7000004: self.message(item)})

    def tree(self, kind, entries, level=0):
        """Write the pages for these (key, entry), and return the id and the offset of their root."""
        room, counts = {ANSI: (496, "<BBBB"), WIDE: (488, "<BBBB4x"), LARGE_PAGES: (4056, "<HHBB10x")}[self.version]
        size, pages = len(entries[0][1]), []
        for start in range(0, len(entries), room // size):
            own = entries[start : start + room // size]
            page = b"".join(entry for _, entry in own).ljust(room, b"\0")
            page += struct.pack(counts, len(own), room // size, size, level)
            self.data += bytes(-len(self.data) % (4096 if self.version == LARGE_PAGES else 512))
            offset = len(self.data)
            self.data += padded(page + self.trailer(kind * 0x101, page, offset // 128), 512)
            pages.append((own[0][0], self.words(own[0][0], offset // 128, offset)))
        return self.tree(kind, pages, level + 1) if len(pages) > 1 else self.words(offset // 128, offset)

    def finish(self):
        roots = self.tree(0x81, [(node[0], self.words(*node)) for node in sorted(self.nodes)])
        roots += self.tree(0x80, self.blocks)
        size_at, roots_at, sentinel_at = (168, 184, 460) if self.version == ANSI else (184, 216, 512)
        self.data[:16] = b"!BDN" + struct.pack(
            "<4x2sHHBB", b"SO" if self.version > 30 else b"SM", self.version, 19, 1, 1
        )
        self.data[size_at : size_at + len(self.words(0))] = self.words(len(self.data))
        self.data[roots_at : roots_at + len(roots)] = roots
        self.data[sentinel_at] = 0x80
        self.data[4:8] = struct.pack("<I", crc(self.data[8:479]))
        if self.version != ANSI:
            self.data[524:528] = struct.pack("<I", crc(self.data[8:524]))
        return bytes(self.data)
