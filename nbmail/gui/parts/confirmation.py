"""Ask the user before going ahead."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.widgets import STRETCH, button, label, row
from nbmail.mail.text import wrap_long
from nbmail.wording import tr


class Confirmation(Dialog):
    """Asks whether to go ahead, with a check box if `option` has a text.

    Enter presses the highlighted button, which is Cancel if going ahead cannot be undone (`is_final`).
    """

    def __init__(
        self, parent: QWidget, question: str, detail: str, verb: str, is_final: bool = False, option: str = ""
    ) -> None:
        super().__init__("nbmail", parent)
        cancel = button(tr("Cancel"), self.reject, primary=is_final)
        go_ahead = button(verb, self.accept, primary=not is_final)
        for choice in (cancel, go_ahead):
            choice.setAutoDefault(True)
        self.option = QCheckBox(option)
        heading, more = (wrap_long(text, 48, " ", "\u200b") for text in (question, detail))
        self.stack(label(heading, scale=1.1, bold=True), label(more), self.option, row(STRETCH, cancel, go_ahead))
        self.option.setVisible(bool(option))
        self.setMinimumWidth(440)
        highlighted = cancel if is_final else go_ahead
        highlighted.setDefault(True)
        highlighted.setFocus()


def confirm(
    parent: QWidget, question: str, detail: str, verb: str, then: Callable[[], object], is_final: bool = False
) -> None:
    """Ask without blocking, and call `then` if the user presses the button named `verb`."""
    dialog = Confirmation(parent, question, detail, verb, is_final)
    dialog.accepted.connect(lambda: then())
    dialog.open()
