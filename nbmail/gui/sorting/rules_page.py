"""All of the user's rules, in one place."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from nbmail.gui.sorting.rule_dialog import SCOPE_TITLES, RuleDialog
from nbmail.gui.sorting.swatches import dot
from nbmail.gui.state.session import Session
from nbmail.gui.state.sorter import Sorter
from nbmail.gui.widgets import STRETCH, Sheet, button, column, label, row, set_up_table
from nbmail.library.browse.sorted_mail import SortedMail
from nbmail.library.sorting import rule_changes
from nbmail.library.sorting.definitions import Rule
from nbmail.wording import Worded, numeral, sentences, tr

_VERDICT_TITLES = Worded(lambda: {"ham": tr("Good"), "spam": tr("Spam")})


class RulesPage(Sheet):
    """Lists the rules with how much mail each decides, and adds and removes them."""

    wants_mail_of = Signal(object)

    def __init__(self, session: Session, sorter: Sorter) -> None:
        super().__init__()
        self._session, self._sorter = session, sorter
        self._shown: SortedMail | None = None
        self.rules: list[Rule] = []
        self.table = QTableWidget(0, 4)
        self.table.setHorizontalHeaderLabels([tr("Mail from"), tr("Kind"), tr("Always"), tr("Messages")])
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        set_up_table(self.table, tr("Rules"))
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(False)
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("m" * 14))
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.buttons = button(tr("Show this mail"), self._show_mail), button(tr("Remove"), self._remove)
        add = button(tr("Add a rule…"), lambda: RuleDialog(session, sorter, {}, self).open())
        remark = sentences(
            tr("Press R on a message or a sender to make a rule."),
            tr("An address wins over a list, and a list over a domain."),
            tr("People you have written to are never called spam. That and “Good” do not hold for a forged sender."),
        )
        top = row(label(tr("Rules"), bold=True), STRETCH, add, *self.buttons, margins=(8, 6))
        self.setLayout(column(top, self.table, row(label(remark, faint=True), margins=(12, 8)), spacing=0))
        self.table.activated.connect(self._show_mail)
        session.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._remove()
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        now = self._session.snapshot.sorted
        if not self.isVisible() or now is self._shown:
            return
        self._shown, sorting, ruling = now, now.sorting, now.ruling
        deciding = np.concatenate([ruling.verdict_rules, ruling.category_rules])
        counts = dict(zip(sorting.rules, np.bincount(deciding + 1, minlength=len(sorting.rules) + 1)[1:], strict=True))
        self.rules = sorted(sorting.rules, key=lambda rule: (rule.pattern, rule.scope, not rule.verdict))
        self.table.setRowCount(len(self.rules))
        for place, rule in enumerate(self.rules):
            if rule.verdict:
                outcome = QTableWidgetItem(_VERDICT_TITLES[rule.verdict])
            else:
                category = sorting.categories[rule.category]
                outcome = QTableWidgetItem(dot(category.colour), category.name)
            name, kind, count = map(QTableWidgetItem, (rule.pattern, SCOPE_TITLES[rule.scope], numeral(counts[rule])))
            for at, item in enumerate((name, kind, outcome, count)):
                self.table.setItem(place, at, item)
        if not self._selected():
            self.table.selectRow(max(self.table.currentRow(), 0))
        for one in self.buttons:
            one.setEnabled(bool(self.rules))

    def _selected(self) -> list[Rule]:
        return [self.rules[index.row()] for index in self.table.selectionModel().selectedRows()]

    def _show_mail(self) -> None:
        if rules := self._selected():
            self.wants_mail_of.emit(rules[0])

    def _remove(self) -> None:
        sorter = self._sorter
        if rules := self._selected():
            sorter.change(lambda _: rule_changes.remove_rules(sorter.library, rules, sorter.history))
