"""The base class of the dialogs."""

from collections.abc import Iterable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLayout, QPushButton, QWidget

from nbmail.gui.guide.opening import open_guide
from nbmail.gui.widgets import STRETCH, button, column, row
from nbmail.wording import tr


class Dialog(QDialog):
    """A dialog that is deleted once it closes. It emits `closed` then, and only once."""

    closed = Signal()
    help_topic = ""
    """Where F1 opens the guide. If it is empty, the window or the dialog beneath decides."""

    def __init__(self, title: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.is_open = True

    def done(self, result: int) -> None:
        if self.is_open:
            self.is_open = False
            self.closed.emit()
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F1:
            open_guide(self)
        else:
            super().keyPressEvent(event)

    def stack(self, *parts: QWidget | QLayout, spacing: int = 12) -> None:
        """Lay the parts out from top to bottom, within the margins that all dialogs have."""
        self.setLayout(column(*parts, margins=(20, 16), spacing=spacing))

    def fill(self, *parts: QWidget | QLayout, buttons: Iterable[QWidget] = ()) -> None:
        """Stack the parts above a row of `buttons` and Close."""
        self.stack(*parts, row(*buttons, STRETCH, button(tr("Close"), self.accept)))

    def cancel_row(self, *buttons: QPushButton, left: Iterable[QWidget] = ()) -> QLayout:
        """Make a row of Cancel and `buttons`. Enter presses the last of them."""
        buttons[-1].setDefault(True)
        return row(*left, STRETCH, button(tr("Cancel"), self.reject), *buttons)
