"""Ask the user for a name."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.widgets import STRETCH, button, column, label, row
from nbmail.library.changes.categories import LONGEST_NAME
from nbmail.mail.text import one_line
from nbmail.wording import tr


def ask_for_name(parent: QWidget, question: str, suggested: str, verb: str, then: Callable[[str], object]) -> None:
    """Ask without blocking, and call `then` with the name if the user presses the button called `verb`."""
    dialog = Dialog("nbmail", parent)
    name, go_ahead = QLineEdit(suggested, maxLength=LONGEST_NAME), button(verb, dialog.accept, primary=True)
    name.setAccessibleName(question)
    name.selectAll()
    go_ahead.setDefault(True)
    go_ahead.setEnabled(bool(suggested))
    name.textChanged.connect(lambda text: go_ahead.setEnabled(bool(one_line(text))))
    buttons = row(STRETCH, button(tr("Cancel"), dialog.reject), go_ahead)
    dialog.setLayout(column(label(question, bold=True), name, buttons, margins=(20, 16), spacing=12))
    dialog.setMinimumWidth(380)
    dialog.accepted.connect(lambda: then(one_line(name.text())))
    dialog.open()
