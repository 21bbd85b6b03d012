"""Make the default model's tokens. docs/scoring.md says what each rule is for."""

import functools
import itertools
import re
import string
from collections.abc import Iterator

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
from nbmail.mail.headers import unfolded
from nbmail.mail.message import Message
from nbmail.mail.standing import Standing, sender_site, standing_of

# These bound the time that one message can take. Ordinary mail stays below them.
_MOST_HEADERS = 100
_MOST_HEADER_BYTES = 300
_MOST_HOPS = 8
_PASSAGE_CHARACTERS = 1500

_SIGNER_HEADINGS = {Standing.UNPROVEN: Heading.UNPROVEN_SIGNER, Standing.REPLY: Heading.SIGNER_OF_REPLY}
_READ_HEADERS = {*HEADER_WORDS, *HEADER_SHAPES, b"received", b"authentication-results"}
_FILTERS_HEADER = re.compile(
    rb"spam|virus|junk|scan|score|status|level|check|filter|phish|amavis|barracuda|forefront|policy|greylist"
    rb"|razor|pyzor|dcc|analysis|brightmail|proofpoint|mimecast|ironport|-scl|-asg-"
)
_LINE_START = re.compile(rb"\n[^\n]{1,10}")
_AUTHENTICATION = re.compile(rb"(?:spf|dkim|dmarc)(?<!\wspf)(?<!\wdkim)(?<!\wdmarc)=[a-z]+")
_RECEIVER = re.compile(rb"by(?<!\Sby)\s++([A-Za-z][\w.-]{0,100})")
_QUOTED_FROM = re.compile(r">(?<!>>)>*+From ")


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


def tokenize(message: Message) -> Tokenized:
    subject, text = undisguise(message.subject[:200]), _thinned(_unquoted(undisguise(message.scored_text)))
    standing, was_delivered = standing_of(message, text), message.was_delivered
    address, opening = message.sender.encode(), b"\n" + text[:2000].encode(errors="replace")
    lines = [
        Heading.LIST + (message.discussion_list or (b"none" if was_delivered else b"undelivered")),
        _signer_line(message, standing),
        Heading.FROM + address,
        Heading.FROM + _header_words(address.rpartition(b"@")[2]),
        Heading.SUBJECT_SHAPE + subject.encode().translate(_WORD_SHAPES),
        Heading.WORD_SHAPES + opening[:1200].translate(_WORD_SHAPES),
        Heading.LINE_SHAPES + b"".join(_LINE_START.findall(opening)).translate(_LINE_SHAPES),
        *_structure_lines(message),
        *(_delivery_lines(message) if was_delivered else ()),
    ]
    name = undisguise(message.sender_name[:100])
    written = b"".join([Heading.FROM, prose(name), Heading.SUBJECT, prose(subject), Heading.BODY, prose(text)])
    return Tokenized(b"".join(lines), written, kind_of(subject + text, was_delivered, standing), message.sender)


def message_kind(message: Message, text: str) -> int:
    return kind_of(_unquoted(text), message.was_delivered)


def _signer_line(message: Message, standing: Standing) -> bytes:
    """Name the company or address behind a message. A forged one gets another token than the real one."""
    name = sender_site(message) if standing.is_company else message.sender
    return _SIGNER_HEADINGS.get(standing, Heading.SIGNER) + b"".join(name.encode().split())


def _unquoted(text: str) -> str:
    """Take an mbox's ">From " quoting off, since copies that share an identity must share their tokens."""
    return (_QUOTED_FROM.sub("From ", text) if ">From" in text else text).strip()


def _delivery_lines(message: Message) -> list[bytes]:
    lines, hops, mailbox = [], [], b""
    for name, value in message.headers.named(_READ_HEADERS, _MOST_HEADERS):
        if name == b"received":
            hops.append(value)
            continue
        if name in HEADER_SHAPES:
            opening = unfolded(value)[:60]
            lines.append(HEADER_SHAPES[name] + opening.translate(_WHOLE_SHAPE))
            if name == b"message-id":  # the exact lengths of its parts tell the program that made it
                lines.append(Heading.ID_SHAPE + opening.partition(b"@")[0].translate(_EXACT_SHAPE))
        if name in HEADER_WORDS:
            lines.append(HEADER_WORDS[name] + _header_words(value if len(value) <= 2000 else unfolded(value)[:2000]))
            if name == b"delivered-to" and not mailbox:
                mailbox = value[:_MOST_HEADER_BYTES]
        elif name == b"authentication-results":
            lines.append(Heading.CHECKS + b" ".join(_AUTHENTICATION.findall(unfolded(value)[:2000])))
    names: Iterator[bytes] = itertools.filterfalse(_is_added_by_filter, message.headers.names[:_MOST_HEADERS])
    route = b"\n".join([unfolded(hop.rpartition(b";")[0] or hop)[:_MOST_HEADER_BYTES] for hop in hops[-_MOST_HOPS:]])
    receiver = _RECEIVER.search(hops[0], 0, 2000) if hops else None
    return [
        *lines,
        _account_line(mailbox, receiver[1] if receiver else b""),
        # Names and addresses part at their dots, so the pairs are parent domains and networks.
        Heading.ROUTE + route.translate(_ROUTE_WORDS),
        Heading.ROUTE_SHAPE + route.translate(_LINE_SHAPES),
        Heading.HEADER_ORDER + b" ".join(names),
    ]


@functools.lru_cache(maxsize=4096)
def _account_line(mailbox: bytes, last_server: bytes) -> bytes:
    """Name the account that a message came to: by its address, or else by the domain of its provider's servers."""
    domain = last_server.partition(b".")[2] if last_server.count(b".") > 1 else last_server
    name = mailbox or domain.translate(None, string.digits.encode())
    return Heading.ACCOUNT + b".".join(name.translate(_ADDRESS_WORDS).split())


@functools.lru_cache(maxsize=4096)  # most of these headers recur
def _header_words(value: bytes) -> bytes:
    return _with_parents(unfolded(value)[:_MOST_HEADER_BYTES].translate(_ADDRESS_WORDS))


def _structure_lines(message: Message) -> list[bytes]:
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
    hosts = " ".join(message.link_hosts[:20]).encode().translate(_ADDRESS_WORDS)
    return [
        Heading.PARTS + b" ".join(parts).replace(b"\n", b""),
        Heading.LINKS + _with_parents(hosts),
        Heading.TAGS + " ".join(list(dict.fromkeys(page.tags))[:60]).lower().encode(),
    ]


def _thinned(text: str) -> str:
    """Cut a very long text down to the stretches around its passages."""
    if len(text) > PASSAGES * _PASSAGE_CHARACTERS:
        text = "\n".join(filter(None, map(str.strip, text.splitlines())))
    spare = len(text) - _PASSAGE_CHARACTERS
    if spare <= (PASSAGES - 1) * _PASSAGE_CHARACTERS:
        return text
    starts = (number * spare // (PASSAGES - 1) for number in range(PASSAGES))
    return "\n".join(text[start : start + _PASSAGE_CHARACTERS] for start in starts)


@functools.lru_cache(maxsize=4096)
def _is_added_by_filter(name: bytes) -> bool:
    return _FILTERS_HEADER.search(name) is not None


def _with_parents(text: bytes) -> bytes:
    """Get a value's first words, and each host name's parent domains."""
    words = text.split()[:20]
    for word in words.copy():
        if b"." in word and (labels := word.split(b".")[-4:])[-1].isalpha():
            while labels := labels[1:]:
                words.append(b".".join(labels))
    return b" ".join(words)
