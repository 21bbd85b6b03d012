"""The default model's tokens. docs/scoring.md says what each rule is for."""

import functools
import re

import numpy as np

from nbmail.engine.documents import DELIVERY, PAIRS, WORDS, Run, Tokenized
from nbmail.engine.kinds import kind_of
from nbmail.engine.words import split_words, undisguise
from nbmail.mail.message import Message

ROUTE, SENDER, RECIPIENTS, HEADER_SHAPE, SUBJECT, SUBJECT_SHAPE, STRUCTURE, LAYOUT, BODY = range(9)
PASSAGES = 6
"""The body takes this many columns, from BODY on."""
COLUMNS = BODY + PASSAGES
PASSAGE_WORDS = 50

_MOST_HEADERS = 100
_MOST_HEADER_BYTES = 300
_MOST_HOPS = 8
_PASSAGE_CHARACTERS = 1500

# Only these are read for words: any other may carry a date or some filter's verdict.
_HEADER_RULES = {
    **dict.fromkeys([b"to", b"cc", b"delivered-to"], (RECIPIENTS, WORDS | DELIVERY)),
    **dict.fromkeys(
        [b"return-path", b"sender", b"list-id", b"x-mailer", b"user-agent", b"organization", b"precedence"],
        (SENDER, WORDS | DELIVERY),
    ),
    b"reply-to": (SENDER, WORDS),
}
_SHAPED_HEADERS = (b"message-id", b"from", b"to", b"content-type")
_FILTERS_HEADER = re.compile(
    rb"spam|virus|junk|scan|score|status|level|check|filter|phish|amavis|barracuda|forefront|policy|greylist"
    rb"|razor|pyzor|dcc|analysis|brightmail|proofpoint|mimecast|ironport|-scl|-asg-"
)
_HEADER_BYTES = bytes(
    ord(chr(code).lower()) if code < 128 and (chr(code).isalnum() or chr(code) in "._+-") else 32 for code in range(256)
)
_SHAPES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789\t\r", b"a" * 26 + b"A" * 26 + b"9" * 10 + b"  "
)
_FLAT_SHAPES = bytes.maketrans(b"A9\n", b"aa ")
_REPEATS = np.isin(np.arange(256), list(b"aA9 "))
_LINE_START = re.compile(rb"\n[^\n]{1,6}")
_URL_HOST = re.compile(r"://([\w.-]{3,100})")
_AUTHENTICATION = re.compile(rb"\b(?:spf|dkim|dmarc)=[a-z]+")
_QUOTED_FROM = re.compile(r"(?<!>)>++From ")


def tokenize(message: Message) -> Tokenized:
    source, page = message.content
    text = _spread_characters(_unquoted(page.text))
    runs = _header_runs(message) + _subject_runs(message.subject) + _body_runs(text)
    runs += _structure_runs(message, source)
    return Tokenized(runs, message_kind(message), message.sender)


def message_kind(message: Message) -> int:
    page = message.content[1]
    is_html = any(part.is_text and part.media_type == b"text/html" for part in message.parts)
    return kind_of(message.subject + _unquoted(page.text), is_html, message.was_delivered)


def _unquoted(text: str) -> str:
    """Copies that share an identity must share their tokens."""
    return (_QUOTED_FROM.sub("From ", text) if ">From " in text else text).strip()


def _header_runs(message: Message) -> list[Run]:
    sender = message.sender.encode()
    runs: list[Run] = [
        (SENDER, b"from", [sender, *_parents(sender.rpartition(b"@")[2])] if sender else [], WORDS),
        (SENDER, b"from", split_words(message.sender_name[:100]), WORDS),
    ]
    names, hops, shaped = [], [], []
    for name, value in message.headers[:_MOST_HEADERS]:
        if _is_filters(name):
            continue
        names.append(name)
        if name == b"received":
            hops.append((value.rpartition(b";")[0] or value)[:_MOST_HEADER_BYTES])
        elif rule := _HEADER_RULES.get(name):
            if message.was_delivered or not rule[1] & DELIVERY:
                runs.append((rule[0], name, _header_words(value)[:20], rule[1]))
        elif name == b"authentication-results":
            runs.append((SENDER, name, _AUTHENTICATION.findall(value, 0, 2000), WORDS | DELIVERY))
        if name in _SHAPED_HEADERS:
            shaped.append(name.translate(None, b"-") + b"\0" + b" ".join(value.split())[:60])
    if not message.was_delivered:
        return [run for run in runs if not run[3] & DELIVERY]

    hops = hops[-_MOST_HOPS:]
    route = b" ".join(hops).translate(_HEADER_BYTES).split()
    return [
        *runs,
        (ROUTE, b"received", route, WORDS | PAIRS | DELIVERY),
        (ROUTE, b"received", [parent for word in route if b"." in word for parent in _parents(word)], WORDS | DELIVERY),
        (HEADER_SHAPE, b"header order", names, PAIRS | DELIVERY),
        *_header_shapes(hops, shaped),
    ]


def _header_shapes(hops: list[bytes], shaped: list[bytes]) -> list[Run]:
    flat = _collapsed(b"\0".join(hops).translate(_SHAPES).translate(_FLAT_SHAPES))
    runs: list[Run] = [(HEADER_SHAPE, b"shape of received", flat.split(b"\0"), WORDS | DELIVERY)]
    for header in shaped:
        name, _, value = header.partition(b"\0")
        if name == b"messageid":
            # The exact lengths of its parts tell the program that made it.
            runs.append((HEADER_SHAPE, b"shape of id", [value.partition(b"@")[0].translate(_SHAPES)], WORDS | DELIVERY))
        runs.append((HEADER_SHAPE, b"shape of " + name, [_short_shape(value.translate(_SHAPES))], WORDS | DELIVERY))
    return runs


def _subject_runs(subject: str) -> list[Run]:
    subject = undisguise(subject[:200])
    shapes = _short_shape(subject.encode().translate(_SHAPES)).split()
    return [
        (SUBJECT, b"subject", split_words(subject)[:40], WORDS | PAIRS),
        (SUBJECT_SHAPE, b"shape of subject", shapes, WORDS),
    ]


def _body_runs(text: str) -> list[Run]:
    text = undisguise(text)
    words = split_words(text)
    # Passages are spread over a long body, so that padding cannot push the pitch out of sight.
    last = max(len(words) - PASSAGE_WORDS, (PASSAGES - 1) * PASSAGE_WORDS)
    starts = [number * last // (PASSAGES - 1) for number in range(PASSAGES)]
    runs: list[Run] = [
        (BODY + number, b"", words[start : start + PASSAGE_WORDS], WORDS | PAIRS) for number, start in enumerate(starts)
    ]
    shape = _collapsed(("\n" + text[:2000]).encode(errors="replace").translate(_SHAPES))
    return [
        *runs,
        (LAYOUT, b"shape of words", shape.split()[:150], WORDS | PAIRS),
        (LAYOUT, b"shape of line", _LINE_START.findall(shape.translate(_FLAT_LINES))[:60], WORDS),
    ]


_FLAT_LINES = bytes.maketrans(b"A9", b"aa")


def _structure_runs(message: Message, source: str) -> list[Run]:
    page = message.content[1]
    parts = message.containers[:10] + [b"hidden text"] * page.hides_text
    for part in message.parts[:20]:
        parts += (
            part.media_type,
            b"%s %s" % (part.media_type, part.charset),
            b"%s %s" % (part.media_type, part.encoding),
        )
        if part.filename:
            parts.append(b"." + part.filename.rpartition(".")[2][:10].lower().encode())
    hosts = [host.lower().encode() for host in dict.fromkeys(_URL_HOST.findall(source))][:20]
    return [
        (STRUCTURE, b"part", parts, WORDS),
        (STRUCTURE, b"link", hosts + [parent for host in hosts for parent in _parents(host)], WORDS),
        (STRUCTURE, b"tag", " ".join(dict.fromkeys(page.tags)).lower().encode().split()[:60], WORDS),
    ]


def _spread_characters(text: str) -> str:
    """A very long text is thinned before it is split into words."""
    if len(text) > PASSAGES * _PASSAGE_CHARACTERS:
        text = "\n".join(line for line in map(str.strip, undisguise(text).splitlines()) if line)
    spare = len(text) - _PASSAGE_CHARACTERS
    if spare <= (PASSAGES - 1) * _PASSAGE_CHARACTERS:
        return text
    starts = (number * spare // (PASSAGES - 1) for number in range(PASSAGES))
    return "\n".join(text[start : start + _PASSAGE_CHARACTERS] for start in starts)


@functools.lru_cache(maxsize=4096)
def _is_filters(name: bytes) -> bool:
    return _FILTERS_HEADER.search(name) is not None


def _header_words(value: bytes) -> list[bytes]:
    words = value[:_MOST_HEADER_BYTES].translate(_HEADER_BYTES).split()
    return words + [parent for word in words if b"." in word for parent in _parents(word)]


@functools.lru_cache(maxsize=16384)
def _parents(host: bytes) -> tuple[bytes, ...]:
    """A name's parent domains, or an address's /16 and /24 networks."""
    labels = host.split(b".")[-6:]
    if labels[-1].isalpha():
        return tuple(b".".join(labels[start:]) for start in range(max(len(labels) - 3, 0), len(labels)))
    return (b".".join(labels[:2]), b".".join(labels[:3])) if len(labels) == 4 else ()


def _collapsed(shape: bytes) -> bytes:
    """Each run of letters, digits or spaces as one."""
    codes = np.frombuffer(shape, np.uint8)
    return shape[:1] + bytes(codes[1:][(codes[1:] != codes[:-1]) | ~_REPEATS[codes[1:]]].data)


_short_shape = functools.lru_cache(maxsize=4096)(_collapsed)
