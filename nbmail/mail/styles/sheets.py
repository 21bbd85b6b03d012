"""Read the rules of a style sheet, and judge on which screens each applies."""

import enum
import functools
import re
from collections.abc import Iterator

from nbmail.mail.styles.declarations import pixels
from nbmail.mail.styles.selectors import nested_in, repeated
from nbmail.mail.styles.syntax import WHITE_SPACE, split_at_braces
from nbmail.patterns import regex

WINDOW_WIDTH = 720
"""The width in pixels that the reader is taken to have."""

_BETWEEN_RULES = regex(r"(?>\s++|<!--|-->|@[^;]*+;)*+", re.ASCII)
_AT_RULE = regex(r"@([\w-]++)(.*)", re.DOTALL)
_WIDTH = regex(r"\(\s*+(min|max)-(?:device-)?width\s*+:([^()]*+)\)")
_FILLER = regex(r"\b(?:only|all|screen|and)\b|\(\s*+prefers-color-scheme\s*+:\s*+light\s*+\)")
_NO_SCREEN = regex(r"(?:only\s++)?(?:print|speech|aural)\b")


class Reach(enum.IntEnum):
    """The screens on which a rule applies."""

    NONE = 0
    OTHERS = 1
    """It applies on some screens, such as a phone or a dark theme, but not in the reader's window."""
    WINDOW = 2
    ALL = 3


def rules_in(sheet: str, media: str) -> Iterator[tuple[str, str, Reach]]:
    """Yield the selectors, declarations and reach of each rule, nested ones too. `media` limits the whole sheet."""
    blocks: list[tuple[str | None, Reach]] = [(None, _reach_of(media.lower()))]
    for text, brace in split_at_braces(sheet):
        selectors, reach = blocks[-1]
        body, head = text, text
        if selectors is not None:
            if brace == "{":
                body, _, head = text.rpartition(";")
                blocks[-1] = repeated(selectors), reach  # for the declarations after the nested rule
            if reach and ":" in body:
                yield selectors, body, reach
        if brace == "{":
            blocks.append(_block_after(head, selectors, reach))
        else:
            blocks.pop()


def _block_after(head: str, outer: str | None, reach: Reach) -> tuple[str | None, Reach]:
    """Return the selectors that a block's declarations are for, if any, and its reach."""
    head = _BETWEEN_RULES.sub("", head, count=1) if "@" in head or "--" in head else head.lstrip(WHITE_SPACE)
    if not (at_rule := head.startswith("@") and _AT_RULE.match(head)):
        return head if outer is None else nested_in(outer, head), reach
    name, condition = at_rule[1].lower(), at_rule[2].strip().lower()
    own = _reach_of(condition) if name == "media" else Reach.NONE if "keyframes" in name else Reach.OTHERS
    return outer and repeated(outer), min(reach, own)


def _reach_of(media: str) -> Reach:
    return max(_reach_of_query(query.strip()) for query in media[:500].split(",")) if media else Reach.ALL


@functools.lru_cache(maxsize=256)
def _reach_of_query(query: str) -> Reach:
    if _NO_SCREEN.match(query):
        return Reach.NONE
    if _FILLER.sub("", _WIDTH.sub("", query)).strip():
        return Reach.OTHERS
    for end, length in _WIDTH.findall(query):
        if ((pixels(length.strip()) or 0) <= WINDOW_WIDTH) != (end == "min"):
            return Reach.OTHERS
    return Reach.WINDOW if "(" in query else Reach.ALL
