"""Make the lines of tokens that only delivered mail has: those of its headers, and those of its route."""

from __future__ import annotations

import functools
import itertools
import string
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nbmail.engine.tokens.fields import HEADER_SHAPES, HEADER_WORDS, Heading
from nbmail.engine.tokens.forms import (
    ADDRESS_WORDS,
    EXACT_SHAPE,
    LINE_SHAPES,
    MOST_HEADER_BYTES,
    ROUTE_WORDS,
    WHOLE_SHAPE,
    header_words,
)
from nbmail.mail.headers import Header, unfolded
from nbmail.mail.memo import remembered
from nbmail.patterns import regex

if TYPE_CHECKING:
    from nbmail.mail.message import Message

# These bound the time that one message can take. Ordinary mail stays below them.
_MOST_HEADERS = 100
_MOST_HOPS = 8

_READ_HEADERS = {*HEADER_WORDS, *HEADER_SHAPES, b"authentication-results", b"received"}
_LONGEST_RECURRING = 200
_FILTERS_HEADER = regex(
    rb"spam|virus|junk|scan|score|status|level|check|filter|phish|amavis|barracuda|forefront|policy|greylist"
    rb"|razor|pyzor|dcc|analysis|brightmail|proofpoint|mimecast|ironport|-scl|-asg-"
)
_AUTHENTICATION = regex(rb"(?:spf|dkim|dmarc)(?<!\wspf)(?<!\wdkim)(?<!\wdmarc)=[a-z]+")
_RECEIVER = regex(rb"by(?<!\Sby)\s++([A-Za-z][\w.-]{0,100})")


def delivery_lines(messages: Sequence[Message]) -> list[bytes]:
    """Make each message's lines. One that was not delivered has none."""
    delivered = [message for message in messages if message.was_delivered]
    read = [message.headers.named(_READ_HEADERS, _MOST_HEADERS) for message in delivered]
    lines = map(bytes.__add__, list(map(_header_lines, delivered, read)), list(map(_route_lines, read)))
    return [next(lines) if message.was_delivered else b"" for message in messages]


def _header_lines(message: Message, headers: list[Header]) -> bytes:
    lines = [_lines_of(header) for header in headers if header[0] != b"received"]
    names = itertools.filterfalse(_is_added_by_filter, message.headers.names[:_MOST_HEADERS])
    return b"".join([*lines, Heading.HEADER_ORDER, b" ".join(names)])


def _make_lines(header: Header) -> bytes:
    (name, value), lines = header, b""
    value = unfolded(value)[:2000]
    if name in HEADER_SHAPES:
        lines = HEADER_SHAPES[name] + value[:60].translate(WHOLE_SHAPE)
    if name in HEADER_WORDS:
        return lines + HEADER_WORDS[name] + header_words(value)
    if name == b"message-id":  # the exact lengths of its parts tell the program that made it
        return lines + Heading.ID_SHAPE + value[:60].partition(b"@")[0].translate(EXACT_SHAPE)
    if name == b"authentication-results":
        return Heading.CHECKS + b" ".join(_AUTHENTICATION.findall(value))
    return lines


_lines_of = remembered(_make_lines, only_if=lambda header: len(header[1]) <= _LONGEST_RECURRING)


def _route_lines(headers: list[Header]) -> bytes:
    hops, mailbox = [], b""
    for name, value in headers:
        if name == b"received":
            hops.append(value)
        elif name == b"delivered-to" and not mailbox:
            mailbox = value[:MOST_HEADER_BYTES]
    route = b"\n".join([_on_one_line(hop.rpartition(b";")[0] or hop) for hop in hops[-_MOST_HOPS:]])
    receiver = _RECEIVER.search(hops[0], 0, 2000) if hops else None
    lines = [
        _account_line(mailbox, receiver[1] if receiver else b""),
        # Names and addresses part at their dots, so the pairs are parent domains and networks.
        Heading.ROUTE + route.translate(ROUTE_WORDS),
        Heading.ROUTE_SHAPE + route.translate(LINE_SHAPES),
    ]
    return b"".join(lines)


def _on_one_line(hop: bytes) -> bytes:
    """Unfold a hop and cut it. Runs of white space give the same tokens as one space, so a short hop may keep them."""
    return hop.strip().replace(b"\n", b" ") if len(hop) <= MOST_HEADER_BYTES else unfolded(hop)[:MOST_HEADER_BYTES]


@functools.lru_cache(maxsize=4096)
def _account_line(mailbox: bytes, last_server: bytes) -> bytes:
    """Name the account that a message came to: by its address, or else by the domain of its provider's servers."""
    domain = last_server.partition(b".")[2] if last_server.count(b".") > 1 else last_server
    name = mailbox or domain.translate(None, string.digits.encode())
    return Heading.ACCOUNT + b".".join(name.translate(ADDRESS_WORDS).split())


@remembered
def _is_added_by_filter(name: bytes) -> bool:
    return _FILTERS_HEADER.search(name) is not None
