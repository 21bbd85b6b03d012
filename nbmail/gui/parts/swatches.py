"""Draw a category's colour: as a dot, as a square with its key, or as a pill with its name."""

import functools

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap

from nbmail.gui import theme
from nbmail.gui.widgets import CENTRE, draw_text, fill_rounded
from nbmail.library.definitions import Category

DOT_SIZE = QSize(16, 16)
_DARK_INK, _LIGHT_INK = "#1c2026", "#ffffff"


@functools.cache
def dot(colour: str) -> QIcon:
    """Return an icon of a dot in this colour, which keeps its colour in a selected row."""
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(9, 9, 30, 30)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def draw_pill(painter: QPainter, area: QRect, category: Category, is_own: bool, is_sure: bool) -> int:
    """Draw a category at the left of `area`, and return its width.

    It is solid with a tick if the user chose it, pale for a rule or a sure guess, and else dashed with a question mark.
    """
    colours, colour, metrics = theme.colours(), QColor(category.colour), painter.fontMetrics()
    name = metrics.elidedText(category.name, Qt.TextElideMode.ElideRight, area.width() // 3)
    text = f"✓ {name}" if is_own else name if is_sure else f"{name}?"
    pill = QRectF(area.adjusted(0, 3, 0, -2))
    pill.setWidth(metrics.horizontalAdvance(text) + 12)
    painter.setPen(Qt.PenStyle.NoPen if is_sure else QPen(colour, 1, Qt.PenStyle.DashLine))
    painter.setBrush(colour if is_own else colours.tint(colour, 0.24 if is_sure else 0))
    painter.drawRoundedRect(pill, 4, 4)
    ink = _text_colour_on(colour) if is_own else colours.text if is_sure else colours.faint
    draw_text(painter, pill, text, ink, CENTRE)
    return int(pill.width())


def draw_key(painter: QPainter, area: QRect, colour: str, key: str) -> int:
    """Draw a square in a category's colour with its key, if it has one, at the left of `area`. Return its width."""
    side = painter.fontMetrics().height() - 1
    cap = QRectF(area.left(), area.center().y() + 1 - side / 2, side, side)
    fill_rounded(painter, cap, colour, 4)
    draw_text(painter, cap, key, _text_colour_on(QColor(colour)), CENTRE)
    return side


def _text_colour_on(colour: QColor) -> str:
    return _DARK_INK if 0.3 * colour.red() + 0.59 * colour.green() + 0.11 * colour.blue() > 140 else _LIGHT_INK
