"""Find the text that a page surely hides. Where there is any doubt, text counts as visible."""

import functools
import re
from collections import defaultdict
from collections.abc import Container, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from nbmail.mail.styles.cascade import Cascade, elements
from nbmail.mail.styles.colours import WHITE, Rgb, parse_colour
from nbmail.mail.styles.declarations import LONGEST_CACHED, Style, percentage, pixels

AFFECTS_VISIBILITY = re.compile(
    r"display|color|background|font(?:-size)?\s*:|visib|opacity|overflow|position|text-(?:indent|s)|animat|max-height"
    r"|inset"
)
"""Matches the CSS properties that can affect whether text is visible."""

_MAY_HIDE = re.compile(
    r":(?:(?<=display:)none|hidden|(?<=visibility:)collapse|-\d{3}|(?:(?<=size:)|(?<=font:))"
    r"[01](?!\d|\.?\d*+r?em(?<!:0em))|(?<=opacity:)0(?!\.0*+[1-9]))"
)
_STRING = re.compile(r""""[^"]*+"?|'[^']*+'?""")
_PLAIN_KEY = re.compile(r"[.#]?[a-zA-Z_][\w-]*+", re.ASCII)
_MOST_KEYS = 200
"""Limits the selectors in one query, because the parser tries each on every element."""
_WITHOUT_TEXT = {"img", "hr"}
_MOST_ANCESTORS = 20
_SAME_COLOUR = 8
"""Channels that differ by no more than this look alike."""
_FAR_PIXELS = 999
_TOO_LONG_TO_CHECK = True, None, None
_UNCLIPPED = frozenset("span a b i u em strong font table tbody tr td th".split())
"""A height does not clip these tags, unless they are displayed as blocks."""
_INHERIT_NO_FONT = frozenset("table button select textarea".split())
"""In some mail programs these inherit neither colour nor size."""
_OUTLINES = ("text-shadow", "-webkit-text-stroke", "-webkit-text-stroke-width", "-webkit-text-fill-color")


def hidden_nodes(tree: LexborHTMLParser, cascade: Cascade) -> list[LexborNode]:
    """List the elements that are hidden with all that they hold, and the other pieces of hidden text."""
    search = _HiddenSearch(tree, cascade)
    found = {hidden.mem_id: hidden for node in _candidates(tree, cascade) for hidden in search.hidden_by(node)}
    return [] if cascade.is_incomplete else list(found.values())


def _candidates(tree: LexborHTMLParser, cascade: Cascade) -> Iterator[LexborNode]:
    """Pick the few elements that may hide something, since working out an element's style is slow."""
    backgrounds: dict[int, Rgb] = {}
    coloured: dict[Rgb, list[LexborNode]] = defaultdict(list)
    # The parser answers several simple queries sooner than one list of them.
    yield from elements(tree, "[hidden]")
    for value, nodes in _by_attribute(tree, "bgcolor").items():
        if background := _colour_in(value):
            backgrounds.update(dict.fromkeys([node.mem_id for node in nodes], background))
    for value, nodes in _by_attribute(tree, "color").items():
        if colour := _colour_in(value):
            coloured[colour] += nodes
    if (body := tree.body) and (colour := _colour_in(body.attrs.get("text"))):
        coloured[colour].append(body)
    for value, nodes in _by_attribute(tree, "style").items():
        may_hide, colour, background = _quick_check(value) if len(value) <= LONGEST_CACHED else _TOO_LONG_TO_CHECK
        if background:
            backgrounds.update(dict.fromkeys([node.mem_id for node in nodes], background))
        if may_hide:
            yield from nodes
        elif colour:
            coloured[colour] += nodes
    certain = [
        (key, _quick_check(rule.declared.text[:LONGEST_CACHED]))
        for key, rules in cascade.rules.items()
        for rule in rules
        if rule.is_certain
    ]
    in_use = {*backgrounds.values(), *(background for _, (_, _, background) in certain)}

    def may_blend(colour: Rgb) -> bool:
        return colour in in_use or colour.opacity == 0 or min(colour[:3]) >= 255 - _SAME_COLOUR

    for colour, nodes in coloured.items():
        if may_blend(colour):
            yield from (node for node in nodes if not _stands_out(node, colour, backgrounds))
    keys = {key for key, (may_hide, colour, _) in certain if may_hide or (colour and may_blend(colour))}
    if query := ",".join(sorted(filter(_PLAIN_KEY.fullmatch, keys - _WITHOUT_TEXT))[:_MOST_KEYS]):
        yield from elements(tree, query)


def _by_attribute(tree: LexborHTMLParser, name: str) -> dict[str, list[LexborNode]]:
    """Group elements by an attribute's value, of which a page has few."""
    groups = defaultdict(list)
    for node in elements(tree, f"[{name}]"):
        groups[node.attrs[name] or ""].append(node)
    return groups


def _stands_out(start: LexborNode, colour: Rgb, backgrounds: dict[int, Rgb]) -> bool:
    """Tell whether an element's text colour differs from the nearest background around it, as on a button."""
    node: LexborNode | None = start
    for _ in range(_MOST_ANCESTORS):
        if node is None:
            break
        if (background := backgrounds.get(node.mem_id)) and background.opacity:
            return colour.opacity > 0 and colour.distance(background) > _SAME_COLOUR
        node = node.parent
    return False


def _colour_in(attribute: str | None) -> Rgb | None:
    return parse_colour(attribute.strip().lower()) if attribute else None


@functools.lru_cache(maxsize=4096)
def _quick_check(block: str) -> tuple[bool, Rgb | None, Rgb | None]:
    """Without parsing, return whether a block may hide text, and its text colour and background colour."""
    needs_parser = "\\" in block or "/*" in block or ";" in "".join(_STRING.findall(block))
    block = ";" + "".join(block.lower().split()).replace("!important", "")
    background = _last_colour(block, ";background-color:") or _last_colour(block, ";background:")
    return needs_parser or bool(_MAY_HIDE.search(block)), _last_colour(block, ";color:"), background


def _last_colour(block: str, start: str) -> Rgb | None:
    return parse_colour(block.rpartition(start)[2].partition(";")[0]) if start in block else None


class _HiddenSearch:
    """Finds the text that elements of one page hide."""

    def __init__(self, tree: LexborHTMLParser, cascade: Cascade) -> None:
        self._tree, self._cascade = tree, cascade
        self._judged: set[int] = set()
        self._backgrounds: dict[int, Rgb | None] = {}

    def hidden_by(self, node: LexborNode) -> Iterator[LexborNode]:
        """Yield what an element's own properties hide."""
        if node.mem_id in self._judged or node.first_child is None:
            return
        self._judged.add(node.mem_id)
        style = self._cascade.style(node)
        if _is_out_of_sight(self._cascade.element(node)[0], style):
            yield node
            return
        if style.get("visibility") in ("hidden", "collapse"):
            yield from self._texts_inheriting(node, "visibility", ())
        if (size := style.get("font-size")) and _is_tiny(size):
            yield from self._texts_inheriting(node, "font-size", _INHERIT_NO_FONT)
        if colour := parse_colour(style.get("color", "")):
            for text in self._texts_inheriting(node, "color", _INHERIT_NO_FONT | {"a", "mark"}):
                background = self._background(text.parent)
                if background and colour.over(background).distance(background) <= _SAME_COLOUR:
                    yield text

    def _texts_inheriting(self, start: LexborNode, name: str, resets: Container[str]) -> Iterator[LexborNode]:
        """Yield the text nodes that inherit a property from `start`. The tags in `resets` never inherit it."""
        stack = [start]
        while stack:
            for child in stack.pop().iter(include_text=True, skip_empty=True):
                if child.is_text_node:
                    if (child.text_content or "").strip():
                        yield child
                elif child.first_child is not None and self._inherits(child, name, resets):
                    stack.append(child)

    def _inherits(self, node: LexborNode, name: str, resets: Container[str]) -> bool:
        tag = self._cascade.element(node)[0]
        if tag in resets or self._cascade.inline_style(node).normal.get(name, "inherit") != "inherit":
            return False
        return self._cascade.style(node).get(name, "inherit") == "inherit"

    def _background(self, node: LexborNode | None) -> Rgb | None:
        """Return the colour behind an element's text, or None if that is not sure."""
        passed, found = [], None
        while node is not None and node.is_element_node:
            if node.mem_id in self._backgrounds:
                found = self._backgrounds[node.mem_id]
                break
            passed.append(node.mem_id)
            style = self._cascade.style(node)
            if node.tag == "mark" and "background-color" not in style:
                break  # it is yellow unless told otherwise
            if not style:
                node = node.parent
                continue
            colour = parse_colour(style.get("background-color", "none"))
            if not colour or _may_show_on_any_colour(style):
                break
            if colour.opacity:
                found = colour if colour.opacity == 1 else None
                break
            if _may_be_moved(style):
                break
            node = node.parent
        else:
            found = self._canvas
        self._backgrounds.update(dict.fromkeys(passed, found))
        return found

    @functools.cached_property
    def _canvas(self) -> Rgb | None:
        """The page's own background, or None if an external style sheet may have changed it."""
        return None if self._cascade.may_lack_rules or elements(self._tree, 'link[rel="stylesheet" i]') else WHITE


def _is_out_of_sight(tag: str, style: Style) -> bool:
    """Tell whether an element cannot be seen, whatever the elements inside it say."""
    if tag in ("html", "body") or "animation" in style or "animation-name" in style:
        return False  # mail programs replace the first two with their own
    get = style.get
    if get("display") == "none" or ("opacity" in style and _is_zero(style["opacity"])):
        return True
    if "hidden" in (get("overflow"), get("overflow-y")) and any(_is_zero(get(n, "")) for n in ("height", "max-height")):
        is_block = tag not in _UNCLIPPED or get("display") in ("block", "inline-block")
        has_room = any(not _is_zero(get(name, "0")) for name in ("min-height", "padding", "padding-bottom"))
        if is_block and not has_room:
            return True
    if get("position") in ("absolute", "fixed", "relative") and (_is_far(get("left")) or _is_far(get("top"))):
        return True
    return _is_far(get("text-indent")) and tag not in _UNCLIPPED and "padding-left" not in style


def _is_zero(value: str) -> bool:
    return pixels(value) == 0 or percentage(value) == 0


def _is_far(value: str | None) -> bool:
    return value is not None and (pixels(value) or 0) <= -_FAR_PIXELS


def _is_tiny(size: str) -> bool:
    length = pixels(size)
    # A number without a unit is a size only in some programs.
    return _is_zero(size) or (length is not None and 0 < length < 2 and not size[-1].isdigit())


def _may_show_on_any_colour(style: Style) -> bool:
    is_painted = style.get("background-image", "none") != "none" or "inset" in style.get("box-shadow", "")
    return is_painted or any(style.get(name, "none") != "none" for name in _OUTLINES)


def _may_be_moved(style: Style) -> bool:
    """Tell whether an element may lie over something other than its parent, such as a picture."""
    is_pulled = any("-" in style.get(name, "") for name in ("margin", "margin-top", "top"))
    return is_pulled or style.get("position", "static") not in ("static", "relative") or "transform" in style
