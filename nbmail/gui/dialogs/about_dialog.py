"""Show the version and the data directory."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from nbmail import __version__
from nbmail.gui.dialogs.simple_dialog import SimpleDialog
from nbmail.gui.widgets import label
from nbmail.library.library import Library


class AboutDialog(SimpleDialog):
    def __init__(self, library: Library, parent: QWidget) -> None:
        super().__init__("About nbmail", parent)
        about = label(
            f"Sorts spam from good mail with Naive Bayes, on this computer.\n\nYour labels are in {library.home}"
        )
        about.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.fill(label(f"nbmail {__version__}", scale=1.4, bold=True), about)
