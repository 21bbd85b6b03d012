"""Find the clues and the searched words in a message's text, and colour them."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

from nbmail.engine.explanation import Clue
from nbmail.engine.tokens.words import UNSPACED
from nbmail.gui import theme
from nbmail.library.browse.searching import SearchedWords
from nbmail.mail.folding import fold

_MOST_TINTS = 200
"""The limit for clues, and for searched words. It keeps painting quick when a message repeats a word very often."""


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
    folded = {letter: fold(letter) for letter in set(text)}
    units = {letter: (_units(letter), _units(folded[letter])) for letter in folded}
    plain = "".join(map(folded.__getitem__, text))
    all_spans = (span for words in searched for span in _spans(plain, words.text, words.is_prefix))
    spans = list(itertools.islice(all_spans, _MOST_TINTS))
    if not spans or all(before == after for before, after in units.values()):
        return spans
    # Folding makes some letters longer and drops others, so the positions are taken back to the original.
    before, after = (list(itertools.accumulate((units[one][side] for one in text), initial=0)) for side in (0, 1))
    return [
        (before[bisect.bisect_right(after, start) - 1], before[bisect.bisect_left(after, end)]) for start, end in spans
    ]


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


def _units(text: str) -> int:
    """Measure a text as Qt does, in units of UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
