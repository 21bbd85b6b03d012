"""Walk the tree of an HTML part, and write what it shows into a flow."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from nbmail.mail.html_limits import HtmlBudget, HtmlPage
from nbmail.mail.html_tags import prepared
from nbmail.mail.html_tree import HtmlTree
from nbmail.mail.page.blocks import BlockSetting, Cell, Look, Paragraph, Run, is_short
from nbmail.mail.page.flow import Allowance, Flow, is_blank
from nbmail.mail.page.grids import MOST_SPAN, TableFrame, blocks_of_table
from nbmail.mail.page.looks import STYLE_OF_TAG, gap_at, look_within, setting_within
from nbmail.mail.page.pictures import PagePictures
from nbmail.mail.styles.candidates import candidates
from nbmail.mail.styles.cascade import Cascade
from nbmail.mail.styles.declarations import Style, percentage, pixels, side
from nbmail.mail.styles.hidden import hidden_nodes
from nbmail.patterns import regex

_BLOCK_TAGS = frozenset(
    """html body p div center blockquote pre ul ol li dl dt dd h1 h2 h3 h4 h5 h6 section article header footer main nav
    aside address form fieldset figure figcaption details summary option caption table tr td th""".split()
)
_ELEMENTS_FOR_A_PICTURE = 10
_NARROWEST_WIDE_TABLE, _USUAL_TABLE_WIDTH = 250, 600
_LETTER = regex(r"\w")
_DRAWN_LINE = regex(r"(?<![\d.])[1-9][\d.]{0,4}p[xt]")

_Steps = Iterator["_Steps"]
"""Each step is walked to its end before the next, so that a deep page needs no deep recursion."""


@dataclass
class _OpenTable:
    padding: int
    width: float
    has_lines: bool
    rows: list[list[Cell]] = field(default_factory=list)


class _Inherited(NamedTuple):
    """What an element inherits from its ancestors."""

    flow: Flow
    look: Look
    setting: BlockSetting
    keeps_lines: bool = False
    is_in_row: bool = False
    """Whether its parent places its children side by side."""
    table: _OpenTable | None = None
    markers: Iterator[str] | None = None


class HtmlWalk:
    """Writes one HTML part. Hidden text is left out, or else marked if it is to be revealed."""

    def __init__(
        self, source: str, budget: HtmlBudget, allowance: Allowance, pictures: PagePictures, reveals: bool
    ) -> None:
        self._allowance, self._pictures, self._reveals = allowance, pictures, reveals
        self._tree = HtmlTree(*prepared([HtmlPage(source, budget)]))
        self._cascade = Cascade(self._tree, budget, for_window=True)
        suspects = candidates(self._tree, self._cascade)
        self._hidden = {node.mem_id for node in hidden_nodes(self._tree, self._cascade, suspects)}
        self.hidden_letters = 0

    def write_to(self, flow: Flow, setting: BlockSetting) -> None:
        root = self._tree.root
        stack = [self._element(root, _Inherited(flow, Look(), setting))] if root else []
        while stack:
            if (inner := next(stack[-1], None)) is None:
                stack.pop()
            else:
                stack.append(inner)

    def _children(self, node: LexborNode, around: _Inherited) -> _Steps:
        for child in node.iter(include_text=True):
            if not (child.is_text_node or child.is_element_node):
                continue
            if self._allowance.is_spent:
                self._allowance.is_cut |= child.is_element_node or not is_blank(child.text_content or "")
                continue
            inner = around
            if child.mem_id in self._hidden and not around.look.is_hidden:
                self.hidden_letters += len(_LETTER.findall(child.text_content or child.text()))
                if not self._reveals:
                    continue
                inner = around._replace(look=around.look._replace(is_hidden=True))
            if child.is_element_node:
                yield self._element(child, inner)
            else:
                write = inner.flow.write_lines if inner.keeps_lines else inner.flow.write
                write(child.text_content or "", inner.look, inner.setting)

    def _element(self, node: LexborNode, around: _Inherited) -> _Steps:
        (tag, attributes), flow = self._cascade.element(node), around.flow
        style = self._cascade.style(node)
        if usual := STYLE_OF_TAG.get(tag):
            style = usual | style
        display, look = style.get("display", ""), look_within(around.look, tag, attributes, style)
        spacing = style.get("white-space")
        inner = around._replace(
            look=look,
            keeps_lines=spacing.startswith("pre") if spacing else around.keeps_lines,
            is_in_row=display in ("flex", "inline-flex") and "column" not in style.get("flex-direction", ""),
        )
        is_floated = style.get("float") in ("left", "right") or (
            tag == "table" and (attributes.get("align") or "").lower() in ("left", "right")
        )
        if tag == "br":
            flow.break_line()
        elif tag == "hr":
            flow.add_block(Paragraph(around.setting, 4, is_rule=True))
        elif tag in ("img", "input"):
            self._picture_or_field(tag, attributes, style, inner)
        elif tag in ("tr", "td", "th") and around.table:
            yield self._table_part(node, style, inner, around.table)
        elif around.is_in_row or is_floated or display.startswith("inline-") or display == "table-cell":
            yield self._box_in_line(node, style, inner, around)
        elif tag == "table" or (display != "inline" and (tag in _BLOCK_TAGS or display in ("block", "flex", "table"))):
            yield self._block(node, style, inner)
        else:
            is_padded = bool(style) and (side(style, "padding", "left") or side(style, "margin", "right") or 0) > 2
            flow.write(" " * is_padded, around.look, around.setting)
            yield self._children(node, inner)
            flow.write(" " * is_padded, around.look, around.setting)

    def _block(self, node: LexborNode, style: Style, around: _Inherited) -> _Steps:
        (tag, attributes), flow = self._cascade.element(node), around.flow
        inner = around._replace(setting=setting_within(around.setting, around.look, tag, attributes, style))
        flow.end_paragraph(gap_at(style, "top"))
        if tag in ("ul", "ol"):
            inner = inner._replace(markers=_markers(tag, attributes, style))
        elif tag == "li" and "none" not in _list_style(style) and _is_in_a_list(style):
            flow.marker = next(around.markers, "") if around.markers else "•\xa0"
        yield self._table(node, style, inner, around.setting) if tag == "table" else self._children(node, inner)
        if tag == "li":
            flow.marker = ""
        flow.end_paragraph(gap_at(style, "bottom"))

    def _box_in_line(self, node: LexborNode, style: Style, inner: _Inherited, around: _Inherited) -> _Steps:
        """Write a box that stands beside others. A short one joins the line, and a longer one goes below it."""
        box, flow = Flow(self._allowance), around.flow
        yield self._block(node, style, inner._replace(flow=box))
        if len(box.blocks) == 1 and isinstance(only := box.blocks[0], Paragraph) and is_short(only):
            runs, behind = only.runs, only.setting.background
            if behind != around.look.background:  # a button
                runs = [Run("\xa0\xa0", runs[0].look), *runs, Run("\xa0\xa0", runs[-1].look)]
            is_apart = self._cascade.element(node)[0] != "span" or around.is_in_row or "padding" in style
            is_centred = only.setting.align == "center" and not around.setting.align and style.get("width") == "100%"
            flow.write("\xa0\xa0" * is_apart if flow.is_in_line else "", around.look, around.setting)
            self._allowance.elements += len(only.runs)  # they are counted again
            for run in runs:
                flow.add(run, only.setting if is_centred else around.setting)
            flow.write(" " * is_apart, around.look, around.setting)
        elif box.blocks:
            flow.add_blocks(box.blocks)

    def _table(self, node: LexborNode, style: Style, inner: _Inherited, outer: BlockSetting) -> _Steps:
        attributes = self._cascade.element(node)[1]
        width = _width(attributes, style)
        is_wide = (percentage(width) or 0) > 60 or (pixels(width) or 0) >= _NARROWEST_WIDE_TABLE
        padding, has_lines = _number(attributes, "cellpadding", 2), _number(attributes, "border", 0) > 0
        table = _OpenTable(padding, pixels(width) or _USUAL_TABLE_WIDTH, has_lines)
        yield self._children(node, inner._replace(table=table))
        align = "center" if "auto" in style.get("margin", "") else (attributes.get("align") or outer.align).lower()
        align = align if align in ("left", "center", "right") else ""
        setting = outer._replace(align=align, is_right_to_left=inner.setting.is_right_to_left)
        blocks = blocks_of_table(table.rows, TableFrame(setting, is_wide, table.has_lines), self._allowance.limits)
        if len(blocks) == 1 and not isinstance(blocks[0], Paragraph) and blocks[0].setting is setting:
            self._allowance.elements -= sum(not cell.blocks for row in blocks[0].rows for cell in row) + 1
        inner.flow.add_blocks(blocks)

    def _table_part(self, node: LexborNode, style: Style, around: _Inherited, table: _OpenTable) -> _Steps:
        tag, attributes = self._cascade.element(node)
        inner = around._replace(setting=setting_within(around.setting, around.look, tag, attributes, style))
        if tag == "tr" or not table.rows or style.get("display") == "block":
            table.rows.append([])
        if tag == "tr":
            yield self._children(node, inner)
            return
        flow = Flow(self._allowance)
        flow.end_paragraph(gap_at(style, "top"))
        yield self._children(node, inner._replace(flow=flow, table=None))
        height = 0 if flow.blocks else pixels(style.get("height") or attributes.get("height") or "") or 0
        flow.end_paragraph(gap_at(style, "bottom") + int(height))
        width = _width(attributes, style)
        share = percentage(width) or 100 * (pixels(width) or 0) / max(table.width, 1)
        valign = style.get("vertical-align") or (attributes.get("valign") or "").lower()
        table.has_lines |= bool(flow.blocks and _DRAWN_LINE.search(style.get("border", "")[:100]))
        cell = Cell(
            flow.blocks,
            around.look.background,
            columns=min(max(_number(attributes, "colspan", 1), 1), MOST_SPAN),
            rows=min(max(_number(attributes, "rowspan", 1), 1), MOST_SPAN),
            width=int(share) if 0 < share <= 100 else 0,
            padding=int(min(max(side(style, "padding", "top") or table.padding, 2), 8)),
            valign=valign if valign in ("top", "bottom") else "middle",
            gap_below=flow.gap,
        )
        table.rows[-1].append(cell)

    def _picture_or_field(self, tag: str, attributes: dict[str, str | None], style: Style, around: _Inherited) -> None:
        flow, look, setting = around.flow, around.look, around.setting
        if tag == "input":
            is_button = (attributes.get("type") or "").lower() in ("submit", "button", "reset")
            description = attributes.get("value") if is_button else ""
        elif name := self._pictures.name_for((attributes.get("src") or "").strip()):
            self._allowance.elements -= _ELEMENTS_FOR_A_PICTURE
            width = pixels(_width(attributes, style)) or 0
            flow.add(Run("", look, f"{name}?{int(width)}" if width >= 1 else name), setting)
            return
        else:
            description = attributes.get("alt")
        if description and not is_blank(description):
            flow.write(f" [{description.strip()[:100]}] ", look._replace(is_remark=True), setting)


def _width(attributes: dict[str, str | None], style: Style) -> str:
    return style.get("width") or (attributes.get("width") or "").strip().lower()


def _number(attributes: dict[str, str | None], name: str, default: int) -> int:
    value = pixels((attributes.get(name) or "").strip())
    return default if value is None else int(value)


def _list_style(style: Style) -> str:
    return style.get("list-style-type") or style.get("list-style", "")


def _is_in_a_list(style: Style) -> bool:
    """Tell whether an li element is shown as a list item, and not as an entry of a menu."""
    return style.get("display", "list-item") == "list-item" and style.get("float", "none") == "none"


def _markers(tag: str, attributes: dict[str, str | None], style: Style) -> Iterator[str]:
    number = _number(attributes, "start", 1)
    while "none" not in _list_style(style):
        yield f"{number}.\xa0" if tag == "ol" else "•\xa0"
        number += 1
