"""Where the sidebar can lead, and the titles of the codes that several widgets show."""

import enum

from nbmail.library.browse.catalog import Place
from nbmail.library.browse.views import View
from nbmail.wording import tr


class Page(enum.Enum):
    """A page that is not a list of messages."""

    SENDERS = enum.auto()
    MODEL = enum.auto()


Destination = View | Page | Place

TITLES: dict[View | Page, str] = {
    View.ALL: tr("All"),
    View.UNSURE: tr("Unsure"),
    View.SPAM: tr("Spam"),
    View.HAM: tr("Ham"),
    View.LABELLED: tr("Labelled"),
    View.REVIEW: tr("Review"),
    View.DOUBTED: tr("Check my labels"),
    View.BORDERLINE: tr("Spam, least certain first"),
    Page.SENDERS: tr("Senders"),
    Page.MODEL: tr("Model"),
}
VERDICT_TITLES = {"ham": tr("Ham"), "unsure": tr("Unsure"), "spam": tr("Spam")}
