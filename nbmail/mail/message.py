"""Decode a message into what the list, the reader and the tokenizer share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from nbmail.mail import identity
from nbmail.mail.addresses import parse_sender
from nbmail.mail.dates import parse_date
from nbmail.mail.headers import (
    MOST_HEAD_BYTES,
    each_header,
    first_values,
    header_start,
    read_headers,
    unfolded,
    without_headers,
)
from nbmail.mail.html import VisibleText, read_visible_text
from nbmail.mail.mime import Part, Tree
from nbmail.mail.problems import Fault, Problem
from nbmail.mail.text import decode_header, decode_text

MOST_BYTES = 256 << 20
"""A larger message is not held in memory. Mail servers accept far less."""
MOST_TEXT_BYTES = 2 << 20
"""Bounds the time that one message takes to decode and tokenize. Longer texts are logs or data."""
MOST_HEADER_BYTES = 4000
"""Bounds what is decoded of one header, well above any subject that a person writes."""

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")


class Message:
    """A decoded message. Any bytes make one, and `problem` says what is wrong with them."""

    def __init__(self, raw: bytes, body_digest: bytes | None = None) -> None:
        """Parse `raw`. For a `skeleton`, whose body is no longer whole, give the original's `body_digest`."""
        raw = identity.unix_line_ends(raw)
        raw = raw[header_start(raw) :]
        headers, body_start, has_stray_lines, is_cut = read_headers(raw, 0, len(raw))
        if has_stray_lines:  # a client's header among them must not sway where the body starts
            raw = without_headers(raw, identity.is_added_by_client)
            raw = raw[header_start(raw) :]
            headers, body_start, _, is_cut = read_headers(raw, 0, len(raw))
        self.raw = raw
        self.headers = list(_own(headers))
        self.body_digest = body_digest or identity.body_digest(raw[body_start:])
        self.id = identity.message_id(_own(each_header(raw, body_start)) if is_cut else self.headers, self.body_digest)
        self._first = first_values(self.headers)

        tree = Tree(raw)
        if is_cut:
            tree.pass_limit(Fault.TOO_MANY_HEADERS, MOST_HEAD_BYTES >> 20)
        tree.walk(self._first, body_start, len(raw))
        self.parts, self.containers, self.is_past_limits = tree.parts, tree.containers, tree.is_past_limits
        self.problem = tree.problem or (None if headers else Problem(Fault.NO_HEADERS))
        self.charset = next((part.charset for part in self.parts if part.charset), b"")
        self.subject = self.header(b"subject")
        self.sender_name, self.sender = parse_sender(unfolded(self._first.get(b"from", b"")), self.charset)

    def header(self, name: bytes) -> str:
        """Return the first header of this lower-case name as text, or an empty text."""
        return decode_header(unfolded(self._first.get(name, b""))[:MOST_HEADER_BYTES], self.charset)

    @property
    def date(self) -> int | None:
        """The time of sending in seconds since 1970, or else that of the last delivery hop."""
        if (date := parse_date(self._first.get(b"date", b""))) is not None:
            return date
        stamps = (parse_date(value.rpartition(b";")[2]) for name, value in self.headers if name == b"received")
        return next((stamp for stamp in stamps if stamp is not None), None)

    @property
    def was_delivered(self) -> bool:
        """Whether a receiving server has stamped it. Some exports keep such stamps but drop the route."""
        return not self._first.keys().isdisjoint((b"received", b"delivered-to", b"authentication-results"))

    @property
    def has_attachment(self) -> bool:
        """Whether a file is attached. Pictures that the text itself shows do not count."""
        return any(
            part.filename and not part.is_text and not (part.content_id and part.media_type.startswith(b"image/"))
            for part in self.parts
        )

    def shown_parts(self, prefer: bytes = b"text/html") -> list[Part]:
        """Return the text parts, with one rendering of each set of alternatives."""
        texts = [part for part in self.parts if part.is_text]
        if len(texts) < 2:
            return texts
        preferred: defaultdict[int, bool] = defaultdict(bool)
        for part in texts:
            if part.alternative and part.media_type == prefer and self.raw[part.start : part.end].strip():
                preferred[part.alternative] = True
        return [part for part in texts if part.media_type == prefer or not preferred[part.alternative]]

    def decoded(self, parts: list[Part], most: int = MOST_TEXT_BYTES) -> list[tuple[Part, str]]:
        """Decode the parts to text, up to `most` bytes of them in all."""
        texts = []
        for part in parts:
            if most > 0:
                texts.append((part, decode_text(part.payload(self.raw, most), part.charset)))
                most -= part.end - part.start
        return texts

    @cached_property
    def content(self) -> tuple[str, VisibleText]:
        """The source text of the shown parts, and what a reader sees of them."""
        texts = self.decoded(self.shown_parts())
        pages = [_page(part, text) for part, text in texts]
        if len(pages) == 1:
            return texts[0][1], pages[0]
        seen = VisibleText(
            "\n".join(page.text for page in pages),
            [tag for page in pages for tag in page.tags],
            any(page.hides_text for page in pages),
        )
        return "\n".join(text for _, text in texts), seen

    def plain_text(self, most: int = MOST_BYTES) -> str:
        """Return the body as plain text, using the sender's own plain version where there is one."""
        return "\n".join(
            _BLANK_LINES.sub("\n\n", read_visible_text(text).text).strip() if part.media_type == b"text/html" else text
            for part, text in self.decoded(self.shown_parts(b"text/plain"), most)
        )

    def give_up_on_body(self) -> None:
        """Mark the body as unreadable, and treat it as empty from now on."""
        self.problem = Problem(Fault.UNREADABLE_BODY)
        self.content = "", VisibleText("", [], False)

    def skeleton(self) -> bytes:
        """Return the message without its attachments' payloads. It tokenizes as the whole message does."""
        kept, position = [], 0
        for part in self.parts:
            if not part.is_text:
                kept.append(self.raw[position : part.start])
                position = part.end
        return b"".join([*kept, self.raw[position:]])


def _own(headers: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, bytes]]:
    return (header for header in headers if not identity.is_added_by_client(header[0]))


def _page(part: Part, text: str) -> VisibleText:
    return read_visible_text(text) if part.media_type == b"text/html" else VisibleText(text, [], False)
