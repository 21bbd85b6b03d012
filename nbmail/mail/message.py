"""Decode a message into what the list, the reader and the tokenizer share."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from nbmail.mail import identity, restoring
from nbmail.mail.addresses import parse_sender
from nbmail.mail.attachments import attached_parts
from nbmail.mail.authentication import NO_AUTHENTICATION, Authentication, read_authentication
from nbmail.mail.dates import parse_date
from nbmail.mail.envelope import Envelope, read_envelope
from nbmail.mail.headers import (
    LENIENT,
    MOST_HEAD_BYTES,
    STRICT,
    Head,
    HeaderSyntax,
    each_header,
    first_values,
    has_wide_gap,
    header_start,
    read_headers,
    unfolded,
    without_headers,
)
from nbmail.mail.html import VisibleText, read_visible_text
from nbmail.mail.mime import OPENED, Tree
from nbmail.mail.parts import Part, Use
from nbmail.mail.plain_text import invitation_text, unflowed
from nbmail.mail.problems import Fault, Problem
from nbmail.mail.text import decode_header, decode_text

MOST_BYTES = 256 << 20
"""A larger message is not held in memory. Mail servers accept far less."""
MOST_TEXT_BYTES = 2 << 20
"""Bounds the time that one message takes to decode and tokenize. Longer texts are logs or data."""
MOST_HEADER_BYTES = 4000
"""Limits how much of one header is decoded. It is far longer than any real subject."""
LIST_HEADERS = (b"list-post", b"x-beenthere", b"mailing-list", b"x-mailing-list")
"""Discussion lists add these headers, and newsletters do not."""

_URL_HOST = re.compile(r"://([\w.-]{3,100})")
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")
_FORWARDED_HEADERS = ("From", "Date", "Subject", "To", "Cc")
_BODY_TYPES = (b"text/html", b"text/plain")
_PGP_ARMOUR = b"-----BEGIN PGP MESSAGE-----"
_BYTES_TO_FIND_ARMOUR = 100
_LONGEST_BLANK = 2000
_BLANK_HTML = re.compile(rb"(?i)(?:\s|&nbsp;|</?(?:!doctype|html|head|meta|body|div|p|br|span|font)\b[^<>]*+>)*+")


class Passage(NamedTuple):
    """A decoded part of the body. For a forwarded message it holds the headers, and the text is in later passages."""

    part: Part
    text: str

    @property
    def is_html(self) -> bool:
        return self.part.media_type == b"text/html"


class Message:
    """A decoded message. It can be made from any bytes, and `problem` says what is wrong with them."""

    def __init__(self, raw: bytes, body_digest: bytes | None = None) -> None:
        """Parse `raw`. For a `skeleton`, whose body is no longer whole, give the original's `body_digest`."""
        self.original, whole = raw, identity.unix_line_ends(raw)
        self.raw, head = identified, strict = _read_head(whole, STRICT)
        self.headers = own = list(_own_headers(head.headers))
        if (self.raw is not whole or head.has_stray_lines or not head.headers) and has_wide_gap(whole):
            self.raw, head = _read_head(whole, LENIENT)
            self.headers = list(_own_headers(head.headers))
        self._first = first_values(self.headers)

        tree = Tree()
        if head.is_cut:
            tree.pass_limit(Fault.TOO_MANY_HEADERS, MOST_HEAD_BYTES >> 20)
        tree.walk(self.raw, self._first, head.body_start, len(self.raw))
        self.parts, self.containers, self.is_past_limits = tree.parts, tree.containers, tree.is_past_limits
        self.problem = tree.problem or (None if head.headers else Problem(Fault.NO_HEADERS))
        if self.parts[0].use is Use.TEXT and self.parts[0].payload(_BYTES_TO_FIND_ARMOUR).lstrip().startswith(
            _PGP_ARMOUR
        ):
            self.problem = Problem(Fault.ENCRYPTED)

        if self.containers and any(part.is_restored for part in self.parts):
            identified = restoring.as_stored(identified, self.parts)
        self.body_digest = body_digest or identity.body_digest(identified[strict.body_start :])
        all_own = _own_headers(each_header(identified, strict.body_start)) if strict.is_cut else own
        self.id = identity.message_id(all_own, self.body_digest)
        self.charset = tree.charset
        self.subject = self.header(b"subject")
        self.sender_name, self.sender = parse_sender(unfolded(self._first.get(b"from", b"")), self.charset)

    def header(self, name: bytes) -> str:
        """Return the first header of this lower-case name as text, or an empty text."""
        return _header_text(self._first, name, self.charset)

    def first_value(self, name: bytes) -> bytes:
        """Return the first header of this lower-case name as it was written, or no bytes."""
        return self._first.get(name, b"")

    @property
    def date(self) -> int | None:
        """The time of sending in seconds since 1970, or else that of the last delivery hop."""
        if (date := parse_date(self._first.get(b"date", b""))) is not None:
            return date
        stamps = (parse_date(value.rpartition(b";")[2]) for name, value in self.headers if name == b"received")
        return next((stamp for stamp in stamps if stamp is not None), None)

    @property
    def was_delivered(self) -> bool:
        """Whether it has a header that a receiving server adds. Some exports drop Received but keep the others."""
        return not self._first.keys().isdisjoint((b"received", b"delivered-to", b"authentication-results"))

    @cached_property
    def authentication(self) -> Authentication:
        has_any = b"authentication-results" in self._first or b"received-spf" in self._first
        return read_authentication(self.headers) if has_any else NO_AUTHENTICATION

    @cached_property
    def envelope(self) -> Envelope:
        return read_envelope(self._first, self.sender, self.authentication)

    @property
    def discussion_list(self) -> bytes:
        """The name of the discussion list that it came through. It is empty for other mail, newsletters included."""
        name = next((name for name in LIST_HEADERS if name in self._first), None)
        return (self.envelope.list_id.encode() or b"".join(self._first[name][:300].split())) if name else b""

    @cached_property
    def link_hosts(self) -> list[str]:
        """The hosts that its links and pictures lead to, each once and in lower case."""
        return list(dict.fromkeys(map(str.lower, dict.fromkeys(_URL_HOST.findall(self.content[0])))))

    @property
    def is_html(self) -> bool:
        return any(part.use is Use.TEXT and part.media_type == b"text/html" for part in self.parts)

    @property
    def has_attachment(self) -> bool:
        return bool(attached_parts(self))

    def passages(self, prefer: bytes = b"text/html", most: int = MOST_TEXT_BYTES) -> list[Passage]:
        """Decode up to `most` bytes of the body. Where it comes in several versions, the `prefer` type is chosen."""
        passages = []
        for part in self._shown_parts(prefer):
            if most <= 0:
                break
            if part.use is Use.FORWARDED:
                passages.append(Passage(part, self._heading_of(part)))
                most -= len(passages[-1].text)
            else:
                passages.append(Passage(part, _text_of(part, most)))
                most -= part.end - part.start
        return passages[1:] if _repeats_plain_text(passages) else passages

    def _shown_parts(self, prefer: bytes) -> list[Part]:
        shown = [part for part in self.parts if part.use is Use.TEXT or part.use is Use.FORWARDED]
        if len(shown) < 2:
            return shown
        chosen: dict[int, bytes] = {}
        for part in shown:
            is_better = part.media_type == prefer or (part.media_type in _BODY_TYPES and part.alternative not in chosen)
            if part.alternative and is_better and not _is_blank(part):
                chosen[part.alternative] = part.media_type
        return [
            part
            for part in shown
            if chosen.get(part.alternative, part.media_type) == part.media_type
            or part.use is Use.FORWARDED
            or part.media_type == b"text/calendar"
        ]

    def _heading_of(self, forwarded: Part) -> str:
        headers = forwarded.inner_headers or {}
        charset = forwarded.inner_charset or self.charset
        values = ((name, _header_text(headers, name.lower().encode(), charset)) for name in _FORWARDED_HEADERS)
        return "".join(f"{name}: {value}\n" for name, value in values if value)

    @cached_property
    def content(self) -> tuple[str, VisibleText]:
        """The source text of the shown parts, and what a reader sees of them."""
        passages = self.passages()
        pages = [read_visible_text(one.text) if one.is_html else VisibleText(one.text, [], False) for one in passages]
        if len(pages) == 1:
            return passages[0].text, pages[0]
        seen = VisibleText(
            "\n".join(page.text for page in pages),
            [tag for page in pages for tag in page.tags],
            any(page.hides_text for page in pages),
        )
        return "\n".join(passage.text for passage in passages), seen

    def plain_text(self, most: int = MOST_BYTES) -> str:
        """Return the body as plain text, using the sender's own plain version where there is one."""
        return "\n".join(
            _BLANK_LINES.sub("\n\n", read_visible_text(one.text).text).strip() if one.is_html else one.text
            for one in self.passages(b"text/plain", most)
        )

    def give_up_on_body(self) -> None:
        """Mark the body as unreadable, and treat it as empty from now on."""
        self.problem = Problem(Fault.UNREADABLE_BODY)
        self.content = "", VisibleText("", [], False)

    def skeleton(self) -> bytes:
        """Return the message without its attachments' payloads. It tokenizes as the whole message does."""
        return self._without_payloads(self.raw)

    def _without_payloads(self, raw: bytes) -> bytes:
        kept, position = [], 0
        for part in self.parts:
            if part.raw is raw and (part.use is Use.FILE or part.inner is not None):
                kept.append(raw[position : part.start])
                if part.inner is not None:
                    kept.append(part.encode(OPENED + self._without_payloads(part.inner)))
                position = part.end
        return b"".join([*kept, raw[position:]])


def _read_head(raw: bytes, syntax: HeaderSyntax) -> tuple[bytes, Head]:
    """Return the message without any lines before its first header, and its parsed headers."""
    raw = raw[header_start(raw, syntax) :]
    head = read_headers(raw, 0, len(raw), syntax)
    if head.has_stray_lines:  # a header that a client added must not change where the body starts
        raw = without_headers(raw, identity.is_added_by_client)
        raw = raw[header_start(raw, syntax) :]
        head = read_headers(raw, 0, len(raw), syntax)._replace(has_stray_lines=True)
    return raw, head


def _own_headers(headers: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, bytes]]:
    """Leave out the headers that mail clients and filters have added."""
    return (header for header in headers if not identity.is_added_by_client(header[0]))


def _header_text(headers: dict[bytes, bytes], name: bytes, charset: bytes) -> str:
    return decode_header(unfolded(headers.get(name, b""))[:MOST_HEADER_BYTES], charset)


def _repeats_plain_text(passages: list[Passage]) -> bool:
    """Tell whether a winmail.dat repeats the plain text before it, as Outlook's mostly do."""
    if len(passages) < 2 or passages[0].part.raw is passages[1].part.raw:
        return False
    plain, rich = passages[:2]
    return plain.text.split() == (read_visible_text(rich.text).text if rich.is_html else rich.text).split()


def _is_blank(part: Part) -> bool:
    """Tell whether a version of the body has nothing to show, so that another one should be used."""
    if part.media_type == b"text/html" and part.end - part.start < _LONGEST_BLANK:
        return _BLANK_HTML.fullmatch(part.payload()) is not None
    return not part.raw[part.start : part.end].strip()


def _text_of(part: Part, most: int) -> str:
    if part.media_type == b"text/calendar":
        return invitation_text(part.payload(most), part.charset)
    text = decode_text(part.payload(most), part.charset)
    if part.media_type == b"text/plain" and part.options.get(b"format", b"").lower() == b"flowed":
        return unflowed(text.replace("\r\n", "\n"), part.options.get(b"delsp", b"").lower() == b"yes")
    return text
