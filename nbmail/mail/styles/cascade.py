"""Combine an element's attributes, the style sheets and its own style, as a browser does."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from nbmail.mail.html_limits import RENAMED, HtmlBudget
from nbmail.mail.html_tree import HtmlTree
from nbmail.mail.memo import computed_once
from nbmail.mail.styles.declarations import Declared, Style, read_declarations
from nbmail.mail.styles.selectors import Compound, Selector, names_in, read_selectors
from nbmail.mail.styles.sheets import Reach, rules_in
from nbmail.patterns import regex

UNKNOWN = "?"
"""The value of a property that differs from one screen to another."""

_PROPERTY_OF_ATTRIBUTE = {"bgcolor": "background-color", "background": "background-image"}
_STYLING_ATTRIBUTES = frozenset([*_PROPERTY_OF_ATTRIBUTE, "hidden", "color", "size", "text"])
_SIZE_OF_FONT_TAG = dict(enumerate(("10px", "13px", "16px", "18px", "24px", "32px", "48px"), 1))
_FONT_TAG_SIZE = regex(r"\s*+([+-]?)(\d{1,3})", re.ASCII)
_IMPORT = regex(r"@import(?![^;]{0,200}font)")
_EMBEDDED_FILE = regex(r"base64,[A-Za-z0-9+/=]++")
_LONGEST_CACHED_SHEET = 20_000
_NOTHING = Declared({}, {})


class StyleRule(NamedTuple):
    specificity: int
    order: int
    selector: Selector
    body: str
    is_certain: bool


class Cascade:
    """Works out the properties that are set on each element of a page, without those that it inherits.

    With `for_window`, they are those in the reader's window. Otherwise they hold on every screen, or are UNKNOWN.
    Only rules in which `wanted` finds something are read.
    """

    def __init__(
        self, tree: HtmlTree, budget: HtmlBudget, for_window: bool, wanted: re.Pattern[str] | None = None
    ) -> None:
        self.rules: dict[str, list[StyleRule]] = {}
        """The rules that may apply, by the key of their selector."""
        self._styles: dict[int, Style] = {}
        self._elements: dict[int, tuple[str, dict[str, str | None]]] = {}
        self._lies_within: dict[tuple[Compound, ...], dict[int, bool]] = {}
        """Whether an element or any of its ancestors matches the outer part of a selector."""
        self._declared: dict[str, Declared] = {}
        self._unused: list[tuple[Selector, str]] = []
        """The rules that need a class or an id that the page lacks."""
        self._tree, self._budget = tree, budget
        for sheet, _ in tree.sheets:  # a rule or a selector costs more than its length
            budget.sheet_cost -= len(sheet) + 30 * sheet.count("{") + 10 * sheet.count(",")
        if budget.sheet_cost < 0:
            budget.selector_steps = 0
        elif tree.sheets:
            self._add_rules(for_window, wanted)

    def _add_rules(self, for_window: bool, wanted: re.Pattern[str] | None) -> None:
        """Keep the rules that may apply to the page."""
        order = itertools.count()
        for sheet, media in self._tree.sheets:
            for selectors, body, reach in _rules_of(sheet, media, wanted):
                self._budget.selector_cost -= len(selectors) + 20 * (selectors.count(",") + 1)
                if self._budget.selector_cost < 0:
                    self._budget.selector_steps = 0
                    return
                for selector in read_selectors(selectors):
                    if for_window and not (selector.is_certain and reach >= Reach.WINDOW):
                        continue
                    if selector.names and not selector.names <= self._names:
                        self._unused.append((selector, body))
                        continue
                    is_certain = for_window or (selector.is_certain and reach is Reach.ALL)
                    rule = StyleRule(selector.specificity, next(order), selector, body, is_certain)
                    self.rules.setdefault(selector.key, []).append(rule)

    @computed_once
    def _names(self) -> set[str]:
        """Each `.class` and `#id` on the page."""
        classes = " ".join({node.attrs["class"] or "" for node in self._tree.elements("[class]")})
        return {f".{name}" for name in classes.split()} | {f"#{node.id}" for node in self._tree.elements("[id]")}

    def may_lack_rules(self) -> bool:
        """Tell whether a background may be missed: a sheet imports another, or spells a class in a different case."""
        if any(_IMPORT.search(sheet) for sheet, _ in self._tree.sheets):
            return True
        names = set(map(str.lower, self._names)) if self._unused else set()  # without a doctype, case is ignored
        return any(
            names.issuperset(map(str.lower, selector.names)) and _has_background(self.declared_in(body))
            for selector, body in self._unused
        )

    @property
    def is_incomplete(self) -> bool:
        """Whether the message's CSS exceeded a limit, so that some of it was not applied."""
        return self._budget.selector_steps <= 0 or self._budget.declaration_characters < 0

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

    def inline_style(self, attributes: dict[str, str | None]) -> Declared:
        """Return the properties in the style attribute among an element's attributes."""
        return self.declared_in(text) if (text := attributes.get("style")) else _NOTHING

    def declared_in(self, text: str) -> Declared:
        """Return the properties in a style attribute or in the body of a rule, if the budget lasts."""
        if (known := self._declared.get(text)) is None:
            text_to_parse = _EMBEDDED_FILE.sub("", text) if "base64," in text else text
            self._budget.declaration_characters -= len(text_to_parse)
            is_allowed = self._budget.declaration_characters >= 0
            known = self._declared[text] = read_declarations(text_to_parse) if is_allowed else _NOTHING
        return known

    def _combine(self, node: LexborNode) -> Style:
        tag, attributes = self.element(node)
        own = self.inline_style(attributes)
        style = {} if _STYLING_ATTRIBUTES.isdisjoint(attributes) else _from_attributes(tag, attributes)
        if not (self.rules and (layers := self._matching(node, tag, attributes))):
            return style | own.normal | own.important if style or own.important else own.normal
        layers.append((own, True))
        for importance in range(len(own)):
            for declared, is_certain in layers:
                if is_certain:
                    style |= declared[importance]
                elif declared[importance]:
                    style |= {name: UNKNOWN for name, value in declared[importance].items() if style.get(name) != value}
        return style

    def _matching(self, node: LexborNode, tag: str, attributes: dict[str, str | None]) -> list[tuple[Declared, bool]]:
        """List the properties of the rules that match an element, weakest first, and whether each surely applies."""
        found = []
        for key in self.rules.keys() & ["", tag, *names_in(attributes)]:
            for rule in self.rules[key]:
                if self._budget.selector_steps <= 0:
                    return []
                if self._matches(node, rule.selector.compounds):
                    self._budget.selector_steps -= sum(map(len, self.declared_in(rule.body))) // 5
                    found.append(rule)
        return [(self.declared_in(rule.body), rule.is_certain) for rule in sorted(found)]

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


def _rules_of(sheet: str, media: str, wanted: re.Pattern[str] | None) -> Iterable[tuple[str, str, Reach]]:
    if "{" not in sheet:  # spam pads its sheets with thousands of words
        return ()
    return (_cached_rules if len(sheet) <= _LONGEST_CACHED_SHEET else _wanted_rules)(sheet, media, wanted)


def _wanted_rules(sheet: str, media: str, wanted: re.Pattern[str] | None) -> Iterator[tuple[str, str, Reach]]:
    for selectors, body, reach in rules_in(sheet, media):
        if not wanted or "\\" in body or wanted.search(body.lower()):
            yield selectors, body, reach


@functools.lru_cache(maxsize=256)  # each sender uses the same few sheets in each message
def _cached_rules(sheet: str, media: str, wanted: re.Pattern[str] | None) -> list[tuple[str, str, Reach]]:
    return list(_wanted_rules(sheet, media, wanted))


def _has_background(declared: Declared) -> bool:
    return any(name in style for style in declared for name in _PROPERTY_OF_ATTRIBUTE.values())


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
