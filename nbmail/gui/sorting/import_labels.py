"""Take labels and categories in from a file that the user chooses."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QWidget

from nbmail.gui.dialogs.dialog import SimpleDialog
from nbmail.gui.state.sorter import Sorter
from nbmail.gui.widgets import label
from nbmail.library.labels.history import Step
from nbmail.library.sorting.label_import import Imported, import_labels
from nbmail.library.task import Task
from nbmail.wording import tr

_MOST_SHOWN = 5000


class LabelImport:
    """Imports a CSV report or a TREC index as one step, and then says what it did and names the rows passed over."""

    def __init__(self, sorter: Sorter, parent: QWidget) -> None:
        self._sorter, self._parent = sorter, parent

    def choose_file(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self._parent, tr("Import labels from a CSV or a TREC index"))[0]:
            self.read(Path(chosen))

    def read(self, path: Path) -> None:
        results: list[Imported] = []

        def work(task: Task) -> Step:
            results.append(import_labels(self._sorter.library, path, self._sorter.history, task))
            return results[0].step

        self._sorter.change(
            work, tr("Imported {name}.", name=path.name), is_bulk=True, done=lambda: self._report(results[0])
        )

    def _report(self, imported: Imported) -> None:
        dialog = SimpleDialog(tr("Import labels"), self._parent)
        rows = QPlainTextEdit("\n".join(imported.unmatched[:_MOST_SHOWN]), readOnly=True)
        rows.setAccessibleName(tr("Rows that were passed over"))
        dialog.fill(label(imported.summary, bold=True), rows)
        rows.setVisible(bool(imported.unmatched))
        dialog.setMinimumWidth(560)
        dialog.open()
