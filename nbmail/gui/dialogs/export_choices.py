"""The part of the export dialog that chooses the mail."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QRadioButton, QSizePolicy, QWidget

from nbmail.engine.arrays import HAM, SPAM, UNSURE, Ints
from nbmail.errors import NbmailError
from nbmail.gui.parts.check_list import CheckList
from nbmail.gui.parts.swatches import dot
from nbmail.gui.widgets import STRETCH, column, label, named, row
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import Place, Role
from nbmail.library.definitions import NO_CATEGORY
from nbmail.library.exports import exporting
from nbmail.mail.text import one_line
from nbmail.wording import Translated, tr

_SCOPES = Translated(
    lambda: {
        "clean": (tr("Clean mail: all that is not spam, unsure included"), "clean-mail"),
        "ham": (tr("Good mail only, without the unsure"), "good-mail"),
        "spam": (tr("Spam"), "spam"),
        "view": (tr("The current view"), "mail"),
        "selection": (tr("The selection"), "selected-mail"),
    }
)
"""What can be exported: each choice's title, and the file name to suggest."""
_ROLES = (Role.TRASH, Role.DRAFTS, Role.JUNK)
_VERDICTS = {"clean": (HAM, UNSURE), "ham": (HAM,), "spam": (SPAM,)}


class ShownList(NamedTuple):
    """The message list behind the dialog: its place, and the numbers of its rows and of its selection."""

    place: Place
    view: Callable[[], Ints]
    selection: Ints
    check_search: Callable[[], None]
    """Raises if the rows come from a search that is not understood or not finished."""


class ExportChoices(QWidget):
    """Lets the user choose verdicts, a folder, categories and extras, and works out which copies to export."""

    changed = Signal()

    def __init__(self, snapshot: Snapshot, shown: ShownList | None) -> None:
        super().__init__()
        self._shown, self._listed = shown, dict[str, Ints]()
        self.search_refusal: NbmailError | None = None
        self.scopes = {name: QRadioButton(title) for name, (title, _) in _SCOPES.items()}
        self.scopes["view"].setEnabled(bool(shown))
        self.scopes["selection"].setEnabled(bool(shown and len(shown.selection)))
        self.includes = {role: QCheckBox(_title_with_count(role, 0)) for role in _ROLES}
        self.duplicates = QCheckBox(_title_with_count(None, 0))
        self._places = [Place(), *sorted(snapshot.catalog.folder_counts, key=lambda at: (at.source, at.folder or ""))]
        self.folder = named(QComboBox(minimumContentsLength=24, maxVisibleItems=20), tr("From which folder"))
        self.folder.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.folder.addItems([_title_of(place) for place in self._places])
        self.categories = CheckList(tr("Categories"))
        for category in snapshot.definitions.categories.values():
            self.categories.add(category.name, category.number, dot(category.colour))
        self.categories.add(tr("No category"), NO_CATEGORY)
        what = column(label(tr("What"), faint=True), *self.scopes.values(), self.folder, STRETCH, spacing=4)
        extras = column(label(tr("Include"), faint=True), *self.includes.values(), self.duplicates, STRETCH, spacing=4)
        self.categories.list.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.categories.setMaximumWidth(230)
        self.setLayout(row(what, extras, self.categories, spacing=20))
        self.categories.setVisible(bool(snapshot.definitions.categories))
        for choice in (self.scopes["clean"], *self.includes.values(), self.duplicates):
            choice.setChecked(True)
        for choice in (*self.scopes.values(), *self.includes.values(), self.duplicates):
            choice.toggled.connect(self.changed)
        self.folder.currentIndexChanged.connect(self.changed)
        self.categories.changed.connect(self.changed)
        self.changed.connect(lambda: self.folder.setEnabled(self.scope in _VERDICTS))

    @property
    def scope(self) -> str:
        return next(name for name, choice in self.scopes.items() if choice.isChecked())

    @property
    def file_stem(self) -> str:
        return _SCOPES[self.scope][1]

    @property
    def place(self) -> Place:
        """The source or folder to export from."""
        return self._places[self.folder.currentIndex()] if self.scope in _VERDICTS else Place()

    def freeze_shown_rows(self) -> None:
        """Remember the rows of the list now, so that the export holds what was counted."""
        if self._shown:
            self._listed = {"view": self._shown.view(), "selection": self._shown.selection}
            self.search_refusal = None
            try:
                self._shown.check_search()
            except NbmailError as error:
                self.search_refusal = error

    def chosen_copies(self, snapshot: Snapshot) -> Ints:
        """Return the copies to export, and update the check boxes' counts. Raises if mail would be missing."""
        catalog = snapshot.catalog
        if self._shown and self.scope in self._listed:
            if self.search_refusal:
                raise self.search_refusal
            if self.scope == "view":
                exporting.check_complete(catalog, self._shown.place)
            copies = exporting.copies_of(catalog, self._listed[self.scope], self._shown.place)
        else:
            copies = exporting.copies_by_verdict(snapshot, _VERDICTS[self.scope], self.place)
        copies = copies[~np.isin(snapshot.categories[catalog.copy_rows[copies]], self.categories.unticked)]
        extras = exporting.extras(snapshot, copies)
        without = [role for role, choice in self.includes.items() if not choice.isChecked()]
        repeats = int(extras.kept(without, duplicates=True).sum() - extras.kept(without, duplicates=False).sum())
        counts: dict[Role | None, int] = {role: int(extras.by_role[role].sum()) for role in _ROLES}
        for role, count in (counts | {None: repeats}).items():
            choice = self.duplicates if role is None else self.includes[role]
            choice.setText(_title_with_count(role, count))
            choice.setEnabled(bool(count))
        return copies.compress(extras.kept(without, self.duplicates.isChecked()))


def _title_of(place: Place) -> str:
    if not place.source:
        return tr("From all the mail")
    name = place.source.name if place.folder is None else f"{place.source.name} / {place.folder}"
    return tr("From {place}", place=one_line(name))


def _title_with_count(role: Role | None, count: int) -> str:
    """Title the check box for the mail with this role, or for the duplicate copies if it is None."""
    return {
        Role.TRASH: tr("Mail in Trash ({count:,})", count=count),
        Role.DRAFTS: tr("Drafts ({count:,})", count=count),
        Role.JUNK: tr("Mail in the source's own Junk ({count:,})", count=count),
        None: tr("Duplicate copies ({count:,})", count=count),
    }[role]
