"""Save searches in the sidebar, and take them off it."""

from nbmail.gui.frame.sidebar import Sidebar
from nbmail.gui.parts.name_question import ask_for_name
from nbmail.gui.state.session import Session
from nbmail.gui.titles import Destination, InCategory, SavedSearch
from nbmail.library.browse.views import View
from nbmail.library.catalog import Place
from nbmail.library.changes.commit import entry_change
from nbmail.library.definitions import Definitions
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.settings import SAVED_SEARCHES
from nbmail.wording import tr

_VIEW_TERMS = {View.SPAM: "is:spam", View.HAM: "is:good", View.UNSURE: "is:unsure", View.LABELLED: "is:labelled"}


def save_search(session: Session, sidebar: Sidebar, typed: str) -> None:
    """Ask for a name, and save the typed search under it, narrowed to the current view."""
    if text := typed.strip():
        whole = f"{_term_for(sidebar.destination, session.snapshot.definitions)} {text}".strip()
        question = tr("Name this search, to keep it in the sidebar")
        ask_for_name(sidebar.window(), question, text, tr("Save"), lambda name: _store(session, sidebar, name, whole))
    else:
        session.say(tr("Type a search first."))


def remove_search(session: Session, sidebar: Sidebar) -> None:
    if isinstance(search := sidebar.destination, SavedSearch):
        _store(session, sidebar, search.name, None)


def _term_for(place: Destination | None, definitions: Definitions) -> str:
    """Return the search term that finds the mail of a place in the sidebar."""
    if isinstance(place, InCategory):
        return f'category:"{definitions.name_of(place.number)}"'
    if isinstance(place, Place) and place.folder:
        return f'folder:"/{place.folder}"'
    return _VIEW_TERMS.get(place, "") if isinstance(place, View) else ""


def _store(session: Session, sidebar: Sidebar, name: str, text: str | None) -> None:
    def done(_: object) -> None:
        sidebar.show_searches(session.setting(SAVED_SEARCHES))
        if text:
            sidebar.go_to(SavedSearch(name, text))

    session.committer.commit(entry_change(SAVED_SEARCHES, name, text), done, kind=Work.CHORE)
