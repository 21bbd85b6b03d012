"""Read the properties in a style attribute or in the body of a rule."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from nbmail.mail.styles.colours import parse_colour
from nbmail.mail.styles.syntax import PLAIN_BLOCK, Node, parse_css, text_of

Style = dict[str, str]
"""Maps CSS properties to their values. Both are in lower case."""

LONGEST_CACHED = 2000
_LENGTH = re.compile(r"(-?(?:\d{1,6}(?:\.\d*+)?|\.\d++))\s*+([a-z%]*+)")
_PIXELS_IN = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16, "ex": 8}
_WORD = re.compile(r"[^\s(]++(?:\([^()]*+\))?")
_SIZE_IN_FONT = re.compile(r"(?<![\w./-])(?:0(?![\w.])|[\d.]++(?:px|pt|r?em|%)|(?:x+-)?(?:small|large)|medium)")
_SIMPLE_WORD = r"(?>[a-z][a-z-]*|#[\da-f]{3,8}|-?\d{1,9}(?:\.\d{1,9})?(?:px|pt|r?em|%)?)"
_SIMPLE_DECLARATION = re.compile(
    rf"(?ai)(?P<name>-?[a-z][a-z-]*+) *: *(?P<value>{_SIMPLE_WORD}(?:,? {_SIMPLE_WORD})*)(?P<important> *!important)?"
)
"""Matches a declaration of plain words, colours and lengths, which the parser would give back as it is."""


class Declared(NamedTuple):
    """The properties of one block. They are shared, and must not be changed."""

    normal: Style
    important: Style

    @property
    def text(self) -> str:
        """The properties as CSS without comments, shorthands or needless escapes."""
        return ";".join(f"{name}:{value}" for style in self for name, value in style.items())


def read_declarations(text: str) -> Declared:
    """Return the properties in a style attribute, or in the body of a rule."""
    return _read_cached(text) if len(text) <= LONGEST_CACHED else _read(text)


@functools.lru_cache(maxsize=2048)  # a page repeats a few styles many times
def _read_cached(text: str) -> Declared:
    if not PLAIN_BLOCK.fullmatch(text):
        return _read(text)
    # Styles that differ still share most of their declarations, so each is parsed and cached by itself.
    declared = Declared({}, {})
    for normal, important in map(_read_declaration, filter(None, map(str.strip, text.split(";")))):
        declared.normal.update(normal)
        declared.important.update(important)
    return declared


def _read(text: str) -> Declared:
    return declared_in(parse_css(text))


@functools.lru_cache(maxsize=4096)
def _read_declaration(text: str) -> Declared:
    if not (simple := _SIMPLE_DECLARATION.fullmatch(text)):
        return _read(text)
    style = _expanded(simple["name"].lower(), simple["value"].lower())
    return Declared({}, style) if simple["important"] else Declared(style, {})


def declared_in(nodes: Iterable[Node]) -> Declared:
    """Collect the properties of a parsed block."""
    declared = Declared({}, {})
    for node in nodes:
        if node.type == "declaration" and (value := text_of(node.value)):
            (declared.important if node.important else declared.normal).update(_expanded(node.lower_name, value))
    return declared


def pixels(value: str, em: float = 16) -> float | None:
    """Convert a length to pixels, or return None for a percentage or anything else."""
    if not (found := _LENGTH.fullmatch(value)):
        return None
    unit = em if found[2] == "em" else _PIXELS_IN.get(found[2])
    return None if unit is None else float(found[1]) * unit


def percentage(value: str) -> float | None:
    found = _LENGTH.fullmatch(value)
    return float(found[1]) if found and found[2] == "%" else None


def side(style: Style, box: str, name: str) -> float | None:
    """Return one side of the "margin" or the "padding" in pixels, if it is given."""
    if own := style.get(f"{box}-{name}"):
        return pixels(own)
    if not (values := style.get(box, "").split()[:4]):
        return None
    top, right, bottom, left = [*values, values[1]] if len(values) == 3 else (values * 4)[:4]
    return pixels({"top": top, "right": right, "bottom": bottom, "left": left}[name])


def _expanded(name: str, value: str) -> Style:
    """Return the properties that a declaration sets. The shorthands `background` and `font` set several."""
    if name == "background":
        return _expand_background(value)
    return _expand_font(value) if name == "font" else {name: value}


def _expand_background(value: str) -> Style:
    words = _WORD.findall(value[:500])
    colour = next((word for word in words if word != "none" and parse_colour(word)), None)
    has_picture = "url(" in value or "gradient(" in value
    return {
        "background-color": colour or ("none" if has_picture else value),
        "background-image": "picture" if has_picture else "none",
    }


def _expand_font(value: str) -> Style:
    if not (size := _SIZE_IN_FONT.search(value[:200])):
        return {"font-size": value}
    before = value[: size.start()].split()
    return {
        "font-size": size[0],
        "font-weight": next((word for word in before if word == "bold" or word.isdigit()), "normal"),
        "font-style": "italic" if "italic" in before else "normal",
        "font-family": value[size.end() :],
    }
