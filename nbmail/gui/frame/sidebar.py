"""The sidebar, which lists the views, pages, categories, saved searches, sources and folders with their counts."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from nbmail.gui.frame.sidebar_delegate import COLOUR, COUNT, IS_UNFOLDED, KEY, SidebarDelegate
from nbmail.gui.titles import TITLES, Destination, InCategory, Page, SavedSearch
from nbmail.gui.widgets import as_tooltip
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import View, view_counts
from nbmail.library.catalog import Catalog, Place
from nbmail.library.changes.categories import KEYED
from nbmail.library.definitions import Category
from nbmail.mail.text import one_line
from nbmail.wording import numeral, tr, tr_count

_MOST_CATEGORIES = 12
_MAIL = (View.ALL, View.NEW, View.FILED, View.UNSURE, View.SPAM, View.HAM)
RARE: tuple[View | Page, ...] = (View.LABELLED, Page.SENDERS, Page.SPACE, Page.RULES, Page.MODEL)
"""The destinations that are folded under "More"."""
FIXED: list[View | Page] = [View.REVIEW, *_MAIL, *RARE, View.TO_SORT]
"""The destinations that can always be reached, in their order on screen."""
_ONCE_FILLED = (View.NEW,)
"""The views that appear once they hold mail."""


class Sidebar(QTreeWidget):
    """Lists the destinations, and emits `chosen` with the one that the user picks.

    What few users need is hidden until they ask for it or go there. `shows_more` unfolds the rare destinations.
    """

    chosen = Signal(object)

    def __init__(self, shows_more: QAction) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setAccessibleName(tr("Views and folders"))
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setItemDelegate(SidebarDelegate(self))
        self.setMinimumWidth(150)
        self.items: dict[Destination, QTreeWidgetItem] = {}
        self._destinations: dict[int, Destination] = {}
        self._catalog: Catalog | None = None
        self._place_counts: dict[Place, int] = {}
        """The count that each source and folder shows."""
        self.items[View.REVIEW] = QTreeWidgetItem(self, [TITLES[View.REVIEW]])
        self._add_section(tr("Mail"), *_MAIL)
        self.rare_heading = self._add_section(tr("More"), *RARE)
        self._categories_heading = self._add_section(tr("Categories"), View.TO_SORT)
        for item in (
            self._categories_heading,
            *(self.items[view] for view in (View.TO_SORT, View.FILED, *_ONCE_FILLED)),
        ):
            item.setHidden(True)
        self._shows_more = shows_more
        shows_more.toggled.connect(self._fold_rare)
        self._fold_rare(shows_more.isChecked())
        self._more = self._add_heading("")
        self._more.setHidden(True)
        self._shows_all_categories = False
        self._searches_heading = self._add_heading(tr("Saved searches"))
        self._searches_heading.setHidden(True)
        self._sources_heading = self._add_heading(tr("Sources"))
        self._categories: list[Category] = []
        self._destinations = {id(item): destination for destination, item in self.items.items()}
        self.setCurrentItem(self.items[View.ALL])
        self.currentItemChanged.connect(lambda *_: self.chosen.emit(self.destination or View.ALL))

    @property
    def destination(self) -> Destination | None:
        return self._destinations.get(id(self.currentItem()))

    @property
    def source(self) -> Path | None:
        """The source that is current, or that holds the current folder."""
        destination = self.destination
        return destination.source if isinstance(destination, Place) else None

    def go_to(self, destination: Destination) -> None:
        """Make a destination current and emit `chosen`, even if it was current already."""
        self.point_at(destination)
        self.chosen.emit(destination)

    def point_at(self, destination: Destination) -> None:
        """Make a destination current without emitting `chosen`."""
        self._reveal(destination)
        with QSignalBlocker(self):
            self.setCurrentItem(self.items[destination])

    def show_counts(self, snapshot: Snapshot) -> None:
        """Update the views' counts, and the sources and folders if the catalog is new."""
        for view, count in view_counts(snapshot).items():
            if view in self.items:
                self._set_count(view, count)
            if count and view in _ONCE_FILLED:
                self._reveal(view)
        self.items[View.FILED].setHidden(not snapshot.digest.extent.accounts and self.destination is not View.FILED)
        self._show_categories(snapshot)
        if snapshot.catalog is not self._catalog:
            self._catalog = snapshot.catalog
            self._show_places(snapshot.catalog)

    def show_searches(self, searches: Mapping[str, str]) -> None:
        """List the saved searches. `searches` maps each name to its text."""
        items = {SavedSearch(name, text): QTreeWidgetItem([name]) for name, text in searches.items()}
        for search, item in items.items():
            item.setToolTip(0, as_tooltip(search.text))
        self._searches_heading.setHidden(not items)
        self._replace_items(SavedSearch, items.items(), self._sources_heading)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        if item is self.rare_heading:
            self._shows_more.toggle()
        elif item is self._more:
            self._shows_all_categories = not self._shows_all_categories
            self._fold_categories()
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Show the hidden categories when Down is pressed on the last visible one."""
        last_shown = [InCategory(category.number) for category in self._categories[_MOST_CATEGORIES - 1 :][:1]]
        if event.key() == Qt.Key.Key_Down and self.destination in last_shown:
            self._shows_all_categories = True
            self._fold_categories()
        super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Turn off Qt's search by typing, since letters are shortcuts."""

    def _add_section(self, title: str, *destinations: View | Page) -> QTreeWidgetItem:
        """Add a heading with these destinations under it, and return the heading."""
        heading = self._add_heading(title)
        for destination in destinations:
            self.items[destination] = QTreeWidgetItem(self, [TITLES[destination]])
        return heading

    def _reveal(self, destination: Destination) -> None:
        if destination in RARE:
            self._shows_more.setChecked(True)
        elif isinstance(destination, View):
            self.items[destination].setHidden(False)
        if destination is View.TO_SORT:
            self._categories_heading.setHidden(False)

    def _fold_rare(self, is_unfolded: bool) -> None:
        """Show or hide the rare destinations. Hiding the current one leads to All."""
        if not is_unfolded and self.destination in RARE:
            self.go_to(View.ALL)
        self.rare_heading.setData(0, IS_UNFOLDED, is_unfolded)
        for destination in RARE:
            self.items[destination].setHidden(not is_unfolded)

    def _add_heading(self, title: str) -> QTreeWidgetItem:
        heading = QTreeWidgetItem(self, [title])
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        return heading

    def _show_categories(self, snapshot: Snapshot) -> None:
        if (categories := list(snapshot.definitions.categories.values())) != self._categories:
            self._categories = categories
            items = {InCategory(category.number): QTreeWidgetItem([category.name]) for category in categories}
            for at, (category, item) in enumerate(zip(categories, items.values(), strict=True)):
                item.setData(0, COLOUR, category.colour)
                item.setData(0, KEY, str(at + 1) if at < KEYED else "")
            self._replace_items(InCategory, items.items(), self._more)
            self._fold_categories()
            self._reveal(View.TO_SORT)
        for category in categories:
            self._set_count(InCategory(category.number), snapshot.category_counts[category.number])

    def _fold_categories(self) -> None:
        """Hide or show the end of a long list of categories, which would push the sources out of sight."""
        rest = self._categories[_MOST_CATEGORIES:]
        for category in rest:
            self.items[InCategory(category.number)].setHidden(not self._shows_all_categories)
        self._more.setHidden(not rest)
        self._more.setText(
            0, tr("Show fewer") if self._shows_all_categories else tr("Show {count:,} more", count=len(rest))
        )

    def _replace_items(
        self, kind: type, new: Collection[tuple[Destination, QTreeWidgetItem]], above: QTreeWidgetItem
    ) -> None:
        """Replace the items of one kind of destination."""
        with self._keeping_position():
            for old in [destination for destination in self.items if isinstance(destination, kind)]:
                self.takeTopLevelItem(self.indexOfTopLevelItem(self.items.pop(old)))
            self.insertTopLevelItems(self.indexOfTopLevelItem(above), [item for _, item in new])
            self.items.update(new)

    @contextlib.contextmanager
    def _keeping_position(self) -> Iterator[None]:
        """Keep what is current and scrolled to while `items` changes. If the current one is gone, go to All."""
        current, scrolled = self.destination, self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.setCurrentItem(self.items[View.ALL])  # or Qt would move it along as each item goes
            yield
            self._destinations = {id(item): destination for destination, item in self.items.items()}
            self.setCurrentItem(self.items.get(current or View.ALL, self.items[View.ALL]))
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        if current not in self.items:
            self.go_to(View.ALL)

    def _set_count(self, destination: Destination, count: int) -> None:
        item = self.items[destination]
        item.setData(0, COUNT, numeral(count))
        item.setData(
            0, Qt.ItemDataRole.AccessibleDescriptionRole, tr_count("{count} message", "{count} messages", count)
        )

    def _show_places(self, catalog: Catalog) -> None:
        """Bring the sources and folders up to date."""
        counts = catalog.folder_counts
        if counts.keys() != self._place_counts.keys():
            with self._keeping_position():
                self._rebuild_places(counts)
        # While a layout is pending, Qt does not search its rows for each item that changes.
        self.scheduleDelayedItemsLayout()
        for place, count in counts.items():
            if count != self._place_counts.get(place):
                self._set_count(place, count)
        self._place_counts = counts
        for source, state in catalog.sources.items():
            item = self.items[Place(source)]
            item.setText(0, "⚠ " * bool(state.omissions) + one_line(source.name or str(source)))
            item.setToolTip(0, as_tooltip("\n".join(map(one_line, [str(source), *state.problems[:3]]))))

    def _rebuild_places(self, counts: dict[Place, int]) -> None:
        """Replace the items of all sources and folders, keeping collapsed those that were.

        The tree is built outside the widget, since Qt visits every expanded item for each row inserted into it.
        """
        old = {place: self.items.pop(place) for place in self._place_counts}
        collapsed = {place for place, item in old.items() if item.childCount() and not item.isExpanded()}
        sources = [place for place in old | counts if place.folder is None and place in counts]
        first = self.topLevelItemCount() - sum(place.folder is None for place in old)
        while self.topLevelItemCount() > first:
            self.takeTopLevelItem(self.topLevelItemCount() - 1)

        new = _folder_tree(counts)
        self.items.update(new.items())
        for place, count in counts.items():
            self._set_count(place, count)
        self._place_counts = counts
        self.addTopLevelItems([new[source] for source in sources])
        self.scheduleDelayedItemsLayout()
        for place, item in new.items():
            if item.childCount() and place not in collapsed:
                item.setExpanded(True)
        for source in sources:
            # A source's only folder would just repeat the source's row.
            if new[source].childCount() == 1 and (only := new[source].child(0)) and not only.childCount():
                only.setHidden(True)


def _folder_tree(places: Collection[Place]) -> dict[Place, QTreeWidgetItem]:
    """Make an item for each place, with each folder under its parent and in order among its siblings."""
    names = {place: one_line((place.folder or "").rpartition("/")[2]) for place in places}
    items = {place: QTreeWidgetItem([name]) for place, name in names.items()}
    for place in sorted(places, key=lambda place: (_name_order(names[place]), place.folder or "")):
        if place.folder is not None:
            above, slash, _ = place.folder.rpartition("/")
            items[Place(place.source, above if slash else None)].addChild(items[place])
    return items


def _name_order(name: str) -> tuple[bool, str]:
    """Give the sort key of a folder: the inbox first, then by name."""
    return name.casefold() != "inbox", name.casefold()
