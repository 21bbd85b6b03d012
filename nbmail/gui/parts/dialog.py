"""What the dialogs have in common."""

from collections.abc import Iterable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from nbmail.gui.widgets import STRETCH, button, column, row
from nbmail.wording import tr


class Dialog(QDialog):
    """A dialog that is deleted once it closes. It emits `closed` then, and only once."""

    closed = Signal()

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


class SimpleDialog(Dialog):
    """A dialog with a Close button."""

    def fill(self, *parts: QWidget | QLayout, buttons: Iterable[QWidget] = ()) -> None:
        """Stack the parts above a row of `buttons` and Close."""
        self.setLayout(
            column(*parts, row(*buttons, STRETCH, button(tr("Close"), self.accept)), margins=(20, 16), spacing=12)
        )
