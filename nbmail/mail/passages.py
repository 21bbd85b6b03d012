"""Decode one part of a message's body to plain text or HTML."""

from collections.abc import Iterator
from typing import NamedTuple

from nbmail.mail import eudora
from nbmail.mail.parts import RTF_TYPES, Part, Use
from nbmail.mail.plain_text import invitation_text, unflowed, without_commands
from nbmail.mail.text import decode_text, decode_text_blocks

_ENRICHED_TYPES = (b"text/enriched", b"text/richtext")
_WITH_MARKUP = (b"text/html", b"text/calendar", *RTF_TYPES, *_ENRICHED_TYPES)


class Passage(NamedTuple):
    """A decoded part of the body. For a forwarded message it holds the headers, and the text is in later passages."""

    part: Part
    text: str
    is_html: bool = False


def passage_of(part: Part, most: int) -> Passage:
    """Decode the first `most` bytes of a part."""
    data = part.payload(most)
    if part.media_type == b"text/calendar":
        return Passage(part, invitation_text(data, part.charset))
    if part.media_type in RTF_TYPES and data.lstrip().startswith(b"{\\rtf"):
        from nbmail.mail.outlook.rtf import read_rtf  # few messages need it, and start-up time counts

        content = read_rtf(data.lstrip())
        return Passage(part, content.text, content.is_html)
    text = decode_text(data, part.charset)
    if part.media_type == b"text/html":
        return Passage(part, text, is_html=True)
    return Passage(part, without_commands(text) if part.media_type in _ENRICHED_TYPES else _as_shown(part, text))


def is_plain_text(part: Part) -> bool:
    return part.use is Use.TEXT and part.media_type not in _WITH_MARKUP


def plain_blocks(part: Part) -> Iterator[str]:
    """Decode all of a plain text, a block at a time."""
    blocks = part.decoded_blocks(part.raw, part.start, part.end)
    return (_as_shown(part, text) for text in decode_text_blocks(blocks, part.charset))


def _as_shown(part: Part, text: str) -> str:
    text = eudora.without_tags(part, text)
    if part.media_type == b"text/plain" and part.options.get(b"format", b"").lower() == b"flowed":
        return unflowed(text.replace("\r\n", "\n"), part.options.get(b"delsp", b"").lower() == b"yes")
    return text
