"""List a message's attached files. The reader, the paperclip, the search and the commands all use this one list."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from nbmail.mail.large_data import joined
from nbmail.mail.original_spans import spans_in_original
from nbmail.mail.parts import IN_QUOTED_TEXT, IN_TEXT, RTF_TYPES, Part, Use
from nbmail.mail.text import decode_header
from nbmail.patterns import regex

if TYPE_CHECKING:
    from nbmail.mail.message import Message

MOST_ATTACHMENTS = 500
"""The reader must lay out every attachment, so their number is limited. Real mail has far fewer."""

_WITHOUT_LINE_ENDS = (b"base64", IN_TEXT, IN_QUOTED_TEXT)
_NOT_FOR_PEOPLE = regex(rb"application/(?:(?:x-)?pkcs7-signature|pgp-signature|pgp-encrypted|applefile)")
_PGP_FILE_NAME = regex(r"(?i)(?!(?:openpgp_)?signature\.asc\Z).+\.(?:pgp|gpg|asc|sig)")
_SUFFIXES_THAT_PYTHON_LACKS = {"text/calendar": ".ics", "image/webp": ".webp"}
_CONTENT_ID = regex(r"""(?i)cid:([^\s"'<>)]++)""")


class Attachment(NamedTuple):
    """A file that is attached to a message, decoded."""

    name: str
    media_type: str
    data: bytes


def attached_parts(message: "Message") -> list[Part]:
    """List the parts that the reader offers as files. Pictures that the text itself shows are left out."""
    if len(message.parts) == 1 and message.parts[0].media_type in (b"text/plain", b"text/html"):
        return message.parts * (message.parts[0].use is Use.FILE)
    found = file_parts(message)
    if any(part.content_id for part in found):
        used = {unquote(name) for name in _CONTENT_ID.findall(message.content[0])}
        found = [part for part in found if not (is_picture(part) and part.content_id.decode("latin-1") in used)]
    return found[:MOST_ATTACHMENTS]


def file_parts(message: "Message") -> list[Part]:
    """List all the parts that are files, however many, with the pictures that the text shows."""
    body = next((part for part in message.parts if part.use is Use.TEXT), None)
    found = [part for part in message.parts if _is_file(part, part is body)]
    if any(part.filename.lower().endswith(".ics") for part in found):  # an invitation often comes twice
        found = [part for part in found if part.filename or part.media_type != b"text/calendar"]
    return found


def attachments(message: "Message") -> list[Attachment]:
    """Decode a message's files, each with the bytes that were sent."""
    return [Attachment(name_of(part), part.media_type.decode(), joined(data)) for part, data in _files_as_sent(message)]


def attachment_sizes(message: "Message") -> list[tuple[str, int]]:
    """List the name and the size of each of a message's files, without holding any of them."""
    return [(name_of(part), sum(map(len, data))) for part, data in _files_as_sent(message)]


def is_picture(part: Part) -> bool:
    """Tell whether a part is a picture. Some mailers give all files one type."""
    named_so = part.filename.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"))
    return part.media_type.startswith(b"image/") or (named_so and part.media_type == b"application/octet-stream")


def _is_file(part: Part, is_body: bool) -> bool:
    if part.use is Use.TEXT and part.media_type in RTF_TYPES:  # only the file has its pictures
        return bool(part.filename) or any(b"\\pict" in block for block in _payload_blocks(part))
    if part.use is Use.TEXT:
        return part.media_type == b"text/calendar" or bool(part.filename and not is_body and not part.alternative)
    if part.use in (Use.WRAPPING, Use.STUB):
        return False
    if _NOT_FOR_PEOPLE.fullmatch(part.media_type):  # an attached "accounts.gpg" has such a type too
        is_protocol = part.above is not None and part.above.media_type in (b"multipart/signed", b"multipart/encrypted")
        return not is_protocol and _PGP_FILE_NAME.fullmatch(part.filename) is not None
    is_rendering = part.alternative and part.media_type.startswith(b"text/") and not part.is_sent_as_attachment
    return bool(part.filename) or not (is_rendering or part.end - part.start < 2)


def name_of(part: Part) -> str:
    """Return a part's file name. If it has none, make one from its subject or its type."""
    import mimetypes  # slow to import, and most runs name no file

    suffix = ".eml" if part.use is Use.FORWARDED else ""
    if part.filename:
        return part.filename if part.filename.lower().endswith(suffix) else part.filename + suffix
    if suffix:
        subject = decode_header((part.inner_headers or {}).get(b"subject", b"")[:1000], part.inner_charset)
        return (subject[:100] or "message") + suffix
    media_type = part.media_type.decode().replace("image/jpg", "image/jpeg")
    # A new table ignores the system's files, so that a name is the same everywhere.
    known = _SUFFIXES_THAT_PYTHON_LACKS.get(media_type) or mimetypes.MimeTypes().guess_extension(media_type)
    return f"part {part.number or 1}{known or '.bin'}"


def _files_as_sent(message: "Message") -> Iterator[tuple[Part, Iterator[bytes]]]:
    return blocks_as_sent(message, attached_parts(message))


def _payload_blocks(part: Part) -> Iterator[bytes]:
    return part.decoded_blocks(part.raw, part.start, part.end)


def blocks_as_sent(message: "Message", parts: list[Part]) -> Iterator[tuple[Part, Iterator[bytes]]]:
    """Yield each part with the blocks of its bytes. A file that is not in base64 keeps its line ends."""
    original = message.original
    converted = {part for part in parts if part.raw is message.raw and part.encoding not in _WITHOUT_LINE_ENDS}
    if not converted or original.find(b"\r\n", 0, -1) < 0:
        yield from ((part, _payload_blocks(part)) for part in parts)
        return
    spans = spans_in_original(message.raw, original, [(part.start, part.end) for part in converted])
    for part in parts:
        is_converted = part in converted
        yield (
            part,
            part.decoded_blocks(original, *spans[part.start, part.end]) if is_converted else _payload_blocks(part),
        )
