"""The Senders page, which ranks senders, mailing lists or domains, so that all their mail can be marked at once."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from nbmail.gui.language import WIDEST_DATE, local_day
from nbmail.gui.mail.mark_question import ask_to_mark
from nbmail.gui.mail.message_model import ROOT, Index
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import (
    STRETCH,
    Sheet,
    as_tooltip,
    button,
    column,
    combo_box,
    label,
    row,
    set_up_table,
    show_or_hide,
)
from nbmail.library.browse import senders as grouping
from nbmail.library.browse.senders import Sender
from nbmail.library.definitions import Rule, Scope
from nbmail.wording import file_size, numeral, percent, tr


class _SenderColumn(NamedTuple):
    """A column of the table: its title, what it sorts by and what it shows."""

    title: Callable[[], str]
    key: Callable[[Sender], Any]
    text: Callable[[Sender], str]


_COLUMNS = (
    _SenderColumn(lambda: tr("Sender"), lambda sender: sender.origin.name, lambda sender: sender.origin.name),
    _SenderColumn(lambda: tr("Messages"), lambda sender: sender.messages, lambda sender: numeral(sender.messages)),
    _SenderColumn(lambda: tr("Size"), lambda sender: sender.size, lambda sender: file_size(sender.size)),
    _SenderColumn(lambda: tr("Last"), lambda sender: sender.last_date or 0, lambda sender: local_day(sender.last_date)),
    _SenderColumn(
        lambda: tr("Read"),
        lambda sender: (sender.read or 0) / sender.messages,
        lambda sender: "" if sender.read is None else f"{sender.read / sender.messages:.0%}",
    ),
    _SenderColumn(
        lambda: tr("Share of spam"),
        lambda sender: sender.spam_share or 0,
        lambda sender: "" if sender.spam_share is None else percent(sender.spam_share),
    ),
    _SenderColumn(lambda: tr("Unsure"), lambda sender: sender.unsure, lambda sender: numeral(sender.unsure)),
    _SenderColumn(lambda: tr("Labelled"), lambda sender: sender.labelled, lambda sender: numeral(sender.labelled)),
)
_NAME, _MESSAGES, _SIZE, _LAST, _READ, _SPAM, _UNSURE, _LABELLED = range(len(_COLUMNS))


def column_titles() -> list[str]:
    return [one.title() for one in _COLUMNS]


class SenderModel(QAbstractTableModel):
    """Presents a list of senders as a table."""

    def __init__(self, parent: "SendersPage") -> None:
        super().__init__(parent)
        self.senders: list[Sender] = []
        self.scope = Scope.ADDRESS

    def show(self, senders: list[Sender], scope: Scope) -> None:
        self.beginResetModel()
        self.senders, self.scope = senders, scope
        self.endResetModel()

    def show_counts(self, senders: list[Sender]) -> None:
        """Show new counts for the same senders in the same order, so that the selection stays."""
        self.senders = senders
        self.dataChanged.emit(self.index(0, 0), self.index(len(senders) - 1, len(_COLUMNS) - 1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.senders)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            names = {Scope.ADDRESS: tr("Sender"), Scope.LIST: tr("Mailing list"), Scope.DOMAIN: tr("Domain")}
            return names[self.scope] if section == _NAME else _COLUMNS[section].title()
        return None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if index.isValid() and role == Qt.ItemDataRole.DisplayRole:
            return _COLUMNS[index.column()].text(self.senders[index.row()])
        if index.isValid() and role == Qt.ItemDataRole.ToolTipRole and index.column() == _NAME:
            return as_tooltip(self.senders[index.row()].origin.name)
        return None


class SendersPage(Sheet):
    """Lists the senders, with buttons to show or to mark the current one's mail."""

    wants_mail_of = Signal(object)

    def __init__(self, session: Session, make_rule: QAction, unsubscribe: QAction) -> None:
        super().__init__()
        self._session, self._jobs = session, session.new_queue()
        self._is_ranking = False
        self._counted_rules: tuple[Rule, ...] = ()
        """The rules that were in force when the shown numbers were counted."""
        self.text = ""
        """The search text. Only names that contain it are shown."""
        self.model = SenderModel(self)
        self.table = QTableView()
        self.table.setModel(self.model)
        set_up_table(self.table, tr("Senders"))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        header = self.table.horizontalHeader()
        for at, one in enumerate(_COLUMNS):
            widest = {_SIZE: "000 MB", _LAST: local_day(WIDEST_DATE)}.get(at, "100%")
            header.resizeSection(at, max(map(self.fontMetrics().horizontalAdvance, (one.title(), widest))) + 30)
        header.setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        header.setSortIndicator(_MESSAGES, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self.refresh)
        self.show_button = button(tr("Show this mail"), self.show_mail)
        self.mark_buttons = {name: button("", partial(self.mark, name)) for name in ("spam", "ham")}
        self.rule_button = button(tr("Make a rule…"), make_rule.trigger)
        self.unsubscribe_button = button(tr("Unsubscribe…"), unsubscribe.trigger)
        titles = {Scope.ADDRESS: tr("Senders"), Scope.LIST: tr("Mailing lists"), Scope.DOMAIN: tr("Domains")}
        self.grouping = combo_box(tr("Group by"), {scope.value: title for scope, title in titles.items()})
        self.grouping.currentIndexChanged.connect(self.refresh)
        self.grouping.activated.connect(lambda: self.table.setFocus())
        buttons = self.show_button, *self.mark_buttons.values(), self.rule_button, self.unsubscribe_button
        top = row(self.grouping, STRETCH, *buttons, margins=(8, 6), spacing=6)
        self.remark = label(faint=True)
        self.remark.setMargin(12)
        self.remark.hide()
        self.setLayout(column(top, self.remark, self.table, spacing=0))
        self.table.selectionModel().currentRowChanged.connect(self._update_buttons)
        self.model.dataChanged.connect(self._update_buttons)
        self.table.activated.connect(self.show_mail)
        session.scored.connect(self._recount)
        session.changed.connect(self._follow_rules)
        self._update_buttons()

    @property
    def current(self) -> Sender | None:
        position = self.table.currentIndex().row()
        return self.model.senders[position] if position >= 0 else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Hide the last two counts in a narrow window, to make room for the names."""
        is_narrow = self.width() < self.fontMetrics().horizontalAdvance("m" * 72)
        for at in (_UNSURE, _LABELLED):
            self.table.setColumnHidden(at, is_narrow)

    def refresh(self) -> None:
        """List the senders again in the background, in the order that the header shows."""
        header, snapshot, text = self.table.horizontalHeader(), self._session.snapshot, self.text
        key, scope = _COLUMNS[header.sortIndicatorSection()].key, Scope(self.grouping.currentData())
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

        def done(senders: list[Sender]) -> None:
            self._is_ranking = False
            self.model.show(senders, scope)
            show_or_hide(self.remark, "" if senders else _why_empty(scope, text))
            self.move_by(0)
            self._update_buttons()

        self._is_ranking, self._counted_rules = True, snapshot.definitions.rules
        self._jobs.run_latest(
            lambda _: sorted(grouping.senders(snapshot, scope, text), key=key, reverse=descending), done
        )

    def toggle_sort(self, column: int) -> None:
        """Sort by this column, or reverse the order if the table is sorted by it already."""
        header, orders = self.table.horizontalHeader(), Qt.SortOrder
        was_descending = header.sortIndicatorOrder() == orders.DescendingOrder
        descending = not was_descending if column == header.sortIndicatorSection() else column != _NAME
        header.setSortIndicator(column, orders.DescendingOrder if descending else orders.AscendingOrder)

    def move_by(self, step: int) -> None:
        self.table.selectRow(min(max(self.table.currentIndex().row() + step, 0), self.model.rowCount() - 1))

    def show_mail(self) -> None:
        if self.current:
            self.wants_mail_of.emit(self.current.origin)

    def mark(self, name: str | None) -> None:
        """Ask whether to set or remove the label of all of the current sender's mail."""
        if self.current:
            numbers = grouping.mail_of(self._session.snapshot.catalog, self.current.origin)
            detail = tr("That is all the mail from {address}.", address=self.current.origin.name[:200])
            ask_to_mark(self, self._session, numbers, name, detail)

    def _follow_rules(self) -> None:
        """Count again when the rules change, since that changes verdicts without any scoring."""
        if self._session.snapshot.definitions.rules != self._counted_rules:
            self._recount()

    def _recount(self) -> None:
        """Update the counts without moving any row, so that the current sender stays where it is."""
        shown, snapshot = self.model.senders, self._session.snapshot
        if not self.isVisible():
            return
        if self._is_ranking or not shown:
            self.refresh()
            return
        self._counted_rules = snapshot.definitions.rules

        def work(_: object) -> list[Sender]:
            now = {sender.origin.name: sender for sender in grouping.senders(snapshot, shown[0].origin.scope)}
            return [now.get(sender.origin.name, sender) for sender in shown]

        self._jobs.run_latest(work, self.model.show_counts)

    def _update_buttons(self) -> None:
        sender = self.current
        for one in (self.show_button, self.rule_button, *self.mark_buttons.values()):
            one.setEnabled(bool(sender))
        self.unsubscribe_button.setEnabled(bool(sender and (sender.spam_share or 0) <= grouping.MOSTLY_SPAM))
        spam, ham = self.mark_buttons.values()
        spam.setText(tr("Mark {count:,} as spam…", count=sender.messages) if sender else tr("Mark as spam…"))
        ham.setText(tr("Mark {count:,} as ham…", count=sender.messages) if sender else tr("Mark as ham…"))


def _why_empty(scope: Scope, text: str) -> str:
    if text.strip():
        return tr("No name here holds what you searched for. On this page, the search looks only at the names.")
    return tr("None of the mail came through a mailing list.") if scope is Scope.LIST else tr("Nothing here.")
