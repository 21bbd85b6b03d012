"""Turn HTML into the text that a person would see."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from nbmail.mail.html_limits import RENAMED, any_case_of, within_limits, without_repeated_tags

_BLOCK_NAMES = any_case_of("td tr p br div table th li h[1-6] blockquote pre hr center option dt dd")
_BLOCK = re.compile(rf"<(?=/?{_BLOCK_NAMES}\b)", re.A)
_TAG = re.compile(r"<([a-zA-Z][a-zA-Z0-9]{0,15})")
_HIDING_STYLE = re.compile(
    r"""(?ix) (?<![\w-]) (?: display \s*+:\s*+ none | visibility \s*+:\s*+ (?:hidden|collapse)
      | (?:opacity|max-height) \s*+:\s*+ 0++(?:\.0++)?+ (?![.\d]) | color \s*+:\s*+ transparent
      | (?:left|top|text-indent) \s*+:\s*+ -\d{3} )"""
)
_TINY_FONT = re.compile(r"(?i)font-size\s*+:\s*+(?:0++(?:\.0++)?+(?![.\d])|[01](?:\.\d++)?+p[xt])")
_COLOUR = re.compile(r"(?i)(?<![\w-])color\s*+:\s*+([#\w]++)")
_BACKGROUND = re.compile(r"(?i)background(?:-color|-image)?\s*+:\s*+([#\w]++)")
_STYLE_RULE = re.compile(r"(?:\A|(?<=\}))([^{}]*+)\{([^{}]*+)\}")
_MEDIA_BLOCK = re.compile(r"@[^{}@]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}")
_WHITE = ("white", "fff", "ffffff")
# Both keep the search around each styled node short, where a hostile page would make it quadratic.
_MOST_ANCESTORS, _MOST_DESCENDANTS = 30, 50


class VisibleText(NamedTuple):
    """What a reader sees of a page, the names of its tags, and whether it hides any text."""

    text: str
    tags: list[str]
    hides_text: bool


def read_visible_text(html: str) -> VisibleText:
    """Extract the visible text from a page."""
    html = within_limits(html)
    # Only blocks part words: "V<b></b>iagra" reads as one.
    tree, hides_text = visible_tree(_BLOCK.sub("\n<", html))
    return VisibleText(tree.body.text() if tree.body else "", _TAG.findall(html), hides_text)


def visible_tree(html: str) -> tuple[LexborHTMLParser, bool]:
    """Parse a page and remove what a reader cannot see. Also return whether that included text."""
    tree = LexborHTMLParser(without_repeated_tags(html))
    hides_text = False
    for node in reversed(_hidden_nodes(tree)):
        hides_text = hides_text or bool(node.text().strip())
        node.decompose(recursive=False)
    tree.strip_tags(["script", "style", "title", "template", "iframe", "noembed", "noframes"])
    return tree, hides_text


def _hidden_nodes(tree: LexborHTMLParser) -> list[LexborNode]:
    hiding = _hiding_selectors(tree)
    query = f"body [style], body [hidden], font[color], {RENAMED}font[color]" + (
        ", body [class], body [id]" if hiding else ""
    )
    nodes = {node.mem_id: node for node in tree.css(query)}
    backgrounds: dict[int, str] = {}
    return [node for node in nodes.values() if _is_hidden(node, hiding, backgrounds)]


def _hiding_selectors(tree: LexborHTMLParser) -> set[str]:
    """Return the `.class` and `#id` names that the style sheets hide on every screen."""
    sheets = _MEDIA_BLOCK.sub("", "".join(sheet.text() for sheet in tree.tags("style")))
    return {
        name.strip()
        for names, rule in _STYLE_RULE.findall(sheets)
        if _HIDING_STYLE.search(rule)
        for name in names.split(",")
    }


def _is_hidden(node: LexborNode, hiding: set[str], backgrounds: dict[int, str]) -> bool:
    attributes = node.attributes
    if "hidden" in attributes:
        return True
    if hiding:
        classes = (attributes.get("class") or "").split()
        if f"#{attributes.get('id')}" in hiding or any(f".{name}" in hiding for name in classes):
            return True
    colour = attributes.get("color")
    if style := attributes.get("style"):
        if _HIDING_STYLE.search(style):
            return True
        # Layouts zero the font of a wrapper and set it again inside.
        if _TINY_FONT.search(style):
            return not _restyled_inside(node, "font-size")
        if styled := _COLOUR.search(style):
            colour = styled[1]
    if not colour or _colour_name(colour) != "white":
        return False
    return _background(node, backgrounds) == "white" and not _restyled_inside(node, "color")


def _restyled_inside(node: LexborNode, name: str) -> bool:
    """Tell whether an element inside `node` sets this property again. One too large to search is taken to."""
    for count, child in enumerate(node.traverse()):
        if count and (
            count > _MOST_DESCENDANTS or any(name in f"{key}{value}" for key, value in child.attributes.items())
        ):
            return True
    return False


def _background(start: LexborNode, known: dict[int, str]) -> str:
    """Return the colour behind a node. `known` caches each node's own, since many nodes share their ancestors."""
    node: LexborNode | None = start
    for _ in range(_MOST_ANCESTORS):
        if node is None or not node.is_element_node:
            return "white"
        if node.mem_id not in known:
            attributes = node.attributes
            styled = _BACKGROUND.search(attributes.get("style") or "")
            colour = styled[1] if styled else attributes.get("bgcolor") or attributes.get("background")
            known[node.mem_id] = _colour_name(colour or "")
        if known[node.mem_id]:
            return known[node.mem_id]
        node = node.parent
    return "unknown"


def _colour_name(colour: str) -> str:
    colour = colour.strip("# ").lower()
    return "white" if colour in _WHITE else colour
