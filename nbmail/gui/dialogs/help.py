"""The commands of the Help menu: the keyboard shortcuts, the demo and About."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFormLayout, QWidget

from nbmail import __version__
from nbmail.errors import NbmailError
from nbmail.gui.parts.another_process import start_another
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.titles import search_help
from nbmail.gui.widgets import label, row
from nbmail.library.library import Library
from nbmail.wording import language, tr

_COLUMNS = 3
"""Fewer would be too tall for a small screen."""


class ShortcutSheet(Dialog):
    """Lists the actions' keys in columns, above the syntax of a search."""

    help_topic = "user-guide.md#keys"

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
            form = forms[number * _COLUMNS // len(self.entries)]
            form.addRow(label(keys, bold=True, wrap=False), label(title, wrap=False))
        self.fill(row(*forms, spacing=24), label(search_help(), faint=True))
        for form in forms:
            form.setVerticalSpacing(3)


def start_demo(failed: Callable[[NbmailError], object]) -> None:
    """Start the demo as a separate program."""
    try:
        start_another("--demo", LANGUAGE=language())  # it has none of the user's settings
    except NbmailError as error:
        failed(error)


def show_about(library: Library, parent: QWidget) -> None:
    """Show what nbmail is, its version, and where the labels are kept."""
    dialog = Dialog(tr("About nbmail"), parent)
    purpose = tr("Sorts spam from good mail with Naive Bayes, on this computer.")
    about = label("\n\n".join([purpose, tr("Your labels are in {folder}", folder=library.home)]))
    about.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog.fill(label(tr("nbmail {version}", version=__version__), scale=1.4, bold=True), about)
    dialog.open()
