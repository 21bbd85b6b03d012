"""Let the user choose the order of the message list, and show that order in its header."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction

from nbmail.gui.mail.message_list import MessageList
from nbmail.gui.mail.message_model import COLUMNS
from nbmail.library.browse.views import Query, View


class ListOrder(QObject):
    """Follows the clicks on the header, the commands that sort, and the switch for the column of sizes."""

    chosen = Signal(object)
    """Emitted with the shown query in its new order."""

    def __init__(self, messages: MessageList, shows_size: QAction) -> None:
        super().__init__(messages)
        self._list, self._shows_size, self._query = messages, shows_size, Query()
        messages.horizontalHeader().sectionClicked.connect(self._sort_by_column)
        shows_size.toggled.connect(self._show_size)

    def show(self, query: Query) -> None:
        self._query, (name, descending) = query, query.order
        order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        self._list.horizontalHeader().setSortIndicator(COLUMNS.index(name) if name in COLUMNS else -1, order)
        self._list.show_size(self._shows_size.isChecked() or name == "size")

    def sort_by(self, name: str, descending: bool) -> None:
        """Sort by one of `Query.sort`'s keys. The digest keeps its own order."""
        if self._query.view is View.FILED:
            self.show(self._query)
            return
        if name == "size":
            self._shows_size.setChecked(True)
        view = View.SPAM if self._query.view is View.BORDERLINE else self._query.view
        self.chosen.emit(self._query._replace(view=view, sort=name, descending=descending))

    def toggle(self, name: str) -> None:
        """Sort by this key, or reverse the order if the list is sorted by it already."""
        starts_descending = name in ("verdict", "score", "date", "size", "marked")
        shown, descending = self._query.order
        self.sort_by(name, not descending if name == shown else starts_descending)

    def _sort_by_column(self, section: int) -> None:
        """Sort by a clicked column. A second click reverses that, and a third returns to the view's own order."""
        name = COLUMNS[section]
        starts_descending = name == "size"
        if name != self._query.sort:
            self.sort_by(name, starts_descending)
        elif self._query.descending == starts_descending:
            self.sort_by(name, not starts_descending)
        else:
            self.sort_by("", False)

    def _show_size(self, is_shown: bool) -> None:
        self._list.show_size(is_shown)
        if not is_shown and self._query.sort == "size":
            self.sort_by("", False)
