"""Rewrite mail's HTML so that it is safe, quick to lay out and legible in any theme."""

import html
import re
from collections.abc import Collection
from urllib.parse import unquote

import nh3
from selectolax.lexbor import LexborNode

from nbmail.mail.html import visible_tree
from nbmail.mail.html_limits import RENAMED, within_limits
from nbmail.mail.text import printable, wrap_long

# Qt lays a page out on the window's thread, so these four limits bound how long opening a message can take.
MOST_CHARACTERS = 40_000
MOST_ELEMENTS = 2000
_MOST_DEPTH = 10
_MOST_CELLS = 400

LINK_SCHEMES = {"http", "https", "mailto"}

_INLINE = {"a", "b", "strong", "i", "em", "u", "s", "code", "sub", "sup"}
_BLOCKS = {"p", "blockquote", "pre", "ul", "ol", "li", "h2", "h3", "h4"}
_HEADINGS = {"h1": "h2", "h2": "h3", "h3": "h4", "h5": "h4", "h6": "h4"}
_TABLE = {"table", "tr", "td", "th"}
_BREAKING = {"div", "center", "section", "article", "header", "footer", "address", "dd", "dt", "form", *_TABLE}
_URL = re.compile(r"https?://[^\s<>\"']{1,2000}(?<![.,;:!?)\]])")
_CLEANER = nh3.Cleaner(
    tags=_INLINE | _BLOCKS | _TABLE | {"br", "hr", "img", "div"},
    attributes={"a": {"href"}, "img": {"src"}},
    url_schemes=LINK_SCHEMES | {"cid"},
    url_relative="deny",
    link_rel=None,
    set_tag_attribute_values={"table": {"cellpadding": "4", "cellspacing": "0"}},
)


class SafePage:
    """Builds one page to show from a message's text and HTML parts.

    Colours and fonts are dropped. Only tables of data stay tables: Qt's layout of nested ones is exponential.
    """

    def __init__(self, content_ids: Collection[str]) -> None:
        self._content_ids = content_ids
        self._pieces: list[str] = []
        self._characters, self._elements = MOST_CHARACTERS, MOST_ELEMENTS
        self._break_due = self._line_has_text = False
        self._breaks = 2
        self.shown_images: set[str] = set()
        self.blocked_images = 0
        self.is_cut = False

    def html(self) -> str:
        """Return the page, sanitised."""
        return _CLEANER.clean("".join(self._pieces))

    def add_text(self, text: str) -> None:
        """Add plain text, keeping its lines and turning its addresses into links."""
        lines = text.strip("\n").split("\n", MOST_ELEMENTS)
        self.is_cut |= len(lines) > MOST_ELEMENTS
        shown = self._take("\n".join(lines[:MOST_ELEMENTS]))
        self._pieces.append("<div>")
        position = 0
        for url in _URL.finditer(shown):
            link = html.escape(url[0])
            self._pieces += (
                _keeping_lines(shown[position : url.start()]),
                f'<a href="{link}">{_keeping_lines(url[0])}</a>',
            )
            position = url.end()
        self._pieces += (_keeping_lines(shown[position:]), "</div>")

    def add_html(self, source: str) -> None:
        """Add the visible content of an HTML part."""
        limited = within_limits(source)
        self.is_cut |= len(limited) < len(source)
        body = visible_tree(limited)[0].body
        # (a node or the markup that closes one, its depth, whether its table is kept)
        stack: list[tuple[LexborNode | str, int, bool]] = [(body, 0, False)] if body else []
        while stack:
            node, depth, in_table = stack.pop()
            if isinstance(node, str):
                self._close(node)
            elif self._characters <= 0 or self._elements <= 0:
                self.is_cut = True
            elif node.is_text_node:
                self._write(_escaped(self._take(node.text_content or "")))
            elif node.is_element_node:
                in_table = _holds_data(node) if node.tag == "table" else in_table
                closing = self._open(node, depth, in_table)
                stack.append((closing, depth, in_table))
                children = list(node.iter(include_text=True))
                stack += ((child, depth + closing.startswith("<"), in_table) for child in reversed(children))

    def _open(self, node: LexborNode, depth: int, in_table: bool) -> str:
        """Write an element's start, and return what closes it: a tag, a line break or nothing."""
        tag = (node.tag or "").removeprefix(RENAMED)
        tag = _HEADINGS.get(tag, tag)
        if tag == "img":
            self._image(node)
        elif tag in ("br", "hr"):
            # Where pictures are left out, the breaks between them would pile up.
            self._breaks += 1
            if self._breaks <= 2:
                self._tag(f"<{tag}>")
            self._break_due = self._line_has_text = False
        elif (tag in _TABLE and in_table) or (tag in _BLOCKS and depth < _MOST_DEPTH):
            self._tag(f"<{tag}>")
            self._break_due = self._line_has_text = False
            return f"</{tag}>"
        elif tag in _INLINE and depth < 2 * _MOST_DEPTH:
            link = f' href="{html.escape((node.attributes.get("href") or "")[:2000])}"' if tag == "a" else ""
            self._tag(f"<{tag}{link}>")
            return f"</{tag}>"
        elif tag in _BREAKING or tag in _BLOCKS:
            self._break_due = self._line_has_text
            return "\n"
        return ""

    def _close(self, closing: str) -> None:
        if closing == "\n":
            self._break_due = self._line_has_text
        elif closing:
            self._pieces.append(closing)
            if closing[2:-1] not in _INLINE:
                self._break_due = self._line_has_text = False

    def _image(self, node: LexborNode) -> None:
        source = node.attributes.get("src") or ""
        name = unquote(source[4:])
        if source[:4].lower() == "cid:" and name in self._content_ids:
            self.shown_images.add(name)
            self._elements -= 10
            self._write(f'<img src="cid:{name.encode().hex()}">')
        else:
            self.blocked_images += 1
            if description := self._take((node.attributes.get("alt") or "").strip()[:100]):
                self._write(f" [{html.escape(description)}] ")

    def _tag(self, markup: str) -> None:
        self._elements -= 1
        self._pieces.append(markup)

    def _write(self, markup: str) -> None:
        if markup.strip():
            if self._break_due:
                self._tag("<br>")
            self._break_due, self._line_has_text, self._breaks = False, True, 0
        if self._line_has_text:
            self._pieces.append(markup)

    def _take(self, text: str) -> str:
        """Return as much of the text as the page still has room for."""
        shown = printable(text[: max(self._characters, 0)])
        self.is_cut |= len(text) > self._characters
        self._characters -= len(shown.strip())
        return shown


def _holds_data(table: LexborNode) -> bool:
    """Tell a table of data from one for layout: it nests no table, and has several rows of a few short cells."""
    cells = rows = 0
    for count, node in enumerate(table.traverse()):
        if (count and node.tag == "table") or cells > _MOST_CELLS:
            return False
        cells += node.tag in ("td", "th")
        rows += node.tag == "tr"
    return rows > 1 and rows < cells <= 8 * rows and cells <= len("".join(table.text().split())) < 70 * cells


def _escaped(text: str) -> str:
    return html.escape(wrap_long(text, 200, " ", "\u200b"))


def _keeping_lines(text: str) -> str:
    lines = _escaped(text.expandtabs(4)).replace("  ", " &nbsp;").split("\n")
    return "<br>".join(
        f"&nbsp;{line[1:]}" if line.startswith(" ") and number else line for number, line in enumerate(lines)
    )
