"""Choose among the versions of a body, such as its plain text and its HTML."""

from nbmail.mail.parts import Part, Use
from nbmail.patterns import regex

_BODY_TYPES = (b"text/html", b"text/plain")
LONGEST_BLANK = 2000
"""HTML of this many bytes or more counts as having something to show."""
_BLANK_HTML = regex(rb"(?i)(?>\s|&nbsp;|</?(?:!doctype|html|head|meta|body|div|p|br|span|font)\b[^<>]*+>)*+")


def shown_parts(parts: list[Part], prefer: bytes) -> list[Part]:
    """Pick the parts that make up the body. Where it comes in several versions, the `prefer` type is chosen."""
    shown = [part for part in parts if part.use is Use.TEXT or part.use is Use.FORWARDED]
    if len(shown) < 2:
        return shown
    chosen: dict[int, bytes] = {}
    for part in shown:
        is_better = part.media_type == prefer or (part.media_type in _BODY_TYPES and part.alternative not in chosen)
        if part.alternative and is_better and not _is_blank(part):
            chosen[part.alternative] = part.media_type
    return [
        part
        for part in shown
        if chosen.get(part.alternative, part.media_type) == part.media_type
        or part.use is Use.FORWARDED
        or part.media_type == b"text/calendar"
    ]


def _is_blank(part: Part) -> bool:
    """Tell whether a version of the body has nothing to show, so that another one should be used."""
    if part.media_type == b"text/html" and part.end - part.start < LONGEST_BLANK:
        return _BLANK_HTML.fullmatch(part.payload()) is not None
    return part.is_empty
