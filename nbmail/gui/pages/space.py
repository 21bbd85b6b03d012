"""The page "Space used", which shows what takes the space, and leads to that mail."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from nbmail.gui import theme
from nbmail.gui.language import in_its_direction
from nbmail.gui.mail.message_model import ROOT, Index
from nbmail.gui.parts.row_table import RowTable
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import (
    LEFT,
    RIGHT,
    Sheet,
    as_tooltip,
    button,
    column,
    draw_text,
    fill_rounded,
    label,
    row,
    set_up_table,
)
from nbmail.library.browse import searching
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.space import Aspect, Portion, SpaceUse, space_use
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.text import one_line
from nbmail.wording import file_size, numeral, sentences, tr

_NAME, _SIZE, _SHARE, _MESSAGES = _COLUMNS = range(4)


class PortionModel(QAbstractTableModel):
    """Presents the portions of one aspect as a table."""

    def __init__(self, aspect: Aspect, parent: "PortionTable") -> None:
        super().__init__(parent)
        self._aspect = aspect
        self._use: SpaceUse | None = None
        self.portions: list[Portion] = []

    def show(self, use: SpaceUse) -> None:
        self.beginResetModel()
        self._use, self.portions = use, use.portions[self._aspect]
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.portions)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return (self._aspect.heading, tr("Size"), tr("Share"), tr("Messages"))[section]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return LEFT if section == _NAME else RIGHT
        return None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not (index.isValid() and self._use):
            return None
        portion = self.portions[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            numbers = file_size(portion.size), self._use.share_of(portion.size), numeral(portion.messages)
            return (in_its_direction(one_line(portion.title)), *numbers)[index.column()]
        return as_tooltip(portion.name) if role == Qt.ItemDataRole.ToolTipRole and "@" in portion.name else None


class PortionTable(RowTable):
    """Shows the portions of one aspect as bars, and emits `chosen` with one on Enter or a click."""

    chosen = Signal(object)
    focused = Signal()

    def __init__(self, aspect: Aspect) -> None:
        super().__init__(_NAME)
        self.rows = PortionModel(aspect, self)
        self.setModel(self.rows)
        self.setItemDelegate(_BarDelegate(self))
        set_up_table(self, aspect.heading)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        header = self.horizontalHeader()
        header.setSortIndicatorShown(False)
        header.setSectionsClickable(False)
        header.setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        for at, widest in ((_SIZE, file_size(888)), (_SHARE, ">99%"), (_MESSAGES, numeral(888_888))):
            texts = widest, self.rows.headerData(at, Qt.Orientation.Horizontal)
            header.resizeSection(at, max(map(self.fontMetrics().horizontalAdvance, texts)) + 24)
        self.enter_pressed.connect(self._choose)
        self.clicked.connect(self._choose)

    def show_use(self, use: SpaceUse) -> None:
        """Show new numbers. A row that the user has moved to stays the current one."""
        name = self.rows.portions[self.position].name if self.position > 0 else None
        self.rows.show(use)
        self.go_to(next((at for at, portion in enumerate(self.rows.portions) if portion.name == name), 0))

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Hide the less telling numbers in a narrow table, to make room for the names."""
        super().resizeEvent(event)
        letters = self.width() / self.fontMetrics().horizontalAdvance("m")
        self.setColumnHidden(_SHARE, letters < 34)
        self.setColumnHidden(_MESSAGES, letters < 26)

    def _choose(self) -> None:
        if self.position >= 0:
            self.chosen.emit(self.rows.portions[self.position])


class _BarDelegate(QStyledItemDelegate):
    """Draws the cells, with a bar below each name. The largest portion's bar fills its cell."""

    def __init__(self, table: PortionTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, portions = theme.colours(), self._table.rows.portions
        # Each table has a selected row, but Enter goes to only one.
        is_current = option.state & QStyle.StateFlag.State_Selected and self._table.hasFocus()
        painter.fillRect(option.rect, QColor(colours.selected if is_current else colours.base))
        area = option.rect.adjusted(8, 0, -8, -5)
        text = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideRight, area.width())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if index.column() == _NAME:
            length = area.width() * portions[index.row()].size / max(portions[0].size, 1)
            fill_rounded(painter, QRectF(area.left(), area.bottom(), max(length, 2), 4), colours.accent, 2)
            draw_text(painter, area, text, colours.text)
        else:
            draw_text(painter, area, text, colours.text if index.column() == _SIZE else colours.faint, RIGHT)
        painter.restore()


class SpacePage(Sheet):
    """Shows the total, and a table for each aspect."""

    wants_search = Signal(str)
    """Emitted with a search whose mail is to be listed, the largest first."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._jobs = session, session.new_queue()
        self._counted = session.snapshot
        self.text = ""
        """The search text. Only the mail that it finds is counted."""
        self._counted_text = ""
        self.total, self.remark = label(scale=1.2, bold=True), label(faint=True)
        self.largest_button = button(tr("Show the largest messages"), self._show_largest)
        self.tables = {aspect: PortionTable(aspect) for aspect in Aspect}
        self.table = self.tables[Aspect.KIND]
        """The table that had the focus last."""
        words = column(self.total, self.remark, spacing=2)
        top = row(words, self.largest_button, margins=(9, 6))
        top.setStretchFactor(words, 1)
        left = column(self.tables[Aspect.KIND], self.tables[Aspect.YEAR])
        tables = row(left, self.tables[Aspect.SENDER], spacing=16)
        self.setLayout(page := column(top, tables, margins=(4, 4), spacing=4))
        page.setStretchFactor(tables, 1)
        for table in self.tables.values():
            table.chosen.connect(lambda portion: self.wants_search.emit(portion.search(self._counted_text)))
            table.focused.connect(partial(self._note_focus, table))
        session.scored.connect(self._follow_mail)

    def refresh(self) -> None:
        """Count again in the background."""
        snapshot, text = self._session.snapshot, self.text

        def done(found: tuple[SpaceUse, list[str]]) -> None:
            use, remarks = found
            self._counted_text = text
            self.total.setText(use.total)
            self.remark.setText(sentences(use.remark_on_copies, *remarks))
            self.largest_button.setEnabled(bool(use.messages))
            for table in self.tables.values():
                table.show_use(use)

        self._counted = snapshot
        self._jobs.run_latest(partial(_count, self._session.library, snapshot, text), done)

    def move_by(self, step: int) -> None:
        self.table.go_to(self.table.position + step)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_mail()

    def _note_focus(self, table: PortionTable) -> None:
        self.table = table

    def _show_largest(self) -> None:
        self.wants_search.emit(self._counted_text)

    def _follow_mail(self) -> None:
        """Count again if the mail has changed, or the verdicts that the search asks for may have."""
        now, counted = self._session.snapshot, self._counted
        has_changed = (
            now is not counted if searching.depends_on_state(self.text) else now.catalog is not counted.catalog
        )
        if has_changed and self.isVisible():
            self.refresh()


def _count(library: Library, snapshot: Snapshot, text: str, task: Task) -> tuple[SpaceUse, list[str]]:
    """Sum up the mail that a search finds, and say what the sums may lack."""
    catalog, remarks = snapshot.catalog, searching.remarks_on(snapshot, text)
    if text.strip():
        remarks.insert(0, tr("Only the mail that your search finds is counted."))
    if unsearched := int(np.count_nonzero(searching.unsearched_rows(library, snapshot, text, task))):
        remarks.append(searching.remark_on_unsearched(unsearched))
    if catalog.unfinished_sources:
        remarks.append(tr("Some of the mail is not read yet."))
    copies = np.flatnonzero(searching.matching(library, snapshot, text, task)[catalog.copy_rows])
    return space_use(library, catalog, copies), remarks
