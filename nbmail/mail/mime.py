"""Find the parts of a MIME message without copying them. Damage is recorded, and never raises an error."""

import re

from nbmail.mail import smime, uuencoded
from nbmail.mail.headers import LENIENT, MOST_HEAD_BYTES, parameters, read_headers
from nbmail.mail.identity import joined_with_unix_line_ends, unix_line_ends
from nbmail.mail.memo import remembered
from nbmail.mail.parts import RTF_TYPES, Part, Use, describe_part
from nbmail.mail.problems import Fault, Problem
from nbmail.patterns import regex

MOST_DEPTH = 100  # the walk recurses, and must stay within Python's limit
MOST_PARTS = 10_000  # far more than a list's digest has; it bounds the time for one message
MOST_WRAPPINGS = 4  # each holds one more copy of what is inside it
OPENED = b"nbmail has opened this\n"
"""In a skeleton, this marks a part that has been unwrapped. The content that was inside it follows."""

_MEDIA_TYPE = regex(rb"[\w.+-]{1,80}/[\w.+*-]{1,120}")
_DELIMITER_BEFORE_HEADERS = regex(rb"\n--([!-~]{1,200}+)[ \t]*+\ncontent-", re.I)
_LONGEST_RECURRING = 60  # a longer Content-Type holds a boundary or a file's name
_ANY_FILE = b"application/octet-stream"
_FORWARDED = (b"message/rfc822", b"message/global", b"message/news")
_TNEF = (b"application/ms-tnef", b"application/vnd.ms-tnef")
_SMIME_NAMES = ("", "smime.p7m")
_SMIME = (b"application/pkcs7-mime", b"application/x-pkcs7-mime")
# Exchange turns multipart/encrypted into multipart/mixed, but PGP's own first part still shows the encryption.
_ENCRYPTED = (b"multipart/encrypted", b"application/pgp-encrypted", b"application/x-microsoft-rpmsg-message")
_OTHER_CALENDARS = (b"application/ics", b"text/x-vcalendar")
_NOT_BASE64 = regex(rb"\n?(?:>?From |[!-9;-~]{1,200}?:)")  # how a message starts, and base64 cannot
_READPST_BODY = "rtf-body.rtf"
_MIME_ENTITY = regex(rb"(?i)(?:content-[\w-]++|mime-version):")


class Tree:
    """Collects a message's parts in order, the types of their containers, and any problem with them."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.containers: list[bytes] = []
        self.problem: Problem | None = None
        self.is_past_limits = False
        self.charset = b""
        """The first charset that a text part declares. It is also used for raw 8-bit headers and file names."""
        self._wrappings, self._has_calendar, self._has_rtf = 0, False, False

    def walk(
        self,
        raw: bytes,
        headers: dict[bytes, bytes],
        start: int,
        end: int,
        above: Part | None = None,
        head_start: int = 0,
    ) -> None:
        """Add the part that has these headers and the body `raw[start:end]`, and all parts inside it."""
        media_type, options = _type_in(headers.get(b"content-type", b""))
        sections = None
        if media_type.startswith(b"multipart/") and not (sections := _sections(raw, options, start, end)):
            self.problem, media_type = Problem(Fault.NO_BOUNDARY), b"text/plain"
        elif media_type in _OTHER_CALENDARS and not self._has_calendar:  # a second calendar repeats the first
            media_type = b"text/calendar"
        self._has_calendar |= media_type == b"text/calendar"
        part = describe_part(raw, headers, media_type, options, start, end, above, self.charset)
        part.head_start = head_start
        if _is_encrypted(part):
            self.problem = Problem(Fault.ENCRYPTED)
        if sections:
            self._walk_sections(part, sections)
            return
        if part.use is Use.TEXT:
            self.charset = self.charset or (b"" if part.is_forwarded else part.header_charset)
            if media_type == b"text/plain" and not part.filename and uuencoded.holds_files(part):
                self._walk_uuencoded(part)
                return
        self.parts.append(part)
        self._has_rtf |= media_type in RTF_TYPES
        if part.use is Use.FILE:
            if uuencoded.lacks_end(part):
                self.problem = self.problem or Problem(Fault.UNENDED_FILE)
            self._walk_file(part)
        elif part.use is Use.STUB:
            self.problem = self.problem or Problem(Fault.DETACHED_FILE)

    def show_rtf_bodies(self) -> None:
        """Use RTF as the body of a message, or of a forwarded one, that has no other text. Call it after the walk."""
        if not self._has_rtf:
            return
        with_text = {_enclosure_of(part) for part in self.parts if part.use is Use.TEXT and not part.is_empty}
        for part in self.parts:
            if _may_be_rtf_body(part) and (enclosure := _enclosure_of(part)) not in with_text:
                part.use = Use.TEXT
                with_text.add(enclosure)

    def pass_limit(self, fault: Fault, limit: int) -> None:
        """Record that the message exceeds a limit, so that some of it is not read."""
        self.problem, self.is_past_limits = Problem(fault, limit), True

    def _walk_sections(self, container: Part, sections: list[tuple[int, int]]) -> None:
        self.containers.append(container.media_type)
        if container.media_type == b"multipart/alternative":
            container.alternative = container.alternative or len(self.containers)
        for start, end in sections:
            if not self._has_room(container):
                self.parts.append(describe_part(container.raw, {}, _ANY_FILE, {}, start, container.end, container))
                return
            headers, body_start = self._read_headers(container.raw, start, end)
            if container.media_type == b"multipart/digest":
                headers.setdefault(b"content-type", b"message/rfc822")
            self.walk(container.raw, headers, body_start, end, container, start)

    def _walk_file(self, part: Part) -> None:
        """Add the parts inside a file that is a message, or a wrapping around one."""
        if _is_message(part) and part.end - part.start > 1:
            first_inside = len(self.parts)
            self._walk_forwarded(part)
            texts = (inside for inside in self.parts[first_inside:] if inside.use is Use.TEXT)
            part.inner_charset = next(filter(None, (text.header_charset for text in texts)), b"")
        elif part.media_type in _SMIME + _TNEF or part.filename.lower() in ("smime.p7m", "winmail.dat"):
            self._walk_wrapped(part)

    def _walk_uuencoded(self, text: Part) -> None:
        for headers, start, end in uuencoded.pieces_of(text):
            if not self._has_room(text):
                self.parts.append(describe_part(text.raw, {}, _ANY_FILE, {}, start, text.end, text))
                return
            self.walk(text.raw, headers, start, end, text)

    def _walk_forwarded(self, part: Part) -> None:
        if part.encoding == b"base64" and _NOT_BASE64.match(part.raw, part.start, part.end):
            part.encoding = b""
        if part.is_encoded:
            if self._may_unwrap(part):
                inner = joined_with_unix_line_ends(part.decoded_blocks(part.raw, part.start, part.end))
                self._walk_inside(part, Use.FORWARDED, inner.removeprefix(OPENED))
        elif self._has_room(part):
            part.use = Use.FORWARDED
            self.containers.append(part.media_type)
            start = part.start
            if part.raw.startswith((b"From ", b">From "), start):  # readpst leaves a separator there
                start = part.raw.find(b"\n", start, part.end) + 1 or start
            part.inner_headers, body_start = self._read_headers(part.raw, start, part.end)
            self.walk(part.raw, part.inner_headers, body_start, part.end, part, start)

    def _walk_wrapped(self, part: Part) -> None:
        """Open signed S/MIME or Outlook's winmail.dat. What cannot be opened stays an attachment."""
        if not self._may_unwrap(part):
            return
        data, inner = part.payload(), None
        if data.startswith(OPENED):
            inner = data[len(OPENED) :]
        elif part.media_type in _TNEF or part.filename.lower() == "winmail.dat":
            from nbmail.mail.tnef import unpack_tnef  # few messages need it, and start-up time counts

            inner = unpack_tnef(data)
        elif _may_be_smime_body(part):
            inner = smime.signed_content(data)
            if inner and part.filename.lower() not in _SMIME_NAMES and not _MIME_ENTITY.match(inner):
                inner = None  # a signed document, sent with no text
            if smime.is_encrypted(data) and not part.is_forwarded:
                self.problem = Problem(Fault.ENCRYPTED)
        if inner is not None:
            self._walk_inside(part, Use.WRAPPING, inner)

    def _walk_inside(self, part: Part, use: Use, inner: bytes) -> None:
        """Add the parts in `inner`, which is the decoded content of `part`."""
        part.use, part.inner = use, unix_line_ends(inner)
        self.containers.append(part.media_type)
        part.inner_headers, body_start = self._read_headers(part.inner, 0, len(part.inner))
        self._wrappings += 1
        self.walk(part.inner, part.inner_headers, body_start, len(part.inner), part)
        self._wrappings -= 1

    def _may_unwrap(self, part: Part) -> bool:
        return self._wrappings < MOST_WRAPPINGS and self._has_room(part)

    def _has_room(self, container: Part) -> bool:
        if container.depth >= MOST_DEPTH:
            self.pass_limit(Fault.TOO_DEEP, MOST_DEPTH)
        elif len(self.parts) + len(self.containers) >= MOST_PARTS:
            self.pass_limit(Fault.TOO_MANY_PARTS, MOST_PARTS)
        else:
            return True
        return False

    def _read_headers(self, raw: bytes, start: int, end: int) -> tuple[dict[bytes, bytes], int]:
        headers, body_start, _, is_cut = read_headers(raw, start, end, LENIENT)
        if is_cut:
            self.pass_limit(Fault.TOO_MANY_HEADERS, MOST_HEAD_BYTES >> 20)
        return headers.first_values(), body_start


def _read_type(content_type: bytes) -> tuple[bytes, dict[bytes, bytes]]:
    declared = _MEDIA_TYPE.search(content_type.partition(b";")[0])
    return declared[0].lower() if declared else b"text/plain", parameters(content_type)


_type_in = remembered(_read_type, only_if=lambda content_type: len(content_type) <= _LONGEST_RECURRING)


def _enclosure_of(part: Part) -> Part | None:
    """Find the forwarded message that a part lies in, if any."""
    above = part.above
    while above and above.use is not Use.FORWARDED:
        above = above.above
    return above


def _may_be_rtf_body(part: Part) -> bool:
    is_document = part.filename != _READPST_BODY and (part.filename or part.is_sent_as_attachment)
    return part.use is Use.FILE and part.media_type in RTF_TYPES and not is_document


def _is_message(part: Part) -> bool:
    """Tell whether a part is a whole message. Webmail often gives a saved one no type of its own."""
    is_untyped = part.media_type == _ANY_FILE
    return part.media_type in _FORWARDED or (is_untyped and part.filename.lower().endswith(".eml"))


def _may_be_smime_body(part: Part) -> bool:
    """Tell whether an S/MIME part may be the message itself, and not a document that is attached to it."""
    return part.filename.lower() in _SMIME_NAMES or not part.above


def _is_encrypted(part: Part) -> bool:
    """Tell whether a part's headers say that the message's own body is encrypted."""
    if part.is_forwarded:
        return False
    if part.media_type in _SMIME:
        return b"enveloped" in part.options.get(b"smime-type", b"").lower() and _may_be_smime_body(part)
    return part.media_type in _ENCRYPTED and not part.filename.lower().endswith((".pgp", ".gpg", ".asc"))


def _sections(raw: bytes, options: dict[bytes, bytes], start: int, end: int) -> list[tuple[int, int]]:
    """Split a multipart body at its boundary, or at the one found in the body if the declared one is wrong."""
    if (boundary := options.get(b"boundary")) and (sections := _split(raw, boundary, start, end)):
        return sections
    seen = _DELIMITER_BEFORE_HEADERS.search(raw, max(start - 1, 0), end)
    return _split(raw, seen[1], start, end) if seen else []


def _split(raw: bytes, boundary: bytes, start: int, end: int) -> list[tuple[int, int]]:
    delimiter = b"\n--" + boundary.rstrip()
    sections: list[tuple[int, int]] = []
    opened = None
    position = max(start - 1, 0)
    while len(sections) <= MOST_PARTS and (found := raw.find(delimiter, position, end)) >= 0:
        position = raw.find(b"\n", found + len(delimiter), end)
        position = end if position < 0 else position
        rest = raw[found + len(delimiter) : position].strip()
        if rest not in (b"", b"--"):
            continue
        if opened is not None:
            sections.append((opened, max(opened, found)))
        if rest:
            return sections
        opened = min(position + 1, end)
    if opened is not None:
        sections.append((opened, end))
    return sections
