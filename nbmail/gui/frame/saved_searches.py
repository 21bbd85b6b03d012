"""Save searches in the sidebar, and take them off it."""

from PySide6.QtWidgets import QLineEdit

from nbmail.gui.frame.sidebar import Sidebar
from nbmail.gui.parts.name_question import ask_for_name
from nbmail.gui.state.session import Session
from nbmail.gui.titles import InCategory, SavedSearch
from nbmail.library.browse.views import View
from nbmail.library.catalog import Place
from nbmail.library.changes.commit import entry_change
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.settings import SAVED_SEARCHES
from nbmail.wording import tr

_SEARCHABLE_VIEWS = (View.SPAM, View.HAM, View.UNSURE, View.LABELLED)


class SavedSearches:
    """Keeps the sidebar's saved searches as the setting has them."""

    def __init__(self, session: Session, sidebar: Sidebar, search_box: QLineEdit) -> None:
        self._session, self._sidebar, self._search_box = session, sidebar, search_box
        sidebar.show_searches(session.setting(SAVED_SEARCHES))

    def save(self) -> None:
        if text := self._search_box.text().strip():
            whole = f"{self._term_for_view()} {text}".strip()
            question = tr("Name this search, to keep it in the sidebar")
            ask_for_name(self._sidebar.window(), question, text, tr("Save"), lambda name: self._change(name, whole))
        else:
            self._session.say(tr("Type a search first."))

    def _term_for_view(self) -> str:
        """Give the term that narrows all the mail as the sidebar now does."""
        place = self._sidebar.destination
        if isinstance(place, InCategory):
            return f'category:"{self._session.snapshot.definitions.name_of(place.number)}"'
        if isinstance(place, Place) and place.folder:
            return f'folder:"/{place.folder}"'
        return f"is:{place.name.lower()}" if isinstance(place, View) and place in _SEARCHABLE_VIEWS else ""

    def remove(self) -> None:
        if isinstance(search := self._sidebar.destination, SavedSearch):
            self._change(search.name, None)

    def _change(self, name: str, text: str | None) -> None:
        def done(_: object) -> None:
            self._sidebar.show_searches(self._session.setting(SAVED_SEARCHES))
            if text:
                self._sidebar.go_to(SavedSearch(name, text))

        self._session.committer.commit(entry_change(SAVED_SEARCHES, name, text), done, kind=Work.CHORE)
