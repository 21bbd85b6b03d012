"""Read CSS selectors. What cannot be judged from the page alone, such as :hover, makes one uncertain."""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

_LONGEST = 300
_PIECE = re.compile(
    r"""([.#]?)((?:[\w-]|\\.)++) | \[\s*+([\w-]++)\s*+(?:([~|^$*]?=)\s*+["']?([^\]"']*+)["']?\s*+)?\]
      | (::?[\w-]++(?:\((?:[^()]|\([^()]*+\))*+\))?) | \s*+([>+~])\s*+ | (\s++) | (.)""",
    re.X,
)
_OTHER_BOXES = ("::", ":before", ":after", ":first-l")


class Compound(NamedTuple):
    """What a selector asks of one element."""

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
    """From the styled element outwards."""
    key: str
    """A `.class`, `#id` or tag that the styled element must have, or else empty."""
    names: frozenset[str]
    """Each `.class` and `#id` that a page needs for it to match."""
    specificity: int
    is_certain: bool
    """If not, it matches all the elements that it may apply to."""


def parse_selector(text: str) -> Selector | None:
    """Read a selector. Return None if it styles no element's own text."""
    return _parse(text) if 0 < len(text) <= _LONGEST else None


@functools.lru_cache(maxsize=4096)
def _parse(text: str) -> Selector | None:
    compounds: list[Compound] = []
    classes: list[str] = []
    attributes: list[tuple[str, str | None]] = []
    tag, specificity, is_certain, is_child = "", 0, True, False
    for sign, name, attribute, operator, value, pseudo, combinator, space, other in _PIECE.findall(text + " "):
        if name:
            name = name.replace("\\", "")
            specificity += {"#": 10_000, ".": 100, "": 1}[sign]
            if sign == ".":
                classes.append(name)
            elif sign:
                attributes.append(("id", name))
            else:
                tag = name.lower()
        elif attribute:
            attributes.append((attribute.lower(), value if operator == "=" else None))
            specificity, is_certain = specificity + 100, is_certain and operator in ("", "=")
        elif pseudo:
            if pseudo.startswith(_OTHER_BOXES):
                return None
            tag = {":root": "html", ":link": "a"}.get(pseudo, tag)
            specificity, is_certain = specificity + 100, is_certain and pseudo in (":root", ":link")
        elif combinator or space:
            if combinator in ("+", "~"):
                is_certain = is_child = False
            else:
                compounds.append(Compound(tag, frozenset(classes), tuple(attributes), is_child))
                is_child = combinator == ">"
            tag, classes, attributes = "", [], []
        elif other != "*":
            is_certain = False
    if not compounds:
        return None
    names = [_names(compound) for compound in compounds]
    key = min(names[-1], default=compounds[-1].tag)
    return Selector(tuple(reversed(compounds)), key, frozenset().union(*names), specificity, is_certain)


def names_in(attributes: Mapping[str, str | None]) -> list[str]:
    """List an element's classes and id, as `.class` and `#id`."""
    names = [f".{name}" for name in (attributes.get("class") or "").split()]
    return [*names, f"#{name}"] if (name := attributes.get("id")) else names


def _names(compound: Compound) -> list[str]:
    return [f".{name}" for name in compound.classes] + names_in(dict(compound.attributes))
