"""Break a message into pages, so that nothing reaches past their edges."""

import re
from collections.abc import Mapping

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QFont, QFontDatabase, QTextCursor, QTextOption

from nbmail.paper.document import MailDocument, decode_picture
from nbmail.patterns import regex

_TEXT_SIZE = 13
_DETAIL = 2
"""It gives pictures about 200 dots an inch."""
_MOST_WIDENING = 2
"""A page is shrunk this far to keep a table's words whole. Smaller text could not be read."""
_LONG_PARAGRAPH = 20_000
_TEXT_BETWEEN_TAGS = regex(r"(?<=>)[^<]{40,}")
_LETTER = r"(?:&\w+;|[!-%'-~\xa0-\u02ff\u0370-\u052f])"
_LONG_WORD, _PIECE_OF_A_WORD = re.compile(f"{_LETTER}{{40,}}"), re.compile(f"{_LETTER}{{1,12}}")
# These languages share characters and draw them differently. A Japanese or Korean text also has letters of its own.
_HAN_FONTS = {
    re.compile("[\u3041-\u3096]"): ("Yu Gothic", "Hiragino Sans", "Noto Sans CJK JP"),
    re.compile("[\uac00-\ud7a3]"): ("Malgun Gothic", "Apple SD Gothic Neo", "Noto Sans CJK KR"),
    re.compile("[\u3000-\u9fff]"): ("Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "Source Han Sans SC"),
}
_LATIN_FONTS = ("Arial", "Liberation Sans", "Noto Sans", "DejaVu Sans")


def paginated(html: str, pictures: Mapping[str, bytes], room: QSizeF) -> MailDocument:
    """Lay out safe HTML on pages of `room` pixels, or on larger ones of that shape if it needs them."""
    document = MailDocument(detail=_DETAIL)
    document.pictures = {name: decode_picture(data, _DETAIL) for name, data in pictures.items()}
    document.setDocumentMargin(0)
    document.setDefaultFont(_font_for(html))
    _set_wrapping(document, QTextOption.WrapMode.WordWrap)  # with any other mode, a table's columns split short words
    _fill(document, html)
    width = _lay_out(document, room, room.width())
    if width > room.width() and (breakable := _with_breaks_in_long_words(html)) != html:
        _fill(document, breakable)
        width = _lay_out(document, room, room.width())
    if width > room.width():
        layout = document.documentLayout()
        tables = (layout.frameBoundingRect(table).width() for table in document.rootFrame().childFrames())
        allowed = min(max(room.width(), max(tables, default=0) + 2), _MOST_WIDENING * room.width())
        if width > allowed:
            _set_wrapping(document, QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        if (width := _lay_out(document, room, allowed)) > allowed:
            _lay_out(document, room, width)
    return document


def _fill(document: MailDocument, html: str) -> None:
    """Set the HTML, and split its huge paragraphs. Qt goes through a whole paragraph for each page that it is on."""
    document.setHtml(html)
    cursor, block = QTextCursor(document), document.begin()
    cursor.beginEditBlock()
    while block.isValid():
        if block.length() > 2 * _LONG_PARAGRAPH:
            start = block.position() + _LONG_PARAGRAPH
            places = range(start, start + _LONG_PARAGRAPH // 2)
            breaks = (place for sign in "\u2028 \u200b。" for place in places if document.characterAt(place) == sign)
            if place := next(breaks, None):
                rest = block.blockFormat()
                rest.setTopMargin(0)
                cursor.setPosition(place + 1)
                if document.characterAt(place) == "\u2028":
                    cursor.deletePreviousChar()
                cursor.insertBlock(rest)
        block = block.next()
    cursor.endEditBlock()


def _lay_out(document: MailDocument, room: QSizeF, width: float) -> float:
    """Lay the document out on pages of this width, and return the width that it takes."""
    document.setPageSize(QSizeF(width, round(room.height() * width / room.width())))
    taken = document.size().width()
    return taken if taken > width + 2 else width  # Qt rounds the widths of columns up


def _set_wrapping(document: MailDocument, mode: QTextOption.WrapMode) -> None:
    option = QTextOption()
    option.setWrapMode(mode)
    option.setUseDesignMetrics(True)
    document.setDefaultTextOption(option)


def _with_breaks_in_long_words(html: str) -> str:
    def broken(word: re.Match[str]) -> str:
        return "\u200b".join(_PIECE_OF_A_WORD.findall(word[0]))

    return _TEXT_BETWEEN_TAGS.sub(lambda text: _LONG_WORD.sub(broken, text[0]), html)


def _font_for(text: str) -> QFont:
    han = next((families for letters, families in _HAN_FONTS.items() if letters.search(text)), ())
    font = QFont()
    latin = next(filter(QFontDatabase.hasFamily, _LATIN_FONTS), font.family())
    font.setFamilies([latin, *filter(QFontDatabase.hasFamily, han)])
    font.setPixelSize(_TEXT_SIZE)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("liga"), 0)  # text with a glyph for each character is much quicker to write
    return font
