"""The page that lists the user's rules."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from nbmail.gui.categories.rule_dialog import SCOPE_TITLES, RuleDialog
from nbmail.gui.parts.swatches import dot
from nbmail.gui.state.session import Session
from nbmail.gui.titles import VERDICT_TITLES
from nbmail.gui.widgets import STRETCH, Sheet, button, column, label, row, set_up_table
from nbmail.library.changes.categories import removing_rules
from nbmail.library.definitions import Rule
from nbmail.library.judging.rules import AppliedDefinitions
from nbmail.wording import numeral, sentences, tr


class RulesPage(Sheet):
    """Lists the rules with how much mail each decides, and adds and removes them."""

    wants_mail_of = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: AppliedDefinitions | None = None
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
        add = button(tr("Add a rule…"), lambda: RuleDialog(session, {}, self).open())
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
        applied = self._session.snapshot.applied
        if not self.isVisible() or applied is self._shown:
            return
        self._shown, definitions = applied, applied.definitions
        deciding = np.concatenate([applied.verdict_rules, applied.category_rules])
        totals = np.bincount(deciding + 1, minlength=len(definitions.rules) + 1)[1:]  # -1 stands for no rule
        counts = dict(zip(definitions.rules, totals, strict=True))
        self.rules = sorted(definitions.rules, key=lambda rule: (rule.pattern, rule.scope, not rule.verdict))
        self.table.setRowCount(len(self.rules))
        for place, rule in enumerate(self.rules):
            if rule.verdict:
                outcome = QTableWidgetItem(VERDICT_TITLES[rule.verdict])
            else:
                category = definitions.categories[rule.category]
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
        if rules := self._selected():
            self._session.committer.commit(removing_rules(rules), self._session.committer.announce)
