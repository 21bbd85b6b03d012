"""Make, rename, colour, order, merge and delete categories."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeySequence, QShortcut
from PySide6.QtWidgets import QColorDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from nbmail.gui.categories.picker import CategoryPicker
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.parts.name_question import ask_for_name
from nbmail.gui.parts.swatches import dot
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, label, named, problem_label, row
from nbmail.library.changes import categories
from nbmail.library.changes.commit import Change
from nbmail.library.definitions import Category
from nbmail.library.error_log import sentence_for
from nbmail.wording import numeral, sentences, tr

_NUMBER = Qt.ItemDataRole.UserRole


class CategoryDialog(Dialog):
    """Lists the categories with their keys and counts. Each change is saved at once, as a step to undo."""

    help_topic = "categories.md#categories"

    def __init__(self, session: Session, learn_folders: Callable[[], object], parent: QWidget) -> None:
        super().__init__(tr("Categories"), parent)
        self._session = session
        self._being_made = ""
        """The name of a new category, to select once it is saved."""
        self.table = named(QTreeWidget(), tr("Categories"))
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels([tr("Name"), tr("Key"), tr("Messages"), tr("Put there by you")])
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.problem = problem_label()
        acts: dict[str, Callable[[Category], object]] = {
            tr("Rename…"): self._rename,
            tr("Colour…"): self._colour,
            tr("Move up"): partial(self._edit, step=-1),
            tr("Move down"): partial(self._edit, step=1),
            tr("Merge into…"): self._merge,
            tr("Delete…"): self._delete,
        }
        self._buttons = [button(title, partial(self._with_current, act)) for title, act in acts.items()]
        self.fill(
            row(self.table, column(button(tr("New…"), self._make), *self._buttons, STRETCH, spacing=6)),
            label(tr("Press 1 to 9 to give the selected category that key."), faint=True),
            self.problem,
            buttons=[button(tr("Learn from my folders…"), learn_folders)],
        )
        self.resize(640, 460)
        QShortcut(QKeySequence("Ctrl+Z"), self, lambda: session.marker.undo())
        QShortcut(QKeySequence("Ctrl+Shift+Z"), self, lambda: session.marker.undo(redo=True))
        for key in range(1, categories.KEYED + 1):
            QShortcut(QKeySequence(str(key)), self, partial(self._with_current, partial(self._edit, position=key)))
        self.table.itemActivated.connect(lambda: self._with_current(self._rename))
        session.changed.connect(self._show_categories)
        self._show_categories()

    def _show_categories(self) -> None:
        definitions, current = self._session.snapshot.definitions, self._current()
        if made := definitions.find(self._being_made):
            current, self._being_made = made, ""
        shown, own = self._session.snapshot.category_counts, Counter(definitions.assigned.values())
        place, scrolled = self.table.currentIndex().row(), self.table.verticalScrollBar().value()
        self.table.clear()
        for at, (number, category) in enumerate(definitions.categories.items()):
            key = str(at + 1) if at < categories.KEYED else ""
            item = QTreeWidgetItem(self.table, [category.name, key, numeral(shown[number]), numeral(own[number])])
            item.setIcon(0, dot(category.colour))
            item.setData(0, _NUMBER, number)
            place = at if current and current.number == number else place
        self.table.doItemsLayout()
        self.table.verticalScrollBar().setValue(scrolled)
        self.table.setCurrentIndex(self.table.model().index(min(max(place, 0), len(definitions.categories) - 1), 0))
        for one in self._buttons:
            one.setEnabled(bool(definitions.categories))

    def _current(self) -> Category | None:
        item = self.table.currentItem()
        return self._session.snapshot.definitions.categories.get(item.data(0, _NUMBER)) if item else None

    def _with_current(self, act: Callable[[Category], object]) -> None:
        if category := self._current():
            act(category)

    def _save(self, change: Change) -> None:
        def failed(error: Exception) -> None:
            if self.is_open:
                self.problem.setText(sentence_for(error))
            else:
                self._session.fail(error)

        self.problem.clear()
        self._session.committer.commit(change, self._session.committer.announce, failed)

    def _make(self) -> None:
        def make(name: str) -> None:
            self._being_made = name
            self._save(categories.creating(name))

        ask_for_name(self, tr("Name the new category"), "", tr("Make"), make)

    def _edit(self, category: Category, **changes: Any) -> None:
        self._save(categories.editing(category.name, **changes))

    def _rename(self, category: Category) -> None:
        question = tr("Rename the category")
        ask_for_name(self, question, category.name, tr("Rename"), lambda name: self._edit(category, new_name=name))

    def _colour(self, category: Category) -> None:
        for place, colour in enumerate(categories.COLOURS):
            QColorDialog.setCustomColor(place, QColor(colour))
        dialog = QColorDialog(QColor(category.colour), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self._edit(category, colour=colour.name()))
        dialog.open()

    def _merge(self, category: Category) -> None:
        def merge(into: str) -> None:
            self._save(categories.deleting(category.name, into))

        others = [other for other in self._session.snapshot.definitions.categories.values() if other != category]
        question = tr("Hand the mail and the rules of {name} to…", name=category.name)
        CategoryPicker(self, question, others, merge, offers_new=False).open()

    def _delete(self, category: Category) -> None:
        question = tr("Delete the category {name} and its rules?", name=category.name)
        detail = sentences(tr("No mail is touched."), tr("Undo takes it back."))
        confirm(self, question, detail, tr("Delete"), partial(self._save, categories.deleting(category.name)))
