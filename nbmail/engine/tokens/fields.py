"""Make the default model's tokens. docs/scoring.md says what each rule is for."""

import functools
import re
import string

from nbmail.engine.tokens.documents import Tokenized
from nbmail.engine.tokens.hashing import CAPITAL, DELIVERY, DIGIT, GAP, PAIRS, SMALL, WORDS, Run
from nbmail.engine.tokens.kinds import kind_of
from nbmail.engine.tokens.words import spaced_words, undisguise
from nbmail.mail.headers import unfolded
from nbmail.mail.message import LIST_HEADERS, Message
from nbmail.mail.standing import Standing, sender_site, standing_of

LIST, ACCOUNT, SIGNER = range(3)
NAMING_COLUMNS = 3
"""The first columns each hold one token at most, which names where a message comes from. Only the caution reads them.

The signer is a company's site, and else the sender's address.
"""
ROUTE, SENDER, RECIPIENTS, HEADER_SHAPE, SUBJECT, SUBJECT_SHAPE, STRUCTURE, LAYOUT, BODY = range(NAMING_COLUMNS, 12)
PASSAGES = 6
"""The body takes this many columns, from BODY on."""
COLUMNS = BODY + PASSAGES
PASSAGE_WORDS = 50
"""The words in a passage. A pitch fills about this many, so padding around it cannot dilute it."""

# These bound the time that one message can take. Ordinary mail stays below them.
_MOST_HEADERS = 100
_MOST_HEADER_BYTES = 300
_MOST_HOPS = 8
_PASSAGE_CHARACTERS = 1500
_DELIVERY_WORDS = WORDS | DELIVERY

# Only these are read for words: any other may carry a date or some filter's verdict.
_HEADER_COLUMNS = {
    **dict.fromkeys([b"to", b"cc", b"delivered-to"], RECIPIENTS),
    **dict.fromkeys(b"reply-to return-path sender list-id x-mailer user-agent organization precedence".split(), SENDER),
}
_SIGNER_PREFIXES = {Standing.UNPROVEN: b"unproven signer", Standing.REPLY: b"signer of reply"}
_SHAPE_NAMES = {name: b"shape of " + name for name in (b"message-id", b"from", b"to", b"content-type")}
_READ_HEADERS = {*_HEADER_COLUMNS, *LIST_HEADERS, *_SHAPE_NAMES, b"authentication-results"}
_FILTERS_HEADER = re.compile(
    rb"spam|virus|junk|scan|score|status|level|check|filter|phish|amavis|barracuda|forefront|policy|greylist"
    rb"|razor|pyzor|dcc|analysis|brightmail|proofpoint|mimecast|ironport|-scl|-asg-"
)
_LINE_START = re.compile(rb"\n[^\n]{1,10}")
_AUTHENTICATION = re.compile(rb"\b(?:spf|dkim|dmarc)=[a-z]+")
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
_HEADER_WORDS, _ROUTE_WORDS = (
    bytes(
        ord(chr(code).lower()) if code < 128 and (chr(code).isalnum() or chr(code) in kept) else 32
        for code in range(256)
    )
    for kept in ("._+-", "_+-")
)


def tokenize(message: Message) -> Tokenized:
    subject, text = undisguise(message.subject[:200]), _thinned(_unquoted(undisguise(message.scored_text)))
    standing = standing_of(message, text)
    address = message.sender.encode()
    domain = _with_parents(address.rpartition(b"@")[2].translate(_HEADER_WORDS))
    runs = [
        (LIST, b"list", message.discussion_list or (b"none" if message.was_delivered else b"undelivered"), WORDS),
        _signer_run(message, standing),
        (SENDER, b"from", b" ".join([address, domain, spaced_words(undisguise(message.sender_name[:100]))]), WORDS),
        (SUBJECT, b"subject", spaced_words(subject), WORDS | PAIRS),
        (SUBJECT_SHAPE, b"shape of subject", subject.encode().translate(_WORD_SHAPES), WORDS),
        *_body_runs(text),
        *_structure_runs(message),
    ]
    if message.was_delivered:
        runs += _delivery_runs(message)
    return Tokenized(runs, message_kind(message, subject + text, standing), message.sender)


def message_kind(message: Message, text: str, standing: Standing = Standing.LETTER) -> int:
    return kind_of(text if text.isascii() else _unquoted(text), message.was_delivered, standing)


def _signer_run(message: Message, standing: Standing) -> Run:
    """Name the company or address behind a message. A forged one gets another token than the real one."""
    name = sender_site(message) if standing.is_company else message.sender
    return SIGNER, _SIGNER_PREFIXES.get(standing, b"signer"), b"".join(name.encode().split()), WORDS


def _unquoted(text: str) -> str:
    """Take an mbox's ">From " quoting off, since copies that share an identity must share their tokens."""
    return (_QUOTED_FROM.sub("From ", text) if ">From" in text else text).strip()


def _delivery_runs(message: Message) -> list[Run]:
    runs: list[Run] = []
    names, hops, mailbox = [], [], b""
    for name, value in message.headers[:_MOST_HEADERS]:
        if name == b"received":
            hops.append(value)
        elif name in _READ_HEADERS:
            runs += _header_runs(name, value if len(value) <= 2000 else unfolded(value)[:2000])
            if name == b"delivered-to" and not mailbox:
                mailbox = value[:_MOST_HEADER_BYTES]
        elif _is_added_by_filter(name):
            continue
        names.append(name)
    route = b"\n".join([unfolded(hop.rpartition(b";")[0] or hop)[:_MOST_HEADER_BYTES] for hop in hops[-_MOST_HOPS:]])
    receiver = _RECEIVER.search(hops[0], 0, 2000) if hops else None
    return [
        *runs,
        _account_run(mailbox, receiver[1] if receiver else b""),
        # Names and addresses part at their dots, so the pairs are parent domains and networks.
        (ROUTE, b"received", route.translate(_ROUTE_WORDS), WORDS | PAIRS | DELIVERY),
        (HEADER_SHAPE, b"shape of received", route.translate(_LINE_SHAPES), _DELIVERY_WORDS),
        (HEADER_SHAPE, b"header order", b" ".join(names), PAIRS | DELIVERY),
    ]


@functools.lru_cache(maxsize=4096)
def _account_run(mailbox: bytes, last_server: bytes) -> Run:
    """Name the account that a message came to: by its address, or else by the domain of its provider's servers."""
    domain = last_server.partition(b".")[2] if last_server.count(b".") > 1 else last_server
    name = mailbox or domain.translate(None, string.digits.encode())
    return ACCOUNT, b"account", b".".join(name.translate(_HEADER_WORDS).split()), _DELIVERY_WORDS


@functools.lru_cache(maxsize=4096)  # most of these headers recur
def _header_runs(name: bytes, value: bytes) -> tuple[Run, ...]:
    value, found = unfolded(value), []
    if name in _HEADER_COLUMNS:
        found.append((_HEADER_COLUMNS[name], name, _with_parents(value[:_MOST_HEADER_BYTES].translate(_HEADER_WORDS))))
    elif name == b"authentication-results":
        found.append((SENDER, name, b" ".join(_AUTHENTICATION.findall(value))))
    elif name == b"message-id":
        # The exact lengths of its parts tell the program that made it.
        found.append((HEADER_SHAPE, b"shape of id", value[:60].partition(b"@")[0].translate(_EXACT_SHAPE)))
    if name in _SHAPE_NAMES:
        found.append((HEADER_SHAPE, _SHAPE_NAMES[name], value[:60].translate(_WHOLE_SHAPE)))
    return tuple((*run, _DELIVERY_WORDS) for run in found)


def _body_runs(text: str) -> list[Run]:
    words = spaced_words(text).split()
    # Passages are spread over a long body, so that padding cannot push the pitch out of sight.
    last = max(len(words) - PASSAGE_WORDS, (PASSAGES - 1) * PASSAGE_WORDS)
    runs: list[Run] = []
    for number in range(min(PASSAGES, -(-len(words) // PASSAGE_WORDS))):
        start = number * last // (PASSAGES - 1)
        runs.append((BODY + number, b"", b" ".join(words[start : start + PASSAGE_WORDS]), WORDS | PAIRS))
    opening = b"\n" + text[:2000].encode(errors="replace")
    return [
        *runs,
        (LAYOUT, b"shape of words", opening[:1200].translate(_WORD_SHAPES), WORDS | PAIRS),
        (LAYOUT, b"shape of line", b"".join(_LINE_START.findall(opening)).translate(_LINE_SHAPES), WORDS),
    ]


def _structure_runs(message: Message) -> list[Run]:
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
    hosts = " ".join(message.link_hosts[:20]).encode().translate(_HEADER_WORDS)
    return [
        (STRUCTURE, b"part", b" ".join(parts).replace(b"\n", b""), WORDS),
        (STRUCTURE, b"link", _with_parents(hosts), WORDS),
        (STRUCTURE, b"tag", " ".join(list(dict.fromkeys(page.tags))[:60]).lower().encode(), WORDS),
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


@functools.lru_cache(maxsize=4096)
def _with_parents(text: bytes) -> bytes:
    """Get a value's first words, and each host name's parent domains."""
    words = text.split()[:20]
    for word in [word for word in words if b"." in word]:
        labels = word.split(b".")[-4:]
        if labels[-1].isalpha():
            words += [b".".join(labels[start:]) for start in range(1, len(labels))]
    return b" ".join(words)
