"""Show the version and the data directory."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from nbmail import __version__
from nbmail.gui.parts.dialog import SimpleDialog
from nbmail.gui.widgets import label
from nbmail.library.library import Library
from nbmail.wording import tr


class AboutDialog(SimpleDialog):
    """Says what nbmail is, and where the labels are kept."""

    def __init__(self, library: Library, parent: QWidget) -> None:
        super().__init__(tr("About nbmail"), parent)
        purpose = tr("Sorts spam from good mail with Naive Bayes, on this computer.")
        about = label("\n\n".join([purpose, tr("Your labels are in {folder}", folder=library.home)]))
        about.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.fill(label(tr("nbmail {version}", version=__version__), scale=1.4, bold=True), about)
