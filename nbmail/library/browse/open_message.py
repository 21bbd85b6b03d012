"""One message, made ready to be read and explained."""

import os
from pathlib import Path
from typing import NamedTuple

from nbmail.export.item import safe_name
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.library.write_guard import writing_file
from nbmail.mail.attachments import Attachment, attachments, is_picture
from nbmail.mail.details import Details, read_details
from nbmail.mail.message import Message
from nbmail.mail.safe_html import SafePage
from nbmail.mail.text import decode_text, printable, wrap_long
from nbmail.wording import tr

MOST_TEXT = 200_000
"""Characters. Qt lays out more than this too slowly to keep the reader quick."""
MOST_IMAGES = 20
"""Each is decoded in memory when the message opens."""
_LONGEST_LINE = 2000
"""Qt's time to wrap an unbroken line grows faster than its length."""


class Opened(NamedTuple):
    number: int
    raw: bytes
    message: Message
    html: str
    """Its only resources are `images`, as cid: and their name in hexadecimal."""
    images: dict[str, bytes]
    text: str
    source: str
    notices: list[str]
    attachments: list[Attachment]


def open_message(library: Library, number: int) -> Opened:
    raw = MessageFetcher(library).raw(number)
    message = raw.message()
    pictures = {
        part.content_id.decode("latin-1"): part for part in message.parts if part.content_id and is_picture(part)
    }
    page = SafePage(list(pictures)[:MOST_IMAGES])
    for passage in message.passages():
        (page.add_html if passage.is_html else page.add_text)(passage.text)
    notices = [message.problem.sentence] if message.problem else []
    if page.is_cut:
        notices.append(tr("This long message is shown in part. Exports hold all of it."))
    if page.blocked_images:
        notices.append(tr("Remote images are not loaded."))
    images = {name.encode().hex(): pictures[name].payload() for name in page.shown_images}
    text = _showable(message.plain_text(5 * MOST_TEXT))
    source = _showable(
        decode_text(raw.data[: MOST_TEXT + 1], b"" if message.charset.startswith(b"utf-16") else message.charset)
    )
    return Opened(number, raw.data, message, page.html(), images, text, source, notices, attachments(message))


def details_of(opened: Opened, task: Task) -> Details:
    """Get a message's route and defects. A large message goes to a worker, since mail-parser is slow on it."""
    ((_, (details,)),) = map_batches(_read_all_details, [opened.raw], len, task)
    return details


def attachment_name(attachment: Attachment) -> str:
    stem, suffix = os.path.splitext(attachment.name)
    return safe_name(stem, "attachment") + (f".{safe_name(suffix, 'bin', 20)}" if suffix else "")


def save_attachment(library: Library, attachment: Attachment, target: Path) -> None:
    """Write an attachment to a private file. The user has agreed to replace any that is there."""
    with writing_file(library, target, may_replace=lambda _: True) as file:
        file.write_bytes(attachment.data)


def _read_all_details(batch: list[bytes]) -> list[Details]:
    return [read_details(raw) for raw in batch]


def _showable(text: str) -> str:
    shown = wrap_long(printable(text[:MOST_TEXT]), _LONGEST_LINE, "\n", "\n")
    return shown + ("\n\n" + tr("[The rest is not shown. Exports hold all of it.]") if len(text) > MOST_TEXT else "")
