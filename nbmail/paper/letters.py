"""Find where each letter of a laid-out document stands, which glyphs draw it, and which characters it stands for."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QTextBlock, QTextCharFormat, QTextDocument, QTextLayout, QTextLine

from nbmail.mail.page.direction import runs_right_to_left
from nbmail.paper.glyphs import EM, Face, Glyph, advance_of, face_of
from nbmail.patterns import regex

_SIMPLE = regex(
    "[ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u200b\u2010-\u2027\u2030-\u205e\u2100-\u25ff"
    "\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff01-\uff9d]*"
)
"""These characters run left to right, and neither combine nor change places."""
_NOT_TEXT = dict.fromkeys(map(ord, "\u200b\u2028\ufffc\ufeff"))
"""Places to break a line, and the marks of pictures."""
_SHIFTS = {
    QTextCharFormat.VerticalAlignment.AlignSuperScript: -0.55,
    QTextCharFormat.VerticalAlignment.AlignSubScript: 0.2,
}

Letter = tuple[str, tuple[Glyph, ...], int]
"""Its characters, its glyphs, and its width in units of `EM`."""
PlacedLetter = tuple[float, float, float, Letter]
"""Its left edge, its baseline and its font's size, in pixels from its paragraph's corner."""
_PlacedGlyph = tuple[float, float, float, Face, int]


class LinePiece(NamedTuple):
    """A piece of one line that has one look. Its letters are ordered from left to right."""

    origin: QPointF
    box: QRectF
    colour: QColor
    link: str
    letters: list[PlacedLetter]


def pieces_of(document: QTextDocument) -> Iterator[LinePiece]:
    """Yield all the text, in the order of reading."""
    block = document.begin()
    while block.isValid():
        yield from _pieces_in(block, document.documentLayout().blockBoundingRect(block).topLeft())
        block = block.next()


def _pieces_in(block: QTextBlock, origin: QPointF) -> Iterator[LinePiece]:
    layout, looks = block.layout(), block.textFormats()
    units = block.text().encode("utf-16-le", "surrogatepass")  # Qt counts positions in these
    current = 0
    for line in map(layout.lineAt, range(layout.lineCount())):
        start, line_end = line.textStart(), line.textStart() + line.textLength()
        pieces = []
        while start < line_end and current < len(looks):
            look = looks[current]
            look_end = look.start + look.length
            end = min(look_end, line_end)
            text = _between(units, start, end)
            if text := text.rstrip(" \u2028") if end == line_end else text:
                letters = _simple_letters(line, start, text) or _shaped_letters(layout, line, units, start, end)
                if letters:
                    letters = _shifted(letters, line, look.format.verticalAlignment())
                    left, (last, _, size, (_, _, width)) = letters[0][0], letters[-1]
                    box = QRectF(left, line.y(), last + size * width / EM - left, line.height()).translated(origin)
                    pieces.append(
                        LinePiece(origin, box, look.format.foreground().color(), look.format.anchorHref(), letters)
                    )
            start, current = end, current + (end == look_end)
        yield from sorted(pieces, key=lambda piece: piece.box.left())


def _shifted(
    letters: list[PlacedLetter], line: QTextLine, place: QTextCharFormat.VerticalAlignment
) -> list[PlacedLetter]:
    """Raise a superscript or lower a subscript, unless this version of Qt has."""
    if place not in _SHIFTS or abs(letters[0][1] - line.y() - line.ascent()) > 1:
        return letters
    return [(x, baseline + size * _SHIFTS[place], size, letter) for x, baseline, size, letter in letters]


def _between(units: bytes, start: int, end: int) -> str:
    return units[2 * start : 2 * end].decode("utf-16-le", "replace")


def _simple_letters(line: QTextLine, start: int, text: str) -> list[PlacedLetter]:
    """Pair the characters with the glyphs. Return nothing unless each character has exactly one."""
    if not _SIMPLE.fullmatch(text):
        return []
    letters: list[PlacedLetter] = []
    for part in text.split("\u200b"):
        glyphs = _glyphs(line, start, len(part), is_simple=True) if part else []
        if len(glyphs) != len(part):
            return []
        letters += [
            (x, y, size, (character, ((face, number, 0, 0),), advance_of(face, number)))
            for character, (x, y, size, face, number) in zip(part, sorted(glyphs), strict=True)
        ]
        start += len(part) + 1
    return letters


def _shaped_letters(layout: QTextLayout, line: QTextLine, units: bytes, start: int, end: int) -> list[PlacedLetter]:
    """Ask Qt for the glyphs of each character with its marks. Characters that share a ligature make one letter."""
    clusters: list[tuple[str, list[_PlacedGlyph]]] = []
    while start < end:
        following = min(max(layout.nextCursorPosition(start), start + 1), end)
        if text := _between(units, start, following).translate(_NOT_TEXT):
            glyphs = _glyphs(line, start, following - start)
            if clusters and (not glyphs or set(glyphs) & set(clusters[-1][1])):
                before, shared = clusters[-1]
                clusters[-1] = before + text, list(dict.fromkeys(shared + glyphs))
            elif glyphs:
                clusters.append((text, glyphs))
        start = following
    return sorted(letter for text, glyphs in clusters for letter in _letters_of_cluster(text, glyphs))


def _letters_of_cluster(text: str, glyphs: list[_PlacedGlyph]) -> Iterator[PlacedLetter]:
    bases = [glyph for glyph in glyphs if advance_of(*glyph[3:])] or glyphs
    left, baseline, size, _, _ = min(bases)
    scale = EM / size
    parts = tuple(
        (face, number, round((x - left) * scale), round((y - baseline) * scale)) for x, y, _, face, number in glyphs
    )
    width = max(x + advance_of(face, number) for face, number, x, _ in parts)
    if len(text) == 1 or not runs_right_to_left(text):
        yield left, baseline, size, (text, parts, width)
        return
    # Viewers turn such text around character by character, so each needs a place of its own.
    share = width // len(text)
    for place, character in enumerate(reversed(text)):
        yield left + place * share / scale, baseline, size, (character, () if place else parts, share)


def _glyphs(line: QTextLine, start: int, length: int, is_simple: bool = False) -> list[_PlacedGlyph]:
    glyphs: list[_PlacedGlyph] = []
    for run in line.glyphRuns(start, length):
        if is_simple and run.isRightToLeft():  # punctuation within Arabic or Hebrew
            return []
        font = run.rawFont()
        face, size = face_of(font), font.pixelSize()
        placed = zip(run.positions(), run.glyphIndexes(), strict=True)
        glyphs += [(place.x(), place.y(), size, face, number) for place, number in placed]
    return glyphs
