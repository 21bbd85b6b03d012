"""Read the properties in a style attribute or in the body of a rule."""

from typing import NamedTuple

from nbmail.mail.memo import remembered
from nbmail.mail.styles.colours import parse_colour
from nbmail.mail.styles.syntax import WHITE_SPACE, split_at_semicolons, without_needless_escapes
from nbmail.patterns import regex

Style = dict[str, str]
"""Maps CSS properties to their values. Both are in lower case."""

_LONGEST_RECURRING = 1000
_LENGTH = regex(r"(-?(?:\d{1,6}(?:\.\d*+)?|\.\d++))\s*+([a-z%]*+)")
_PIXELS_IN = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16, "ex": 8}
_WORD = regex(r"[^\s(]++(?:\([^()]*+\))?")
_SIZE_IN_FONT = regex(r"(?<![\w./-])(?:0(?![\w.])|[\d.]++(?:px|pt|r?em|%)|(?:x+-)?(?:small|large)|medium)")


class Declared(NamedTuple):
    """The properties of one block. They are shared, and must not be changed."""

    normal: Style
    important: Style

    @property
    def text(self) -> str:
        """The properties as CSS without comments, shorthands or needless escapes."""
        return ";".join(f"{name}:{value}" for style in self for name, value in style.items())


def _read(text: str) -> Declared:
    normal: Style = {}
    important: Style = {}
    for declaration in split_at_semicolons(text.lower()):
        plain = without_needless_escapes(declaration).lower() if "\\" in declaration else declaration
        name, _, value = plain.partition(":")
        style = normal
        if "!" in value:
            before, _, priority = value.rpartition("!")
            if priority.strip(WHITE_SPACE) == "important":
                style, value = important, before
        if not (value := value.strip(WHITE_SPACE)):
            continue
        if (name := name.strip(WHITE_SPACE)) in _SHORTHANDS:
            style.update(_SHORTHANDS[name](value))
        else:
            style[name] = value
    return Declared(normal, important)


read_declarations = remembered(_read, only_if=lambda text: len(text) <= _LONGEST_RECURRING)
"""Return the properties in a style attribute, or in the body of a rule."""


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


_SHORTHANDS = {"background": _expand_background, "font": _expand_font}
