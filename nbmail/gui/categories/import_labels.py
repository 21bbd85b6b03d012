"""Import labels and categories from a file that the user chooses."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QWidget

from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import label, named
from nbmail.library.changes.history import Step
from nbmail.library.changes.label_import import LabelImport
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import tr

_MOST_SHOWN = 5000


def import_labels(session: Session, parent: QWidget) -> None:
    """Ask for a CSV report or a TREC index, import it as one undo step, and list the rows that matched no mail."""

    def report(step: Step) -> None:
        session.committer.announce(step, tr("Imported {name}.", name=imported.path.name))
        dialog = Dialog(tr("Import labels"), parent)
        rows = QPlainTextEdit("\n".join(imported.unmatched[:_MOST_SHOWN]), readOnly=True)
        dialog.fill(label(imported.summary(step), bold=True), named(rows, tr("Rows that were passed over")))
        rows.setVisible(bool(imported.unmatched))
        dialog.setMinimumWidth(560)
        dialog.open()

    if chosen := QFileDialog.getOpenFileName(parent, tr("Import labels from a CSV or a TREC index"))[0]:
        imported = LabelImport(Path(chosen))
        session.committer.commit(imported.change, report, kind=Work.BULK_CHANGE)
