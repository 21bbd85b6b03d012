"""Pick the few elements of a page that may hide text, since working out an element's style is slow."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from nbmail.mail.html_tree import HtmlTree
from nbmail.mail.styles.cascade import Cascade
from nbmail.mail.styles.colours import SAME_COLOUR, Rgb, parse_colour
from nbmail.patterns import regex

_Signs = tuple[bool, Rgb | None, Rgb | None]
"""Whether declarations may hide text by other means than colour, their text colour, and their background colour."""
_UNCHECKED: _Signs = True, None, None

_MAY_HIDE = regex(
    r":(?:(?<=display:)none|hidden|(?<=visibility:)collapse|-\d{3}|(?:(?<=size:)|(?<=font:)[a-z]*+)"
    r"[01](?!\d|\.?\d*+r?em(?<!:0em))|(?<=opacity:)0(?!\.0*+[1-9]))"
)
_COLOUR = regex(r";(color|background-color|background):([^;!]++)")
_NEEDS_EXPANDING = regex(r"[\\!:](?i:(?<!\w:)|(?<=background:)|(?<=font:))")
"""Finds an escape, a priority, a shorthand, or a space before the colon that may follow one."""
_STRING = regex(r""""[^"]*+"?|'[^']*+'?""")
_PLAIN_KEY = regex(r"[.#]?[a-zA-Z_][\w-]*+", re.ASCII)
_MOST_KEYS = 200
"""Limits the selectors in one query, because the parser tries each on every element."""
_WITHOUT_TEXT = {"img", "hr"}
_MOST_ANCESTORS = 20
_LONGEST_CHECKED = 2000


def candidates(tree: HtmlTree, cascade: Cascade) -> list[LexborNode]:
    """List the elements whose own properties may hide text."""
    found = tree.elements("[hidden]")  # the parser answers several simple queries sooner than one list of them
    backgrounds: dict[int, Rgb] = {}
    coloured: dict[Rgb, list[LexborNode]] = defaultdict(list)
    for node in tree.elements("[style]"):
        style = node.attrs["style"] or ""
        if signs := _signs_in(style) if len(style) <= _LONGEST_CHECKED else _UNCHECKED:
            may_hide, colour, background = signs
            if background:
                backgrounds[node.mem_id] = background
            if may_hide:
                found.append(node)
            elif colour:
                coloured[colour].append(node)
    for node in tree.elements("[color]") if "font" in tree.tags else ():
        if colour := _colour_in(node.attrs["color"]):
            coloured[colour].append(node)
    if tree.body and (colour := _colour_in(tree.body.attributes.get("text"))):
        coloured[colour].append(tree.body)
    if not (coloured or cascade.rules):
        return found

    for node in tree.elements("[bgcolor]"):
        if background := _colour_in(node.attrs["bgcolor"]):
            backgrounds.setdefault(node.mem_id, background)
    rules = list(_signs_in_rules(cascade))
    in_use = {*backgrounds.values(), *[background for _, (_, _, background) in rules]}
    for colour, nodes in coloured.items():
        if _may_blend(colour, in_use):
            found += [node for node in nodes if not _stands_out(node, colour, backgrounds)]
    suspects = [keys for keys, (may_hide, colour, _) in rules if may_hide or (colour and _may_blend(colour, in_use))]
    return found + _elements_with(tree, set().union(*suspects)) if suspects else found


def _signs_in_rules(cascade: Cascade) -> Iterator[tuple[list[str], _Signs]]:
    """Yield the keys and the signs of each rule that surely applies."""
    keys_of_body = defaultdict(list)
    for key, rules in cascade.rules.items():
        for rule in rules:
            if rule.is_certain:
                keys_of_body[rule.body].append(key)
    for body, keys in keys_of_body.items():
        text = cascade.declared_in(body).text if _NEEDS_EXPANDING.search(body) else body
        if signs := _signs_in(text) if len(text) <= _LONGEST_CHECKED else _UNCHECKED:
            yield keys, signs


def _elements_with(tree: HtmlTree, keys: set[str]) -> list[LexborNode]:
    query = ",".join(sorted(filter(_PLAIN_KEY.fullmatch, keys - _WITHOUT_TEXT))[:_MOST_KEYS])
    return tree.elements(query) if query else []


def _may_blend(colour: Rgb, backgrounds: set[Rgb | None]) -> bool:
    return colour in backgrounds or colour.opacity == 0 or min(colour[:3]) >= 255 - SAME_COLOUR


def _stands_out(start: LexborNode, colour: Rgb, backgrounds: dict[int, Rgb]) -> bool:
    """Tell whether an element's text colour differs from the nearest background around it, as on a button."""
    node: LexborNode | None = start
    for _ in range(_MOST_ANCESTORS):
        if node is None:
            break
        if (background := backgrounds.get(node.mem_id)) and background.opacity:
            return colour.opacity > 0 and colour.distance(background) > SAME_COLOUR
        node = node.parent
    return False


def _colour_in(attribute: str | None) -> Rgb | None:
    return parse_colour(attribute.strip().lower()) if attribute else None


@functools.lru_cache(maxsize=8192)
def _signs_in(block: str) -> _Signs | None:
    """Without parsing, return the signs in declarations, or None if they have none."""
    text = ";" + "".join(block.lower().split())
    may_hide = "\\" in text or "/*" in text or _MAY_HIDE.search(text) is not None
    if not (colours := dict(_COLOUR.findall(text))):
        return _UNCHECKED if may_hide else None
    if "'" in text or '"' in text:  # a string may hold what looks like a declaration
        may_hide = may_hide or ";" in "".join(_STRING.findall(text))
    background = parse_colour(colours.get("background-color", "")) or parse_colour(colours.get("background", ""))
    return may_hide, parse_colour(colours.get("color", "")), background
