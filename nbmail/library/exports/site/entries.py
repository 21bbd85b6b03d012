"""The line that stands for a message in a site's lists, and the conversations that messages belong to."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from nbmail.library.browse.message_document import direction_of
from nbmail.library.exports.site.frame import numbered_path
from nbmail.mail.dates import iso_date
from nbmail.wording import tr

MESSAGES = "mail"
"""The folder of the messages' pages."""

_FIRST_LOCAL_TIME = 86400  # Windows knows no local time before 1970
_LONGEST_SUBJECT, _LONGEST_SENDER = 200, 100


@dataclass(slots=True)
class SiteEntry:
    """What a site remembers of a message until all of its pages are written."""

    message: int
    """Its number in the index, which its copies share."""
    subject: str
    sender_name: str
    sender: str
    date: int | None
    folder: str
    has_attachments: bool
    is_whole: bool
    content: tuple[int, int]
    """The offset and the length of its page's content in the temporary file."""
    number: int
    """The number of its page."""

    def __post_init__(self) -> None:
        self.subject = self.subject[:_LONGEST_SUBJECT] or tr("(no subject)")
        self.sender_name, self.sender = self.sender_name[:_LONGEST_SENDER], self.sender[:_LONGEST_SENDER]

    @property
    def path(self) -> str:
        return numbered_path(MESSAGES, self.number)

    @property
    def day(self) -> str:
        """Its day in this computer's zone, as 2024-03-04, or an empty text."""
        if self.date is None or self.date < _FIRST_LOCAL_TIME:
            return (iso_date(self.date) or "")[:10]
        return time.strftime("%Y-%m-%d", time.localtime(self.date))

    def line(self, root: str, is_open: bool = False) -> str:
        """Write it as a line of a list. The line of the open message is no link."""
        address = escape(self.sender)
        cells = (
            f'<span class="who" title="{address}"><bdi>{escape(self.sender_name) or address}</bdi></span>'
            f'<span class="what"><bdi dir="{direction_of(self.subject)}">{escape(self.subject)}</bdi></span>'
            f"<time>{'📎 ' * self.has_attachments}{self.day}</time>"
        )
        return f'<a aria-current="page">{cells}</a>\n' if is_open else f'<a href="{root}{self.path}">{cells}</a>\n'


def newest_first(entries: Iterable[SiteEntry]) -> list[SiteEntry]:
    """Sort by date. Mail without a date comes last."""
    return sorted(entries, key=lambda entry: (entry.date is None, -(entry.date or 0), -entry.number))


def places_in_conversations(
    entries: list[SiteEntry], conversations: dict[int, int]
) -> dict[int, tuple[list[SiteEntry], int]]:
    """Map each message to its conversation, oldest first and with one copy of each message, and its place in that.

    `entries` are newest first. A message that stands alone is left out.
    """
    members: defaultdict[int, dict[int, SiteEntry]] = defaultdict(dict)
    for entry in reversed(entries):
        if entry.message in conversations:
            members[conversations[entry.message]].setdefault(entry.message, entry)
    lists = (list(one.values()) for one in members.values() if len(one) > 1)
    return {entry.message: (one, place) for one in lists for place, entry in enumerate(one)}
