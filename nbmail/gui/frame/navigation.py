"""Move among the views and pages.

A detour is a list that is not in the sidebar, such as one sender's mail or a conversation. Esc returns from it.
"""

from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QLineEdit

from nbmail.gui.categories.rules_page import RulesPage
from nbmail.gui.frame.sidebar import Sidebar
from nbmail.gui.mail.mail_page import ListState, MailPage
from nbmail.gui.pages.senders import SendersPage
from nbmail.gui.pages.space import SpacePage
from nbmail.gui.titles import Destination, InCategory, Page, SavedSearch
from nbmail.library.browse.senders import SenderSet
from nbmail.library.browse.views import Query, View
from nbmail.library.catalog import Place
from nbmail.library.definitions import Scope
from nbmail.wording import tr

_TYPING_MS = 120
"""A search waits for this long a pause in typing, so that not every letter starts one."""


class _Departure(NamedTuple):
    """Where the user was before a detour."""

    destination: Destination
    search: str
    rows: ListState


class Navigation(QObject):
    """Loads the page that the sidebar and the search box select. The window brings it to the front."""

    arrived = Signal(object)
    """Emitted with the destination."""
    wants_focus = Signal()
    refused = Signal(str)

    def __init__(
        self,
        sidebar: Sidebar,
        search_box: QLineEdit,
        mail: MailPage,
        senders: SendersPage,
        space: SpacePage,
        rules: RulesPage,
    ) -> None:
        super().__init__(sidebar)
        self._sidebar, self._search_box, self._mail, self._senders = sidebar, search_box, mail, senders
        self._space = space
        self._departures: list[_Departure] = []
        self._saved_text: str | None = None
        """The text with which a saved search or the Space page filled the search box, if one did."""
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._search)
        search_box.textChanged.connect(lambda: self._typing.start())
        sidebar.chosen.connect(self._choose)
        senders.wants_mail_of.connect(lambda origin: self._make_detour(Query(origin=origin)))
        space.wants_search.connect(lambda text: self._make_detour(Query(text=text, space_search=text)))
        mail.question.wants_group.connect(lambda group: self._make_detour(Query(group=group)))
        rules.wants_mail_of.connect(lambda rule: self._make_detour(Query(rule=rule)))

    @property
    def is_typing(self) -> bool:
        """Whether a search is waiting for a pause in typing."""
        return self._typing.isActive()

    def go_to(self, destination: Destination) -> None:
        self._sidebar.go_to(destination)
        self.wants_focus.emit()

    def show_borderline(self) -> None:
        self._point_at(View.SPAM, "")
        self._choose(View.BORDERLINE)
        self.wants_focus.emit()

    def show_rescued(self) -> None:
        self._make_detour(Query(View.RESCUED))

    def show_sender(self) -> None:
        """List all the mail from the open message's sender."""
        summary = self._mail.reader.summary
        if summary and not summary.sender:
            self.refused.emit(tr("This message has no sender's address."))
        elif summary:
            origin = SenderSet(Scope.ADDRESS, (summary.sender,), summary.sender)
            if origin != self._mail.query.origin or self._search_box.text():
                self._make_detour(Query(origin=origin))

    def show_conversation(self) -> None:
        """List the whole conversation that the open message belongs to."""
        reader = self._mail.reader
        if reader.summary and (self._mail.query.conversation is None or self._search_box.text()):
            self._make_detour(Query(conversation=reader.number), reader.summary.subject)

    def back(self) -> None:
        """Clear a search that the user has typed, or else return from a detour."""
        own_search = self._mail.query.space_search if self._departures else None
        if self._search_box.text() not in ("", own_search):
            self._search_box.clear()
        elif self._departures:
            destination, search, rows = self._departures.pop()
            if destination in self._sidebar.items:
                self._point_at(destination, search)
                self._mail.return_to(rows)
                self.arrived.emit(destination)
            else:
                self._sidebar.go_to(View.ALL)
        self.wants_focus.emit()

    def _choose(self, destination: Destination) -> None:
        """Load a destination. A saved search fills the search box, and leaving it empties the box again."""
        self._departures.clear()
        if isinstance(destination, SavedSearch):
            self._point_at(destination, destination.text)
        elif self._search_box.text() == self._saved_text:
            self._search_box.clear()
            self._typing.stop()
        self._saved_text = destination.text if isinstance(destination, SavedSearch) else None
        self._load(destination)

    def _load(self, destination: Destination) -> None:
        if destination is Page.SENDERS:
            self._senders.text = self._search_box.text()
            self._senders.refresh()
        elif destination is Page.SPACE:
            self._space.text = self._search_box.text()
            self._space.refresh()
        elif not isinstance(destination, Page):
            self._mail.show_query(self._with_search_and_order(_query_of(destination)))
        self.arrived.emit(destination)

    def _with_search_and_order(self, query: Query) -> Query:
        """Give a query the text in the search box, and the order of the list."""
        shown = self._mail.query
        return query._replace(text=self._search_box.text(), sort=shown.sort, descending=shown.descending)

    def _make_detour(self, query: Query, subject: str = "") -> None:
        """Show a part of all the mail, such as a sender's or a conversation, and remember the way back."""
        mail, start = self._mail, self._sidebar.destination or View.ALL
        self._departures.append(_Departure(start, self._search_box.text(), mail.list_state()))
        self._point_at(View.ALL, query.text)
        self._saved_text = query.space_search or self._saved_text
        mail.conversation_subject = subject
        query = self._with_search_and_order(query) if query.space_search is None else query
        mail.show_query(query, keep_place=not isinstance(start, Page))
        self.arrived.emit(View.ALL)
        self.wants_focus.emit()

    def _point_at(self, destination: Destination, search: str) -> None:
        """Set the sidebar and the search box, without loading anything."""
        self._search_box.setText(search)
        self._typing.stop()
        self._sidebar.point_at(destination)

    def _search(self) -> None:
        destination = self._sidebar.destination
        if destination in (None, Page.MODEL, Page.RULES) or isinstance(destination, SavedSearch):
            self._saved_text = None
            self._sidebar.go_to(View.ALL)
        elif destination is View.ALL and self._mail.query.is_detour:
            self._mail.show_query(self._with_search_and_order(self._mail.query))
        elif destination:
            self._load(destination)


def _query_of(destination: View | Place | InCategory | SavedSearch) -> Query:
    if isinstance(destination, InCategory):
        return Query(category=destination.number)
    if isinstance(destination, Place):
        return Query(place=destination)
    return Query(destination if isinstance(destination, View) else View.ALL)
