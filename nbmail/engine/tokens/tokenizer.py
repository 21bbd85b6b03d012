"""Make the default model's tokens. docs/scoring.md says what each rule is for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nbmail.engine.tokens.delivery import delivery_lines
from nbmail.engine.tokens.fields import PASSAGES, Heading, Tokenized
from nbmail.engine.tokens.forms import ADDRESS_WORDS, LINE_SHAPES, WORD_SHAPES, header_words, with_parents
from nbmail.engine.tokens.kinds import kind_of
from nbmail.engine.tokens.words import prose, undisguise, unquoted
from nbmail.mail.headers import unfolded
from nbmail.mail.memo import remembered
from nbmail.mail.standing import Standing, sender_site, standing_of
from nbmail.patterns import regex

if TYPE_CHECKING:
    from nbmail.mail.message import Message

_PASSAGE_CHARACTERS = 1500

_SIGNER_HEADINGS = {Standing.UNPROVEN: Heading.UNPROVEN_SIGNER, Standing.REPLY: Heading.SIGNER_OF_REPLY}
_LINE_START = regex(rb"\n[^\n]{1,10}")


def tokenize(messages: Sequence[Message]) -> list[Tokenized]:
    """Tokenize messages. Each step runs over all of them, which keeps its code in the processor's cache."""
    subjects = [undisguise(message.subject[:200]) for message in messages]
    texts = [undisguise(message.scored_text) for message in messages]
    texts = [_thinned(unquoted(text)) for text in texts]
    hosts = [message.link_hosts for message in messages]
    standings = list(map(standing_of, messages, texts))
    lines = zip(
        list(map(_origin_lines, messages, standings)),
        list(map(_layout_lines, subjects, texts)),
        list(map(_structure_lines, messages, hosts)),
        delivery_lines(messages),
        strict=True,
    )
    written = list(map(_prose_lines, messages, subjects, texts))
    kinds = [
        kind_of(subject + text, message.was_delivered, standing)
        for message, subject, text, standing in zip(messages, subjects, texts, standings, strict=True)
    ]
    return list(map(Tokenized, map(b"".join, lines), written, kinds, [message.sender for message in messages]))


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
    return Heading.FROM + address + Heading.FROM + header_words(unfolded(address.rpartition(b"@")[2]))


def _layout_lines(subject: str, text: str) -> bytes:
    opening = b"\n" + text[:2000].encode(errors="replace")
    lines = [
        Heading.SUBJECT_SHAPE + subject.encode().translate(WORD_SHAPES),
        Heading.WORD_SHAPES + opening[:1200].translate(WORD_SHAPES),
        Heading.LINE_SHAPES + b"".join(_LINE_START.findall(opening)).translate(LINE_SHAPES),
    ]
    return b"".join(lines)


def _prose_lines(message: Message, subject: str, text: str) -> bytes:
    name = undisguise(message.sender_name[:100])
    return b"".join([Heading.FROM, prose(name), Heading.SUBJECT, prose(subject), Heading.BODY, prose(text)])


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
    hosts = " ".join(link_hosts[:20]).encode().translate(ADDRESS_WORDS)
    lines = [
        Heading.PARTS + b" ".join(parts).replace(b"\n", b""),
        Heading.LINKS + with_parents(hosts),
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
