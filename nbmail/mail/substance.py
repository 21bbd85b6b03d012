"""Digest what a message says to a person, whichever way it travelled and whichever program stored it."""

import functools
import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nbmail.mail.dates import parse_date
from nbmail.mail.headers import LENIENT, split_headers, unfolded
from nbmail.mail.identity import body_digest
from nbmail.mail.large_data import blocks_in
from nbmail.mail.message import MOST_BYTES_AT_ONCE, Message
from nbmail.mail.parts import Part, Use
from nbmail.mail.restoring import is_missing
from nbmail.mail.text import decode_header, decode_text
from nbmail.patterns import regex

_ADDRESS_HEADERS = {b"from", b"to", b"cc", b"bcc", b"reply-to", b"sender"}
_ESSENTIAL_HEADERS = {b"from", b"to", b"cc", b"reply-to", b"subject", b"date", b"message-id"}
_ABOUT_TRANSPORT = regex(
    rb"""(?x)
    (?:old-|original-)? (?:received (?:-spf)? | return-path | delivered-to | authentication-results (?:-original)?)
    | delivery-date | envelope-(?:to|from|id|sender) | (?:original|final)-recipient | apparently-to | errors-to
    | (?:dkim|domainkey)-.* | arc-.* | bimi-.* | ironport-.* | ui-.*report | ui-.*filterresults | spamdiagnostic.*
    | feedback-id | precedence | mime-version | content-(?!description).* | accept-?language
    | x-.*
    """
)
_FOR_PEOPLE = regex(rb"x-(?:bcc|priority|failed-recipients|message-flag|notes?|comments?)")
_X_OF_THE_SENDER = regex(
    rb"x-(?!.*(?:scan|virus|spam|received|deliver|envelope|forward|original-to|auth|dkim|google|gm-|ms-|microsoft)).*"
)
_STOCK_PREAMBLE = regex(rb"(?i)this is an? (?:multi-?part message in mime format|mime[ -]\w++ message)\.*+")
_ADDRESS_PUNCTUATION = regex(r'["<>]|(?<=,) ')
_UNENCODED = (b"", b"7bit", b"8bit", b"binary")
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/= \t\n"
_UNDECODED = "\ufffd"


class Substance(NamedTuple):
    """What decides whether one delivery of a message can stand in for another."""

    digest: bytes
    """Covers the essential headers, every text and every file."""
    details: frozenset[bytes]
    """A digest of each thing that a copy may lack: another header such as Bcc, or text that lies in no part."""
    was_delivered: bool


def substance_of(message: Message) -> Substance | None:
    """Digest a message that has no `problem`. Return None if too little is known of it to tell it from another."""
    if not (message.first_value(b"date") or message.first_value(b"message-id")) or any(map(is_missing, message.parts)):
        return None
    essential, details = [], {_digest([text]) for text in _asides(message) if text}
    # An X- header may be all that tells two notices of one second apart, or all that an empty message says.
    needs_x_headers = not message.first_value(b"message-id") or all(part.is_empty for part in message.parts)
    for name, value in message.headers:
        counts = not _is_about_transport(name) or (needs_x_headers and _X_OF_THE_SENDER.fullmatch(name))
        if counts and (meaning := _meaning_of(name, unfolded(value), message.charset)):
            if name in _ESSENTIAL_HEADERS:
                essential.append((name, meaning))
            else:
                details.add(_digest([name, b":", meaning]))
    essential.sort(key=lambda header: header[0])
    content = (
        essential,
        [(_forwards_around(part), _content_of(part)) for part in message.parts],
        [added for container in _containers_of(message.parts) if (added := _added_by(container))],
    )
    return Substance(_digest([repr(content).encode()]), frozenset(details), message.was_delivered)


def _digest(blocks: Iterable[bytes]) -> bytes:
    hasher = hashlib.sha256()
    for block in blocks:
        hasher.update(block)
    return hasher.digest()[:16]


@functools.lru_cache(maxsize=4096)
def _is_about_transport(name: bytes) -> bool:
    """Tell whether a header says only how a message travelled, was checked or is encoded."""
    return _ABOUT_TRANSPORT.fullmatch(name) is not None and not _FOR_PEOPLE.fullmatch(name)


def _meaning_of(name: bytes, value: bytes, charset: bytes) -> bytes:
    """Put a header's value in one form, however it is encoded and quoted. What cannot be decoded stays as it is."""
    if name == b"date":
        return value if (seconds := parse_date(value, charset)) is None else b"%d" % seconds
    is_plain = value.isascii() and b"=?" not in value and b"\x1b" not in value
    text = value.decode() if is_plain else decode_header(value, charset)
    if _UNDECODED in text:
        return value
    return (_ADDRESS_PUNCTUATION.sub("", text) if name in _ADDRESS_HEADERS else text).encode()


def _content_of(part: Part) -> tuple[object, ...]:
    """Describe a part by all that a person can tell of it."""
    name = part.options if _UNDECODED in part.filename else part.filename
    names = name, part.content_id, unfolded(part.headers.get(b"content-location", b""))
    if not _is_decoded_whole(part):
        return *names, part.media_type, part.charset, part.encoding, _digest(blocks_in(part.raw, part.start, part.end))
    if part.use is Use.FORWARDED:
        return *names, _forwarded_headers(part)  # its own parts come next
    if part.use is Use.TEXT and not part.filename and part.end - part.start <= MOST_BYTES_AT_ONCE:
        text = decode_text(part.payload(), part.charset)
        if _UNDECODED not in text:
            flow = [part.options.get(option, b"").lower() for option in (b"format", b"delsp")]
            digest = body_digest(text.replace("\r\n", "\n").encode(), 0)
            return *names, part.media_type, bool(part.alternative), flow[0] == b"flowed" and flow[1], digest
    # Programs guess the type of a named file, each in its own way.
    kind = None if part.filename and not part.media_type.startswith(b"message/") else (part.media_type, part.options)
    return *names, kind, _digest(part.decoded_blocks(part.raw, part.start, part.end))


def _forwarded_headers(part: Part) -> list[tuple[bytes, bytes]]:
    """List a forwarded message's headers, but for MIME's. Its route counts, since that may be why it was forwarded."""
    raw, start, end = (part.inner, 0, len(part.inner)) if part.inner else (part.raw, part.start, part.end)
    blank_line = raw.find(b"\n\n", start, end)
    headers = split_headers(raw, start, end if blank_line < 0 else blank_line, LENIENT)
    return sorted((name, unfolded(value)) for name, value in headers if not name.startswith((b"content-", b"mime-")))


def _forwards_around(part: Part) -> int:
    """Count the forwarded messages that a part lies in."""
    count = 0
    while part.above:
        part = part.above
        count += part.use is Use.FORWARDED
    return count


def _is_decoded_whole(part: Part) -> bool:
    """Tell whether decoding leaves nothing out, as it would a footer that a list has put below base64."""
    if part.encoding == b"base64":
        return not any(block.translate(None, _BASE64) for block in blocks_in(part.raw, part.start, part.end))
    return part.encoding in (*_UNENCODED, b"quoted-printable")


def _asides(message: Message) -> Iterator[bytes]:
    """Yield the text that lies in no part's body: preambles, the parts' own headers, and stray lines among headers."""
    containers = list(_containers_of(message.parts))
    for container in containers:
        opening = b"\n--" + container.options.get(b"boundary", b"").rstrip()
        end = container.raw.find(opening, max(container.start - 1, 0), container.end)
        yield _STOCK_PREAMBLE.sub(b"", unfolded(container.raw[container.start : max(end, 0)]))
    for part in (*containers, *message.parts):
        if part.above and not part.above.media_type.startswith(b"multipart/") and part.above.use is not Use.FORWARDED:
            continue  # nbmail has made up its headers
        head = part.raw[part.head_start : part.start]
        yield unfolded(LENIENT.header.sub(b"", head))
        if part.above and part.above.use is not Use.FORWARDED:
            for name, value in split_headers(head, 0, len(head), LENIENT):
                if not _is_about_transport(name):
                    yield b"%s:%s" % (name, _meaning_of(name, unfolded(value), message.charset))


def _containers_of(parts: list[Part]) -> Iterator[Part]:
    """Yield each multipart that these parts lie in, once."""
    seen = set()
    for part in parts:
        container = part.above
        while container and container not in seen:
            seen.add(container)
            if container.media_type.startswith(b"multipart/"):
                yield container
            container = container.above


def _added_by(container: Part) -> bytes:
    """Digest any text after a container's last part, or all its bytes if it is signed or its end is missing."""
    raw, closing = container.raw, b"\n--%s--" % container.options.get(b"boundary", b"").rstrip()
    end = raw.find(closing, container.start, container.end)
    if end < 0 or container.media_type == b"multipart/signed":  # encoding it anew breaks the signature
        return body_digest(raw[container.start : container.end], 0)
    footer = raw[end + len(closing) : container.end].strip()
    return footer and _digest([footer])
