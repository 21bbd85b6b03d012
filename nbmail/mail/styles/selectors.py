"""Read CSS selectors. One is uncertain if the page alone cannot check it, as with :hover, or if it may be invalid."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from nbmail.mail.memo import remembered
from nbmail.mail.styles.syntax import ESCAPE, STRING, WHITE_SPACE, unescaped
from nbmail.patterns import regex

_NAME = rf"(?>[\w-]++|[^\0-\x7f]|{ESCAPE})++"
_TOKEN = regex(
    rf"""(?:[.#]|::?)?{_NAME} | \s*+[>+~,]\s*+ | \s++ | \[(?>[^]"'\\]++|\\.|{STRING})*+]? | {STRING} | .""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE_TEST = regex(rf"\[\s*+({_NAME})\s*+(?:(]$)|=\s*+(?:({STRING})|(?!\d)({_NAME}))\s*+]$)?", re.ASCII)
_VALID_NAME = rf"(?!-?\d){_NAME}"
_PLAIN_CONDITION = rf"""[.#]{_VALID_NAME} | \[{_VALID_NAME}(?:[~|^$*]?=(?:"[^"\n]*+"|'[^'\n]*+'|{_VALID_NAME}))?]
    | :(?:link|visited|hover|active|focus|checked|root|(?:first|last)-child)(?![\w-])"""
_PLAIN_COMPOUND = rf"(?:{_VALID_NAME}|{_PLAIN_CONDITION})(?>{_PLAIN_CONDITION})*+"
_VALID_CONDITION = rf"""{_PLAIN_CONDITION} | ::?(?:before|after)(?![\w-])
    | :not\(\s*+ (?>{_PLAIN_COMPOUND} (?:\s*+[,>+~]\s*+(?!\)) | \s++ | (?=\))))++ \)
    | :nth-child\(\s*+ (?:odd | even | -?\d*+n(?:\s*+[+-]\s*+\d++)? | \d++) \s*+\)"""
_SURELY_VALID = regex(
    rf"(?> (?![\s>+~]|\Z) (?>\*|{_VALID_NAME})?+ (?>{_VALID_CONDITION})*+ (?:\s*+[>+~]\s*+(?!\Z)|\s++|\Z) )++",
    re.ASCII | re.VERBOSE,
)
"""Matches the common selectors that every browser accepts, as `_split_at_commas` gives them."""
_COMBINATORS = ("", ">", "+", "~")
_MOST_TOKENS = 200
_LONGEST_RECURRING, _MOST_RECURRING = 60, 8
"""A list with more characters or selectors seldom recurs, and once read takes hundreds of times its length."""
# These keep hostile nesting from multiplying the work.
_MOST_NESTED_SELECTORS, _MOST_REPEATED_CHARACTERS = 8, 200
_ID_WEIGHT, _CLASS_WEIGHT = 10_000, 100
_PSEUDO_ELEMENTS = (":before", ":after", ":first-line", ":first-letter")
_TAG_OF_PSEUDO_CLASS = {":root": "html", ":link": "a"}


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


def _read(text: str) -> list[Selector]:
    each = _split_at_commas(text)
    selectors = list(filter(None, map(_selector_of, each)))
    if len(each) == 1 or all(_SURELY_VALID.fullmatch("".join(tokens)) for tokens in each):
        return selectors
    return [selector._replace(is_certain=False) for selector in selectors]  # one invalid selector voids its whole list


def _may_recur(text: str) -> bool:
    return len(text) <= _LONGEST_RECURRING and text.count(",") < _MOST_RECURRING


read_selectors = remembered(_read, only_if=_may_recur)
"""Read a list of selectors, except those that are too long or style something other than an element's own text."""


def nested_in(outer: str, inner: str) -> str:
    """Write out nested selectors in full. An "&" that is left in one makes it uncertain."""
    selectors = [
        "".join(tokens if "&" in tokens or not tokens else ["& ", *tokens]) for tokens in _split_at_commas(inner)
    ]
    if len(outer) * len(selectors) <= _MOST_REPEATED_CHARACTERS:
        starts = ["".join(tokens) for tokens in _split_at_commas(outer) if tokens]
        if len(starts) * len(selectors) <= _MOST_NESTED_SELECTORS:
            # The second space is for an escape at the end of `start`, which would swallow the first.
            selectors = [one.replace("& ", "&  ", 1) for one in selectors]
            selectors = [start + one[1:] if one[:1] == "&" else one for start in starts for one in selectors]
    return ",".join(selectors)


def repeated(selectors: str) -> str:
    """Return selectors for a further use within their own block, or an uncertain one if they are too long for that."""
    return selectors if len(selectors) <= _MOST_REPEATED_CHARACTERS else "&"


def _split_at_commas(text: str) -> list[list[str]]:
    """List the tokens of each selector. Round brackets are one token with all that they hold."""
    selectors: list[list[str]] = [[]]
    depth, enclosed = 0, []
    for token in _TOKEN.findall(text.strip(WHITE_SPACE)):
        if depth or token == "(":
            enclosed.append(token)
            depth += (token == "(") - (token == ")")
            if not depth:
                selectors[-1].append("".join(enclosed))
                enclosed = []
        elif token.strip() == ",":
            selectors.append([])
        else:
            selectors[-1].append(token)
    if depth:
        selectors[-1].append("(")
    return selectors


def _selector_of(tokens: list[str]) -> Selector | None:
    if not 0 < len(tokens) <= _MOST_TOKENS:
        return None
    compounds: list[Compound] = []
    names: list[str] = []
    start, specificity, is_certain, is_child = 0, 0, True, False
    for end, token in enumerate([*tokens, ""]):
        if (combinator := token.strip(WHITE_SPACE)) not in _COMBINATORS:
            continue
        if not (found := _read_compound(tokens[start:end], is_child)):
            return None
        compound, own_names, weight, is_exact = found
        names += own_names
        start, specificity, is_child = end + 1, specificity + weight, combinator == ">"
        is_sibling = combinator in ("+", "~")  # siblings are not checked
        is_certain = is_certain and is_exact and not is_sibling
        if not is_sibling:
            compounds.append(compound)
    key = min(own_names) if own_names else compound.tag
    return Selector(tuple(compounds[::-1]), key, frozenset(names), specificity, is_certain)


def _read_compound(tokens: list[str], is_child: bool) -> tuple[Compound, list[str], int, bool] | None:
    """Return what tokens ask of one element, its classes and id, their specificity, and whether all can be checked."""
    classes: list[str] = []
    attributes: list[tuple[str, str | None]] = []
    names: list[str] = []
    tag, specificity, is_exact = "", 0, bool(tokens)
    for place, token in enumerate(tokens):
        sign, name = token[0], unescaped(token[1:])
        if sign == ".":
            if not name or token[1:].removeprefix("-")[:1].isdigit():
                return None  # browsers ignore an invalid class, such as ".1"
            classes.append(name)
            names.append(f".{name}")
            specificity += _CLASS_WEIGHT
        elif sign == "#" and name:
            attributes.append(("id", name))
            names.append(f"#{name}")
            specificity += _ID_WEIGHT
        elif sign == ":":
            if (pseudo := f":{name.lower()}") in _PSEUDO_ELEMENTS or name.startswith(":"):
                return None
            tag, is_exact = _TAG_OF_PSEUDO_CLASS.get(pseudo, tag), is_exact and pseudo in _TAG_OF_PSEUDO_CLASS
            specificity += _CLASS_WEIGHT
        elif test := sign == "[" and _ATTRIBUTE_TEST.match(token):
            attribute, is_alone, quoted, value = test.groups()
            value = quoted[1:-1] if quoted else value
            attributes.append((unescaped(attribute).lower(), value and unescaped(value)))
            names += names_in(dict(attributes[-1:]))
            is_exact = is_exact and bool(is_alone or value is not None)
            specificity += _CLASS_WEIGHT
        elif sign.isalpha() or sign in "_\\" or not sign.isascii():
            tag, is_exact = unescaped(token).lower(), is_exact and not place
            specificity += 1
        else:
            is_exact = is_exact and token == "*" and not place
    return Compound(tag, frozenset(classes), tuple(attributes), is_child), names, specificity, is_exact


def names_in(attributes: Mapping[str, str | None]) -> list[str]:
    """List an element's classes and id, as `.class` and `#id`."""
    names = ["." + name for name in classes.split()] if (classes := attributes.get("class")) else []
    return [*names, f"#{name}"] if (name := attributes.get("id")) else names
