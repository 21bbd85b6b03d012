"""Moves among the views and pages, and back from a sender's mail or a conversation."""

from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QLineEdit

from nbmail.gui.frame.sidebar import Sidebar
from nbmail.gui.mail.list_state import ListState
from nbmail.gui.mail.mail_page import MailPage
from nbmail.gui.pages.senders import SendersPage
from nbmail.gui.titles import Destination, Page
from nbmail.library.browse.catalog import Place
from nbmail.library.browse.views import View
from nbmail.wording import tr

_TYPING_MS = 120
"""A search waits for this long a pause in typing, so that not every letter starts one."""


class _Departure(NamedTuple):
    """Where the user was before a detour."""

    destination: Destination
    search: str
    rows: ListState


class Navigation(QObject):
    """Loads the page for what the sidebar and the search box say. The window brings it to the front."""

    arrived = Signal(object)
    """With the destination."""
    wants_focus = Signal()
    refused = Signal(str)

    def __init__(self, sidebar: Sidebar, search_box: QLineEdit, mail: MailPage, senders: SendersPage) -> None:
        super().__init__(sidebar)
        self._sidebar, self._search_box, self._mail, self._senders = sidebar, search_box, mail, senders
        self._departures: list[_Departure] = []
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._search)
        search_box.textChanged.connect(lambda: self._typing.start())
        sidebar.chosen.connect(self._choose)
        senders.wants_mail_of.connect(lambda address: self._make_detour(sender=address))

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

    def show_sender(self) -> None:
        """List all the mail from the open message's sender."""
        summary = self._mail.reader.summary
        if summary and not summary.sender:
            self.refused.emit(tr("This message has no sender's address."))
        elif summary and (summary.sender != self._mail.query.sender or self._search_box.text()):
            self._make_detour(sender=summary.sender)

    def show_conversation(self) -> None:
        """List the open message with all that it answers and all that answer those."""
        reader = self._mail.reader
        if reader.summary and (self._mail.query.conversation is None or self._search_box.text()):
            self._make_detour(conversation=reader.number, subject=reader.summary.subject)

    def back(self) -> None:
        """Clear the search, or else return from a detour."""
        if self._search_box.text():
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
        self._departures.clear()
        self._load(destination)

    def _load(self, destination: Destination, sender: str | None = None, conversation: int | None = None) -> None:
        text = self._search_box.text()
        if destination is Page.SENDERS:
            self._senders.text = text
            self._senders.rank()
        elif destination is not Page.MODEL:
            view, place = (View.ALL, destination) if isinstance(destination, Place) else (destination, Place())
            self._mail.show_query(
                self._mail.query._replace(view=view, place=place, sender=sender, conversation=conversation, text=text)
            )
        self.arrived.emit(destination)

    def _make_detour(self, sender: str | None = None, conversation: int | None = None, subject: str = "") -> None:
        """Show one sender's mail or a conversation from all the mail, and remember the way back."""
        mail, origin = self._mail, self._sidebar.destination or View.ALL
        self._departures.append(_Departure(origin, self._search_box.text(), mail.list_state()))
        self._point_at(View.ALL, "")
        mail.conversation_subject = subject
        query = mail.query._replace(view=View.ALL, place=Place(), sender=sender, conversation=conversation, text="")
        mail.show_query(query, keep_place=origin is not Page.SENDERS)
        self.arrived.emit(View.ALL)
        self.wants_focus.emit()

    def _point_at(self, destination: Destination, search: str) -> None:
        """Set the sidebar and the search box, without loading anything."""
        self._search_box.setText(search)
        self._typing.stop()
        self._sidebar.point_at(destination)

    def _search(self) -> None:
        destination, query = self._sidebar.destination, self._mail.query
        if destination is None or destination is Page.MODEL:
            self._sidebar.go_to(View.ALL)
        else:
            self._load(destination, query.sender, query.conversation)
