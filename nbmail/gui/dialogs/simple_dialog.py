"""The base of the dialogs that only have to be closed."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from nbmail.gui.widgets import STRETCH, button, column, row
from nbmail.wording import tr


class SimpleDialog(QDialog):
    """A dialog with a Close button, which is deleted once it closes."""

    def __init__(self, title: str, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def fill(self, *parts: QWidget | QLayout, buttons: Iterable[QWidget] = ()) -> None:
        """Stack the parts above a row of `buttons` and Close."""
        self.setLayout(
            column(*parts, row(*buttons, STRETCH, button(tr("Close"), self.accept)), margins=(20, 16), spacing=12)
        )
