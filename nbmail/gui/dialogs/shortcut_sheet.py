"""List the keyboard shortcuts."""

from collections.abc import Iterable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFormLayout, QWidget

from nbmail.gui.dialogs.simple_dialog import SimpleDialog
from nbmail.gui.frame.actions import SEARCH_SYNTAX
from nbmail.gui.widgets import label, row


class ShortcutSheet(SimpleDialog):
    def __init__(self, actions: Iterable[QAction], parent: QWidget) -> None:
        super().__init__("Keyboard shortcuts", parent)
        self.entries = [
            (
                action.shortcut().toString(QKeySequence.SequenceFormat.NativeText),
                action.text().replace("&", "").partition(":")[0].rstrip("…"),
            )
            for action in actions
            if not action.shortcut().isEmpty()
        ]
        self.entries += [("Shift+↑ ↓", "Select several"), ("Enter", "Next batch in Review")]
        half, forms = (len(self.entries) + 1) // 2, (QFormLayout(), QFormLayout())
        for number, (keys, title) in enumerate(self.entries):
            forms[number >= half].addRow(label(keys, bold=True, wrap=False), label(title, wrap=False))
        self.fill(row(*forms, spacing=24), label(f"Search takes {SEARCH_SYNTAX}", faint=True))
        for form in forms:
            form.setVerticalSpacing(5)
