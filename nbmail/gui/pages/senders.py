"""The Senders page, which ranks senders, mailing lists or domains, so that all their mail can be marked at once."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QAction, QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView

from nbmail.engine.arrays import Ints
from nbmail.gui import theme
from nbmail.gui.language import WIDEST_DATE, in_its_direction, local_day
from nbmail.gui.mail.mark_question import ask_to_mark
from nbmail.gui.mail.message_model import ROOT, Index
from nbmail.gui.parts.row_table import RowTable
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
from nbmail.library.browse.senders import Sender, SenderSet
from nbmail.library.definitions import Rule, Scope
from nbmail.wording import file_size, numeral, percent, tr, tr_count

_MOST_NAMED = 3


class _SenderColumn(NamedTuple):
    """A column of the table: its title, what it sorts by and what it shows."""

    title: Callable[[], str]
    key: Callable[[Sender], Any]
    text: Callable[[Sender], str]


_COLUMNS = (
    _SenderColumn(
        lambda: tr("Sender"), lambda sender: sender.title.casefold(), lambda sender: in_its_direction(sender.title)
    ),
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
    _SenderColumn(
        lambda: tr("Unsubscribe"),
        lambda sender: (sender.can_unsubscribe, sender.messages),
        lambda sender: tr("Possible") if sender.can_unsubscribe else "",
    ),
    _SenderColumn(
        lambda: tr("List id"),
        lambda sender: sender.origin.name,
        lambda sender: "" if sender.title == sender.origin.name else sender.origin.name,
    ),
)
_NAME, _MESSAGES, _SIZE, _LAST, _READ, _SPAM, _UNSURE, _LABELLED, _UNSUBSCRIBE, _LIST_ID = range(len(_COLUMNS))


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
        if index.isValid() and role == Qt.ItemDataRole.ToolTipRole and index.column() in (_NAME, _LIST_ID):
            sender = self.senders[index.row()]
            return as_tooltip("\n".join(dict.fromkeys([sender.title, sender.origin.name])))
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == _LIST_ID:
            return QColor(theme.colours().faint)
        return None


class SendersPage(Sheet):
    """Lists the senders, with buttons to show or to mark the selected ones' mail."""

    wants_mail_of = Signal(object)
    selection_changed = Signal()
    """Also emitted when the selected senders' numbers have changed."""

    def __init__(self, session: Session, make_rule: QAction, unsubscribe: QAction) -> None:
        super().__init__()
        self._session, self._jobs = session, session.new_queue()
        self._is_ranking = False
        self._counted_rules: tuple[Rule, ...] = ()
        """The rules that were in force when the shown numbers were counted."""
        self.text = ""
        """The search text. Only names that contain it are shown."""
        self.model = SenderModel(self)
        self.table = RowTable(_NAME)
        self.table.setModel(self.model)
        set_up_table(self.table, tr("Senders"))
        header = self.table.horizontalHeader()
        for at, one in enumerate(_COLUMNS):
            widest = {_SIZE: file_size(888), _LAST: local_day(WIDEST_DATE)}.get(at, "100%")
            header.resizeSection(at, max(map(self.fontMetrics().horizontalAdvance, (one.title(), widest))) + 30)
        for at in (_NAME, _LIST_ID):
            header.setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)
        header.moveSection(_LIST_ID, _NAME + 1)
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
        self.table.selectionModel().selectionChanged.connect(self._update_buttons)
        self.model.dataChanged.connect(self._update_buttons)
        self.table.enter_pressed.connect(self.show_mail)
        self.table.doubleClicked.connect(self.show_mail)
        session.scored.connect(self._recount)
        session.changed.connect(self._follow_rules)
        self._update_buttons()

    @property
    def selected(self) -> list[Sender]:
        return [self.model.senders[position] for position in self.table.selected_positions().tolist()]

    @property
    def current(self) -> Sender | None:
        """The selected sender, if there is only one. A rule and a way to unsubscribe belong to one."""
        return selected[0] if len(selected := self.selected) == 1 else None

    def selected_numbers(self) -> Ints:
        """Return the numbers of all the selected senders' messages."""
        catalog, selected = self._session.snapshot.catalog, self.selected
        return grouping.mail_of(catalog, SenderSet.of(selected)) if selected else np.zeros(0, np.int64)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._choose_columns()

    def refresh(self) -> None:
        """List the senders again in the background, in the order that the header shows."""
        header, snapshot, text = self.table.horizontalHeader(), self._session.snapshot, self.text
        key, scope = _COLUMNS[header.sortIndicatorSection()].key, Scope(self.grouping.currentData())
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

        def done(senders: list[Sender]) -> None:
            self._is_ranking = False
            self.model.show(senders, scope)
            self._choose_columns()
            show_or_hide(self.remark, "" if senders else _why_empty(scope, text))
            self.move_by(0)
            self._update_buttons()

        self._is_ranking, self._counted_rules = True, snapshot.definitions.rules
        self._jobs.run_latest(
            lambda _: sorted(
                grouping.senders(self._session.library, snapshot, scope, text), key=key, reverse=descending
            ),
            done,
        )

    def toggle_sort(self, column: int) -> None:
        """Sort by this column, or reverse the order if the table is sorted by it already."""
        header, orders = self.table.horizontalHeader(), Qt.SortOrder
        was_descending = header.sortIndicatorOrder() == orders.DescendingOrder
        descending = not was_descending if column == header.sortIndicatorSection() else column not in (_NAME, _LIST_ID)
        header.setSortIndicator(column, orders.DescendingOrder if descending else orders.AscendingOrder)

    def move_by(self, step: int) -> None:
        self.table.go_to(self.table.position + step)

    def show_mail(self) -> None:
        if selected := self.selected:
            self.wants_mail_of.emit(SenderSet.of(selected))

    def mark(self, name: str | None) -> None:
        """Ask whether to set or remove the label of all of the selected senders' mail."""
        if len(numbers := self.selected_numbers()):
            ask_to_mark(self, self._session, numbers, name, _whose_mail(self.selected))

    def _choose_columns(self) -> None:
        """Hide the less telling numbers in a narrow window, to make room for the names."""
        letters = self.width() / self.fontMetrics().horizontalAdvance("m")
        shows_lists = self.model.scope is Scope.LIST
        letters -= 20 if shows_lists else 0  # for the ids
        for at, least_letters in ((_UNSURE, 82), (_LABELLED, 82), (_SIZE, 56), (_READ, 56)):
            self.table.setColumnHidden(at, letters < least_letters)
        self.table.setColumnHidden(_LIST_ID, not shows_lists)

    def _follow_rules(self) -> None:
        """Count again when the rules change, since that changes verdicts without any scoring."""
        if self._session.snapshot.definitions.rules != self._counted_rules:
            self._recount()

    def _recount(self) -> None:
        """Update the counts without moving any row, so that the selection stays as it is."""
        shown, snapshot = self.model.senders, self._session.snapshot
        if not self.isVisible():
            return
        if self._is_ranking or not shown:
            self.refresh()
            return
        self._counted_rules, library, scope = snapshot.definitions.rules, self._session.library, self.model.scope

        def work(_: object) -> list[Sender]:
            now = {sender.origin.name: sender for sender in grouping.senders(library, snapshot, scope)}
            return [now.get(sender.origin.name, sender) for sender in shown]

        self._jobs.run_latest(work, self.model.show_counts)

    def _update_buttons(self) -> None:
        sender, count = self.current, sum(one.messages for one in self.selected)
        for one in (self.show_button, *self.mark_buttons.values()):
            one.setEnabled(bool(count))
        self.rule_button.setEnabled(bool(sender))
        self.unsubscribe_button.setEnabled(bool(sender and sender.can_unsubscribe))
        spam, ham = self.mark_buttons.values()
        spam.setText(tr("Mark {count:,} as spam…", count=count) if count else tr("Mark as spam…"))
        ham.setText(tr("Mark {count:,} as good…", count=count) if count else tr("Mark as good…"))
        self.selection_changed.emit()


def _whose_mail(selected: list[Sender]) -> str:
    """Say whose mail a mark is about, naming the first few."""
    names = ", ".join(sender.title[:200] for sender in selected[:_MOST_NAMED])
    if (more := len(selected) - _MOST_NAMED) <= 0:
        return tr("That is all the mail from {address}.", address=names)
    return tr_count(
        "That is all the mail from {names} and {count} other.",
        "That is all the mail from {names} and {count} others.",
        more,
        names=names,
    )


def _why_empty(scope: Scope, text: str) -> str:
    if text.strip():
        return tr("No name here holds what you searched for. On this page, the search looks only at the names.")
    return tr("None of the mail came through a mailing list.") if scope is Scope.LIST else tr("Nothing here.")
