"""The places that the sidebar leads to, and the titles that several widgets share."""

import enum
from dataclasses import dataclass

from nbmail.library.browse.views import View
from nbmail.library.catalog import Place
from nbmail.wording import Translated, tr


class Page(enum.Enum):
    """A page that is not a list of messages."""

    SENDERS = enum.auto()
    SPACE = enum.auto()
    MODEL = enum.auto()
    RULES = enum.auto()


@dataclass(frozen=True)
class InCategory:
    number: int


@dataclass(frozen=True)
class SavedSearch:
    name: str
    text: str


Destination = View | Page | Place | InCategory | SavedSearch

TITLES: Translated[View | Page, str] = Translated(
    lambda: {
        View.ALL: tr("All"),
        View.NEW: tr("New"),
        View.FILED: tr("Filed as spam"),
        View.UNSURE: tr("Unsure"),
        View.SPAM: tr("Spam"),
        View.HAM: tr("Good"),
        View.LABELLED: tr("Labelled"),
        View.REVIEW: tr("Review"),
        View.RESCUED: tr("Good mail from your Spam folder"),
        View.BORDERLINE: tr("Spam, least certain first"),
        View.TO_SORT: tr("To sort"),
        Page.RULES: tr("Rules"),
        Page.SENDERS: tr("Senders"),
        Page.SPACE: tr("Space used"),
        Page.MODEL: tr("Model"),
    }
)
VERDICT_TITLES = Translated(lambda: {"ham": tr("Good"), "unsure": tr("Unsure"), "spam": tr("Spam")})


def search_help() -> str:
    return tr(
        'Search takes words, "a phrase", -without, one OR other, from:, to:, subject:, list:, folder:, category:, '
        "before:2024-06, after:2023, year:2024, larger:5M, has:attachment, filename:*.pdf, filetype:picture, and is: "
        "with spam, good, unsure, labelled, unread or newsletter."
    )
