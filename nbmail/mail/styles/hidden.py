"""Find the text that a page surely hides. Where there is any doubt, text counts as visible."""

from collections.abc import Container, Iterator

from selectolax.lexbor import LexborNode

from nbmail.mail.html_tree import HtmlTree
from nbmail.mail.memo import computed_once
from nbmail.mail.styles.cascade import Cascade
from nbmail.mail.styles.colours import SAME_COLOUR, WHITE, Rgb, parse_colour
from nbmail.mail.styles.declarations import Style, percentage, pixels
from nbmail.patterns import regex

AFFECTS_VISIBILITY = regex(
    r"display|color|background|font(?:-size)?\s*:|visib|opacity|overflow|position|text-(?:indent|s)|animat|max-height"
    r"|inset"
)
"""Matches the CSS properties that can affect whether text is visible."""

_FAR_PIXELS = 999
_UNCLIPPED = frozenset("span a b i u em strong font table tbody tr td th".split())
"""A height does not clip these tags, unless they are displayed as blocks."""
_INHERIT_NO_FONT = frozenset("table button select textarea".split())
"""In some mail programs these inherit neither colour nor size."""
_INHERIT_NO_COLOUR = _INHERIT_NO_FONT | {"a", "mark"}
_OUTLINES = frozenset("text-shadow -webkit-text-stroke -webkit-text-stroke-width -webkit-text-fill-color".split())


def hidden_nodes(tree: HtmlTree, cascade: Cascade, suspects: list[LexborNode]) -> list[LexborNode]:
    """List the elements and the pieces of text that the `suspects` hide. Those come from `candidates`."""
    if not suspects:
        return []
    search = _HiddenSearch(tree, cascade)
    found = {hidden.mem_id: hidden for node in suspects for hidden in search.hidden_by(node)}
    return [] if cascade.is_incomplete else list(found.values())


class _HiddenSearch:
    """Finds the text that elements of one page hide."""

    def __init__(self, tree: HtmlTree, cascade: Cascade) -> None:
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
            for text in self._texts_inheriting(node, "color", _INHERIT_NO_COLOUR):
                background = self._background(text.parent)
                if background and colour.over(background).distance(background) <= SAME_COLOUR:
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
        tag, attributes = self._cascade.element(node)
        if tag in resets or self._cascade.inline_style(attributes).normal.get(name, "inherit") != "inherit":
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

    @computed_once
    def _canvas(self) -> Rgb | None:
        """The page's own background, or None if an external style sheet may have changed it."""
        return None if self._cascade.may_lack_rules() or self._tree.elements('link[rel="stylesheet" i]') else WHITE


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
    if (length := pixels(size)) is None:
        return percentage(size) == 0
    # A number without a unit is a size only in some programs.
    return length == 0 or (0 < length < 2 and not size[-1].isdigit())


def _may_show_on_any_colour(style: Style) -> bool:
    is_painted = style.get("background-image", "none") != "none" or "inset" in style.get("box-shadow", "")
    return is_painted or any(style[name] != "none" for name in _OUTLINES.intersection(style))


def _may_be_moved(style: Style) -> bool:
    """Tell whether an element may lie over something other than its parent, such as a picture."""
    is_pulled = "-" in style.get("margin", "") + style.get("margin-top", "") + style.get("top", "")
    return is_pulled or style.get("position", "static") not in ("static", "relative") or "transform" in style
