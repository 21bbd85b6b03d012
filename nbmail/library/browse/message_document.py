"""Write a message as a whole document for people: its headers, nbmail's remarks, its files and all of its text."""

import datetime
import email.utils
import re
from collections.abc import Mapping, Sequence
from html import escape

from nbmail.library.browse.message_page import page_of, warnings_of
from nbmail.mail.attachments import MOST_ATTACHMENTS, attachments
from nbmail.mail.headers import unfolded
from nbmail.mail.message import Message
from nbmail.mail.page.direction import runs_right_to_left
from nbmail.mail.page.limits import IN_DOCUMENT, PageLimits
from nbmail.mail.page.paper import Paper
from nbmail.mail.problems import Fault
from nbmail.mail.styles.colours import Rgb
from nbmail.mail.text import decode_header, one_line, printable
from nbmail.patterns import regex
from nbmail.wording import file_size, tr

WHITE_PAPER = Paper(Rgb(255, 255, 255), Rgb(28, 32, 38), Rgb(37, 99, 201), Rgb(93, 101, 114), Rgb(220, 232, 251))

_PICTURE = regex(r'<img src="cid:(\d+)(?:\?(\d+))?">')
_FAULTS_THAT_HIDE_NOTHING = (Fault.NO_HEADERS, Fault.DETACHED_FILE, Fault.UNENDED_FILE)
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class MessageDocument:
    """A message for a browser or for paper. Its HTML suits Qt too, and the caller styles it by its classes."""

    def __init__(self, message: Message, folder: str = "", limits: PageLimits = IN_DOCUMENT) -> None:
        self.page, self.notices = page_of(message, False, limits)
        self.warnings = warnings_of(message, self.page)
        self.subject = _all_of(message, b"subject") or tr("(no subject)")
        self.fields = _fields_of(message, folder)
        """The names and the values of the headers that are shown."""
        self.files = attachments(message)
        lacks_parts = message.problem is not None and message.problem.fault not in _FAULTS_THAT_HIDE_NOTHING
        lacks_files = len(self.files) >= MOST_ATTACHMENTS
        self.is_whole = not (lacks_parts or lacks_files or self.page.is_cut or self.page.hides_most_text)
        """If it is not, a notice says why, and an archive should keep the original beside it."""
        if lacks_files:
            self.notices.append(tr("Only the first {most} attached files are listed.", most=MOST_ATTACHMENTS))

    def heading(self, file_links: Sequence[str] = ()) -> str:
        """Write all that stands above the text, where no mail can imitate it. `file_links` has a URL for each file."""
        rows = [(name, escape(value)) for name, value in self.fields]
        if self.files:
            rows.append((tr("Attachments"), "<br>".join(self._file_lines(file_links))))
        return "".join(
            [
                *(f'<p class="warning">⚠ {escape(printable(warning))}</p>' for warning in self.warnings),
                *(f'<p class="notice">{escape(printable(notice))}</p>' for notice in self.notices),
                f'<h1 dir="{direction_of(self.subject)}">{escape(self.subject)}</h1><table class="fields">',
                *(f'<tr><th>{escape(name)}</th><td dir="ltr">{value}</td></tr>' for name, value in rows),
                "</table>",
            ]
        )

    def body(self, picture_links: Mapping[str, str] | None = None, dark: Paper | None = None) -> str:
        """Write the text, on white paper. With `dark`, it is for a browser; see `write_browser_page`.

        `picture_links` has URLs by the names in `page.pictures.shown`, and a picture that it lacks leaves a remark.
        Without it, URLs are the reader's: cid:NAME?WIDTH.
        """
        text = self.page.browser_html(WHITE_PAPER, dark) if dark else self.page.html(WHITE_PAPER)
        if picture_links is None:
            return text

        def picture(found: re.Match[str]) -> str:
            width = int(found[2] or 0)
            if not (url := picture_links.get(found[1])):
                return escape(tr("[A picture that cannot be shown here]"))
            return f'<img src="{escape(url)}" alt=""' + f' width="{width}"' * (width > 0) + ">"

        return _PICTURE.sub(picture, text)

    def _file_lines(self, links: Sequence[str]) -> list[str]:
        names = [escape(one_line(file.name)) for file in self.files]
        if links:
            names = [f'<a href="{escape(link)}">{name}</a>' for name, link in zip(names, links, strict=True)]
        # The mark keeps a size apart from a name that runs right to left.
        return [
            f'{name}&lrm; <span class="size">({escape(file_size(len(file.data)))})</span>'
            for name, file in zip(names, self.files, strict=True)
        ]


def direction_of(text: str) -> str:
    return "rtl" if not text.isascii() and runs_right_to_left(text) else "ltr"


def _fields_of(message: Message, folder: str) -> list[tuple[str, str]]:
    sender, reply_to = _all_of(message, b"from") or _all_of(message, b"sender"), _all_of(message, b"reply-to")
    is_the_sender = reply_to == sender or sender.endswith(f"<{reply_to.strip('<>')}>")
    fields = [
        (tr("From"), sender),
        (tr("Reply to"), "" if is_the_sender else reply_to),
        (tr("To"), _all_of(message, b"to")),
        (tr("Cc"), _all_of(message, b"cc")),
        (tr("Bcc"), _all_of(message, b"bcc")),
        (tr("Date"), _date_with_zone(message)),
        (tr("Folder"), one_line(folder)),
    ]
    return [(name, value) for name, value in fields if value]


def _all_of(message: Message, wanted: bytes) -> str:
    """Decode every header of this name to its end. Some mailers write one To for each recipient."""
    values = (decode_header(unfolded(value), message.charset) for name, value in message.headers if name == wanted)
    return ", ".join(dict.fromkeys(filter(None, values)))


def _date_with_zone(message: Message) -> str:
    """Write the date in the sender's zone, or in UTC if that is unclear. A date that cannot be read stays as it is."""
    written = message.header(b"date")
    if (seconds := message.date) is None:
        return written
    try:
        offset = email.utils.parsedate_to_datetime(written).utcoffset()
    except (ValueError, IndexError, OverflowError):  # an unusual form, which only nbmail's own parser reads
        offset = None
    zone = datetime.timezone(offset) if offset else datetime.UTC
    return (_EPOCH + datetime.timedelta(seconds=seconds)).astimezone(zone).strftime("%Y-%m-%d %H:%M:%S %Z")
