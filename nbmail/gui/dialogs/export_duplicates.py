"""List the duplicates that an export leaves out, each with the copy that it keeps."""

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from nbmail.gui.language import local_day
from nbmail.gui.mail.message_model import ROOT, Index
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import as_tooltip, label, set_up_table
from nbmail.library.exports.duplicates import Duplicate, EachOnce, listed_duplicates
from nbmail.mail.text import one_line
from nbmail.wording import tr, tr_count

_SUBJECT = 2


class DuplicatesModel(QAbstractTableModel):
    """Has a row for each copy that is left out."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._titles = tr("Date"), tr("Sender"), tr("Subject"), tr("Left out of"), tr("Kept in"), tr("Kind")
        self._duplicates: list[Duplicate] = []

    def show(self, duplicates: list[Duplicate]) -> None:
        self.beginResetModel()
        self._duplicates = duplicates
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._duplicates)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self._titles[section] if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if not index.isValid() or role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        dropped, kept = duplicate = self._duplicates[index.row()]
        is_shown = role == Qt.ItemDataRole.DisplayRole
        places = (copy.situation.folder if is_shown else copy.file for copy in (dropped, kept))
        kind = tr("Exact copy") if duplicate.is_exact else tr("Other delivery")
        cells = local_day(dropped.brief.date), dropped.brief.sender, dropped.brief.subject, *places, kind
        text = one_line(cells[index.column()])
        return text if is_shown else as_tooltip(text)


class DuplicatesDialog(Dialog):
    """Shows which copies stay behind because another one goes out."""

    help_topic = "archives.md#each-message-once"

    def __init__(self, session: Session, once: EachOnce, parent: QWidget) -> None:
        super().__init__(tr("Duplicates"), parent)
        self.model, table, jobs = DuplicatesModel(self), QTableView(), session.new_queue()
        table.setModel(self.model)
        set_up_table(table, tr("Duplicates"))
        table.horizontalHeader().setSortIndicatorShown(False)
        table.horizontalHeader().setSectionResizeMode(_SUBJECT, QHeaderView.ResizeMode.Stretch)
        for section, width in enumerate((100, 190, 0, 140, 140, 120)):
            table.setColumnWidth(section, width)
        summary = tr_count(
            "{count} copy stays behind, since one with the same text and files goes out.",
            "{count} copies stay behind, since others with the same text and files go out.",
            len(once.dropped),
        )
        self.fill(label(summary, bold=True), table)
        self.resize(960, 460)
        self.closed.connect(lambda: session.release_queue(jobs))
        jobs.run_latest(lambda _: list(listed_duplicates(session.library, once)), self.model.show)
