"""Turn an element's properties into the look of its text and the setting of its paragraphs."""

from nbmail.mail.page.blocks import BlockSetting, Look
from nbmail.mail.styles.colours import WHITE, Rgb, parse_colour
from nbmail.mail.styles.declarations import Style, percentage, pixels, side

USUAL_SIZE = 15
"""The font size in pixels that relative sizes refer to, if the page sets none."""

_LEAST_QUOTE_INDENT, _MOST_INDENT = 20, 200
_LONGEST_LINK = 2000
_BOLD, _ITALIC, _MONOSPACE = {"font-weight": "bold"}, {"font-style": "italic"}, {"font-family": "monospace"}
_HEADINGS = {"h1": "2em", "h2": "1.5em", "h3": "1.17em", "h4": "1em", "h5": ".83em", "h6": ".67em"}
_SPACED = {"margin": "12px 0"}
_INDENTED = {"margin": "8px 0 8px 24px"}
STYLE_OF_TAG: dict[str, Style] = {
    **{tag: {"font-size": size, **_BOLD, **_SPACED} for tag, size in _HEADINGS.items()},
    **dict.fromkeys(("b", "strong"), _BOLD),
    **dict.fromkeys(("i", "em", "cite", "address", "var"), _ITALIC),
    **dict.fromkeys(("code", "tt", "kbd", "samp"), _MONOSPACE),
    **{tag: {"text-decoration": "underline"} for tag in ("u", "ins")},
    **{tag: {"text-decoration": "line-through"} for tag in ("s", "strike", "del")},
    **dict.fromkeys(("blockquote", "dd"), _INDENTED),
    **{tag: {"margin": "8px 0", "padding": "0 0 0 20px"} for tag in ("ul", "ol")},
    "p": _SPACED,
    "pre": {"white-space": "pre", **_MONOSPACE, **_SPACED},
    "th": _BOLD,
    "small": {"font-size": "smaller"},
    "big": {"font-size": "larger"},
    "sub": {"vertical-align": "sub"},
    "sup": {"vertical-align": "super"},
    "mark": {"background-color": "#ffff00"},
    "center": {"text-align": "center"},
    "caption": {"text-align": "center"},
}
"""The default style that a browser gives each tag."""
_NAMED_SIZES = {
    "xx-small": "9px",
    "x-small": "10px",
    "small": "13px",
    "medium": "16px",
    "large": "18px",
    "x-large": "24px",
    "xx-large": "32px",
    "xxx-large": "48px",
    "smaller": ".83em",
    "larger": "1.2em",
}
_ALIGNS = {"left": "left", "right": "right", "center": "center", "middle": "center", "justify": "", "start": ""}
_FAMILIES = {"monospace": ("monospace", "courier", "consolas"), "": ("sans", "arial"), "serif": ("serif", "times")}


def look_within(outer: Look, tag: str, attributes: dict[str, str | None], style: Style) -> Look:
    """Return the look of the text inside an element."""
    look = outer
    if tag == "a" and (link := (attributes.get("href") or "").strip()[:_LONGEST_LINK]):
        look = look._replace(link=link, line="underline", colour=look.colour if "color" in style else None)
    elif tag == "table":
        look = look._replace(line="")
    if not style:
        return look
    colour, weight = parse_colour(style.get("color", "")), style.get("font-weight", "inherit")
    decoration = style.get("text-decoration", "inherit")
    return look._replace(
        size=_size(style.get("font-size", ""), look.size),
        colour=colour.over(look.background or WHITE) if colour else look.colour,
        background=_background(style, look.background),
        family=_family(style.get("font-family", ""), look.family),
        is_bold=look.is_bold if weight == "inherit" else weight.startswith(("bold", "6", "7", "8", "9")),
        is_italic=style["font-style"] in ("italic", "oblique") if "font-style" in style else look.is_italic,
        line=look.line if decoration == "inherit" else _line(decoration),
        shift=shift if (shift := style.get("vertical-align")) in ("sub", "super") else look.shift,
    )


def setting_within(
    outer: BlockSetting, look: Look, tag: str, attributes: dict[str, str | None], style: Style
) -> BlockSetting:
    """Return the setting of the paragraphs inside a block."""
    direction = style.get("direction") or (attributes.get("dir") or "").lower()
    is_right_to_left = {"rtl": True, "ltr": False, "auto": None}.get(direction, outer.is_right_to_left)
    align, indent = outer.align, outer.indent
    if tag == "table":
        align = ""  # what centres a table does not centre its text
    elif tag in ("td", "th"):
        align, indent = "center" if tag == "th" else align, 0
    elif tag in ("blockquote", "dd", "ul", "ol", "p") or look.background == outer.background:
        room = sum(max(side(style, box, "left") or 0, 0) for box in ("margin", "padding"))
        room = max(room, _LEAST_QUOTE_INDENT) if tag == "blockquote" else 0 if tag == "body" else room
        indent = min(indent + int(min(room, 40)), _MOST_INDENT)
    named = style.get("text-align") or ("" if tag == "table" else attributes.get("align") or "").strip().lower()
    return BlockSetting(look.background, _ALIGNS.get(named.removeprefix("-webkit-"), align), indent, is_right_to_left)


def gap_at(style: Style, edge: str) -> int:
    """Return the pixels that a block leaves free at its "top" or "bottom"."""
    return int(sum(max(side(style, box, edge) or 0, 0) for box in ("margin", "padding"))) if style else 0


def _size(value: str, outer: float | None) -> float | None:
    if not value:
        return outer
    value, em = _NAMED_SIZES.get(value, value), outer or USUAL_SIZE
    size = pixels(value, em) if (share := percentage(value)) is None else em * share / 100
    return min(size, 200) if size and size >= 2 else outer


def _background(style: Style, outer: Rgb | None) -> Rgb | None:
    colour = parse_colour(style.get("background-color", ""))
    return colour.over(outer or WHITE) if colour and colour.opacity else outer


def _family(value: str, outer: str) -> str:
    if value in ("", "inherit"):
        return outer
    return next((family for family, signs in _FAMILIES.items() if any(sign in value for sign in signs)), "")


def _line(decoration: str) -> str:
    return next((line for line in ("underline", "line-through") if line in decoration), "")
