"""Senders ranked by count, size or share of spam, to mark all of one's mail at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from nbmail.gui.dialogs.mark_question import ask_to_mark
from nbmail.gui.mail.message_model import ROOT, Index
from nbmail.gui.state.marker import Marker
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, Sheet, button, column, label, row, set_up_table
from nbmail.library.browse import views
from nbmail.library.browse.views import Sender
from nbmail.wording import file_size

# title: (what it sorts by, what it shows)
_COLUMNS: dict[str, tuple[Callable[[Sender], Any], Callable[[Sender], str]]] = {
    "Sender": (lambda sender: sender.address, lambda sender: sender.address),
    "Messages": (lambda sender: sender.messages, lambda sender: f"{sender.messages:,}"),
    "Size": (lambda sender: sender.size, lambda sender: file_size(sender.size)),
    "Share of spam": (
        lambda sender: sender.spam / sender.messages + sender.spam * 1e-12,
        lambda sender: f"{sender.spam / sender.messages:.0%}",
    ),
    "Unsure": (lambda sender: sender.unsure, lambda sender: f"{sender.unsure:,}"),
    "Labelled": (lambda sender: sender.labelled, lambda sender: f"{sender.labelled:,}"),
}
_TITLES, _RULES = list(_COLUMNS), list(_COLUMNS.values())


class SenderModel(QAbstractTableModel):
    def __init__(self, parent: "SendersPage") -> None:
        super().__init__(parent)
        self.senders: list[Sender] = []

    def show(self, senders: list[Sender], in_place: bool) -> None:
        if in_place and senders:
            self.senders = senders
            self.dataChanged.emit(self.index(0, 0), self.index(len(senders) - 1, len(_COLUMNS) - 1))
            return
        self.beginResetModel()
        self.senders = senders
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.senders)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return (
            _TITLES[section]
            if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
            else None
        )

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if index.isValid() and role == Qt.ItemDataRole.DisplayRole:
            return _RULES[index.column()][1](self.senders[index.row()])
        return None


class SendersPage(Sheet):
    wants_mail_of = Signal(str)

    def __init__(self, session: Session, marker: Marker) -> None:
        super().__init__()
        self._session, self._marker, self._lookup = session, marker, session.new_lookup()
        self._is_ranking = False
        self.text = ""
        """Only addresses that hold this are shown."""
        self.model = SenderModel(self)
        self.table = QTableView()
        self.table.setModel(self.model)
        set_up_table(self.table, "Senders")
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        header = self.table.horizontalHeader()
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("Share of spam") + 36)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setSortIndicator(1, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self.rank)
        self.show_button = button("Show this mail", self.show_mail)
        self.mark_buttons = {name: button("", partial(self.mark, name)) for name in ("spam", "ham")}
        top = row(label("Senders", bold=True), STRETCH, self.show_button, *self.mark_buttons.values(), margins=(8, 6))
        self.setLayout(column(top, self.table, spacing=0))
        self.table.selectionModel().currentRowChanged.connect(self._name_buttons)
        self.model.dataChanged.connect(self._name_buttons)
        self.table.activated.connect(self.show_mail)
        session.scored.connect(self._recount)
        self._name_buttons()

    @property
    def current(self) -> Sender | None:
        position = self.table.currentIndex().row()
        return self.model.senders[position] if position >= 0 else None

    def rank(self) -> None:
        header, snapshot, text = self.table.horizontalHeader(), self._session.snapshot, self.text
        key = _RULES[header.sortIndicatorSection()][0]
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

        def done(senders: list[Sender]) -> None:
            self._is_ranking = False
            self.model.show(senders, in_place=False)
            self.move_by(0)
            self._name_buttons()

        self._is_ranking = True
        self._lookup.run_latest(lambda _: sorted(views.senders(snapshot, text), key=key, reverse=descending), done)

    def move_by(self, step: int) -> None:
        self.table.selectRow(min(max(self.table.currentIndex().row() + step, 0), self.model.rowCount() - 1))

    def show_mail(self) -> None:
        if self.current:
            self.wants_mail_of.emit(self.current.address)

    def mark(self, name: str | None) -> None:
        if self.current:
            numbers = views.mail_of(self._session.snapshot.catalog, self.current.address)
            ask_to_mark(
                self,
                self._marker,
                self._session.snapshot,
                numbers,
                name,
                f"That is all the mail from {self.current.address[:200]}.",
            )

    def _recount(self) -> None:
        """In place, so that the row under the user's hand stays."""
        shown, snapshot = self.model.senders, self._session.snapshot
        if not self.isVisible():
            return
        if self._is_ranking or not shown:
            self.rank()
            return

        def work(_: object) -> list[Sender]:
            now = {sender.address: sender for sender in views.senders(snapshot)}
            return [now.get(sender.address, sender) for sender in shown]

        self._lookup.run_latest(work, partial(self.model.show, in_place=True))

    def _name_buttons(self) -> None:
        sender = self.current
        self.show_button.setEnabled(bool(sender))
        for name, mark in self.mark_buttons.items():
            mark.setText(f"Mark {sender.messages:,} as {name}…" if sender else f"Mark as {name}…")
            mark.setEnabled(bool(sender))
