"""Read the rules of a style sheet, and judge on which screens each applies."""

import enum
import functools
import itertools
import re
from collections.abc import Iterator

from nbmail.mail.styles.declarations import LONGEST_CACHED, Declared, declared_in, pixels, read_declarations
from nbmail.mail.styles.selectors import Selector, parse_selector
from nbmail.mail.styles.syntax import PLAIN_BLOCK, Node, parse_css, split_sheet, text_of, tokens_of

WINDOW_WIDTH = 720
"""The width in pixels that the reader is taken to have."""

# These keep hostile nesting from multiplying the work.
_MOST_DEPTH, _MOST_NESTED_SELECTORS, _LONGEST_OUTER_SELECTOR = 20, 8, 30
_WIDTH = re.compile(r"\(\s*+(min|max)-(?:device-)?width\s*+:([^()]*+)\)")
_FILLER = re.compile(r"\b(?:only|all|screen|and)\b|\(\s*+prefers-color-scheme\s*+:\s*+light\s*+\)")
_NO_SCREEN = re.compile(r"(?:only\s++)?(?:print|speech|aural)\b")


class Reach(enum.IntEnum):
    """The screens on which a rule applies."""

    NONE = 0
    OTHERS = 1
    """It applies on some screens, such as a phone or a dark theme, but not in the reader's window."""
    WINDOW = 2
    ALL = 3


_Selectors = list[list[Node]]
Rule = tuple[list[Selector], Declared, Reach]


def rules_in(sheet: str, media: str) -> Iterator[Rule]:
    """Yield each rule of a sheet, nested ones included. `media` is the sheet's own condition."""
    return _rules_in_text(sheet, _reach_of(media.lower()))


def _rules_in_text(sheet: str, reach: Reach) -> Iterator[Rule]:
    """Read a sheet in small pieces where it can be. Sheets share most of those, so they are seldom parsed twice."""
    if reach is Reach.NONE:
        return
    rules, rest = split_sheet(sheet)
    for head, body in rules:
        if head.startswith("@media "):
            yield from _rules_in_text(body, min(reach, _reach_of(text_of(tokens_of(head)[1:]))))
        elif head.startswith("@") or "@" in body or len(head) > LONGEST_CACHED or not PLAIN_BLOCK.fullmatch(body):
            yield from _rules_in_unusual_text(f"{head}{{{body}}}", reach)
        else:
            yield _read_selectors(head), read_declarations(body), reach
    yield from _rules_in_unusual_text(rest, reach)


def _rules_in_unusual_text(sheet: str, reach: Reach) -> Iterator[Rule]:
    if "{" in sheet:  # spam pads its sheets with thousands of words
        yield from _rules_among(parse_css(sheet, is_sheet=True), None, reach, 0)


@functools.lru_cache(maxsize=2048)
def _read_selectors(text: str) -> list[Selector]:
    return _parsed(_split_at_commas(tokens_of(text)))


def _parsed(selectors: _Selectors) -> list[Selector]:
    return list(filter(None, map(parse_selector, selectors)))


def _rules_among(nodes: list[Node], outer: _Selectors | None, reach: Reach, depth: int) -> Iterator[Rule]:
    """Yield the rules in a parsed block. `outer` has the selectors of the rule that the block lies in."""
    if reach is Reach.NONE or depth > _MOST_DEPTH:
        return
    for number, (is_rule, group) in enumerate(itertools.groupby(nodes, lambda node: node.type.endswith("-rule"))):
        run = list(group)
        if is_rule:
            for rule in run:
                yield from _rules_inside(rule, outer, reach, depth)
        elif outer:  # declarations after a nested rule count as a nested rule themselves
            yield _parsed(_nested_in(outer, [tokens_of("&")]) if number else outer), declared_in(run), reach


def _rules_inside(rule: Node, outer: _Selectors | None, reach: Reach, depth: int) -> Iterator[Rule]:
    if rule.type == "qualified-rule":
        selectors = _split_at_commas(rule.prelude)
        selectors = selectors if outer is None else _nested_in(outer, selectors)
        yield from _rules_among(parse_css(rule.content), selectors, reach, depth + 1)
    elif rule.content and "keyframes" not in rule.lower_at_keyword:
        own = _reach_of(text_of(rule.prelude)) if rule.lower_at_keyword == "media" else Reach.OTHERS
        inner = parse_css(rule.content, is_sheet=outer is None)
        yield from _rules_among(inner, outer and _nested_in(outer, [tokens_of("&")]), min(reach, own), depth + 1)


def _split_at_commas(prelude: list[Node]) -> _Selectors:
    """Split a list of selectors, and take the white space off the ends of each."""
    selectors: _Selectors = [[]]
    for token in prelude:
        if token == ",":
            selectors.append([])
        elif selectors[-1] or token.type != "whitespace":
            selectors[-1].append(token)
    for tokens in selectors:
        while tokens and tokens[-1].type == "whitespace":
            tokens.pop()
    return selectors


def _nested_in(outer: _Selectors, selectors: _Selectors) -> _Selectors:
    """Write out nested selectors in full. An "&" that is left in one makes it uncertain."""
    selectors = [tokens if "&" in tokens else tokens_of("& ") + tokens for tokens in selectors]
    if len(outer) * len(selectors) > _MOST_NESTED_SELECTORS or any(len(one) > _LONGEST_OUTER_SELECTOR for one in outer):
        return selectors
    return [start + tokens[1:] if tokens[0] == "&" else tokens for start in outer for tokens in selectors]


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
