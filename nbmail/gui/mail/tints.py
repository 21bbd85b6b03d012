"""Find the clues and the searched words in a message's text, and colour them."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

from nbmail.engine.explanation import Clue
from nbmail.engine.tokens.words import UNSPACED
from nbmail.gui import theme
from nbmail.library.browse.searching import SearchedWords

_MOST_TINTS = 200
"""The limit for clues, and for searched words. It keeps painting quick when a message repeats a word very often."""
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")


def clue_tints(document: QTextDocument, clues: Sequence[Clue]) -> list[QTextEdit.ExtraSelection]:
    """Tint the clues. Those of spam are underlined too, so that colour is not the only sign."""
    colours, text = theme.colours(), document.toPlainText() if clues else ""
    tints = (
        _tint(document, span, colours.tint(colours.spam if clue.share > 0 else colours.ham, 0.22), clue.share > 0)
        for clue in clues
        for span in _spans(text, clue.text, False)
    )
    return list(itertools.islice(tints, _MOST_TINTS))


def search_tints(document: QTextDocument, searched: Sequence[SearchedWords]) -> list[QTextEdit.ExtraSelection]:
    """Tint the searched words."""
    text, colour = document.toPlainText() if searched else "", QColor(theme.colours().found)
    return [_tint(document, span, colour, False) for span in searched_spans(text, searched)]


def searched_spans(text: str, searched: Sequence[SearchedWords]) -> list[tuple[int, int]]:
    """Find where each searched word starts and ends, with or without its accents, as the search finds it."""
    text = _without_accents(text)
    spans = (span for words in searched for span in _spans(text, _without_accents(words.text), words.is_prefix))
    return list(itertools.islice(spans, _MOST_TINTS))


def _tint(
    document: QTextDocument, span: tuple[int, int], colour: QColor, is_underlined: bool
) -> QTextEdit.ExtraSelection:
    cursor = QTextCursor(document)
    cursor.setPosition(span[0])
    cursor.setPosition(span[1], QTextCursor.MoveMode.KeepAnchor)
    selection, look = QTextEdit.ExtraSelection(), QTextCharFormat()
    look.setBackground(colour)
    look.setForeground(QColor(theme.colours().text))  # the mail's own colour suits only its own background
    look.setFontUnderline(is_underlined)
    selection.cursor, selection.format = cursor, look
    return selection


def _spans(text: str, words: str, is_prefix: bool) -> Iterator[tuple[int, int]]:
    """Find words in the text, ignoring case and punctuation between them. Positions are in Qt's UTF-16 units."""
    if not (parts := re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", words)):
        return
    start, end = ("" if re.match(rf"[\W{UNSPACED}]", edge) else r"\b" for edge in (parts[0][0], parts[-1][-1]))
    options = QRegularExpression.PatternOption
    pattern = QRegularExpression(
        start + r"[\W_]{0,4}?".join(map(QRegularExpression.escape, parts)) + ("" if is_prefix else end),
        options.CaseInsensitiveOption | options.UseUnicodePropertiesOption,
    )
    matches = pattern.globalMatch(text)
    while matches.hasNext():
        match = matches.next()
        yield match.capturedStart(), match.capturedEnd()


def _without_accents(text: str) -> str:
    """Take the accents off Latin letters, leaving each letter in its position."""
    return _ACCENTED.sub(lambda letter: _base_letter(letter[0]), text)


@functools.cache
def _base_letter(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]
