"""Get the text and the pictures out of RTF, or the HTML that Outlook has wrapped in it (MS-OXRTFEX)."""

import binascii
import re
from typing import NamedTuple

from nbmail.mail.outlook.code_pages import WESTERN, in_code_page
from nbmail.patterns import regex

_MOST_TOKENS = 2_000_000  # bounds the time for one message
_MOST_GROUPS = 1000  # inside one another
_TOKEN = regex(rb"(?s)\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|(\\.|[{}])|([^\\{}\r\n\0]++)|[\r\n\0]++")
_FROM_HTML = regex(rb"\{\\rtf1(?:\s*+\\[a-z]++-?\d*+ ?){0,10}?\s*+\\fromhtml")
_LINK = regex(r'HYPERLINK\s++"([^"]++)"')

_TEXT, _TAG, _FONTS, _FIELD, _PICTURE, _IGNORED = range(6)
_DESTINATIONS = {b"htmltag": _TAG, b"fonttbl": _FONTS, b"fldinst": _FIELD, b"pict": _PICTURE, b"shppict": _TEXT}
_DESTINATIONS |= dict.fromkeys(b"colortbl stylesheet info nonshppict objdata filetbl revtbl".split(), _IGNORED)
_CHARACTERS = dict.fromkeys((b"par", b"line", b"row", b"sect", b"page", b"\\\n", b"\\\r"), "\n")
_CHARACTERS |= {b"tab": "\t", b"cell": "\t", b"emspace": " ", b"enspace": " ", b"\\~": "\xa0", b"\\_": "\u2011"}
_CHARACTERS |= {b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”"}
_CHARACTERS |= {b"emdash": "—", b"endash": "–", b"bullet": "•"}
_PICTURE_SUFFIXES = {b"pngblip": "png", b"jpegblip": "jpg", b"emfblip": "emf", b"wmetafile": "wmf"}
_PAGE_OF_CHARSET = {0: 1252, 77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
_PAGE_OF_CHARSET |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_UTF_8 = 65001


class RtfContent(NamedTuple):
    text: str
    is_html: bool
    pictures: list[tuple[str, bytes]]
    """The file suffix and the bytes of each picture."""
    is_whole: bool


class _Group(NamedTuple):
    """The settings that apply until the next closing brace."""

    destination: int = _TEXT
    font: int | None = None
    is_rtf_only: bool = False
    """Whether it is left out of the HTML."""
    stand_ins: int = 1
    """How many characters follow each Unicode one, for readers that do not know it."""


def read_rtf(rtf: bytes) -> RtfContent:
    """Read an RTF document, as far as it can be read."""
    return _RtfReader(rtf).read()


class _RtfReader:
    def __init__(self, rtf: bytes) -> None:
        self._rtf, self._position, self._is_html = rtf, 0, bool(_FROM_HTML.match(rtf))
        self._group, self._outer = _Group(), list[_Group]()
        self._page, self._font_pages, self._default_font = WESTERN, dict[int | None, int](), 0
        self._pieces: list[str] = []
        self._undecoded, self._undecoded_page = bytearray(), WESTERN  # a character may span several tokens
        self._stand_ins, self._is_optional = 0, False
        self._field, self._picture, self._picture_suffix = bytearray(), bytearray(), "bin"
        self._pictures: list[tuple[str, bytes]] = []

    def read(self) -> RtfContent:
        is_whole = False
        for _ in range(_MOST_TOKENS):
            if len(self._outer) > _MOST_GROUPS or not (token := _TOKEN.match(self._rtf, self._position)):
                is_whole = self._position >= len(self._rtf)
                break
            self._position = token.end()
            word, number, escaped, symbol, text = token.groups()
            if word:
                self._word(word, int(number) if number else None)
            elif symbol:
                self._symbol(symbol)
            elif text or escaped:
                self._bytes(text or binascii.a2b_hex(escaped))
        self._decode()
        # RTF writes a character beyond 16 bits as its two halves.
        content = "".join(self._pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        return RtfContent(content.replace("\0", ""), self._is_html, self._pictures, is_whole)

    def _symbol(self, symbol: bytes) -> None:
        if symbol == b"{":
            self._outer.append(self._group)
            self._stand_ins = 0
        elif symbol == b"}":
            self._close_group()
        elif symbol == b"\\*":
            self._is_optional = True
        elif symbol in (b"\\\\", b"\\{", b"\\}"):
            self._bytes(symbol[1:])
        elif symbol in _CHARACTERS:
            self._character(_CHARACTERS[symbol])

    def _close_group(self) -> None:
        closed, self._stand_ins = self._group.destination, 0
        self._group = self._outer.pop() if self._outer else self._group
        if not self._outer:  # what follows the document is padding
            self._position = len(self._rtf)
        if closed == self._group.destination:
            return
        if closed == _FIELD:
            if not self._is_html and (link := _LINK.search(in_code_page(bytes(self._field), self._page))):
                self._character(f"<{link[1]}> ")
            self._field.clear()
        elif closed == _PICTURE:
            digits = re.sub(rb"[^0-9a-fA-F]+", b"", self._picture)
            if digits and not self._is_html:
                self._pictures.append((self._picture_suffix, binascii.a2b_hex(digits[: len(digits) & ~1])))
            self._picture, self._picture_suffix = bytearray(), "bin"

    def _word(self, word: bytes, number: int | None) -> None:
        group, is_optional, self._is_optional = self._group, self._is_optional, False
        if word == b"bin":
            start, self._position = self._position, self._position + max(number or 0, 0)
            if group.destination == _PICTURE:
                self._picture += binascii.b2a_hex(self._rtf[start : self._position])
        elif group.destination == _IGNORED:
            return
        elif word == b"htmlrtf":
            self._group = _Group(group.destination, group.font, number != 0, group.stand_ins)
        elif is_optional or word in _DESTINATIONS:
            self._group = _Group(_DESTINATIONS.get(word, _IGNORED), *group[1:])
        elif word in _CHARACTERS:
            self._character(_CHARACTERS[word])
        elif word in _PICTURE_SUFFIXES:
            self._picture_suffix = _PICTURE_SUFFIXES[word]
        elif word in (b"f", b"plain"):
            self._group = group._replace(font=number)
        elif number is not None:
            self._setting(word, number)

    def _setting(self, word: bytes, number: int) -> None:
        if word == b"u":
            self._stand_ins = 0
            self._character(chr(number & 0xFFFF))
            self._stand_ins = self._group.stand_ins
        elif word == b"uc":
            self._group = self._group._replace(stand_ins=max(number, 0))
        elif word == b"ansicpg":
            self._page = number
        elif word == b"deff":
            self._default_font = number
        elif word == b"cpg":
            self._font_pages[self._group.font] = number
        elif word == b"fcharset" and number in _PAGE_OF_CHARSET:
            self._font_pages[self._group.font] = _PAGE_OF_CHARSET[number]

    def _is_shown(self) -> bool:
        destination, _, is_rtf_only, _ = self._group
        return self._is_html if destination == _TAG else destination == _TEXT and not (is_rtf_only and self._is_html)

    def _bytes(self, data: bytes) -> None:
        if self._stand_ins:
            data, self._stand_ins = data[self._stand_ins :], max(self._stand_ins - len(data), 0)
        group = self._group
        if self._is_shown():
            font = self._default_font if group.font is None else group.font
            has_own_page = group.destination == _TEXT and self._page != _UTF_8
            page = self._font_pages.get(font, self._page) if has_own_page else self._page
            if page != self._undecoded_page:
                self._decode()
            self._undecoded += data
            self._undecoded_page = page
        elif group.destination == _FIELD:
            self._field += data
        elif group.destination == _PICTURE:
            self._picture += data

    def _character(self, text: str) -> None:
        if self._stand_ins:
            self._stand_ins -= 1
        elif self._is_shown():
            self._decode()
            self._pieces.append(text)

    def _decode(self) -> None:
        if self._undecoded:
            self._pieces.append(in_code_page(bytes(self._undecoded), self._undecoded_page))
            self._undecoded.clear()
