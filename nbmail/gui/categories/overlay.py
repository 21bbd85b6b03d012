"""A dialog that is drawn inside its parent's window."""

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QWidget

from nbmail.gui import theme

_SHADE = QColor(0, 0, 0, 90)
_LEAST_MARGINS = QSize(24, 24)


class Overlay(QDialog):
    """Shades a window and shows `card` in its middle. Esc or a click beside the card closes it.

    A window of its own would lose the keys that are typed while the window manager moves the focus to it and back.
    """

    def __init__(self, parent: QWidget, size: QSize) -> None:
        super().__init__(parent.window())
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.card, self._size = QWidget(self), size
        self._earlier_focus = self.window().focusWidget()

    def open(self) -> None:
        self._cover_window()
        self.window().installEventFilter(self)
        self.show()
        self.raise_()
        self.card.setFocus()

    def done(self, result: int) -> None:
        self.window().removeEventFilter(self)
        if self._earlier_focus:
            self._earlier_focus.setFocus()
        super().done(result)

    def event(self, event: QEvent) -> bool:
        asks_for_help = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_F1
        if event.type() == QEvent.Type.ShortcutOverride and not asks_for_help:  # others would act on what lies beneath
            event.accept()
            return True
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._cover_window()
        return False

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Keep Tab from leaving the card."""
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.card.geometry().contains(event.position().toPoint()):
            self.reject()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _SHADE)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.line))
            painter.setBrush(QColor(colours.window))
            painter.drawRoundedRect(self.card.geometry(), 8, 8)

    def _cover_window(self) -> None:
        self.setGeometry(self.window().rect())
        card = QRect(self.pos(), self._size.boundedTo(self.size() - _LEAST_MARGINS))
        card.moveCenter(self.rect().center())
        self.card.setGeometry(card)
