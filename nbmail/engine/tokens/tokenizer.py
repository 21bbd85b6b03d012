"""Make the default model's tokens. docs/scoring.md says what each rule is for."""

from __future__ import annotations

import functools
import itertools
import string
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nbmail.engine.tokens.fields import (
    CAPITAL,
    DIGIT,
    GAP,
    HEADER_SHAPES,
    HEADER_WORDS,
    PASSAGES,
    SMALL,
    Heading,
    Tokenized,
)
from nbmail.engine.tokens.kinds import kind_of
from nbmail.engine.tokens.words import prose, undisguise
from nbmail.mail.headers import Header, unfolded
from nbmail.mail.memo import remembered
from nbmail.mail.standing import Standing, sender_site, standing_of
from nbmail.patterns import regex

if TYPE_CHECKING:
    from nbmail.mail.message import Message

# These bound the time that one message can take. Ordinary mail stays below them.
_MOST_HEADERS = 100
_MOST_HEADER_BYTES = 300
_MOST_HOPS = 8
_PASSAGE_CHARACTERS = 1500

_SIGNER_HEADINGS = {Standing.UNPROVEN: Heading.UNPROVEN_SIGNER, Standing.REPLY: Heading.SIGNER_OF_REPLY}
_READ_HEADERS = {*HEADER_WORDS, *HEADER_SHAPES, b"authentication-results"}
_ROUTE_HEADERS = {b"received", b"delivered-to"}
_LONGEST_RECURRING = 200
_DOT = ord(".")
_FILTERS_HEADER = regex(
    rb"spam|virus|junk|scan|score|status|level|check|filter|phish|amavis|barracuda|forefront|policy|greylist"
    rb"|razor|pyzor|dcc|analysis|brightmail|proofpoint|mimecast|ironport|-scl|-asg-"
)
_LINE_START = regex(rb"\n[^\n]{1,10}")
_AUTHENTICATION = regex(rb"(?:spf|dkim|dmarc)(?<!\wspf)(?<!\wdkim)(?<!\wdmarc)=[a-z]+")
_RECEIVER = regex(rb"by(?<!\Sby)\s++([A-Za-z][\w.-]{0,100})")
_QUOTED_FROM = regex(r">(?<!>>)>*+From ")


def _table(small: bytes, capital: bytes, digit: bytes, space: bytes, newline: bytes) -> bytes:
    """Make a table for `bytes.translate`. Control characters become spaces, so that none can pass for a mark."""
    table = bytearray(range(256))
    table[:33] = space * 33
    table[10:11] = newline
    for characters, mark in (
        (string.ascii_lowercase, small),
        (string.ascii_uppercase, capital),
        (string.digits, digit),
    ):
        for character in characters:
            table[ord(character)] = mark[0]
    return bytes(table)


_WORD_SHAPES = _table(SMALL, CAPITAL, DIGIT, b" ", b" ")
_WHOLE_SHAPE = _table(SMALL, CAPITAL, DIGIT, GAP, GAP)
_LINE_SHAPES = _table(SMALL, SMALL, SMALL, GAP, b" ")
_EXACT_SHAPE = _table(b"a", b"A", b"9", GAP, GAP)
_ADDRESS_WORDS, _ROUTE_WORDS = (
    bytes(
        ord(chr(code).lower()) if code < 128 and (chr(code).isalnum() or chr(code) in kept) else 32
        for code in range(256)
    )
    for kept in ("._+-", "_+-")
)


def tokenize(messages: Sequence[Message]) -> list[Tokenized]:
    """Tokenize messages. Each step runs over all of them, which keeps its code in the processor's cache."""
    subjects = [undisguise(message.subject[:200]) for message in messages]
    texts = [undisguise(message.scored_text) for message in messages]
    texts = [_thinned(_unquoted(text)) for text in texts]
    hosts = [message.link_hosts for message in messages]
    standings = list(map(standing_of, messages, texts))
    delivered = [message for message in messages if message.was_delivered]
    delivery_lines = zip(list(map(_header_lines, delivered)), list(map(_route_lines, delivered)), strict=True)
    lines = zip(
        list(map(_origin_lines, messages, standings)),
        list(map(_layout_lines, subjects, texts)),
        list(map(_structure_lines, messages, hosts)),
        [b"".join(next(delivery_lines)) if message.was_delivered else b"" for message in messages],
        strict=True,
    )
    written = list(map(_prose_lines, messages, subjects, texts))
    kinds = [
        kind_of(subject + text, message.was_delivered, standing)
        for message, subject, text, standing in zip(messages, subjects, texts, standings, strict=True)
    ]
    return list(map(Tokenized, map(b"".join, lines), written, kinds, [message.sender for message in messages]))


def message_kind(message: Message, text: str) -> int:
    return kind_of(_unquoted(text), message.was_delivered)


def _origin_lines(message: Message, standing: Standing) -> bytes:
    """Name a message's list, signer and sender. A forged signer gets another token than the real one."""
    signer = sender_site(message) if standing.is_company else message.sender
    lines = [
        Heading.LIST + (message.discussion_list or (b"none" if message.was_delivered else b"undelivered")),
        _SIGNER_HEADINGS.get(standing, Heading.SIGNER) + b"".join(signer.encode().split()),
        _sender_lines(message.sender),
    ]
    return b"".join(lines)


@remembered
def _sender_lines(sender: str) -> bytes:
    address = sender.encode()
    return Heading.FROM + address + Heading.FROM + _header_words(address.rpartition(b"@")[2])


def _layout_lines(subject: str, text: str) -> bytes:
    opening = b"\n" + text[:2000].encode(errors="replace")
    lines = [
        Heading.SUBJECT_SHAPE + subject.encode().translate(_WORD_SHAPES),
        Heading.WORD_SHAPES + opening[:1200].translate(_WORD_SHAPES),
        Heading.LINE_SHAPES + b"".join(_LINE_START.findall(opening)).translate(_LINE_SHAPES),
    ]
    return b"".join(lines)


def _prose_lines(message: Message, subject: str, text: str) -> bytes:
    name = undisguise(message.sender_name[:100])
    return b"".join([Heading.FROM, prose(name), Heading.SUBJECT, prose(subject), Heading.BODY, prose(text)])


def _unquoted(text: str) -> str:
    """Take an mbox's ">From " quoting off, since copies that share an identity must share their tokens."""
    return (_QUOTED_FROM.sub("From ", text) if ">From" in text else text).strip()


def _header_lines(message: Message) -> bytes:
    headers = message.headers.named(_READ_HEADERS, _MOST_HEADERS)
    lines = [_lines_of_recurring(one) if len(one[1]) <= _LONGEST_RECURRING else _lines_of(one) for one in headers]
    names = itertools.filterfalse(_is_added_by_filter, message.headers.names[:_MOST_HEADERS])
    return b"".join([*lines, Heading.HEADER_ORDER, b" ".join(names)])


def _lines_of(header: Header) -> bytes:
    (name, value), lines = header, b""
    value = unfolded(value)[:2000]
    if name in HEADER_SHAPES:
        lines = HEADER_SHAPES[name] + value[:60].translate(_WHOLE_SHAPE)
    if name in HEADER_WORDS:
        return lines + HEADER_WORDS[name] + _header_words(value)
    if name == b"message-id":  # the exact lengths of its parts tell the program that made it
        return lines + Heading.ID_SHAPE + value[:60].partition(b"@")[0].translate(_EXACT_SHAPE)
    if name == b"authentication-results":
        return Heading.CHECKS + b" ".join(_AUTHENTICATION.findall(value))
    return lines


_lines_of_recurring = remembered(_lines_of)


def _route_lines(message: Message) -> bytes:
    hops, mailbox = [], b""
    for name, value in message.headers.named(_ROUTE_HEADERS, _MOST_HEADERS):
        if name == b"received":
            hops.append(value)
        elif not mailbox:
            mailbox = value[:_MOST_HEADER_BYTES]
    route = b"\n".join([_on_one_line(hop.rpartition(b";")[0] or hop) for hop in hops[-_MOST_HOPS:]])
    receiver = _RECEIVER.search(hops[0], 0, 2000) if hops else None
    lines = [
        _account_line(mailbox, receiver[1] if receiver else b""),
        # Names and addresses part at their dots, so the pairs are parent domains and networks.
        Heading.ROUTE + route.translate(_ROUTE_WORDS),
        Heading.ROUTE_SHAPE + route.translate(_LINE_SHAPES),
    ]
    return b"".join(lines)


def _on_one_line(hop: bytes) -> bytes:
    """Unfold a hop and cut it. Runs of white space give the same tokens as one space, so a short hop may keep them."""
    return hop.strip().replace(b"\n", b" ") if len(hop) <= _MOST_HEADER_BYTES else unfolded(hop)[:_MOST_HEADER_BYTES]


@functools.lru_cache(maxsize=4096)
def _account_line(mailbox: bytes, last_server: bytes) -> bytes:
    """Name the account that a message came to: by its address, or else by the domain of its provider's servers."""
    domain = last_server.partition(b".")[2] if last_server.count(b".") > 1 else last_server
    name = mailbox or domain.translate(None, string.digits.encode())
    return Heading.ACCOUNT + b".".join(name.translate(_ADDRESS_WORDS).split())


def _header_words(value: bytes) -> bytes:
    return _with_parents(unfolded(value)[:_MOST_HEADER_BYTES].translate(_ADDRESS_WORDS))


def _structure_lines(message: Message, link_hosts: list[str]) -> bytes:
    page = message.content[1]
    parts = message.containers[:10] + [b"hidden-text"] * page.hides_text
    for part in message.parts[:20]:
        if part.inner_headers is not None:  # it is among the containers
            continue
        parts += (
            part.media_type,
            b"%s;%s" % (part.media_type, part.charset),
            b"%s;%s" % (part.media_type, part.encoding),
        )
        if part.filename:
            parts.append(b"." + part.filename.rpartition(".")[2][:10].lower().encode())
    hosts = " ".join(link_hosts[:20]).encode().translate(_ADDRESS_WORDS)
    lines = [
        Heading.PARTS + b" ".join(parts).replace(b"\n", b""),
        Heading.LINKS + _with_parents(hosts),
        Heading.TAGS + " ".join(list(dict.fromkeys(page.tags))[:60]).lower().encode(),
    ]
    return b"".join(lines)


def _thinned(text: str) -> str:
    """Cut a very long text down to the stretches around its passages."""
    if len(text) > PASSAGES * _PASSAGE_CHARACTERS:
        text = "\n".join(filter(None, map(str.strip, text.splitlines())))
    spare = len(text) - _PASSAGE_CHARACTERS
    if spare <= (PASSAGES - 1) * _PASSAGE_CHARACTERS:
        return text
    starts = (number * spare // (PASSAGES - 1) for number in range(PASSAGES))
    return "\n".join(text[start : start + _PASSAGE_CHARACTERS] for start in starts)


@remembered
def _is_added_by_filter(name: bytes) -> bool:
    return _FILTERS_HEADER.search(name) is not None


def _with_parents(text: bytes) -> bytes:
    """Get a value's first words, and each host name's parent domains."""
    words = text.split()[:20]
    return b" ".join([*words, *[_parents(word) for word in words if _DOT in word]])


@remembered
def _parents(word: bytes) -> bytes:
    labels = word.split(b".")[-4:]
    return b" ".join([b".".join(labels[start:]) for start in range(1, len(labels))]) if labels[-1].isalpha() else b""
