"""Choose a category by typing part of its name."""

from collections.abc import Callable, Collection

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from nbmail.gui.categories.overlay import Overlay
from nbmail.gui.parts.swatches import DOT_SIZE, dot
from nbmail.gui.widgets import ENTER_KEYS, announce, column, label, named
from nbmail.library.changes.categories import LONGEST_NAME
from nbmail.library.definitions import Category, folded
from nbmail.mail.text import one_line, wrap_long
from nbmail.wording import tr

_NAME = Qt.ItemDataRole.UserRole
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -10, Qt.Key.Key_PageDown: 10}


class CategoryPicker(Overlay):
    """Lists the categories that match what is typed, and calls `picked` with the name of the one that is chosen."""

    help_topic = "categories.md#categories"

    def __init__(
        self,
        parent: QWidget,
        question: str,
        categories: Collection[Category],
        picked: Callable[[str], object],
        likeliest: int | None = None,
        offers_new: bool = True,
    ) -> None:
        """The category with the number `likeliest` comes first."""
        super().__init__(parent, QSize(400, 400))
        self.setAccessibleName(question)
        self._categories = sorted(categories, key=lambda category: category.number != likeliest)
        self._picked, self._offers_new = picked, offers_new
        hint = tr("Type to find one, or to name a new one") if offers_new else tr("Type to find one")
        self.text = named(QLineEdit(placeholderText=hint, maxLength=LONGEST_NAME), hint)
        self.choices = named(QListWidget(), tr("Categories"))
        self.choices.setIconSize(DOT_SIZE)
        self.choices.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        heading = label(wrap_long(question, 24, " ", "\u200b"), bold=True)
        self.card.setLayout(column(heading, self.text, self.choices, margins=(16, 14)))
        self.card.setFocusProxy(self.text)
        self.text.textChanged.connect(self._filter)
        self.choices.itemClicked.connect(self._pick)
        self.choices.currentTextChanged.connect(lambda name: announce(self.text, name))
        self._filter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._pick()
        elif event.key() in _STEPS and self.choices.count():
            row = self.choices.currentRow() + _STEPS[event.key()]
            self.choices.setCurrentRow(min(max(row, 0), self.choices.count() - 1))
        else:
            super().keyPressEvent(event)

    def _filter(self) -> None:
        """List the exact match, then names that start with the text, then those that contain all its words."""
        typed = one_line(self.text.text())
        wanted = folded(typed)
        matches = [one for one in self._categories if all(word in folded(one.name) for word in wanted.split())]
        matches.sort(key=lambda one: (folded(one.name) != wanted, not folded(one.name).startswith(wanted)))
        self.choices.clear()
        for category in matches:
            QListWidgetItem(dot(category.colour), category.name, self.choices).setData(_NAME, category.name)
        if typed and self._offers_new and not (matches and folded(matches[0].name) == wanted):
            QListWidgetItem(tr("New category “{name}”", name=typed), self.choices).setData(_NAME, typed)
        self.choices.setCurrentRow(0)

    def _pick(self) -> None:
        if item := self.choices.currentItem():
            name = item.data(_NAME)
            self.accept()
            self._picked(name)
