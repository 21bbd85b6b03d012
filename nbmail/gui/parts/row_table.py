"""A table in which several rows can be selected, with the mouse or the keyboard."""

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QTableView

from nbmail.engine.arrays import Ints
from nbmail.gui.widgets import ENTER_KEYS

_MOVING_KEYS = {Qt.Key[f"Key_{name}"] for name in "Up Down Left Right PageUp PageDown Home End".split()}


class RowTable(QTableView):
    """Keeps the current row among the selected ones. A position is a row's place in the table."""

    enter_pressed = Signal()

    def __init__(self, main_column: int) -> None:
        """`main_column` is one that is never hidden."""
        super().__init__()
        self._main_column = main_column

    @property
    def position(self) -> int:
        return self.currentIndex().row()

    def selected_positions(self) -> Ints:
        """Return the selected positions in order. It reads ranges, since asking for each index is slow with many."""
        selection = self.selectionModel().selection()
        spans = [np.arange(span.top(), span.bottom() + 1) for span in map(selection.at, range(selection.count()))]
        return np.unique(np.concatenate(spans)) if len(spans) > 1 else spans[0] if spans else np.zeros(0, np.int64)

    def go_to(self, position: int) -> None:
        """Select the row at this position, or the nearest, and scroll to it."""
        if count := self.model().rowCount():
            index = self._index_at(min(max(position, 0), count - 1))
            flags = self.selectionModel().SelectionFlag
            self.selectionModel().setCurrentIndex(index, flags.ClearAndSelect | flags.Rows)
            self.scrollTo(index)

    def keyboardSearch(self, search: str) -> None:
        """Turn off Qt's search by typing: letters are shortcuts, and it would read every row."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.key() in ENTER_KEYS:
            self.enter_pressed.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and not shift:
            self.go_to(0 if event.key() == Qt.Key.Key_Home else self.model().rowCount())
        elif event.key() in _MOVING_KEYS:
            # With Ctrl, Qt would move to a row without selecting it.
            super().keyPressEvent(QKeyEvent(event.type(), event.key(), shift))
        else:
            super().keyPressEvent(event)
        self._keep_current_selected()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._keep_current_selected()

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Send Home and End to the first and the last row, where a table would stay in its row."""
        ends = {self.CursorAction.MoveHome: 0, self.CursorAction.MoveEnd: self.model().rowCount() - 1}
        return self._index_at(ends[action]) if action in ends else super().moveCursor(action, modifiers)

    def _index_at(self, position: int) -> QModelIndex:
        return self.model().index(position, self._main_column)

    def _keep_current_selected(self) -> None:
        """Make the nearest selected row current, so that a mark includes the row that is shown."""
        selected = self.selected_positions()
        if len(selected) and self.position not in selected:
            nearest = self._index_at(int(selected[np.abs(selected - self.position).argmin()]))
            self.selectionModel().setCurrentIndex(nearest, self.selectionModel().SelectionFlag.NoUpdate)
