"""Decode a message into what the list, the reader and the tokenizer share."""

import itertools
from collections.abc import Iterator, Sequence

from nbmail.mail import eudora, identity, restoring
from nbmail.mail.addresses import parse_sender
from nbmail.mail.attachments import attached_parts
from nbmail.mail.authentication import NO_AUTHENTICATION, TRACE_HEADERS, Authentication, read_authentication
from nbmail.mail.contents import BodyText, contents_of
from nbmail.mail.dates import parse_date
from nbmail.mail.envelope import Envelope, read_envelope, unsubscribe_targets
from nbmail.mail.headers import (
    LENIENT,
    MOST_HEAD_BYTES,
    STRICT,
    Header,
    Headers,
    has_wide_gap,
    headers_in_groups,
    unfolded,
)
from nbmail.mail.html import VisibleText, read_visible_text
from nbmail.mail.html_limits import HtmlBudget
from nbmail.mail.memo import computed_once
from nbmail.mail.mime import Tree
from nbmail.mail.opening import broken_off_headers, read_opening
from nbmail.mail.parts import Part, Use
from nbmail.mail.passages import Passage, is_plain_text, passage_of, plain_blocks
from nbmail.mail.problems import Fault, Problem
from nbmail.mail.text import decode_header
from nbmail.mail.versions import shown_parts
from nbmail.patterns import regex
from nbmail.wording import tr

MOST_BYTES = 256 << 20
"""A larger message is not held in memory. Mail servers accept far less."""
MOST_TEXT_BYTES = 2 << 20
"""Bounds the time that one message takes to decode and tokenize. Longer texts are logs or data."""
MOST_BYTES_AT_ONCE = 4 << 20
"""Bounds the memory for one part. Longer plain text is decoded in blocks, and longer markup is cut."""
MOST_HEADER_BYTES = 4000
"""Limits how much of one header is decoded. It is far longer than any real subject."""
LIST_HEADERS = (b"list-post", b"x-beenthere", b"mailing-list", b"x-mailing-list")
"""Discussion lists add these headers, and newsletters do not."""

_URL_HOST = regex(r"://([\w.-]{3,100})")
_BLANK_LINES = regex(r"\n(?>[^\S\n]*+\n)++")
_PLAIN_MARKUP = regex(r"""</?[\w:-]++(?>\s++[\w:-]++=(?:"[^"]{0,200}+"|[^\s">]++))*+\s*+/?>|&#?\w++;""")
"""Matches tags and entities, but no comment and no tag that holds loose words."""
_WORD = regex(r"\w++")
_BASE64_LINE = regex(r"(?m)^[A-Za-z0-9+/=]*+(?:\n|\Z)")
_DELIVERY_HEADERS = (b"received", b"delivered-to", b"authentication-results")
_FORWARDED_HEADERS = ("From", "Date", "Subject", "To", "Cc")
_PGP_ARMOUR = b"-----BEGIN PGP MESSAGE-----"
_PGP_ARMOUR_LINE = regex(rf"(?m)^[^\S\n]*+{_PGP_ARMOUR.decode()}[^\S\n]*+$")
_BYTES_TO_FIND_ARMOUR = 100


class Message:
    """A decoded message. It can be made from any bytes, and `problem` says what is wrong with them."""

    def __init__(self, raw: bytes, body_digest: bytes | None = None, repairs: bool = True) -> None:
        """Parse `raw`. For a skeleton, whose body is no longer whole, give the original's `body_digest`.

        Without `repairs`, broken-off headers and Eudora's tags are only text, as they are to other mail clients.
        """
        self.original = raw
        self.raw, head = self._strict_opening = read_opening(raw, STRICT)
        self.headers = self._identifying_headers = own = head.headers.where(identity.is_own_header)
        may_lack_headers = head.has_stray_lines or not own.names
        if may_lack_headers and has_wide_gap(identity.unix_line_ends(raw[: 2 * MOST_HEAD_BYTES])):
            self.raw, head = read_opening(raw, LENIENT)
            self.headers = head.headers.where(identity.is_own_header)
        self._first = self.headers.first_values()
        self._has_regular_from = bool(self._first.get(b"from"))
        later: list[Header] = []
        body_start, body_headers = head.body_start, self._first
        if repairs:
            later, body_start = broken_off_headers(self.raw, self._first, body_start)
            if later:
                self.headers += Headers.of(later).where(identity.is_own_header)
                self._first = self.headers.first_values()
            body_headers = eudora.stored_headers(self.raw, self._first, body_start)
        self.was_delivered = not self._first.keys().isdisjoint(_DELIVERY_HEADERS)
        """Whether it has a header that a receiving server adds. Some exports drop Received but keep the others."""
        self._is_repaired = bool(later) or body_headers is not self._first

        tree = Tree()
        if head.is_cut:
            tree.pass_limit(Fault.TOO_MANY_HEADERS, MOST_HEAD_BYTES >> 20)
        tree.walk(self.raw, body_headers, body_start, len(self.raw))
        tree.show_rtf_bodies()
        self.parts, self.containers, self.is_past_limits = tree.parts, tree.containers, tree.is_past_limits
        self.charset = tree.charset
        self._structural_problem = tree.problem or (None if head.headers.names or later else Problem(Fault.NO_HEADERS))

        if body_digest:
            self.body_digest = body_digest

    @computed_once
    def body_digest(self) -> bytes:
        return identity.body_digest(self._as_identified(), self._strict_opening[1].body_start)

    @computed_once
    def id(self) -> bytes:
        head = self._strict_opening[1]
        own = _all_own_headers(self._as_identified(), head.body_start) if head.is_cut else [self._identifying_headers]
        return identity.message_id(own, self.body_digest)

    def _as_identified(self) -> bytes:
        raw = self._strict_opening[0]
        is_restored = self.containers and any(part.is_restored for part in self.parts)
        return restoring.as_stored(raw, self.parts) if is_restored else raw

    @computed_once
    def subject(self) -> str:
        return self.header(b"subject")

    @computed_once
    def author(self) -> tuple[str, str]:
        """The sender's name and address."""
        return parse_sender(unfolded(self.first_value(b"from")) or unfolded(self.first_value(b"sender")), self.charset)

    @property
    def sender_name(self) -> str:
        return self.author[0]

    @computed_once
    def sender(self) -> str:
        return self.author[1]

    @computed_once
    def problem(self) -> Problem | None:
        """What is wrong with it, if anything."""
        first = self.parts[0]
        if first.use is Use.TEXT and first.payload(_BYTES_TO_FIND_ARMOUR).lstrip().startswith(_PGP_ARMOUR):
            return Problem(Fault.ENCRYPTED)
        if self._structural_problem:
            return self._structural_problem
        text = self.content[1].text
        return Problem(Fault.PARTLY_ENCRYPTED) if "BEGIN PGP" in text and _PGP_ARMOUR_LINE.search(text) else None

    def header(self, name: bytes) -> str:
        """Return the first header of this lower-case name as text, or an empty text."""
        return _header_text(self._first, name, self.charset)

    def first_value(self, name: bytes) -> bytes:
        """Return the first header of this lower-case name as it was written, or no bytes."""
        return self._first.get(name, b"")

    @property
    def date(self) -> int | None:
        """The time of sending in seconds since 1970, or else that of the last delivery hop."""
        if (date := parse_date(self._first.get(b"date", b""), self.charset)) is not None:
            return date
        stamps = (parse_date(value.rpartition(b";")[2]) for name, value in self.headers if name == b"received")
        return next((stamp for stamp in stamps if stamp is not None), None)

    @computed_once
    def authentication(self) -> Authentication:
        if b"authentication-results" not in self._first and b"received-spf" not in self._first:
            return NO_AUTHENTICATION
        found = read_authentication(self.headers.named(TRACE_HEADERS))
        if self._has_regular_from:
            return found
        # A pass that names no domain is about From, so it says nothing of a sender that was found elsewhere.
        return found._replace(checks=tuple(one for one in found.checks if one.domain or one.result != b"pass"))

    @computed_once
    def envelope(self) -> Envelope:
        return read_envelope(self._first, self.sender, self.authentication)

    @computed_once
    def discussion_list(self) -> bytes:
        """The name of the discussion list that it came through. It is empty for other mail, newsletters included."""
        name = next(filter(self._first.__contains__, LIST_HEADERS), None)
        return (self.envelope.list_id.encode() or b"".join(self._first[name][:300].split())) if name else b""

    @property
    def ways_to_unsubscribe(self) -> list[str]:
        """The web and mail addresses for unsubscribing. Mail that failed its sender's checks has none to trust."""
        value = self._first.get(b"list-unsubscribe")
        return unsubscribe_targets(value) if value and not self.envelope.failed_authentication else []

    @computed_once
    def link_hosts(self) -> list[str]:
        """The hosts that its links and pictures lead to, each once and in lower case."""
        return list(dict.fromkeys(" ".join(_URL_HOST.findall(self.content[0])).lower().split()))

    @property
    def is_html(self) -> bool:
        return any(part.use is Use.TEXT and part.media_type == b"text/html" for part in self.parts)

    @property
    def has_attachment(self) -> bool:
        return bool(attached_parts(self))

    def passages(self, prefer: bytes = b"text/html", most: int = MOST_TEXT_BYTES) -> list[Passage]:
        """Decode up to `most` bytes of the body. Where it comes in several versions, the `prefer` type is chosen."""
        if len(self.parts) == 1 and self.parts[0].use is Use.TEXT and most > 0:  # most mail, and twice as quick
            return [passage_of(self.parts[0], min(most, MOST_BYTES_AT_ONCE))]
        return list(self._each_passage(prefer, most))

    def _each_passage(self, prefer: bytes, most: int) -> Iterator[Passage]:
        passages = self._decode_parts(prefer, most)
        opening = list(itertools.islice(passages, 2))
        return itertools.chain(opening[1:] if _repeats_plain_text(opening) else opening, passages)

    def _decode_parts(self, prefer: bytes, most: int) -> Iterator[Passage]:
        for part in shown_parts(self.parts, prefer):
            if most <= 0:
                break
            if part.use is Use.FORWARDED:
                heading = self._heading_of(part)
                yield Passage(part, heading)
                most -= len(heading)
            else:
                yield passage_of(part, min(most, MOST_BYTES_AT_ONCE))
                most -= part.end - part.start

    def _heading_of(self, forwarded: Part) -> str:
        headers = forwarded.inner_headers or {}
        charset = forwarded.inner_charset or self.charset
        values = ((name, _header_text(headers, name.lower().encode(), charset)) for name in _FORWARDED_HEADERS)
        return "".join(f"{name}: {value}\n" for name, value in values if value)

    @computed_once
    def scored_passages(self) -> list[Passage]:
        return self.passages()

    @computed_once
    def content(self) -> BodyText:
        return contents_of([self.scored_passages])[0]

    @property
    def scored_text(self) -> str:
        """What a reader sees of the body, and the lines that a repair hides but other clients show."""
        text = self.content[1].text
        if not (self._is_repaired and self.was_delivered):
            return text
        as_written = _BASE64_LINE.sub("", Message(self.raw, self.body_digest, repairs=False).content[1].text)
        shown = set(_WORD.findall(text))
        lines = _PLAIN_MARKUP.sub(" ", as_written).splitlines()
        return "\n".join([text, *(line for line in lines if not shown.issuperset(_WORD.findall(line)))])

    def plain_text(self, most: int = MOST_BYTES) -> str:
        """Return the body as plain text, using the sender's own plain version where there is one."""
        return "".join(self.plain_text_pieces(most))

    def plain_text_pieces(self, most: int = MOST_BYTES) -> Iterator[str]:
        """Yield `plain_text` in pieces, so that a huge text is never held whole. A last line says if markup was cut."""
        budget, is_cut = HtmlBudget(), False
        for number, (part, text, is_html) in enumerate(self._each_passage(b"text/plain", most)):
            if number:
                yield "\n"
            is_long = part.use is Use.TEXT and min(most, part.end - part.start) > MOST_BYTES_AT_ONCE
            if is_long and is_plain_text(part):
                yield from plain_blocks(part)
            else:
                yield _BLANK_LINES.sub("\n\n", read_visible_text(text, budget).text).strip() if is_html else text
                is_cut |= is_long
        if is_cut or budget.has_cut:
            yield "\n\n" + tr("[The rest is not shown. Exports hold all of it.]")

    def give_up_on_body(self) -> None:
        """Mark the body as unreadable, and treat it as empty from now on."""
        self.problem = Problem(Fault.UNREADABLE_BODY)
        self.scored_passages = []
        self.content, self._is_repaired = ("", VisibleText("", [], False)), False


def read_contents(messages: Sequence[Message]) -> None:
    """Work out the `content` of many messages at once, which is quicker."""
    unread = [message for message in messages if "content" not in vars(message)]
    for message, content in zip(unread, contents_of([one.scored_passages for one in unread]), strict=True):
        message.content = content


def _all_own_headers(raw: bytes, end: int) -> Iterator[Headers]:
    """Yield the own headers of a block that is too long to hold at once."""
    return (group.where(identity.is_own_header) for group in headers_in_groups(raw, end))


def _header_text(headers: dict[bytes, bytes], name: bytes, charset: bytes) -> str:
    return decode_header(unfolded(headers.get(name, b""))[:MOST_HEADER_BYTES], charset)


def _repeats_plain_text(passages: list[Passage]) -> bool:
    """Tell whether a winmail.dat repeats the plain text before it, as Outlook's mostly do."""
    if len(passages) < 2 or passages[0].part.raw is passages[1].part.raw:
        return False
    plain, rich = passages[:2]
    return plain.text.split() == (read_visible_text(rich.text).text if rich.is_html else rich.text).split()
