"""Describe one MIME part of a message: its purpose, its name and its bytes."""

import base64
import binascii
import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbmail.mail.headers import parameters
from nbmail.mail.large_data import BLOCK_BYTES, blocks_in, joined
from nbmail.mail.text import decode_base64, decode_base64_blocks, decode_header, decode_quoted_printable
from nbmail.patterns import regex

RESTORED = b"X-Nbmail-Restored: "
"""The last header of a part whose payload nbmail has put back. Its value counts the line ends it replaced."""
IN_TEXT, IN_QUOTED_TEXT = b"uuencode-in-text", b"uuencode-in-quoted-text"
"""The encodings of a file that is uuencoded inside plain text, and inside quoted-printable text."""
RTF_TYPES = (b"text/rtf", b"application/rtf", b"application/x-rtf")

_RESTORED_NAME = RESTORED.lower().rstrip(b": ")
_UUENCODINGS = (b"x-uuencode", b"uuencode", b"x-uue", b"uue", IN_TEXT, IN_QUOTED_TEXT)
_ENCODINGS = (b"base64", b"quoted-printable", *_UUENCODINGS)
_UUENCODED_LINE = regex(rb"(?m)^([!-M])([ -`]*+)\r?$")
_REPORTS = (b"message/delivery-status", b"message/disposition-notification", b"message/feedback-report")
_DATA_AS_TEXT = regex(rb"vcard|directory|rtf|csv|css|xml|amp|watch|script")
_VISIBLE = regex(rb"\S")
_LONGEST_STUB = 8000
_UNFIT_FOR_HEADERS = regex(rb"utf-?(?:7|16|32)|unicode|ucs")  # in these, plain ASCII means something else


class Use(enum.Enum):
    """What a reader does with a part."""

    TEXT = enum.auto()
    FILE = enum.auto()
    FORWARDED = enum.auto()
    """An attached message. Its own parts come next in the list of parts."""
    WRAPPING = enum.auto()
    """Signed S/MIME or a winmail.dat. The parts inside it come next, and are shown instead of it."""
    STUB = enum.auto()
    """The note that Thunderbird leaves in place of a file that was detached or deleted."""


@dataclass(slots=True, eq=False)
class Part:
    """A node of the MIME tree. Its encoded payload is `raw[start:end]`."""

    raw: bytes = field(repr=False)
    """The message, or the content of the wrapping that the part lies in."""
    start: int
    end: int
    headers: dict[bytes, bytes]
    media_type: bytes
    options: dict[bytes, bytes]
    """The parameters of its headers. They are shared, and must not be changed."""
    charset: bytes
    encoding: bytes
    filename: str
    use: Use
    above: "Part | None"
    head_start: int = 0
    """Where its headers start in `raw`."""
    depth: int = 0
    position: int = 1
    """Its position among its siblings, counted from 1."""
    alternative: int = 0
    """Parts with the same number other than 0 are versions of the same content, such as text and HTML."""
    is_forwarded: bool = False
    """Whether it lies in a forwarded message."""
    children: int = 0
    inner: bytes | None = None
    """Its content, if that is MIME which had to be decoded."""
    inner_headers: dict[bytes, bytes] | None = None
    inner_charset: bytes = b""
    """For a forwarded message, the charset of its first text. It is also used for its raw 8-bit headers."""

    @property
    def content_id(self) -> bytes:
        return self.headers.get(b"content-id", b"").strip(b"<> \t\n")

    @property
    def is_encoded(self) -> bool:
        return self.encoding in _ENCODINGS

    @property
    def is_empty(self) -> bool:
        """Whether its payload is only white space."""
        return not _VISIBLE.search(self.raw, self.start, self.end)

    @property
    def is_sent_as_attachment(self) -> bool:
        return self.headers.get(b"content-disposition", b"")[:10].lower() == b"attachment"

    @property
    def header_charset(self) -> bytes:
        """Its charset, or nothing if headers cannot be written in that charset."""
        return b"" if _UNFIT_FOR_HEADERS.search(self.charset) else self.charset

    @property
    def is_restored(self) -> bool:
        return _RESTORED_NAME in self.headers

    @property
    def number(self) -> str:
        """Its number as IMAP and Apple Mail count parts, such as "2.1"."""
        above, is_multipart = self.above, self.media_type.startswith(b"multipart/")
        outer = above.number if above else ""
        if is_multipart and not (above and above.media_type.startswith(b"multipart/")):
            return outer
        return f"{outer}.{self.position}".lstrip(".")

    def payload(self, most: int | None = None) -> bytes:
        """Undo the transfer encoding of the payload, or of its first `most` bytes."""
        end = self.end if most is None else min(self.end, self.start + most)
        if self.is_encoded and end - self.start > BLOCK_BYTES:
            return joined(self.decoded_blocks(self.raw, self.start, end))
        return self.decode(self.raw[self.start : end])

    def decoded_blocks(self, data: bytes, start: int, end: int) -> Iterator[bytes]:
        """Undo the part's transfer encoding on `data[start:end]`, a block at a time."""
        if self.encoding == b"base64":
            return decode_base64_blocks(blocks_in(data, start, end, cuts_lines=True))
        if self.encoding == IN_QUOTED_TEXT:  # a line of one encoding spans lines of the other
            return iter([self.decode(data[start:end])])
        return map(self.decode, blocks_in(data, start, end, cuts_lines=not self.is_encoded))

    def decode(self, data: bytes) -> bytes:
        if self.encoding == b"base64":
            return decode_base64(data)
        if self.encoding == b"quoted-printable":
            return decode_quoted_printable(data)
        if self.encoding in _UUENCODINGS:
            lines = decode_quoted_printable(data) if self.encoding == IN_QUOTED_TEXT else data
            return b"".join(map(_uudecoded, _UUENCODED_LINE.findall(lines)))
        return data

    def encode(self, data: bytes) -> bytes:
        """Write a payload in the part's transfer encoding."""
        if self.encoding == b"base64":
            return base64.encodebytes(data)
        if self.encoding == b"quoted-printable":
            return binascii.b2a_qp(data, istext=False).replace(b"=\r\n", b"=\n")
        if self.encoding in _UUENCODINGS:
            lines = b"".join(binascii.b2a_uu(data[at : at + 45], backtick=True) for at in range(0, len(data), 45))
            if self.encoding == IN_QUOTED_TEXT:
                return lines.replace(b"=", b"=3D")
            return lines if self.encoding == IN_TEXT else b"begin 600 file\n%s`\nend\n" % lines
        return data


def describe_part(
    raw: bytes,
    headers: dict[bytes, bytes],
    media_type: bytes,
    options: dict[bytes, bytes],
    start: int,
    end: int,
    above: Part | None,
    name_charset: bytes = b"",
) -> Part:
    """Make the part that has these headers, as the next child of `above`."""
    disposition = headers.get(b"content-disposition", b"")
    if disposition and b"=" in disposition:
        options = options | parameters(disposition)
    charset = options.get(b"charset", b"")[:60].strip(b"'").lower()
    key, filename = b"filename" if options.get(b"filename") else b"name", ""
    if key in options:
        declared = options.get(key + b"*", b"").lower()
        filename = decode_header(options[key][:2000], declared or name_charset, is_declared=bool(declared))
    encoding = headers.get(b"content-transfer-encoding", b"").partition(b"(")[0].strip(b' \t\n";').lower()[:30]
    # An invitation is shown however it is sent, and the only part of a message is its text whatever it is called.
    is_inline = disposition[:10].lower() != b"attachment" or not (above or filename)
    use = Use.TEXT if media_type == b"text/calendar" or (is_inline and _is_readable(media_type)) else Use.FILE
    part = Part(raw, start, end, headers, media_type, options, charset, encoding, filename, use, above)
    if above:
        if end - start < _LONGEST_STUB and _is_marked_as_stub(part):
            part.use = Use.STUB
        above.children += 1
        part.depth, part.position = above.depth + 1, above.children
        part.is_forwarded = above.is_forwarded or above.use is Use.FORWARDED
        # Apple Mail puts files and forwarded mail inside the HTML version, but they are not versions of the body.
        is_enclosed_file = filename and above.children > 1 and above.media_type == b"multipart/mixed"
        part.alternative = 0 if is_enclosed_file or above.use is Use.FORWARDED else above.alternative
    return part


def _is_marked_as_stub(part: Part) -> bool:
    """Tell whether a part's headers say that its file is elsewhere. Text that other clients show is never a stub."""
    is_detached = b"x-mozilla-external-attachment-url" in part.headers or b"x-mozilla-altered" in part.headers
    return part.media_type == b"text/x-moz-deleted" or (is_detached and part.use is Use.FILE)


def _is_readable(media_type: bytes) -> bool:
    """Tell whether a type is text for people. RFC 2046 has unknown text shown as plain text."""
    if media_type in (b"text/plain", b"text/html") or media_type in _REPORTS:
        return True
    return media_type.startswith(b"text/") and not _DATA_AS_TEXT.search(media_type)


def _uudecoded(line: tuple[bytes, bytes]) -> bytes:
    length, characters = line
    return binascii.a2b_uu(length + characters[: ((length[0] - 32) * 4 + 2) // 3])
