"""Say which part of the guide explains each view. A dialog names its own, as `help_topic`."""

from nbmail.gui.titles import Destination, InCategory, Page, SavedSearch
from nbmail.library.browse.views import View

FIRST_STEPS = "user-guide.md"
_VIEWS = "user-guide.md#views"
_CATEGORIES = "categories.md#categories"
_OWN_TOPICS: dict[Destination | None, str] = {
    View.REVIEW: "user-guide.md#review",
    View.FILED: "accounts.md#the-digest",
    View.TO_SORT: _CATEGORIES,
    Page.RULES: "categories.md#rules",
    Page.SENDERS: "user-guide.md#senders",
    Page.SPACE: "archives.md#where-the-space-goes",
}


def topic_of(destination: Destination | None, is_searching: bool) -> str:
    """Choose the topic for a place in the window. One without its own gets the table of all views."""
    if is_searching or isinstance(destination, SavedSearch):
        return "user-guide.md#search"
    return _CATEGORIES if isinstance(destination, InCategory) else _OWN_TOPICS.get(destination, _VIEWS)
