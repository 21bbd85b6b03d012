"""Read the rules of a style sheet, and judge on which screens each applies."""

import enum
import re
from collections.abc import Iterator

from nbmail.mail.styles.declarations import COMMENT, pixels

WINDOW_WIDTH = 720
"""The width in pixels that the reader is taken to have."""

_BLOCK = re.compile(r"([^{}]*+)(?:\{([^{}]*+)\}|([{}])|\Z)")
_WIDTH = re.compile(r"\(\s*+(min|max)-(?:device-)?width\s*+:([^()]*+)\)")
_FILLER = re.compile(r"\b(?:only|all|screen|and)\b|\(\s*+prefers-color-scheme\s*+:\s*+light\s*+\)")
_NO_SCREEN = re.compile(r"(?:only\s++)?(?:print|speech|aural)\b")


class Reach(enum.IntEnum):
    """The screens on which a rule applies."""

    NONE = 0
    OTHERS = 1
    """Some, but not the reader's window: a phone, say, or a dark theme."""
    WINDOW = 2
    ALL = 3


def rules_in(sheet: str, media: str) -> Iterator[tuple[str, str, Reach]]:
    """Yield the selectors, the body and the reach of each rule. `media` is the sheet's own condition."""
    reaches = [_reach_of(media.lower())]
    sheet = COMMENT.sub("", sheet).replace("<!--", "").replace("-->", "")
    for prelude, body, brace in _BLOCK.findall(sheet):
        if body:
            if reaches[-1]:
                yield prelude.rpartition(";")[2], body, reaches[-1]
        elif brace == "{":
            reaches.append(min(reaches[-1], _reach_of_block(prelude.rpartition(";")[2].strip().lower())))
        elif brace and len(reaches) > 1:
            reaches.pop()


def _reach_of_block(prelude: str) -> Reach:
    if prelude.startswith("@media"):
        return _reach_of(prelude.removeprefix("@media"))
    return Reach.NONE if "keyframes" in prelude else Reach.OTHERS


def _reach_of(media: str) -> Reach:
    return max(_reach_of_query(query.strip()) for query in media[:500].split(",")) if media else Reach.ALL


def _reach_of_query(query: str) -> Reach:
    if _NO_SCREEN.match(query):
        return Reach.NONE
    if _FILLER.sub("", _WIDTH.sub("", query)).strip():
        return Reach.OTHERS
    for end, length in _WIDTH.findall(query):
        if ((pixels(length.strip()) or 0) <= WINDOW_WIDTH) != (end == "min"):
            return Reach.OTHERS
    return Reach.WINDOW if "(" in query else Reach.ALL
