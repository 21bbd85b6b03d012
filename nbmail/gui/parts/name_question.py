"""Ask the user for a name."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.widgets import button, label, named
from nbmail.library.changes.categories import LONGEST_NAME
from nbmail.mail.text import one_line


def ask_for_name(parent: QWidget, question: str, suggested: str, verb: str, then: Callable[[str], object]) -> None:
    """Ask without blocking, and call `then` with the name if the user presses the button called `verb`."""
    dialog = Dialog("nbmail", parent)
    name = named(QLineEdit(suggested, maxLength=LONGEST_NAME), question)
    go_ahead = button(verb, dialog.accept, primary=True)
    name.selectAll()
    go_ahead.setEnabled(bool(suggested))
    name.textChanged.connect(lambda text: go_ahead.setEnabled(bool(one_line(text))))
    dialog.stack(label(question, bold=True), name, dialog.cancel_row(go_ahead))
    dialog.setMinimumWidth(380)
    dialog.accepted.connect(lambda: then(one_line(name.text())))
    dialog.open()
