"""Build a PDF's only font, from the letters that it uses. Each letter says which characters it stands for.

Qt's own PDF writer guesses the characters from the glyphs, so copied text has ligatures, radicals in place of Chinese
characters, and no emoji. The font is in the Compact Font Format, which Adobe's technical notes 5176 and 5177 describe.
"""

import functools
import itertools
import struct
import unicodedata
import zlib

from nbmail.paper.glyphs import Glyph, outline_of
from nbmail.paper.letters import Letter
from nbmail.paper.pdf_file import PdfFile

_MOVE, _LINE, _CURVE, _END = b"\x15", b"\x05", b"\x08", b"\x0e"
_MAPPINGS_PER_BLOCK = 100
_TEXT_MAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""


class Font(dict[Letter, str]):
    """Gives each letter its code, in hexadecimal digits. Looking a letter up adds it."""

    def __init__(self) -> None:
        super().__init__()
        self.without_outline: set[Letter] = set()
        self.has_boxes = False
        """Whether the system has no font for some letter."""

    def __missing__(self, letter: Letter) -> str:
        text, glyphs, _ = letter
        # No font is expected to have a private or an unassigned character.
        if unicodedata.category(text[0])[0] not in "CZ" and glyphs:
            self.has_boxes |= any(number == 0 for _, number, _, _ in glyphs)
            if not _strokes(glyphs):
                self.without_outline.add(letter)
        self[letter] = f"{len(self) + 1:04x}"
        return self[letter]

    def add_to(self, file: PdfFile) -> str:
        """Write the font, and return the reference to it."""
        shapes = [_END, *(_number(width) + _strokes(glyphs) + _END for _, glyphs, width in self)]
        # A viewer that has seen a font of one name may use it for the next file too.
        name = "".join(chr(ord("A") + int(digit, 16)) for digit in f"{zlib.crc32(b''.join(shapes)):08x}"[:6]) + "+Mail"
        program = file.add_stream(_font_program(name.encode(), shapes), "/Subtype/CIDFontType0C")
        descriptor = file.add(
            f"<</Type/FontDescriptor/FontName/{name}/Flags 4/FontBBox[-200 -300 1500 1000]/ItalicAngle 0"
            f"/Ascent 900/Descent -220/CapHeight 720/StemV 80/FontFile3 {program}>>"
        )
        widths = " ".join(str(width) for _, _, width in self)
        inner = file.add(
            f"<</Type/Font/Subtype/CIDFontType0/BaseFont/{name}/FontDescriptor {descriptor}/W[1[{widths}]]"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>"
        )
        texts = file.add_stream(self._text_map().encode())
        return file.add(
            f"<</Type/Font/Subtype/Type0/BaseFont/{name}/Encoding/Identity-H/DescendantFonts[{inner}]"
            f"/ToUnicode {texts}>>"
        )

    def _text_map(self) -> str:
        texts = (text.replace("\xa0", " ").encode("utf-16-be").hex() for text, _, _ in self)
        lines = [f"<{code}> <{text}>\n" for code, text in zip(self.values(), texts, strict=True)]
        blocks = (lines[start : start + _MAPPINGS_PER_BLOCK] for start in range(0, len(lines), _MAPPINGS_PER_BLOCK))
        return _TEXT_MAP.format("\n".join(f"{len(block)} beginbfchar\n{''.join(block)}endbfchar" for block in blocks))


@functools.lru_cache(maxsize=20_000)
def _strokes(glyphs: tuple[Glyph, ...]) -> bytes:
    """Encode an outline. Each point is given by its distance from the last, and an operator follows its points."""
    outline, strokes = outline_of(glyphs), bytearray()
    x = y = curve_points = 0
    for point in map(outline.elementAt, range(outline.elementCount())):
        next_x, next_y = round(point.x), -round(point.y)
        strokes += _number(next_x - x) + _number(next_y - y)
        x, y = next_x, next_y
        if point.isMoveTo() or point.isLineTo():
            strokes += _MOVE if point.isMoveTo() else _LINE
        elif (curve_points := curve_points + 1) % 3 == 0:
            strokes += _CURVE
    return b"" if outline.isEmpty() else bytes(strokes)


@functools.cache
def _number(value: int) -> bytes:
    if abs(value) <= 107:
        return bytes([value + 139])
    if abs(value) <= 1131:
        return (((247 if value > 0 else 251) << 8) + abs(value) - 108).to_bytes(2)
    return struct.pack(">Bh", 28, value)


def _font_program(name: bytes, shapes: list[bytes]) -> bytes:
    def entry(operator: bytes, *values: int) -> bytes:
        return b"".join(struct.pack(">Bi", 29, value) for value in values) + operator

    def opening(charset: int, selector: int, outlines: int, subfonts: int) -> bytes:
        """Write the header, the name, the offsets of the tables, the strings, and no subroutines."""
        first_string = 391
        top = entry(b"\x0c\x1e", first_string, first_string + 1, 0) + entry(b"\x0c\x22", len(shapes))
        top += entry(b"\x0f", charset) + entry(b"\x0c\x25", selector) + entry(b"\x11", outlines)
        top += entry(b"\x0c\x24", subfonts)
        return b"\x01\x00\x04\x04" + _index([name]) + _index([top]) + _index([b"Adobe", b"Identity"]) + b"\0\0"

    codes_in_order = struct.pack(">BHH", 2, 1, len(shapes) - 2)
    all_in_one_subfont = struct.pack(">BHHBH", 3, 1, 0, 0, len(shapes))
    widths_from_zero = entry(b"\x15", 0)
    tables = [codes_in_order, all_in_one_subfont, _index(shapes), widths_from_zero]
    charset, selector, outlines, private, subfonts = itertools.accumulate(
        map(len, tables), initial=len(opening(0, 0, 0, 0))
    )
    subfont = entry(b"\x12", len(widths_from_zero), private)
    return b"".join([opening(charset, selector, outlines, subfonts), *tables, _index([subfont])])


def _index(items: list[bytes]) -> bytes:
    offsets = itertools.accumulate(map(len, items), initial=1)
    return struct.pack(f">HB{len(items) + 1}I", len(items), 4, *offsets) + b"".join(items)
