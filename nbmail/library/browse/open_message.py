"""Read one message, and prepare it for the reader."""

import contextlib
import itertools
import os
from pathlib import Path
from typing import NamedTuple

from nbmail.errors import NbmailError
from nbmail.export.item import safe_name, safe_stem_and_suffix
from nbmail.library.browse.message_page import page_of, warnings_of
from nbmail.library.catalog import MESSAGE, PLACEMENT, Catalog
from nbmail.library.ingest import importer
from nbmail.library.ingest.message_bytes import MessageFetcher, read_unlisted
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.library.typed_ids import is_id, number_named
from nbmail.library.write_guard import writing_file
from nbmail.mail.attachments import Attachment, attachments
from nbmail.mail.details import Details, read_details
from nbmail.mail.message import Message
from nbmail.mail.safe_html import SafePage
from nbmail.mail.text import decode_text, one_line, printable, wrap_long
from nbmail.wording import tr

MOST_TEXT = 200_000
"""The most characters that are shown. Qt lays out more than this too slowly."""
_LONGEST_LINE = 2000
"""Longer lines are broken, because Qt's time to wrap a line grows faster than its length."""


class Opened(NamedTuple):
    number: int
    raw: bytes
    message: Message
    page: SafePage
    text: str
    source: str
    notices: list[str]
    """Why some or all of it is not shown."""
    warnings: list[str]
    attachments: list[Attachment]


def open_message(library: Library, number: int, reveals: bool = False) -> Opened:
    """Read a message. With `reveals`, its page includes the text that it hides."""
    raw = MessageFetcher(library).raw(number)
    message = raw.message()
    page, notices = page_of(message, reveals)
    text = _showable(message.plain_text(5 * MOST_TEXT))
    source = _showable(
        decode_text(raw.data[: MOST_TEXT + 1], b"" if message.charset.startswith(b"utf-16") else message.charset)
    )
    warnings = warnings_of(message, page)
    return Opened(number, raw.data, message, page, text, source, notices, warnings, attachments(message))


def folders_of(catalog: Catalog, number: int) -> list[str]:
    """Name the folders that hold a copy of a message. A source stands in where it has none."""
    placements = map(catalog.placements.__getitem__, catalog.copies[catalog.copies[:, MESSAGE] == number, PLACEMENT])
    names = (folder or one.source.name for one in placements for folder in one.folders or [""])
    return [one_line(name) for name in dict.fromkeys(names)]


def details_of(opened: Opened, task: Task) -> Details:
    """Get a message's route and defects. A large message goes to a worker, since mail-parser is slow on it."""
    unlisted = Details([], [tr("Its route cannot be listed.")])
    ((_, (details,)),) = map_batches(_read_all_details, [opened.raw], len, task, rescue=lambda _: [unlisted])
    return details


def attachment_name(attachment: Attachment) -> str:
    return "".join(safe_stem_and_suffix(attachment.name))


def file_name_for(subject: str) -> str:
    return safe_name(subject, "no subject")


def save_attachment(library: Library, attachment: Attachment, target: Path) -> None:
    """Write an attachment to a private file. The user has agreed to replace any that is there."""
    with writing_file(library, target, may_replace=lambda _: True) as file:
        file.write_bytes(attachment.data)


def _read_all_details(batch: list[bytes]) -> list[Details]:
    return [read_details(raw) for raw in batch]


def _showable(text: str) -> str:
    shown = wrap_long(printable(text[:MOST_TEXT]), _LONGEST_LINE, "\n", "\n")
    return shown + ("\n\n" + tr("[The rest is not shown. Exports hold all of it.]") if len(text) > MOST_TEXT else "")


def find_message(library: Library, name: str, task: Task) -> Message:
    """Read the message that `name` stands for: a file that holds one, or the start of a listed one's id."""
    if is_id(name) and not os.path.exists(name):
        importer.read_unindexed(library, task)
        return MessageFetcher(library, task).raw(number_named(library, name)).message()
    with contextlib.closing(read_unlisted(library, [Path(name)], task)) as found:
        raws = [raw for _, raw in itertools.islice(found, 2)]
    if len(raws) != 1:
        raise NbmailError(
            tr("{name} does not hold exactly one message; add it, and give an id from `nbmail list`.", name=name)
        )
    return raws[0].message()
