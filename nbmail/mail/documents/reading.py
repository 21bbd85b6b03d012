"""Read a document's text, within limits of length and time."""

import io
import logging
import time
from collections.abc import Iterator
from typing import NamedTuple

from nbmail.mail.documents.files import MOST_FILE_BYTES, START_BYTES, AttachedDocument, DocumentFormat, format_of
from nbmail.mail.documents.office_xml import members_with_text, office_text
from nbmail.mail.documents.old_office import compound_file_text
from nbmail.mail.documents.pdf import pdf_text
from nbmail.mail.html import read_visible_text
from nbmail.mail.html_limits import HtmlBudget
from nbmail.mail.text import decode_text

MOST_CHARACTERS = 1_000_000
"""About 400 pages."""
MOST_SECONDS = 8
"""After this much of the processor's time, reading stops and keeps what it has."""
_MOST_NESTED_ZIPS = 4


class DocumentText(NamedTuple):
    text: str
    is_whole: bool


UNREAD = DocumentText("", False)


def read_document(document: AttachedDocument) -> DocumentText:
    """Read as much of a document as its state and the limits allow."""
    pieces, length, deadline, is_whole = [], 0, time.process_time() + MOST_SECONDS, False
    if document.data is None:
        return UNREAD
    try:
        for piece in _pieces(document.format, document.data, document.charset):
            pieces.append(piece)
            length += len(piece)
            if length > MOST_CHARACTERS or time.process_time() > deadline:
                break
        else:
            is_whole = True
    except ImportError:  # the installation is at fault, and not the file
        raise
    except Exception as error:  # damage can raise anything; the error's own text might quote the file
        logging.getLogger(__name__).info("Cannot read an attached %s: %s", document.format.name, type(error).__name__)
    # Half of a surrogate pair could not be stored.
    return DocumentText("".join(pieces)[:MOST_CHARACTERS].encode(errors="replace").decode(), is_whole)


def _pieces(kind: DocumentFormat, data: bytes, charset: bytes = b"", depth: int = 0) -> Iterator[str]:
    match kind:
        case DocumentFormat.PDF:
            yield from pdf_text(data)
        case DocumentFormat.ZIP:
            yield from _zip_text(data, depth)
        case DocumentFormat.COMPOUND_FILE:
            yield from compound_file_text(data)
        case DocumentFormat.RTF:
            from nbmail.mail.outlook.rtf import read_rtf  # only a worker needs it, and start-up time counts

            content = read_rtf(data)
            yield from _html_text(content.text) if content.is_html else [content.text]
        case DocumentFormat.HTML:
            yield from _html_text(decode_text(data, charset))
        case DocumentFormat.TEXT:
            yield decode_text(data[: 4 * (MOST_CHARACTERS + 1)], charset)


def _zip_text(data: bytes, depth: int) -> Iterator[str]:
    """Yield the text of an office document, or else the names and the text of the files in an archive."""
    import zipfile  # slow to import, and only a worker needs it

    if depth >= _MOST_NESTED_ZIPS:
        raise ValueError("nested too deeply")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if members_with_text(archive):
            yield from office_text(archive)
            return
        yield "\n".join(archive.namelist())  # first, since even an encrypted archive shows these
        for entry in archive.infolist():
            yield "\n"
            with archive.open(entry) as member:
                if kind := format_of(start := member.read(START_BYTES), entry.filename):
                    if entry.file_size > MOST_FILE_BYTES:
                        raise ValueError("too large")
                    yield from _pieces(kind, start + member.read(entry.file_size), depth=depth + 1)


def _html_text(html: str) -> Iterator[str]:
    budget = HtmlBudget()
    yield read_visible_text(html, budget).text
    if budget.has_cut:
        raise ValueError("past the limits of HTML")
