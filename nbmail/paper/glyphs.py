"""Get the shapes of glyphs from the system's fonts. A worker keeps them from one message to the next."""

import functools

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QGlyphRun, QImage, QPainter, QPainterPath, QRawFont, QTransform

EM = 1000
"""Shapes are measured in this many units to the size of their font."""
PICTURE_BOX = QRectF(-0.1, -1.1, 1.5, 1.5)
"""Where a glyph's picture lies around its origin, in sizes of its font."""

Face = str
"""It names a font with its weight and its slant, at any size."""
Glyph = tuple[Face, int, int, int]
"""Its face, its number there, and how far right and down it stands within its letter."""

_PICTURE_EM = 64
_fonts: dict[Face, QRawFont] = {}


def face_of(font: QRawFont) -> Face:
    face = f"{font.familyName()}/{font.styleName()}/{font.weight()}/{font.style().value}"
    if face not in _fonts:
        _fonts[face] = font
    return face


@functools.cache
def advance_of(face: Face, number: int) -> int:
    font = _fonts[face]
    (advance,) = font.advancesForGlyphIndexes([number], QRawFont.LayoutFlag.UseDesignMetrics)
    return round(advance.x() * EM / font.pixelSize())


def outline_of(glyphs: tuple[Glyph, ...]) -> QPainterPath:
    outline = QPainterPath()
    for face, number, x, y in glyphs:
        scale = EM / _fonts[face].pixelSize()
        outline.addPath(QTransform(scale, 0, 0, scale, x, y).map(_fonts[face].pathForGlyph(number)))
    return outline


@functools.lru_cache(maxsize=256)
def picture_of(glyphs: tuple[Glyph, ...]) -> QImage | None:
    """Draw glyphs that have no outline, as coloured emoji do. Return None if they are blank."""
    blank = QImage((PICTURE_BOX.size() * _PICTURE_EM).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    blank.fill(Qt.GlobalColor.transparent)
    picture = blank.copy()
    with QPainter(picture) as painter:
        for face, number, x, y in glyphs:
            font, run = QRawFont(_fonts[face]), QGlyphRun()
            font.setPixelSize(_PICTURE_EM)
            run.setRawFont(font)
            run.setGlyphIndexes([number])
            run.setPositions([QPointF(x, y) * (_PICTURE_EM / EM)])
            painter.drawGlyphRun(-PICTURE_BOX.topLeft() * _PICTURE_EM, run)
    return None if picture == blank else picture
