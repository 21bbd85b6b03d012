"""Views, pages, sources and folders, with live counts."""

import enum
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from nbmail.gui import theme
from nbmail.gui.mail.message_model import Index
from nbmail.gui.widgets import as_tooltip
from nbmail.library.browse.catalog import Catalog, Place
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import View, view_counts
from nbmail.mail.text import one_line


class Page(enum.Enum):
    SENDERS = "Senders"
    MODEL = "Model"


Destination = View | Page | Place

_COUNT = Qt.ItemDataRole.UserRole
_SECTIONS: dict[str, tuple[View | Page, ...]] = {
    "Mail": (View.ALL, View.UNSURE, View.SPAM, View.HAM, View.LABELLED),
    "Teach": (View.REVIEW, View.DOUBTED, Page.SENDERS, Page.MODEL),
}
FIXED = [destination for section in _SECTIONS.values() for destination in section]


class Sidebar(QTreeWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setAccessibleName("Views and folders")
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setItemDelegate(_Painter(self))
        self.setMinimumWidth(150)
        self.items: dict[Destination, QTreeWidgetItem] = {}
        self._catalog: Catalog | None = None
        for title, destinations in _SECTIONS.items():
            self._add_heading(title)
            for destination in destinations:
                self.items[destination] = QTreeWidgetItem(self, [destination.value])
        self._add_heading("Sources")
        self.setCurrentItem(self.items[View.ALL])
        self.currentItemChanged.connect(lambda *_: self.chosen.emit(self.destination or View.ALL))

    @property
    def destination(self) -> Destination | None:
        return next((destination for destination, item in self.items.items() if item is self.currentItem()), None)

    @property
    def source(self) -> Path | None:
        destination = self.destination
        return destination.source if isinstance(destination, Place) else None

    def go_to(self, destination: Destination) -> None:
        """Also tells of it if it is current already."""
        self.point_at(destination)
        self.chosen.emit(destination)

    def point_at(self, destination: Destination) -> None:
        self.blockSignals(True)
        self.setCurrentItem(self.items[destination])
        self.blockSignals(False)

    def count_of(self, destination: Destination) -> str:
        return str(self.items[destination].data(0, _COUNT) or "")

    def show_counts(self, snapshot: Snapshot) -> None:
        for view, count in view_counts(snapshot).items():
            if view in self.items:
                self._set_count(view, count)
        if snapshot.catalog is not self._catalog:
            self._catalog = snapshot.catalog
            self._show_places(snapshot.catalog)

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands."""

    def _add_heading(self, title: str) -> None:
        QTreeWidgetItem(self, [title]).setFlags(Qt.ItemFlag.NoItemFlags)

    def _set_count(self, destination: Destination, count: int) -> None:
        item = self.items[destination]
        item.setData(0, _COUNT, f"{count:,}")
        item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, f"{count:,} messages")

    def _show_places(self, catalog: Catalog) -> None:
        counts, current = catalog.folder_counts, self.destination
        self.blockSignals(True)
        for place in [key for key in reversed(self.items) if isinstance(key, Place) and key not in counts]:
            item = self.items.pop(place)
            (item.parent() or self.invisibleRootItem()).removeChild(item)
        new = [place for place in counts if place not in self.items]
        for place in sorted(new, key=lambda place: -1 if place.folder is None else len(place.folder)):  # parents first
            self._add_place(place)
        for place, count in counts.items():
            self._set_count(place, count)
        for source, state in catalog.sources.items():
            item = self.items[Place(source)]
            item.setText(0, "⚠ " * bool(state.problems) + one_line(source.name or str(source)))
            item.setToolTip(0, as_tooltip("\n".join(map(one_line, [str(source), *state.problems]))))
            # One folder says no more than its source does.
            for child in _children(item):
                child.setHidden(item.childCount() == 1 and not child.childCount())
        self.blockSignals(False)
        if current not in self.items:
            self.go_to(View.ALL)

    def _add_place(self, place: Place) -> None:
        if place.folder is None:
            self.items[place] = QTreeWidgetItem(self)
            self.items[place].setExpanded(True)
            return
        above, _, name = place.folder.rpartition("/")
        parent = self.items[Place(place.source, above if "/" in place.folder else None)]
        self.items[place] = item = QTreeWidgetItem([one_line(name)])
        key = _name_order(item.text(0))
        parent.insertChild(sum(_name_order(child.text(0)) < key for child in _children(parent)), item)
        item.setExpanded(True)


def _children(item: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    return [child for at in range(item.childCount()) if (child := item.child(at))]


def _name_order(name: str) -> tuple[bool, str]:
    return name.casefold() != "inbox", name.casefold()


class _Painter(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, option.fontMetrics.height() + (10 if index.flags() else 16))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, depth, above = theme.colours(), 0, index.parent()
        while above.isValid():
            depth, above = depth + 1, above.parent()
        painter.save()
        painter.fillRect(option.rect, QColor(colours.window))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            has_focus = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QColor(colours.accent if has_focus else colours.selected))
            painter.setBrush(QColor(colours.selected))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        area, count = option.rect.adjusted(8 + 12 * depth, 0 if index.flags() else 8, -8, 0), index.data(_COUNT) or ""
        painter.setPen(QColor(colours.faint))
        painter.drawText(area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, count)
        if index.flags():
            painter.setPen(QColor(colours.text))
        else:
            font = painter.font()
            font.setBold(True)
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)
        room = area.width() - option.fontMetrics.horizontalAdvance(count) - 8
        text = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideMiddle, room)
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
        painter.restore()
