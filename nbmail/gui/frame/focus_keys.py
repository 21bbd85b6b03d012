"""Keep Space and Enter working on the focused control, although Space is also a shortcut of the window."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox

from nbmail.gui.widgets import ENTER_KEYS


class FocusKeys(QObject):
    """An event filter for the window. Space and Enter press the focused button, and Space opens a combo box."""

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
