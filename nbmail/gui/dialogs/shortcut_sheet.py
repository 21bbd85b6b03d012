"""List the keyboard shortcuts."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFormLayout, QWidget

from nbmail.gui.parts.dialog import SimpleDialog
from nbmail.gui.titles import search_help
from nbmail.gui.widgets import label, row
from nbmail.wording import tr

_COLUMNS = 3
"""Fewer would be too tall for a small screen."""


class ShortcutSheet(SimpleDialog):
    """Lists the actions' keys in columns, above the syntax of a search."""

    def __init__(self, titles: Mapping[QAction, str], parent: QWidget) -> None:
        super().__init__(tr("Keyboard shortcuts"), parent)
        self.entries = [
            (action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), title)
            for action, title in titles.items()
        ]
        self.entries += [
            (tr("1 to 9"), tr("Put in that category")),
            (tr("Shift+↑ ↓"), tr("Select several")),
            (tr("Enter"), tr("Next batch in Review")),
        ]
        forms = [QFormLayout() for _ in range(_COLUMNS)]
        for number, (keys, title) in enumerate(self.entries):
            forms[number * _COLUMNS // len(self.entries)].addRow(
                label(keys, bold=True, wrap=False), label(title, wrap=False)
            )
        self.fill(row(*forms, spacing=24), label(search_help(), faint=True))
        for form in forms:
            form.setVerticalSpacing(5)
