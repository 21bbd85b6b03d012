"""Write a converted message as MIME with LF line ends, a piece at a time."""

import base64
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from urllib.parse import quote, unquote

from nbmail.mail.outlook.content import OutlookAttachment, OutlookMessage
from nbmail.mail.outlook.damage import surviving_damage
from nbmail.mail.outlook.header_writer import quoted, single_spaced
from nbmail.patterns import regex

MOST_NESTED_MESSAGES = 30
"""Limits how deeply messages are attached to each other. Each uses up to three of the MIME levels that are read."""

_MOST_ATTACHMENTS = 5000  # counts those of attached messages too, since damage can make these a loop
_BOUNDARY = b"=_nbmail_"
_LONGEST_LINE, _BASE64_LINE = 998, 76
_LARGEST_UNENCODED = 32 << 20  # bytes; an attached message is held whole, to see that it has no boundary of ours
_BASE64_BLOCK = 57 * 4096  # whole lines
_MEDIA_TYPE = regex(r"[a-z0-9.+_-]{1,60}/[a-z0-9.+_-]{1,120}")
_PLAIN_NAME = regex(r"(?:(?!=\?)[ -~]){1,200}")
_ANY_FILE = "application/octet-stream"
_TYPE_BY_SUFFIX = {suffix: f"image/{suffix}" for suffix in ("png", "gif", "jpeg", "bmp", "tiff", "webp")}
_TYPE_BY_SUFFIX |= {"jpg": "image/jpeg", "pdf": "application/pdf", "zip": "application/zip", "eml": "message/rfc822"}
_TYPE_BY_SUFFIX |= {"txt": "text/plain", "htm": "text/html", "html": "text/html", "ics": "text/calendar"}
_REFERENCE = regex(rb"""(?i)cid:([^\s"'<>)]++)|src=["']?+(?!cid:)([^\s"'<>]++)""")
_WHOLE_BODY_TYPES = ("multipart/signed", "application/pkcs7-mime", "application/x-pkcs7-mime")

_Entity = Callable[[], None]
"""Writes the headers and the body of one part."""


class MimeWriter:
    """Writes as much of one message as can be read, and lists the attachments that are damaged."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._boundaries, self._attachments = itertools.count(1), itertools.count(1)
        self.damaged_attachments: list[str] = []

    def message(self, message: OutlookMessage, depth: int = 0) -> None:
        """Write the message's own headers and its content."""
        self._write(message.headers)
        self.content(message, depth)

    def content(self, message: OutlookMessage, depth: int = 0) -> None:
        """Write the message's bodies and attachments as one entity."""
        html, attachments = message.html, message.attachments
        if len(attachments) == 1 and _media_type(attachments[0]) in _WHOLE_BODY_TYPES:
            is_clear_signed = _media_type(attachments[0]) == "multipart/signed"
            if is_clear_signed or not (html or message.text):  # S/MIME lies in one attachment (MS-OXOSMIME)
                self._attachment(attachments[0], depth)
                return
        inline, attached = list[_Entity](), list[_Entity]()
        shown = _references_in(html) if attachments else set()
        for attachment in attachments:
            is_inline = unquote(_content_id(attachment)) in shown or unquote(attachment.location) in shown
            (inline if is_inline else attached).append(partial(self._attachment, attachment, depth, is_inline))
        bodies: list[_Entity] = []
        if message.text or not (html or attached):
            bodies.append(partial(self._text, "plain", message.text.encode(errors="replace"), "utf-8"))
        if html:
            bodies.append(self._joined("related", [partial(self._text, "html", html, message.html_charset), *inline]))
        parts = [self._joined("alternative", bodies), *attached] if bodies else attached
        self._joined("mixed", parts, even_one=not bodies)()

    def _joined(self, subtype: str, parts: Sequence[_Entity], even_one: bool = False) -> _Entity:
        return partial(self._multipart, subtype, parts) if even_one or len(parts) > 1 else parts[0]

    def _multipart(self, subtype: str, parts: Sequence[_Entity]) -> None:
        boundary = b"%s%d_" % (_BOUNDARY, next(self._boundaries))
        root_type = b'; type="text/html"' if subtype == "related" else b""
        self._write(b'Content-Type: multipart/%s; boundary="%s"%s\n' % (subtype.encode(), boundary, root_type))
        for part in parts:
            self._write(b"\n--%s\n" % boundary)
            part()
        self._write(b"\n--%s--\n" % boundary)

    def _text(self, subtype: str, data: bytes, charset: str) -> None:
        data = data.replace(b"\r\n", b"\n")
        data += b"" if data.endswith(b"\n") else b"\n"
        self._headers(f"Content-Type: text/{subtype}" + (f"; charset={charset}" if charset else ""))
        if _BOUNDARY in data or not _fits_8bit(data):
            self._base64([data])
        else:
            self._write(b"Content-Transfer-Encoding: 8bit\n\n" + data)

    def _attachment(self, attachment: OutlookAttachment, depth: int, is_inline: bool = False) -> None:
        if next(self._attachments) > _MOST_ATTACHMENTS:
            attachment = OutlookAttachment(attachment.name)
        if attachment.is_damaged:
            self._note_damage(attachment)
        if inner := self._open_attached_message(attachment, depth):
            name = re.sub(r"(?i)\.(?:msg|eml)\Z", "", attachment.name) or "message"
            self._headers("Content-Type: message/rfc822", _disposition("attachment", f"{name}.eml"), "")
            self.message(inner, depth + 1)
            return
        media_type, blocks = _media_type(attachment), self._readable_blocks(attachment)
        disposition = _disposition("inline" if is_inline else "attachment", attachment.name)
        if media_type.startswith(("message/", "multipart/")):  # MIME forbids encoding these
            data = _read_up_to(blocks, _LARGEST_UNENCODED)
            if data and len(data) <= _LARGEST_UNENCODED and _BOUNDARY not in data:
                if media_type.startswith("message/"):  # a multipart brings its own headers
                    self._headers(f"Content-Type: {media_type}", disposition, "")
                self._write(data.replace(b"\r\n", b"\n"))
                return
            media_type, blocks = _ANY_FILE, itertools.chain([data], blocks)
        self._headers(f"Content-Type: {media_type}", disposition)
        if content_id := _content_id(attachment):
            self._headers(f"Content-ID: <{content_id}>")
        if is_inline and attachment.location:
            self._headers(f"Content-Location: {single_spaced(attachment.location)}")
        self._base64(blocks)

    def _open_attached_message(self, attachment: OutlookAttachment, depth: int) -> OutlookMessage | None:
        message = None
        if attachment.open_message and depth < MOST_NESTED_MESSAGES:
            with surviving_damage():  # it is then written as a file, and noted if that has no content either
                message = attachment.open_message()
        if message and message.is_damaged:
            self._note_damage(attachment)
        return message

    def _readable_blocks(self, attachment: OutlookAttachment) -> Iterator[bytes]:
        if not attachment.blocks:
            self._note_damage(attachment)
            return
        with surviving_damage(partial(self._note_damage, attachment)):
            yield from attachment.blocks()

    def _note_damage(self, attachment: OutlookAttachment) -> None:
        self.damaged_attachments.append(single_spaced(attachment.name))

    def _headers(self, *lines: str) -> None:
        self._write("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def _base64(self, blocks: Iterable[bytes]) -> None:
        self._write(b"Content-Transfer-Encoding: base64\n\n")
        rest = b""
        for block in blocks:
            data = rest + block
            whole = len(data) - len(data) % _BASE64_BLOCK
            for start in range(0, whole, _BASE64_BLOCK):
                self._write(_base64_lines(data[start : start + _BASE64_BLOCK]))
            rest = data[whole:]
        self._write(_base64_lines(rest))


def _fits_8bit(text: bytes) -> bool:
    return b"\0" not in text and b"\r" not in text and max(map(len, text.split(b"\n"))) <= _LONGEST_LINE


def _base64_lines(data: bytes) -> bytes:
    """Encode data as `base64.encodebytes` does, but in one call, which is several times as fast."""
    lines = iter(partial(io.BytesIO(base64.b64encode(data)).read, _BASE64_LINE), b"")
    return b"\n".join([*lines, b""])


def _read_up_to(blocks: Iterator[bytes], most: int) -> bytes:
    """Join blocks until they end or come to more than `most` bytes."""
    data = bytearray()
    while len(data) <= most and (block := next(blocks, None)) is not None:
        data += block
    return bytes(data)


def _media_type(attachment: OutlookAttachment) -> str:
    declared = attachment.media_type.partition(";")[0].strip(" ").lower()
    # Outlook keeps the type of a Mac's file after it has undone the wrapping.
    is_stale = declared.startswith("multipart/") and declared != "multipart/signed"
    if attachment.name.lower().endswith(".msg") and declared.startswith("message/"):
        return _ANY_FILE
    if _MEDIA_TYPE.fullmatch(declared) and declared != _ANY_FILE and not is_stale:
        return declared
    return _TYPE_BY_SUFFIX.get(attachment.name.rpartition(".")[2].lower(), _ANY_FILE)


def _content_id(attachment: OutlookAttachment) -> str:
    return re.sub(r"[\x00-\x20<>]", "", attachment.content_id)


def _references_in(html: bytes) -> set[str]:
    """Collect the ids and the addresses by which HTML shows its pictures."""
    return {unquote((found[1] or found[2]).decode(errors="replace")) for found in _REFERENCE.finditer(html)}


def _disposition(kind: str, name: str) -> str:
    name = single_spaced(name)
    if not name:
        return f"Content-Disposition: {kind}"
    if _PLAIN_NAME.fullmatch(name):
        return f"Content-Disposition: {kind};\n filename={quoted(name)}"
    pieces = [quote(name[start : start + 20], safe="", errors="replace") for start in range(0, len(name), 20)]
    pieces[0] = f"utf-8''{pieces[0]}"
    return f"Content-Disposition: {kind}" + "".join(f";\n filename*{n}*={piece}" for n, piece in enumerate(pieces))
