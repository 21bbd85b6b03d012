"""Take labels and categories in from a file that the user chooses."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QWidget

from nbmail.gui.parts.dialog import SimpleDialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import label
from nbmail.library.changes.history import Step
from nbmail.library.changes.label_import import LabelImport
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import tr

_MOST_SHOWN = 5000


class LabelImporter:
    """Imports a CSV report or a TREC index as one step, and then says what it did and names the rows passed over."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        self._committer, self._parent = session.committer, parent

    def choose_file(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self._parent, tr("Import labels from a CSV or a TREC index"))[0]:
            self.read(Path(chosen))

    def read(self, path: Path) -> None:
        imported = LabelImport(path)
        self._committer.commit(imported.change, partial(self._report, imported), kind=Work.BULK_CHANGE)

    def _report(self, imported: LabelImport, step: Step) -> None:
        self._committer.announce(step, tr("Imported {name}.", name=imported.path.name))
        dialog = SimpleDialog(tr("Import labels"), self._parent)
        rows = QPlainTextEdit("\n".join(imported.unmatched[:_MOST_SHOWN]), readOnly=True)
        rows.setAccessibleName(tr("Rows that were passed over"))
        dialog.fill(label(imported.summary(step), bold=True), rows)
        rows.setVisible(bool(imported.unmatched))
        dialog.setMinimumWidth(560)
        dialog.open()
