"""Let the keyboard work the control that has the focus, though the window has a shortcut on Space."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox


class FocusKeys(QObject):
    """Sees the keys that reach the window unused. Space and Enter then press a button, and Space opens a choice."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        focused = QApplication.focusWidget()
        is_space, is_enter = event.key() == Qt.Key.Key_Space, event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and is_space
            and isinstance(focused, QAbstractButton | QComboBox)
        ):
            event.accept()
            return True
        if event.type() == QEvent.Type.KeyPress and is_enter and isinstance(focused, QAbstractButton):
            focused.click()
            return True
        return False
