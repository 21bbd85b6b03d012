"""A list of things to tick."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from nbmail.gui.parts.swatches import DOT_SIZE
from nbmail.gui.widgets import STRETCH, button, column, label, named, row
from nbmail.wording import tr


class CheckList(QWidget):
    """Shows a title, buttons for all and none, and the entries, which start ticked."""

    changed = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.list = named(QListWidget(), title)
        self.list.setIconSize(DOT_SIZE)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._entries: list[tuple[QListWidgetItem, Any]] = []
        every = button(tr("Select all"), lambda: self._tick_all(Qt.CheckState.Checked), flat=True)
        none = button(tr("None"), lambda: self._tick_all(Qt.CheckState.Unchecked), flat=True)
        heading = row(label(title, faint=True, wrap=False), STRETCH, every, none, spacing=0)
        self.setLayout(column(heading, self.list, spacing=2))
        self.list.itemChanged.connect(self.changed)

    def add(self, text: str, value: Any, icon: QIcon | None = None, is_ticked: bool = True) -> None:
        item = QListWidgetItem(icon or QIcon(), text)
        item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
        self.list.addItem(item)
        self._entries.append((item, value))

    def clear(self) -> None:
        self._entries.clear()
        self.list.clear()

    @property
    def ticked(self) -> list[Any]:
        return [value for item, value in self._entries if item.checkState() == Qt.CheckState.Checked]

    @property
    def unticked(self) -> list[Any]:
        return [value for item, value in self._entries if item.checkState() != Qt.CheckState.Checked]

    def _tick_all(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.list):
            for item, _ in self._entries:
                item.setCheckState(state)
        self.changed.emit()
