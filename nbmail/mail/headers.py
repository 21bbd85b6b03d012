"""Find and split a header block. Nothing is decoded here."""

import itertools
import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from nbmail.mail.memo import remembered
from nbmail.patterns import regex

Header = tuple[bytes, bytes]
"""A lower-case name and its value, which keeps its folding."""

BOM = b"\xef\xbb\xbf"
NAME = rb"[!-9;-~]{1,200}+"
MOST_STRAY_LINES = 8
"""Lines allowed before the headers, as for an export tool's banner. With more, quoted headers would be misread."""
MOST_HEAD_BYTES = 1 << 20
"""Limits a header block, since headers take many times their size in memory. Mail servers accept a tenth of this."""
OWN_SEPARATOR = b"From nbmail "
"""Starts each message in nbmail's exports, where length and status headers are only the message's own text."""
OWN_PADDING = b"X-Nbmail-Padding: 1\nX-Nbmail-Padding: 2\n"
"""May follow that separator, as a part of it. Thunderbird starts a new message only before two header lines."""

_HEADERS_AT_ONCE = 10_000
_BLANK_LINE = regex(rb"\n\r?\n")
_BLANK_UNIX_LINE = regex(rb"\n\n")  # this is found twice as fast
_WIDE_GAP = regex(rb"^%s[ \t]{2,}+:" % NAME, re.M)
_LATER_HEADER = regex(rb"\n(?:from|to|cc|subject|date|received|(?:message|mime|content|reply|x)-[\w-]++):", re.I)
_QUEUE_HEADERS = regex(
    rb"(?:AF|S):[^\n]*+\n(?:(?:[A-Z]{1,5}:|X-(?:Claws|Sylpheed)-|[ \t])[^\n]*+\n)*?"
    rb"X-(?:Claws|Sylpheed)-End-Special-Headers: 1\r?\n"
)
_ESCAPE = regex(rb'\\(["\\])|\n')
# Some mailers leave out the semicolon.
_PARAMETER = regex(
    rb"""[;\s](?<!\s\s)\s*+([\w.-]++)(?:\*(\d{1,3}))?(\*)?\s*+=\s*+(?:"((?>[^"\\]++|\\.)*+)"?|([^;\n]*+))"""
)
_LINE_START = regex(rb"\n([^ \t][^:]{0,250}+:?)[ \t]*+")
"""Matches the start of a line up to a colon, but not far past the longest name. `name_in` checks it afterwards."""


class Headers:
    """Headers in the message's order. Names and values are two lists, since a pair for each is slow to make."""

    __slots__ = ("names", "values")

    def __init__(self, names: list[bytes], values: list[bytes]) -> None:
        self.names, self.values = names, values

    @classmethod
    def of(cls, headers: list[Header]) -> "Headers":
        return cls([name for name, _ in headers], [value for _, value in headers])

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Header]:
        return zip(self.names, self.values, strict=True)

    def __add__(self, later: "Headers") -> "Headers":
        return Headers(self.names + later.names, self.values + later.values)

    def where(self, is_wanted: Callable[[bytes], bool]) -> "Headers":
        """Keep the headers whose names `is_wanted` picks."""
        if all(picks := list(map(is_wanted, self.names))):
            return self
        return Headers(list(itertools.compress(self.names, picks)), list(itertools.compress(self.values, picks)))

    def named(self, wanted: Container[bytes], among_first: int | None = None) -> list[Header]:
        """List the headers with one of these names. The other values are not fetched from memory, which takes time."""
        values = self.values
        return [(name, values[place]) for place, name in enumerate(self.names[:among_first]) if name in wanted]

    def first_values(self) -> dict[bytes, bytes]:
        """Map each name to its first value."""
        return dict(zip(reversed(self.names), reversed(self.values)))  # noqa: B905 - a keyword doubles zip's cost


class HeaderSyntax:
    """The patterns that find headers, given what may stand between a name and its colon."""

    def __init__(self, gap: bytes, gap_after_stray_lines: bytes) -> None:
        self.header = regex(rb"^(%s)%s:[ \t]*+([^\n]*+(?>\n[ \t][^\n]*+)*+)" % (NAME, gap), re.M)
        self.starts_header = regex(rb"%s%s:" % (NAME, gap))
        self.well_formed = regex(rb"(?>%s%s:[^\n]*+\n?+(?>[ \t][^\n]*+\n?+)*+)*+" % (NAME, gap))
        self.stray_lines = regex(
            rb"(?:[^\n]{0,1000}+\n){0,%d}?(?=(?:%s%s:[^\n]*+(?>\n[ \t][^\n]*+)*+\n){2})"
            % (MOST_STRAY_LINES, NAME, gap_after_stray_lines)
        )
        # All messages then share one object for each name, which stays in the processor's cache.
        self.name_in = remembered(self._name_in)

    def _name_in(self, line_start: bytes) -> bytes:
        """Get the lower-case name from the start of a line, up to its colon. A stray line has none."""
        return line_start.rstrip(b": \t").lower() if self.starts_header.fullmatch(line_start) else b""


STRICT = HeaderSyntax(rb"[ \t]?", b"")
"""Message ids and the splitting of mboxes depend on this syntax, so it must not change."""
LENIENT = HeaderSyntax(rb"[ \t]*+", rb"[ \t]*+")
"""The syntax for reading a message. It allows the obsolete white space of RFC 5322, section 4.5."""


class Head(NamedTuple):
    """A parsed header block, with the offset of the body that follows it."""

    headers: Headers
    body_start: int
    has_stray_lines: bool
    is_cut: bool = False
    """Whether the block exceeds `MOST_HEAD_BYTES`, so that the later headers are missing."""


def header_start(raw: bytes, syntax: HeaderSyntax = STRICT) -> int:
    """Return where the headers begin, past a BOM, an envelope line or the banner of an export tool."""
    start = len(BOM) if raw.startswith(BOM) else 0
    if syntax.starts_header.match(raw, start):
        return start
    if raw.startswith(b"From ", start):
        start = raw.find(b"\n", start) + 1
        if syntax.starts_header.match(raw, start):
            return start
    stray = syntax.stray_lines.match(raw, start)
    return stray.end() if stray else start


def block_end(
    raw: bytes, start: int, end: int, syntax: HeaderSyntax = STRICT, blank_line: re.Pattern[bytes] = _BLANK_LINE
) -> tuple[int, int]:
    """Return where the headers in `raw[start:end]` end and where the body starts. Without headers, all is body."""
    if not syntax.starts_header.match(raw, start, end):
        blank = next((blank for blank in (b"\n", b"\r\n") if raw.startswith(blank, start, end)), b"")
        return start, start + len(blank)
    gap = blank_line.search(raw, start, end)
    return (gap.start() + 1, gap.end()) if gap else (end, end)


def read_headers(raw: bytes, start: int, end: int, syntax: HeaderSyntax) -> Head:
    """Parse the headers of the message or part in `raw[start:end]`, which has Unix line ends."""
    head_end, body_start = block_end(raw, start, end, syntax, _BLANK_UNIX_LINE)
    if head_end - start > MOST_HEAD_BYTES:
        return Head(split_headers(raw, start, start + MOST_HEAD_BYTES, syntax), body_start, False, is_cut=True)
    pieces = _LINE_START.split(b"\n" + raw[start:head_end].removesuffix(b"\n")) if head_end > start else []
    if all(names := list(map(syntax.name_in, pieces[1::2]))):
        return Head(Headers(names, pieces[2::2]), body_start, False)
    # A line without a name either continues a header but lacks its indent, or starts a body that lacks its blank line.
    clean = syntax.well_formed.match(raw, start, head_end)
    stray = clean.end() if clean else start
    is_fold = raw.endswith((b";\n", b",\n"), start, stray) or _LATER_HEADER.search(raw, stray, head_end)
    if (has_stray_lines := stray < head_end) and not is_fold:
        head_end = body_start = stray
    return Head(split_headers(raw, start, head_end, syntax), body_start, has_stray_lines)


def without_headers(raw: bytes, is_unwanted: Callable[[bytes], bool]) -> bytes:
    """Remove the headers whose lower-case names `is_unwanted` picks."""
    end = block_end(raw, 0, len(raw))[0]
    head = re.sub(
        rb"(?m)%s\n?" % STRICT.header.pattern, lambda line: b"" if is_unwanted(line[1].lower()) else line[0], raw[:end]
    )
    return raw if len(head) == end else b"".join([head, memoryview(raw)[end:]])


def without_queue_headers(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Remove the lines that Claws Mail stores above an outgoing message, because they name the Bcc recipients."""
    for number, block in enumerate(blocks):
        queue_headers = None if number else _QUEUE_HEADERS.match(block)
        yield block[queue_headers.end() :] if queue_headers else block


def split_headers(raw: bytes, start: int, end: int, syntax: HeaderSyntax = STRICT) -> Headers:
    """Split `raw[start:end]` into headers, ignoring any other lines."""
    return Headers.of([(name.lower(), value) for name, value in syntax.header.findall(raw, start, end)])


def has_wide_gap(raw: bytes) -> bool:
    """Tell whether a header has several spaces before its colon, which only the `LENIENT` syntax accepts."""
    blank_line = _BLANK_LINE.search(raw, 0, MOST_HEAD_BYTES)
    return _WIDE_GAP.search(raw, 0, blank_line.start() if blank_line else MOST_HEAD_BYTES) is not None


def headers_in_groups(raw: bytes, end: int) -> Iterator[Headers]:
    """Yield the headers in `raw[:end]` a group at a time, which bounds the memory for a block that has millions."""
    headers = ((found[1].lower(), found[2]) for found in STRICT.header.finditer(raw, 0, end))
    while group := list(itertools.islice(headers, _HEADERS_AT_ONCE)):
        yield Headers.of(group)


def unfolded(value: bytes) -> bytes:
    """Put a header's value on one line, with single spaces."""
    return b" ".join(value.split())


def head_of(raw: bytes) -> bytes:
    """Return a message's header block, unchanged, up to `MOST_HEAD_BYTES`."""
    start = header_start(raw)
    return raw[start : block_end(raw, start, min(len(raw), start + MOST_HEAD_BYTES))[0]]


def parameters(value: bytes) -> dict[bytes, bytes]:
    """Parse the parameters of a MIME header. An RFC 2231 charset comes back under the key `NAME*`."""
    pieces: dict[bytes, dict[int, bytes]] = {}
    found = {}
    for name, position, extended, quoted, bare in _PARAMETER.findall(value):
        name, number = name.lower(), int(position or 0)
        text = quoted or bare.strip()
        if quoted and _ESCAPE.search(quoted):
            text = _ESCAPE.sub(lambda found: found[1] or b"", quoted)
        if not (position or extended) and name + b"*" in found:
            continue  # a plain form beside the encoded one is for old programs
        if extended:
            if number == 0 and text.count(b"'") >= 2:
                found[name + b"*"], _language, text = text.split(b"'", 2)
            text = unquote_to_bytes(text)
        pieces.setdefault(name, {})[number] = text
    for name, parts in pieces.items():
        found[name] = b"".join(map(parts.__getitem__, sorted(parts)))
    return found
