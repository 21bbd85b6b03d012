"""Turn one message into the content of its page. This runs in a worker, which does not know where files are saved."""

from html import escape
from typing import NamedTuple

from nbmail.export.item import Item
from nbmail.library.browse.message_document import MessageDocument, direction_of
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.mail.attachments import Attachment
from nbmail.mail.page.paper import Paper
from nbmail.mail.styles.colours import Rgb
from nbmail.patterns import regex
from nbmail.wording import tr

FILE_MARK = regex("\0([0-9]+)\0")
"""Stands for the URL of a file, by its position in `PageContent.files`. No text from mail holds a NUL."""

_DARK_PAPER = Paper(Rgb(37, 41, 47), Rgb(230, 232, 235), Rgb(130, 177, 255), Rgb(160, 168, 180), Rgb(49, 69, 106))
_DRAWN = regex(
    rb"(?s)(?P<png>\x89PNG)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)|(?P<bmp>BM)|(?P<avif>....ftypavif)"
)
_LANGUAGE_OF_CHARSET = regex(
    rb"(?P<zh_Hans>gb|hz)|(?P<zh_Hant>big5)|(?P<ja>iso-2022-jp|shift.jis|euc-jp)|(?P<ko>euc-kr|ks_c|iso-2022-kr)"
)
"""The language decides which shapes a browser gives to Han characters."""


class PageContent(NamedTuple):
    """A message's page, without its links to other pages."""

    html: str
    sender_name: str
    has_attachments: bool
    files: list[Attachment]
    """Its attachments, and then its pictures."""
    is_whole: bool


def content_of(item: Item, raw: Raw) -> PageContent:
    message = raw.message()
    document = MessageDocument(message, item.folder)
    drawn: dict[str, Attachment] = {}
    attached = {file.data for file in document.files}
    for name, data in document.page.pictures.shown.items():
        if kind := _DRAWN.match(data):
            drawn[name] = Attachment(f"picture.{kind.lastgroup}", "", data)
        elif data and data not in attached:  # such as an SVG, which could run if it were opened on its own
            document.files.append(Attachment("picture.svg" if b"<svg" in data[:2000] else "picture.bin", "", data))
    marks = [f"\0{number}\0" for number in range(len(document.files) + len(drawn))]
    marks_of_pictures = dict(zip(drawn, marks[len(document.files) :], strict=True))
    heading = document.heading(marks[: len(document.files)])
    text = document.body(marks_of_pictures, _DARK_PAPER)
    found = _LANGUAGE_OF_CHARSET.match(message.charset)
    language = f' lang="{str(found.lastgroup).replace("_", "-")}"' if found else ""
    html = f'<header>{heading}</header>\n<div class="text"{language}>{text}</div>'
    files = [*document.files, *drawn.values()]
    return PageContent(html, message.sender_name, bool(document.files), files, document.is_whole)


def content_in_place_of(item: Item) -> PageContent:
    """Say that a message could not be turned into a page, with what the index knows of it."""
    notice = tr("This message cannot be shown, since nbmail failed to read it. A mail program may open its original.")
    html = (
        f'<header><p class="notice">{escape(notice)}</p>'
        f'<h1 dir="{direction_of(item.subject)}">{escape(item.subject or tr("(no subject)"))}</h1>'
        f'<table class="fields"><tr><th>{escape(tr("From"))}</th><td>{escape(item.sender)}</td></tr></table></header>'
    )
    return PageContent(html, "", False, [], False)
