"""Combine an element's attributes, the style sheets and its own style, as a browser does."""

import functools
import re
import threading
from typing import NamedTuple

from selectolax.lexbor import LexborCSSSelector, LexborHTMLParser, LexborNode

from nbmail.mail.html_limits import RENAMED, HtmlBudget
from nbmail.mail.styles.declarations import Declared, Style, read_declarations
from nbmail.mail.styles.pruning import without_unused_rules
from nbmail.mail.styles.selectors import Compound, Selector, names_in
from nbmail.mail.styles.sheets import Reach, rules_in

UNKNOWN = "?"
"""The value of a property that differs from one screen to another."""

_PROPERTY_OF_ATTRIBUTE = {"bgcolor": "background-color", "background": "background-image"}
_SIZE_OF_FONT_TAG = dict(enumerate(("10px", "13px", "16px", "18px", "24px", "32px", "48px"), 1))
_FONT_TAG_SIZE = re.compile(r"\s*+([+-]?)(\d{1,3})", re.ASCII)
_IMPORT = re.compile(r"@import(?![^;]{0,200}font)")
_EMBEDDED_FILE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]++")
_NOTHING = Declared({}, {})


class _QueryEngine(threading.local):
    def __init__(self) -> None:
        self.find = LexborCSSSelector().find  # type: ignore[no-untyped-call]


_ENGINE = _QueryEngine()


def elements(tree: LexborHTMLParser, query: str) -> list[LexborNode]:
    """Find the elements that match a query. `tree.css` would make a new engine for each page, which is slow."""
    return _ENGINE.find(query, tree.root) if tree.root else []


class StyleRule(NamedTuple):
    specificity: int
    order: int
    selector: Selector
    declared: Declared
    is_certain: bool


class Cascade:
    """Works out the properties that are set on each element of a page, without those that it inherits.

    With `for_window`, they are those in the reader's window. Otherwise they hold on every screen, or are UNKNOWN.
    Only rules in which `wanted` finds something are read.
    """

    def __init__(
        self, tree: LexborHTMLParser, budget: HtmlBudget, for_window: bool, wanted: re.Pattern[str] | None = None
    ) -> None:
        self.rules: dict[str, list[StyleRule]] = {}
        """The rules that may apply, by the key of their selector."""
        self._styles: dict[int, Style] = {}
        self._elements: dict[int, tuple[str, dict[str, str | None]]] = {}
        self._lies_within: dict[tuple[Compound, ...], dict[int, bool]] = {}
        """Whether an element or any of its ancestors matches the outer part of a selector."""
        self._inline: dict[str, Declared] = {}
        self._budget = budget
        sheets = [(sheet.text(), sheet.attributes.get("media") or "") for sheet in tree.tags("style")]
        self.may_lack_rules = any(_IMPORT.search(text) for text, _ in sheets)
        """Whether a background may be missed: a sheet imports another, or spells a class in a different case."""
        budget.sheet_cost -= _cost_of(sheets)
        if budget.sheet_cost < 0:
            self._budget.selector_steps = 0
        elif sheets:
            self._add_rules(sheets, _names_on(tree), for_window, wanted)

    def _add_rules(
        self, sheets: list[tuple[str, str]], names: set[str], for_window: bool, wanted: re.Pattern[str] | None
    ) -> None:
        """Keep the rules that may apply to a page with these classes and ids."""
        in_lower_case = {name.lower() for name in names}
        sheets = [(without_unused_rules(text, in_lower_case, wanted), media) for text, media in sheets]
        self._budget.pruned_sheet_cost -= _cost_of(sheets)
        if self._budget.pruned_sheet_cost < 0:
            self._budget.selector_steps = 0
            return
        rules = (rule for text, media in sheets for rule in _rules_of(text, media, for_window, wanted))
        for order, (selector, declared, is_certain) in enumerate(rules):
            if selector.names <= names:
                rule = StyleRule(selector.specificity, order, selector, declared, is_certain)
                self.rules.setdefault(selector.key, []).append(rule)
            elif not self.may_lack_rules and _has_background(declared):  # without a doctype, case is ignored
                self.may_lack_rules = {name.lower() for name in selector.names} <= in_lower_case

    @property
    def is_incomplete(self) -> bool:
        """Whether the message's CSS exceeded a limit, so that some of it was not applied."""
        return self._budget.selector_steps <= 0 or self._budget.inline_style_characters < 0

    def element(self, node: LexborNode) -> tuple[str, dict[str, str | None]]:
        """Return an element's tag and attributes."""
        if (known := self._elements.get(node.mem_id)) is None:
            known = self._elements[node.mem_id] = (node.tag or "").removeprefix(RENAMED), node.attributes
        return known

    def style(self, node: LexborNode) -> Style:
        """Return an element's properties. They are shared, and must not be changed."""
        if (known := self._styles.get(node.mem_id)) is None:
            known = self._styles[node.mem_id] = self._combine(node)
        return known

    def inline_style(self, node: LexborNode) -> Declared:
        """Return the properties in an element's own style attribute."""
        if not (text := self.element(node)[1].get("style")):
            return _NOTHING
        if text not in self._inline:
            text_to_parse = _EMBEDDED_FILE.sub("", text)
            self._budget.inline_style_characters -= len(text_to_parse)
            self._inline[text] = (
                read_declarations(text_to_parse) if self._budget.inline_style_characters >= 0 else _NOTHING
            )
        return self._inline[text]

    def _combine(self, node: LexborNode) -> Style:
        tag, attributes = self.element(node)
        if not attributes and not self.rules:
            return _NOTHING.normal
        own = self.inline_style(node)
        style = _from_attributes(tag, attributes) if attributes else {}
        if not (self.rules and (rules := self._matching(node, tag, attributes))):
            return style | own.normal | own.important if style or own.important else own.normal
        layers = [*((rule.declared, rule.is_certain) for rule in rules), (own, True)]
        for importance in range(len(own)):
            for declared, is_certain in layers:
                if is_certain:
                    style.update(declared[importance])
                else:
                    style.update(
                        {name: UNKNOWN for name, value in declared[importance].items() if style.get(name) != value}
                    )
        return style

    def _matching(self, node: LexborNode, tag: str, attributes: dict[str, str | None]) -> list[StyleRule]:
        found = []
        for key in {"", tag, *names_in(attributes)}:
            for rule in self.rules.get(key, ()):
                if self._budget.selector_steps <= 0:
                    return []
                if self._matches(node, rule.selector.compounds):
                    self._budget.selector_steps -= sum(map(len, rule.declared)) // 5
                    found.append(rule)
        return sorted(found)

    def _matches(self, node: LexborNode, compounds: tuple[Compound, ...]) -> bool:
        tag, attributes = self.element(node)
        self._budget.selector_steps -= 1 + len(attributes.get("class") or "") // 100
        if not compounds[0].fits(tag, attributes):
            return False
        if len(compounds) == 1:
            return True
        above, outer = node.parent, compounds[1:]
        if compounds[0].is_child:
            return above is not None and above.is_element_node and self._matches(above, outer)
        known, passed, found = self._lies_within.setdefault(outer, {}), [], False
        while above is not None and above.is_element_node and self._budget.selector_steps > 0:
            passed.append(key := above.mem_id)
            if key in known or self._matches(above, outer):
                found = known.get(key, True)
                break
            above = above.parent
        known.update(dict.fromkeys(passed, found))
        return found


@functools.lru_cache(maxsize=64)  # a sender uses the same few sheets in each message
def _rules_of(
    sheet: str, media: str, for_window: bool, wanted: re.Pattern[str] | None
) -> list[tuple[Selector, Declared, bool]]:
    """List a sheet's rules, each with one selector, its properties and whether it is certain to apply."""
    if wanted and "\\" not in sheet and not wanted.search(sheet.lower()):
        return []
    return [
        (selector, declared, for_window or (selector.is_certain and reach is Reach.ALL))
        for selectors, declared, reach in rules_in(sheet, media)
        if (reach >= Reach.WINDOW or not for_window) and any(declared) and (not wanted or wanted.search(declared.text))
        for selector in selectors
        if selector.is_certain or not for_window
    ]


def _cost_of(sheets: list[tuple[str, str]]) -> int:
    """Estimate the work of reading sheets, in characters. A rule or a selector costs more than its length."""
    return sum(len(text) + 30 * text.count("{") + 10 * text.count(",") for text, _ in sheets)


def _has_background(declared: Declared) -> bool:
    return any(name in style for style in declared for name in _PROPERTY_OF_ATTRIBUTE.values())


def _names_on(tree: LexborHTMLParser) -> set[str]:
    classes = " ".join({node.attrs.get("class") or "" for node in elements(tree, "[class]")})
    return {f".{name}" for name in classes.split()} | {f"#{node.id}" for node in elements(tree, "[id]")}


def _from_attributes(tag: str, attributes: dict[str, str | None]) -> Style:
    """Return the CSS properties that old HTML attributes, such as bgcolor, stand for."""
    style = {}
    for attribute, name in _PROPERTY_OF_ATTRIBUTE.items():
        if value := attributes.get(attribute):
            style[name] = value.strip().lower()
    if "hidden" in attributes:
        style["display"] = "none"
    if tag == "font":
        if colour := attributes.get("color"):
            style["color"] = colour.strip().lower()
        if size := _FONT_TAG_SIZE.match(attributes.get("size") or ""):
            style["font-size"] = _SIZE_OF_FONT_TAG[min(max(int(size[1] + size[2]) + 3 * bool(size[1]), 1), 7)]
    elif tag == "body" and (colour := attributes.get("text")):
        style["color"] = colour.strip().lower()
    return style
