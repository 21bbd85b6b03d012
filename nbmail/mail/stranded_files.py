"""Find the files that broken MIME has left in a message's text, outside all parts, or behind a stray blank line.

The MIME tree reads such a message as mail programs do. Only saving its files looks further.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nbmail.mail.headers import LENIENT, parameters, split_headers
from nbmail.mail.message import Message
from nbmail.mail.mime import MOST_PARTS
from nbmail.mail.parts import Part, Use, describe_part
from nbmail.patterns import regex

_NAME = rb"(?:file)?name[*\d]{0,5}+="
_HEADER_LINE = rb"(?:(?:content|mime|x)-[\w-]{1,60}+:|[ \t]++|%s)[^\n]{0,1000}+\n" % _NAME
_HEAD = regex(rb"(?im)^(?=content-)(?>%s\n*+){1,30}+" % _HEADER_LINE)
"""Matches a part's headers, with any blank lines among them and after them."""
_MORE_HEADERS = regex(rb"(?i)\s{0,20}+(?:content-[\w-]{1,60}+:|%s)" % _NAME)
_BEFORE_UNINDENTED_NAME = regex(rb"(?i)\n(?=%s)" % _NAME)
_BLANK_LINES = regex(rb"\n\n++")
_BASE64_LINE = regex(rb"(?m)[A-Za-z0-9+/]++={0,2}+[ \t]*+$")
_END_OF_BASE64 = regex(rb"(?m)=[ \t]*+$|(?=\n--)")
_FILE_HEADER = regex(rb"(?i)\ncontent-(?:type:\s*+(?!text/|multipart/)|disposition:\s*+attachment)")
_START_OF_FILE = regex(
    rb"(?i)\ncontent-type:[ \t]*+(?:application|image|audio|video)/[^\n]*+(?>\n[^\n]++){0,10}+\n\n++[a-z0-9+/]{60}"
)


class Stranded(NamedTuple):
    """What a message holds beyond the files of its MIME tree."""

    files: list[Part]
    misread: set[Part]
    """The tree's parts that are some of these files, but lack the headers below a blank line."""
    has_more: bool
    """Whether something else looks like a file, though its headers are too broken to read."""


def mentions_file(blocks: Iterable[bytes]) -> bool:
    """Tell, without parsing a message, whether any line of it looks like a file's header."""
    return any(map(_FILE_HEADER.search, blocks))


def stranded_in(message: Message) -> Stranded:
    """Find the files in base64 that the message's tree lacks, or whose headers it has read only in part."""
    raw = message.raw
    known = [part for part in message.parts if part.raw is raw]
    broken_off = {part for part in known if _is_broken_off(part)}
    gaps = _gaps_between([part for part in known if part not in broken_off], len(raw))
    files = list(itertools.islice((file for gap in gaps for file in _files_within(message, *gap)), MOST_PARTS))
    file_heads = {file.head_start for file in files}
    heads = ((part, _HEAD.search(raw, part.head_start, part.start)) for part in broken_off)
    misread = {part for part, head in heads if head and head.start() in file_heads}
    has_more = any(_START_OF_FILE.search(raw, *gap) for gap in _gaps_between([*known, *files], len(raw)))
    return Stranded(files, misread, has_more)


def _is_broken_off(part: Part) -> bool:
    """Tell whether a part's bytes, as the tree has them, may start with the rest of its headers."""
    return part.use in (Use.TEXT, Use.FILE) and _MORE_HEADERS.match(part.raw, part.start, part.end) is not None


def _gaps_between(parts: list[Part], length: int) -> Iterator[tuple[int, int]]:
    """Yield the spans in which a file may be stranded: all but these parts' headers, and the bytes of their files."""
    position = 0
    for part in sorted(parts, key=lambda part: part.start):
        yield position, part.head_start
        is_open = part.use in (Use.TEXT, Use.FORWARDED) and part.inner is None
        position = max(position, part.start if is_open else part.end)
    yield position, length


def _files_within(message: Message, start: int, end: int) -> Iterator[Part]:
    while head := _HEAD.search(message.raw, start, end):
        start = head.end()
        if (file := _described_by(head, message)) and _BASE64_LINE.match(message.raw, start, end):
            last = _END_OF_BASE64.search(message.raw, start, end)
            file.end = start = last.end() if last else end
            yield file


def _described_by(head: re.Match[bytes], message: Message) -> Part | None:
    """Make a part that is still empty from these headers, if they are those of one file in base64."""
    lines = _BEFORE_UNINDENTED_NAME.sub(b"\n ", _BLANK_LINES.sub(b"\n", head[0]))
    headers = dict(each_header := split_headers(lines, 0, len(lines), LENIENT))
    content_type = headers.get(b"content-type", b"text/plain")
    media_type = content_type.partition(b";")[0].strip().lower()
    if len(headers) < len(each_header) or not media_type.isascii():
        return None
    options = parameters(content_type)
    part = describe_part(message.raw, headers, media_type, options, head.end(), head.end(), None, message.charset)
    part.head_start = head.start()
    return part if part.use is Use.FILE and part.encoding == b"base64" else None
