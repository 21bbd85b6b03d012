"""Choose the attached files that may hold text. Their first bytes say what they are, since mailers often do not."""

import codecs
import enum
import re
from collections.abc import Iterator
from typing import NamedTuple

from nbmail.mail.attachments import attached_parts, is_picture
from nbmail.mail.message import Message
from nbmail.mail.parts import Part, Use
from nbmail.patterns import regex

MOST_FILE_BYTES = 64 << 20
"""The limit for a file as it is encoded in its message."""

START_BYTES = 2000
_HTML_START = regex(rb"(?i)(?:\xef\xbb\xbf)?\s*+<(?:html|!doctype html)")
_BINARY = regex(rb"[\x00-\x08\x0e-\x19]")


class DocumentFormat(enum.Enum):
    PDF = enum.auto()
    ZIP = enum.auto()
    """An archive, or one of today's Word, Excel, PowerPoint and OpenDocument files."""
    COMPOUND_FILE = enum.auto()
    """Word's .doc and Outlook's .msg."""
    RTF = enum.auto()
    HTML = enum.auto()
    TEXT = enum.auto()


class AttachedDocument(NamedTuple):
    format: DocumentFormat
    data: bytes | None
    """None if it is too large to read."""
    charset: bytes = b""


def may_hold_text(part: Part) -> bool:
    """Tell from its headers whether a part may have text that is not in the message's body."""
    return part.use is Use.FILE and not part.media_type.startswith((b"audio/", b"video/")) and not is_picture(part)


def documents_in(message: Message) -> Iterator[AttachedDocument]:
    """Decode a message's documents, with those of the messages that are attached to it."""
    for part in filter(may_hold_text, attached_parts(message)):
        if found := format_of(part.payload(START_BYTES), part.filename, part.media_type):
            is_too_large = part.end - part.start > MOST_FILE_BYTES
            yield AttachedDocument(found, None if is_too_large else part.payload(), part.charset)


def format_of(start: bytes, name: str, media_type: bytes = b"") -> DocumentFormat | None:
    """Tell a file's format by its first `START_BYTES`. Return None if it has no text that can be read."""
    if start.startswith(b"PK\x03\x04"):
        return DocumentFormat.ZIP
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return DocumentFormat.COMPOUND_FILE
    if start.startswith(b"{\\rtf"):
        return DocumentFormat.RTF
    if re.search(rb"%PDF-\d", start):  # readers allow other bytes before it
        return DocumentFormat.PDF
    if media_type == b"text/html" or name.lower().endswith((".htm", ".html")) or _HTML_START.match(start):
        return DocumentFormat.HTML
    is_declared_text = media_type.startswith(b"text/") or start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return DocumentFormat.TEXT if is_declared_text or not _BINARY.search(start) else None
