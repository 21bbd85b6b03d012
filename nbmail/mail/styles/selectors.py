"""Read CSS selectors. One that cannot be checked from the page alone, such as :hover, is marked as uncertain."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from nbmail.mail.styles.syntax import Node

_MOST_TOKENS = 200
_CLASS_WEIGHT = 100
_WEIGHT_OF_TOKEN = {"hash": 10_000, "[] block": _CLASS_WEIGHT, "ident": 1}
_PSEUDO_ELEMENTS = ("before", "after", "first-line", "first-letter")
_TAG_OF_PSEUDO_CLASS = {"root": "html", "link": "a"}


class Compound(NamedTuple):
    """The conditions that a selector puts on one element."""

    tag: str
    classes: frozenset[str]
    attributes: tuple[tuple[str, str | None], ...]
    """Names, each with the value that it must have or None for any."""
    is_child: bool
    """Whether the next compound must fit its parent, rather than any ancestor."""

    def fits(self, tag: str, attributes: dict[str, str | None]) -> bool:
        if self.tag and self.tag != tag:
            return False
        if self.classes and not self.classes.issubset((attributes.get("class") or "").split()):
            return False
        return not self.attributes or all(
            name in attributes and value in (None, attributes[name]) for name, value in self.attributes
        )


class Selector(NamedTuple):
    compounds: tuple[Compound, ...]
    """The conditions on the styled element, and then those on its ancestors."""
    key: str
    """A `.class`, `#id` or tag that the styled element must have, or else empty."""
    names: frozenset[str]
    """Each `.class` and `#id` that a page needs for it to match."""
    specificity: int
    is_certain: bool
    """Whether every condition can be checked. If not, it matches every element that it might apply to."""


def parse_selector(tokens: list[Node]) -> Selector | None:
    """Read one selector. Return None if it is too long, or styles something other than an element's own text."""
    if not 0 < len(tokens) <= _MOST_TOKENS:
        return None
    compounds: list[Compound] = []
    specificity, is_certain, is_child = 0, True, False
    for piece, combinator in _split_at_combinators(tokens):
        if not (found := _read_compound(piece, is_child)):
            return None
        compound, weight, is_exact = found
        specificity, is_child = specificity + weight, combinator == ">"
        is_sibling = combinator in ("+", "~")  # siblings are not checked
        is_certain = is_certain and is_exact and not is_sibling
        if not is_sibling:
            compounds.append(compound)
    names = [[f".{name}" for name in one.classes] + names_in(dict(one.attributes)) for one in compounds]
    key = min(names[-1], default=compounds[-1].tag)
    return Selector(tuple(reversed(compounds)), key, frozenset().union(*names), specificity, is_certain)


def _split_at_combinators(tokens: list[Node]) -> Iterator[tuple[list[Node], str]]:
    """Yield the tokens for each element in a selector, with the combinator after them. A space counts as ""."""
    piece: list[Node] = []
    for is_combinator, group in itertools.groupby(tokens, _is_combinator):
        run = list(group)
        if is_combinator:
            yield piece, "".join(token.value for token in run).strip()
        piece = [] if is_combinator else run
    yield piece, ""


def _is_combinator(token: Node) -> bool:
    return token.type == "whitespace" or (token.type == "literal" and token.value in (">", "+", "~"))


def _read_compound(tokens: list[Node], is_child: bool) -> tuple[Compound, int, bool] | None:
    """Return what tokens ask of one element, their specificity, and whether all of it can be checked."""
    classes: list[str] = []
    attributes: list[tuple[str, str | None]] = []
    tag, prefix, specificity, is_exact = "", "", 0, bool(tokens)
    for token in tokens:
        if token.type == "literal" and token.value in (".", ":"):
            prefix += token.value
            continue
        name = token.lower_value if token.type == "ident" else ""
        if prefix == "::" or (prefix == ":" and name in _PSEUDO_ELEMENTS):
            return None
        if prefix == ":":
            tag, is_exact = _TAG_OF_PSEUDO_CLASS.get(name, tag), is_exact and name in _TAG_OF_PSEUDO_CLASS
        elif prefix == "." and name:
            classes.append(token.value)
        elif prefix:
            return None  # browsers ignore an invalid class, such as ".1"
        elif name:
            tag = name
        elif token.type == "hash":
            attributes.append(("id", token.value))
        elif token.type == "[] block":
            match [inner for inner in token.content if inner.type != "whitespace"]:
                case [attribute, "=", value] if attribute.type == "ident" and value.type in ("ident", "string"):
                    attributes.append((attribute.lower_value, value.value))
                case [attribute, *test] if attribute.type == "ident":
                    attributes.append((attribute.lower_value, None))
                    is_exact = is_exact and not test
                case _:
                    is_exact = False
        else:
            is_exact = is_exact and token == "*"
        specificity += _CLASS_WEIGHT if prefix else _WEIGHT_OF_TOKEN.get(token.type, 0)
        prefix = ""
    return Compound(tag, frozenset(classes), tuple(attributes), is_child), specificity, is_exact and not prefix


def names_in(attributes: Mapping[str, str | None]) -> list[str]:
    """List an element's classes and id, as `.class` and `#id`."""
    names = [f".{name}" for name in (attributes.get("class") or "").split()]
    return [*names, f"#{name}"] if (name := attributes.get("id")) else names
