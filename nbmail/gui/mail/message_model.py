"""The table model of the message list. A row's text is fetched only when it comes into view."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from nbmail.engine.arrays import NAMES, UNLABELLED, Ints
from nbmail.errors import NbmailError
from nbmail.gui.language import local_time
from nbmail.gui.titles import VERDICT_TITLES
from nbmail.gui.widgets import as_tooltip
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.triage import OfferedGroup
from nbmail.library.browse.views import Selection, View
from nbmail.library.catalog import Summary, summaries
from nbmail.library.definitions import NO_CATEGORY, Category
from nbmail.library.library import Library
from nbmail.wording import Translated, file_size, percent, sentences, tr

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
COLUMN_TITLES = Translated(
    lambda: {
        "verdict": tr("Verdict"),
        "score": tr("Score"),
        "sender": tr("Sender"),
        "subject": tr("Subject"),
        "date": tr("Date"),
        "size": tr("Size"),
    }
)
COLUMNS = ("verdict", "score", "sender", "subject", "date", "size")
VERDICT, SCORE, SENDER, SUBJECT, DATE, SIZE = range(6)

_FETCHED_AT_ONCE = 64
"""About two screenfuls, so that scrolling seldom needs a query."""
_MOST_CACHED = 5000
"""Bounds the memory that scrolling through a large mailbox takes."""
_NOTHING = Summary(b"", "", "", "", None, 0, False, None)


class ShownCategory(NamedTuple):
    category: Category
    is_own: bool
    is_sure: bool

    @property
    def description(self) -> str:
        name = self.category.name
        if self.is_own:
            return tr("You put it in {name}.", name=name)
        return tr("It is sorted into {name}.", name=name) if self.is_sure else tr("It may be {name}.", name=name)


class Row(NamedTuple):
    """What the list shows of one message."""

    summary: Summary
    verdict: str
    """Empty until the message is scored."""
    is_labelled: bool
    score: float | None
    problem: str
    """What is wrong with the message, or with reading its row."""
    category: ShownCategory | None = None
    rule: str | None = None
    """The rule that gives it its verdict."""
    aside: str = ""
    """A remark beside the subject: the size of its group, or where it was filed."""

    def text(self, column: int) -> str:
        """Return the text of one cell."""
        summary = self.summary
        if column == VERDICT:
            return ("✓ " if self.is_labelled else "") + VERDICT_TITLES.get(self.verdict, "")
        if column == SCORE:
            return "" if self.score is None else percent(self.score)
        if column == SENDER:
            return summary.sender_name or summary.sender
        if column == SUBJECT:
            return f"⚠ {summary.subject or self.problem}" if self.problem else summary.subject or tr("(no subject)")
        if column == SIZE:
            return file_size(summary.size) if summary.id else ""
        return local_time(summary.date)


class MessageModel(QAbstractTableModel):
    """Presents a list of message numbers as a table, with the verdicts of the latest snapshot."""

    def __init__(self, library: Library, snapshot: Snapshot, parent: QObject) -> None:
        super().__init__(parent)
        self._library, self._snapshot = library, snapshot
        self.numbers: Ints = np.zeros(0, np.int64)
        self.rows: Ints = np.zeros(0, np.int64)
        """Each position's row in the catalog, or -1."""
        self.view = View.ALL
        """The view that the rows belong to. The page's query is ahead of it while new rows are being selected."""
        self.filed: dict[bytes, str] = {}
        self.groups: Mapping[int, OfferedGroup] = {}
        self.unsearched = 0
        self.remarks: Sequence[str] = ()
        self._summaries: dict[int, Summary] = {}

    @property
    def selection(self) -> Selection:
        return Selection(self.numbers, self.groups, self.unsearched, self.remarks)

    def show(self, selection: Selection, view: View) -> None:
        """Replace the rows with these messages of a view."""
        self.beginResetModel()
        (self.numbers, self.groups, self.unsearched, self.remarks), self.view = selection, view
        self.rows = self._snapshot.catalog.rows_of(self.numbers)
        self.endResetModel()

    def leave_group(self, number: int) -> None:
        """Make a row stand for its own message only, and no longer for its group."""
        self.groups = {other: group for other, group in self.groups.items() if other != number}
        self.rescore(self._snapshot)

    def append(self, numbers: Ints) -> None:
        if len(numbers):
            self.beginInsertRows(ROOT, len(self.numbers), len(self.numbers) + len(numbers) - 1)
            self.numbers = np.concatenate([self.numbers, numbers])
            self.rows = np.concatenate([self.rows, self._snapshot.catalog.rows_of(numbers)])
            self.endInsertRows()

    def rescore(self, snapshot: Snapshot) -> None:
        """Show a newer snapshot's verdicts and scores, without moving any row."""
        if snapshot.catalog is not self._snapshot.catalog:
            self.rows = snapshot.catalog.rows_of(self.numbers)
        self._snapshot = snapshot
        if len(self.numbers):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.numbers) - 1, len(COLUMNS) - 1))

    def show_filed(self, folders: dict[bytes, str]) -> None:
        """Show beside each subject the folder that the message was filed in. `folders` is by message id."""
        if folders != self.filed:
            self.filed = folders
            self.rescore(self._snapshot)

    def row_at(self, position: int) -> Row:
        """Return what the list shows at a position. A message that cannot be read gets a row that says why."""
        snapshot, row = self._snapshot, int(self.rows[position])
        try:
            summary = self._summary(position) if row >= 0 else None
        except NbmailError as error:
            return Row(_NOTHING, "", False, None, str(error))
        if not summary:
            return Row(_NOTHING, "", False, None, tr("This message is no longer in its source."))
        is_labelled = snapshot.labels[row] != UNLABELLED
        score = snapshot.score_of(row)
        rule = snapshot.judge.rule(row)
        is_judged = is_labelled or rule or snapshot.scored[row] or score is not None
        verdict = NAMES[snapshot.verdicts[row]] if is_judged else ""
        problem = summary.problem.sentence if summary.problem else ""
        aside = self._aside(int(self.numbers[position]), summary)
        return Row(summary, verdict, is_labelled, score, problem, self._category_of(row), rule, aside)

    def _aside(self, number: int, summary: Summary) -> str:
        if group := self.groups.get(number):
            return tr("and {count:,} like it", count=group.size - 1)
        return tr("filed in {folder}", folder=folder) if (folder := self.filed.get(summary.id)) else ""

    def _category_of(self, row: int) -> ShownCategory | None:
        """Return a row's category. In To sort, a row without one shows the best guess, even if that is unsure."""
        snapshot, categories = self._snapshot, self._snapshot.definitions.categories
        if categories and (category := categories.get(int(snapshot.categories[row]))):
            return ShownCategory(category, bool(snapshot.applied.assigned[row] != NO_CATEGORY), True)
        guess = categories.get(int(snapshot.guessed.categories[row])) if self.view is View.TO_SORT else None
        return guess and ShownCategory(guess, False, False)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.numbers)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return COLUMN_TITLES[COLUMNS[section]]
        return None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not index.isValid():
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return self.row_at(index.row()).text(index.column())
        if role == Qt.ItemDataRole.AccessibleDescriptionRole and index.column() == SUBJECT:
            row = self.row_at(index.row())
            return sentences(row.category.description if row.category else "", row.aside) or None
        if role == Qt.ItemDataRole.ToolTipRole:
            row = self.row_at(index.row())
            tips = {
                VERDICT: tr("Your label") if row.is_labelled else row.rule or tr("The model's verdict"),
                SCORE: tr("The chance that it is spam, going by your other labels")
                if row.is_labelled
                else tr("The chance that it is spam"),
                SENDER: row.summary.sender,
                SUBJECT: "\n".join(
                    filter(None, (row.summary.subject, row.problem, row.category and row.category.description))
                ),
            }
            return as_tooltip(tips.get(index.column(), ""))
        return None

    def _summary(self, position: int) -> Summary | None:
        """Return a message's summary, fetching its neighbours' with it if it is not cached."""
        number = int(self.numbers[position])
        if number not in self._summaries:
            if len(self._summaries) > _MOST_CACHED:
                self._summaries.clear()
            start = position - position % _FETCHED_AT_ONCE
            self._summaries |= summaries(self._library, self.numbers[start : start + _FETCHED_AT_ONCE].tolist())
        return self._summaries.get(number)
