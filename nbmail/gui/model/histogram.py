"""A histogram of the scores, with a handle to drag for each of the two thresholds."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from nbmail.engine.arrays import Floats, Ints, probability
from nbmail.engine.verdicts import Thresholds, to_log_odds
from nbmail.gui import theme
from nbmail.gui.titles import VERDICT_TITLES
from nbmail.gui.widgets import CENTRE, draw_text
from nbmail.wording import numeral, tr

REACH = 10.0
"""The axis runs this far each way in log-odds, which spreads out the many scores near 0 and 1."""
BINS = 60
"""With this many bars, each is still a few pixels wide in a narrow window."""
LIMITS = (0.001, 0.999)
"""The lowest and highest thresholds. With one decimal, they are the last that do not show as 0% and 100%."""
_GRIP = 14
"""A click within this many pixels grabs a handle. That is about twice its radius, so it is easy to hit."""
_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)


class Histogram(QWidget):
    """Draws the scores, and emits `moved` with new thresholds as the user drags a handle."""

    moved = Signal(object)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setAccessibleName(tr("Histogram of scores"))
        self.setMinimumHeight(150)
        self.thresholds = Thresholds()
        self._counts: Ints = np.zeros(BINS, np.int64)
        self._held: str | None = None

    def show_scores(self, log_odds: Floats) -> None:
        known = np.clip(log_odds[~np.isnan(log_odds)], -REACH, REACH)
        self._counts = np.histogram(known, BINS, (-REACH, REACH))[0]
        self.update()

    def x_of(self, score: float) -> float:
        """Find where a score lies on the axis, in pixels."""
        return self.width() * (to_log_odds(score) + REACH) / (2 * REACH)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self._handle_near(event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        is_on_handle = self._held or self._handle_near(x)
        self.setCursor(Qt.CursorShape.SizeHorCursor if is_on_handle else Qt.CursorShape.ArrowCursor)
        if self._held:
            score = round(float(probability(np.array(2 * REACH * x / self.width() - REACH))), 3)
            low, high = (LIMITS[0], 0.5) if self._held == "ham" else (0.5, LIMITS[1])
            self.moved.emit(self.thresholds._replace(**{self._held: min(max(score, low), high)}))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        top, bottom, width = line + 6, self.height() - line - 4, self.width() / BINS
        ham, spam = map(self.x_of, self.thresholds)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # Square roots, so that the few doubtful messages show beside the many clear ones.
            for number, height in enumerate(np.sqrt(self._counts / max(self._counts.max(), 1)) * (bottom - top)):
                middle = (number + 0.5) * width
                colour = colours.ham if middle < ham else colours.spam if middle > spam else colours.unsure
                bar = QRectF(number * width + 1, bottom - height, width - 2, height)
                painter.fillRect(bar, colours.tint(colour, 0.6))
            painter.setPen(QColor(colours.line))
            painter.drawLine(0, bottom, self.width(), bottom)
            for tick in _TICKS:
                area = QRectF(self.x_of(tick) - 40, bottom + 3, 80, line)
                draw_text(painter, area, f"{numeral(100 * tick, 'g')}%", colours.faint, CENTRE)
            for name, start, end in (("ham", 0, ham), ("unsure", ham, spam), ("spam", spam, self.width())):
                draw_text(painter, QRectF(start, 0, end - start, line), VERDICT_TITLES[name], colours.faint, CENTRE)
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.setBrush(QColor(colours.base))
            for x in (ham, spam):
                painter.drawLine(QPointF(x, 8), QPointF(x, bottom))
                painter.drawEllipse(QPointF(x, 8), 6, 6)

    def _handle_near(self, x: float) -> str | None:
        """Name the threshold whose handle is within reach of `x`, if any is."""
        distance, name = min((abs(self.x_of(score) - x), name) for name, score in self.thresholds._asdict().items())
        return name if distance < _GRIP else None
