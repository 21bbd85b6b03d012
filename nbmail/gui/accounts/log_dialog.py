"""Show each move with its reason, and take moves back."""

from collections.abc import Callable

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from nbmail.gui.language import local_time
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.widgets import button, label, named
from nbmail.library.accounts.log import LogEntry, Move
from nbmail.mail.text import one_line
from nbmail.wording import tr


class LogDialog(Dialog):
    """Lists the moves, the newest first, and hands the chosen ones to `take_back`."""

    help_topic = "accounts.md#filing"

    def __init__(self, entries: list[LogEntry], take_back: Callable[[list[Move]], object], parent: QWidget) -> None:
        super().__init__(tr("What was filed"), parent)
        self._entries, self._take_back = entries, take_back
        self.table = named(QTreeWidget(), tr("Moves"))
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.setHeaderLabels([tr("When"), tr("Sender"), tr("Subject"), tr("Moved to"), tr("Why")])
        for entry in entries:
            subject = entry.subject if entry.sender or entry.subject else tr("(no longer there)")
            texts = local_time(entry.move.time), entry.sender, subject, entry.folder, entry.why
            QTreeWidgetItem(self.table, [one_line(text)[:200] for text in texts])
        header = self.table.header()
        header.setStretchLastSection(False)
        for at in (0, 3, 4):
            header.resizeSection(at, max(self.table.sizeHintForColumn(at), header.sectionSizeHint(at)) + 20)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("m" * 16))
        header.setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.back_button = button(tr("Take back to the inbox"), self._take_chosen_back)
        self.back_button.setEnabled(False)
        self.table.itemSelectionChanged.connect(lambda: self.back_button.setEnabled(bool(self._chosen())))
        remark = tr(
            "Mail that you take back is not filed again. Marking filed spam as good brings it back too, "
            "and nbmail learns from it."
        )
        below = label(remark if entries else tr("Nothing has been filed."), faint=True)
        self.fill(self.table, below, buttons=[self.back_button])
        self.resize(980, 480)

    def _chosen(self) -> list[Move]:
        entries = (self._entries[index.row()] for index in self.table.selectionModel().selectedRows())
        return [entry.move for entry in entries if entry.can_be_taken_back]

    def _take_chosen_back(self) -> None:
        moves = self._chosen()
        self.accept()
        self._take_back(moves)
