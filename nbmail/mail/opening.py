"""Find a message's own headers, despite a banner above them or a blank line among them."""

import io

from nbmail.mail import identity
from nbmail.mail.headers import LENIENT, Head, Header, HeaderSyntax, header_start, read_headers, without_headers
from nbmail.patterns import regex

_MOST_BLANK_LINES = 30
_HEADER_NAME = rb"from|to|cc|bcc|subject|date|sender|received|references|importance|priority|organization|precedence"
_USUAL_HEADER = regex(rb"(?i)\n{0,3}+(?=(?:%s|\w{1,30}+-[\w-]{1,60}+):)" % _HEADER_NAME)
_ESSENTIAL = {b"from", b"subject", b"message-id", b"content-type", b"content-transfer-encoding"}
_TEXT_TYPE = regex(rb"(?i)\s*+text/(?:plain|html)")
_BODY_TYPE = regex(rb"(?i)\s*+(?:text/(?:plain|html)|multipart/)")


def read_opening(original: bytes, syntax: HeaderSyntax) -> tuple[bytes, Head]:
    """Return the message from its first header on, with Unix line ends, and its parsed headers."""
    raw, had_banner = _from_first_header(original, syntax)
    head = read_headers(raw, 0, len(raw), syntax)
    if head.has_stray_lines:  # a header that a client added must not change where the body starts
        raw = without_headers(raw, identity.is_added_by_client)
        raw = raw[header_start(raw, syntax) :]
        return raw, read_headers(raw, 0, len(raw), syntax)._replace(has_stray_lines=True)
    return raw, head._replace(has_stray_lines=True) if had_banner else head


def _from_first_header(original: bytes, syntax: HeaderSyntax) -> tuple[bytes, bool]:
    """Convert the line ends, and take off what stands before the headers. Also tell whether anything did."""
    raw = identity.unix_line_ends(original)
    if not (start := header_start(raw, syntax)):
        return raw, False
    buffer = io.BytesIO(raw)
    del raw  # the bytes can then be moved in place, while a slice would be a third copy of the message
    with buffer.getbuffer() as view:
        view[:-start] = view[start:]
    buffer.truncate(buffer.seek(0, io.SEEK_END) - start)
    return buffer.getvalue(), True


def broken_off_headers(raw: bytes, first: dict[bytes, bytes], body_start: int) -> tuple[list[Header], int]:
    """Return the headers that a stray blank line has pushed into the body, and where the body really starts.

    Lines count as such only if they supply an essential header that `first`, the headers above them, lacks.
    """
    later: list[Header] = []
    count, position = 0, body_start
    for _ in range(_MOST_BLANK_LINES):
        if not (opening := _USUAL_HEADER.match(raw, position)):
            break
        block = read_headers(raw, opening.end(), len(raw), LENIENT)
        values = block.headers.first_values()
        if block.is_cut or not _may_continue(first, values):
            break
        later += block.headers
        position = block.body_start
        if _ESSENTIAL & values.keys() - first.keys():
            count, body_start = len(later), position
        first = values | first
    return later[:count], body_start


def _may_continue(above: dict[bytes, bytes], below: dict[bytes, bytes]) -> bool:
    """Tell whether the headers `below` may belong to those `above`, and not to a part or a quoted message."""
    if not _TEXT_TYPE.match(above.get(b"content-type", b"text/plain")):
        return False
    if not _BODY_TYPE.match(below.get(b"content-type", b"text/plain")):  # that would hide text which clients show
        return False
    repeated = above.keys() & below.keys()
    if not repeated.isdisjoint((b"subject", b"content-type")) or {b"from", b"to"} <= repeated:
        return False
    # A server adds a missing From, but a script's own then comes with its Content-Type.
    return b"from" not in repeated or (b"content-type" in below and b"received" not in below)
