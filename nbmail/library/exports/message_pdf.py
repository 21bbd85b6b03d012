"""Make a PDF of each message in a worker, since Qt is large, and may hang or crash on hostile mail."""

import contextlib
import logging
import sys
import unicodedata
from collections import Counter
from collections.abc import Generator, Iterable
from html import escape
from typing import NamedTuple, TypeVar

from nbmail import __version__
from nbmail.errors import NbmailError
from nbmail.library.browse.message_document import MessageDocument
from nbmail.library.browse.open_message import folders_of
from nbmail.library.catalog import Catalog
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.ingest.worker_pool import WorkerPool
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.documents.pdf import text_on_pages
from nbmail.mail.text import printable, wrap_long
from nbmail.system_check import check_libraries
from nbmail.wording import tr

Tag = TypeVar("Tag")

TIMEOUT = 60
"""Seconds after which a worker counts as hung on a message. That is enough for some thousands of pages."""
_MOST_WORKER_BYTES = 2 << 30
_LONGEST_PLAIN_LINE = 2000
_STYLE = """<style>
h1 { font-size: large; margin: 4px 0 6px }
th { text-align: left; font-weight: normal; color: #5d6572; padding-right: 12px; white-space: nowrap }
.warning { color: #a4262c; margin: 0 0 4px }
.notice { color: #5d6572; margin: 0 0 4px }
.size { color: #5d6572 }
.plain { white-space: pre-wrap; margin: 0 }
</style>"""


class PdfOrder(NamedTuple):
    raw: Raw
    folder: str
    paper: tuple[float, float] | None = None
    """Its width and height in points, if it is not the usual paper of the user's country."""
    is_plain: bool = False


class MessagePdf(NamedTuple):
    data: bytes
    is_whole: bool
    """Whether it shows all the text and the pictures, with their layout."""
    has_boxes: bool
    """Whether the system had no font for some characters."""


def pdfs_of(orders: Iterable[tuple[Tag, PdfOrder]], task: Task) -> Generator[tuple[Tag, MessagePdf | None], None, None]:
    """Yield each tag with its checked PDF. A message that fails gets one of plain text, or else None."""
    jobs = (((tag, order), [order], 1) for tag, order in orders)
    with (
        WorkerPool(task, TIMEOUT, _MOST_WORKER_BYTES) as pool,
        contextlib.closing(pool.run(_pdf_in_worker, jobs, lambda _: [])) as results,
    ):
        for (tag, order), pieces in results:
            made = next((pdf for _, pdf in pieces), None)
            if not made:
                ((_, made),) = pool.one_by_one(_pdf_in_worker, [order._replace(is_plain=True)], lambda _: None)
            yield tag, made


def pdf_to_print(library: Library, catalog: Catalog, number: int, paper: tuple[float, float], task: Task) -> bytes:
    order = PdfOrder(MessageFetcher(library).raw(number), ", ".join(folders_of(catalog, number)), paper)
    ((_, made),) = pdfs_of([(None, order)], task)
    if not made:
        raise NbmailError(tr("This message could not be laid out on paper."))
    return made.data


def _pdf_in_worker(orders: list[PdfOrder]) -> MessagePdf | None:
    """Make the PDF of the only order. With none, just start Qt, which tells a broken system from a bad message."""
    try:
        from nbmail.paper import headless
    except ImportError:
        if sys.platform == "linux":
            check_libraries("offscreen")
        raise
    headless.start_qt()
    headless.check_fonts()
    try:
        return _checked_pdf(orders[0]) if orders else None
    except Exception:
        logging.getLogger(__name__).exception("Cannot make a PDF of a message")
        return None


def _checked_pdf(order: PdfOrder) -> MessagePdf:
    from nbmail.paper.sheets import pdf_of

    message = order.raw.message()
    document = MessageDocument(message, order.folder)
    if order.is_plain:
        document.notices.append(tr("This message could not be laid out, so only its text is shown."))
        lines = wrap_long(printable(message.plain_text()), _LONGEST_PLAIN_LINE, "\n", "\n").splitlines()
        body, pictures = "".join(f'<p class="plain">{escape(line) or " "}</p>' for line in lines), {}
    else:
        document.notices += [tr("Remote pictures are not loaded.")] if document.page.pictures.remote else []
        body, pictures = document.body(), document.page.pictures.shown
    facts = {"Title": document.subject, "Author": message.header(b"from"), "Producer": f"nbmail {__version__}"}
    pdf = pdf_of(f"{_STYLE}{document.heading()}<hr>{body}", pictures, facts, order.paper)
    if lacking := _letters([pdf.text]) - _letters(text_on_pages(pdf.data)):
        raise ValueError(f"{lacking.total()} letters are not on its pages")
    return MessagePdf(pdf.data, document.is_whole and not (order.is_plain or pdf.lacks_pictures), pdf.has_boxes)


def _letters(texts: Iterable[str]) -> Counter[str]:
    """Count letters and digits, in the forms that every viewer agrees on."""
    counts = Counter[str]()
    for text in texts:
        counts.update(unicodedata.normalize("NFKD", text))
    return Counter({letter: count for letter, count in counts.items() if letter.isalnum()})
