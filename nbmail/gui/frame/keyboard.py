"""Let the keyboard reach what Qt leaves to the mouse: the dividers, and buttons whose keys are shortcuts."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QSplitterHandle, QWidget

from nbmail.gui import theme
from nbmail.gui.widgets import ENTER_KEYS
from nbmail.wording import tr

_STEP = 20
_PIXELS = {Qt.Key.Key_Left: -_STEP, Qt.Key.Key_Up: -_STEP, Qt.Key.Key_Right: _STEP, Qt.Key.Key_Down: _STEP}


class FocusKeys(QObject):
    """Lets Space and Enter press the focused button, and Space open a combo box, though it is a shortcut."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        focused = QApplication.focusWidget()
        takes_space = event.key() == Qt.Key.Key_Space and isinstance(focused, QAbstractButton | QComboBox)
        if event.type() == QEvent.Type.ShortcutOverride and takes_space:
            event.accept()
            return True
        if event.type() == QEvent.Type.KeyPress and event.key() in ENTER_KEYS and isinstance(focused, QAbstractButton):
            focused.click()
            return True
        return False


class Dividers(QObject):
    """Focuses each divider in turn, for the arrow keys to move. Tab skips them, since they are seldom wanted."""

    def __init__(self, window: QWidget, say: Callable[[str], object], done: Callable[[], object]) -> None:
        super().__init__(window)
        self._window, self._say, self._done = window, say, done

    def focus_next(self) -> None:
        dividers = [one for one in self._window.findChildren(QSplitterHandle) if one.isVisible()]
        current = next((number for number, one in enumerate(dividers) if one.hasFocus()), -1)
        following = (current + 1) % len(dividers)
        divider = dividers[following]
        divider.setAccessibleName(tr("Divider {number} of {total}", number=following + 1, total=len(dividers)))
        divider.installEventFilter(self)
        divider.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self._say(tr("The arrow keys move the coloured divider. F8 goes to the next one, and Enter back to the list."))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(watched, QSplitterHandle):
            return False
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            watched.update()
        if event.type() == QEvent.Type.Paint and watched.hasFocus():
            with QPainter(watched) as painter:
                painter.fillRect(watched.rect(), QColor(theme.colours().accent))
            return True
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in ENTER_KEYS:
            self._done()
        elif event.key() in _PIXELS:
            _move(watched, _PIXELS[Qt.Key(event.key())])
        else:
            return False
        return True


def _move(divider: QSplitterHandle, pixels: int) -> None:
    before, after = divider.splitter().sizes()
    divider.splitter().setSizes([max(before + pixels, 1), max(after - pixels, 1)])
