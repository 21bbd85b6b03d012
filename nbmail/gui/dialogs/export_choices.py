"""The part of the export dialog that chooses the mail."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QRadioButton, QSizePolicy, QWidget

from nbmail.engine.arrays import HAM, SPAM, UNSURE, Bools, Ints
from nbmail.errors import NbmailError
from nbmail.gui.dialogs.export_dates import DateRange
from nbmail.gui.parts.check_list import CheckList
from nbmail.gui.parts.swatches import dot
from nbmail.gui.widgets import STRETCH, column, label, named, panel, row, show_or_hide
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import Query, View
from nbmail.library.catalog import Catalog, Place, Role
from nbmail.library.definitions import NO_CATEGORY
from nbmail.library.exports import exporting
from nbmail.mail.text import one_line
from nbmail.wording import tr, tr_count

_FILE_STEMS = {"clean": "clean-mail", "view": "mail", "selection": "selected-mail", "ham": "good-mail", "spam": "spam"}
"""The file name to suggest for each scope."""
_LONGEST_NAME = 30
_ROLES = (Role.TRASH, Role.DRAFTS, Role.JUNK)
_VERDICTS = {"clean": (HAM, UNSURE), "ham": (HAM,), "spam": (SPAM,)}


class ShownList(NamedTuple):
    """The message list behind the dialog: its query and title, and the numbers of its rows and of its selection."""

    query: Query
    title: str
    view: Callable[[], Ints]
    selection: Ints
    check_search: Callable[[], None]
    """Raises if the rows come from a search that is not understood or not finished."""

    @property
    def likely_scope(self) -> str:
        """What the user most likely wants to export. The views of the triage, such as Spam, suggest nothing."""
        query = self.query
        if len(self.selection) > 1:
            return "selection"
        is_narrowed = query.place.source or query.category is not None or query.is_detour
        is_triage = query.view is View.RESCUED or query.group
        return "view" if query.text.strip() or (is_narrowed and not is_triage) else "clean"


class ExportChoices(QWidget):
    """Lets the user choose the mail, and works out which copies that means. The rarer choices are in `more`."""

    changed = Signal()

    def __init__(self, snapshot: Snapshot, shown: ShownList | None, scope: str) -> None:
        super().__init__()
        self._shown, self._listed = shown, dict[str, Ints]()
        self.search_refusal: NbmailError | None = None
        self.scopes = {
            "clean": QRadioButton(tr("Clean mail: all that is not spam, unsure included")),
            "view": QRadioButton(),
            "selection": QRadioButton(),
            "ham": QRadioButton(tr("Good mail only, without the unsure")),
            "spam": QRadioButton(tr("Spam")),
        }
        self.dates, self.once = DateRange(), QCheckBox(tr("Each message once"))
        self.once_row = row(self.once, STRETCH)
        self.includes = {role: QCheckBox(_title_with_count(role, 0)) for role in _ROLES}
        self._places = [Place(), *sorted(snapshot.catalog.folder_counts, key=lambda at: (at.source, at.folder or ""))]
        names = [_name_of(place) for place in self._places[1:]]
        self.folder = _place_box(
            tr("From which folder"), [tr("From all the mail"), *(tr("From {place}", place=name) for name in names)]
        )
        self.preferred = _place_box(
            tr("Which copy to keep"),
            [tr("Of duplicates, prefer your own folders"), *(tr("Prefer {place}", place=name) for name in names)],
        )
        self.categories = CheckList(tr("Categories"))
        for category in snapshot.definitions.categories.values():
            self.categories.add(category.name, category.number, dot(category.colour))
        self.categories.add(tr("No category"), NO_CATEGORY)
        self.categories.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.categories.list.setMinimumHeight(70)
        self.setLayout(
            column(label(tr("What"), faint=True), *self.scopes.values(), self.dates, self.once_row, spacing=4)
        )
        extras = column(label(tr("Include"), faint=True), *self.includes.values(), spacing=4)
        self.more = panel(column(self.folder, self.preferred, extras, self.categories))
        self.categories.setVisible(bool(snapshot.definitions.categories))
        for name, choice in self.scopes.items():
            choice.setVisible(name == "clean")
        self._title_shown_scopes()
        for box in (self.scopes[scope], *self.includes.values(), self.once):
            box.setChecked(True)
        for box in (*self.includes.values(), self.once):
            box.toggled.connect(self.changed)
        for choice in self.scopes.values():
            choice.toggled.connect(lambda is_checked: self.changed.emit() if is_checked else None)
        for signal in (
            self.folder.currentIndexChanged,
            self.preferred.currentIndexChanged,
            self.categories.changed,
            self.dates.changed,
        ):
            signal.connect(self.changed)
        self.changed.connect(self._enable_what_applies)
        self._enable_what_applies()

    @property
    def scope(self) -> str:
        return next(name for name, choice in self.scopes.items() if choice.isChecked())

    @property
    def file_stem(self) -> str:
        return _FILE_STEMS[self.scope]

    @property
    def place(self) -> Place:
        """The source or folder to export from."""
        return self._places[self.folder.currentIndex()] if self.scope in _VERDICTS else Place()

    def offer_verdicts(self) -> None:
        """Show the rarer scopes too."""
        for name in _VERDICTS:
            self.scopes[name].show()

    def preferred_copies(self, catalog: Catalog) -> list[Bools]:
        """Mark the copies in the place that the user prefers among duplicates, if there is one."""
        position = self.preferred.currentIndex()
        return [catalog.copies_where(self._places[position].holds)] if position else []

    def freeze_shown_rows(self) -> None:
        """Remember the rows of the list now, so that the export holds what was counted."""
        if self._shown:
            self._listed = {"view": self._shown.view(), "selection": self._shown.selection}
            self._title_shown_scopes()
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
                exporting.check_complete(catalog, self._shown.query.place)
            copies = exporting.copies_of(catalog, self._listed[self.scope], self._shown.query.place)
        else:
            copies = exporting.copies_by_verdict(snapshot, _VERDICTS[self.scope], self.place)
        copies = copies[~np.isin(snapshot.categories[catalog.copy_rows[copies]], self.categories.unticked)]
        copies = copies[self.dates.holds(catalog.dates[catalog.copy_rows[copies]])]
        is_wanted = np.ones(len(copies), np.bool_)
        for role, has_role in exporting.extras(snapshot, copies).items():
            choice, count = self.includes[role], int(has_role.sum())
            choice.setText(_title_with_count(role, count))
            choice.setEnabled(bool(count))
            is_wanted &= ~has_role | choice.isChecked()
        return copies.compress(is_wanted)

    def _enable_what_applies(self) -> None:
        self.folder.setEnabled(self.scope in _VERDICTS)
        self.preferred.setEnabled(self.once.isChecked())

    def _title_shown_scopes(self) -> None:
        """Name the list and the selection that are on screen, with their counts."""
        if not (shown := self._shown):
            return
        count, search, selected = len(shown.view()), shown.query.text.strip(), len(shown.selection)
        if search:
            title = tr("This search: {words} ({count:,})", words=_on_button(search), count=count)
        else:
            title = tr("This view: {name} ({count:,})", name=_on_button(shown.title), count=count)
        show_or_hide(self.scopes["view"], title)
        title = tr_count("The selected message", "The selected messages ({count})", selected)
        show_or_hide(self.scopes["selection"], title if selected else "")


def _on_button(text: str) -> str:
    """Shorten the user's text, and keep Qt from taking an ampersand for a key."""
    line = one_line(text)
    return (line if len(line) <= _LONGEST_NAME else f"{line[:_LONGEST_NAME]}…").replace("&", "&&")


def _name_of(place: Place) -> str:
    assert place.source
    return one_line(place.source.name if place.folder is None else f"{place.source.name} / {place.folder}")


def _place_box(name: str, titles: list[str]) -> QComboBox:
    box = named(QComboBox(minimumContentsLength=30, maxVisibleItems=20), name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(titles)
    return box


def _title_with_count(role: Role, count: int) -> str:
    """Title the check box for the mail with this role."""
    return {
        Role.TRASH: tr("Mail in Trash ({count:,})", count=count),
        Role.DRAFTS: tr("Drafts ({count:,})", count=count),
        Role.JUNK: tr("Mail in the source's own Junk ({count:,})", count=count),
    }[role]
