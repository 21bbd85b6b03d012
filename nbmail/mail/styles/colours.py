"""Read CSS colours, and measure how well one shows on another."""

import functools
import re
from typing import NamedTuple

from nbmail.mail.memo import remembered
from nbmail.patterns import regex

SAME_COLOUR = 8
"""Channels that differ by no more than this look alike."""

_LONGEST_COLOUR = 69
_HEX = regex(r"#?([0-9a-f]{6}|[0-9a-f]{3})|#([0-9a-f]{8}|[0-9a-f]{4})")
_BYTE = r" *(25[0-5]|2[0-4]\d|1?\d?\d) *"
_RGB = regex(rf"rgb\({_BYTE},{_BYTE},{_BYTE}\)", re.ASCII)
_NAME_OR_FUNCTION = regex(r"[a-z]{3,}|(?:rgb|hsl)a?\([^()]*\)")


class Rgb(NamedTuple):
    """A colour with channels from 0 to 255, and an opacity from 0 to 1."""

    red: int
    green: int
    blue: int
    opacity: float = 1

    @property
    def code(self) -> str:
        return f"#{self.red:02x}{self.green:02x}{self.blue:02x}"

    def over(self, under: "Rgb") -> "Rgb":
        """Return the colour that results from painting this one over an opaque one."""
        if self.opacity == 1:
            return self
        return Rgb(*(round(self[at] * self.opacity + under[at] * (1 - self.opacity)) for at in range(3)))

    def distance(self, other: "Rgb") -> int:
        """Return the largest difference in any channel."""
        return max(abs(self.red - other.red), abs(self.green - other.green), abs(self.blue - other.blue))


WHITE, BLACK, CLEAR = Rgb(255, 255, 255), Rgb(0, 0, 0), Rgb(0, 0, 0, 0)
_COMMON_NAMES = {"white": WHITE, "black": BLACK, "transparent": CLEAR, "none": CLEAR, "inherit": None}


def _read_colour(value: str) -> Rgb | None:
    if len(value) > _LONGEST_COLOUR:
        return None
    if value in _COMMON_NAMES:
        return _COMMON_NAMES[value]
    if found := _HEX.fullmatch(value):
        digits = found[1] or found[2]
        channels = bytes.fromhex(digits if len(digits) > 4 else "".join(digit * 2 for digit in digits))
        return Rgb(channels[0], channels[1], channels[2], channels[3] / 255 if found[2] else 1)
    if found := _RGB.fullmatch(value):
        return Rgb(*map(int, found.groups()))
    if not _NAME_OR_FUNCTION.fullmatch(value):
        return None
    from tinycss2 import color4  # type: ignore[import-untyped]  # most mail has no such colour, and it is slow to load

    try:
        if (colour := color4.parse_color(value)) in (None, "currentcolor"):
            return None
        red, green, blue = (round(255 * min(max(share, 0), 1)) for share in colour.to("srgb")[:3])
    except ValueError:  # a number is out of all range, so this is no colour
        return None
    return Rgb(red, green, blue, colour.alpha)


parse_colour = remembered(_read_colour, only_if=lambda value: len(value) <= _LONGEST_COLOUR)
"""Read a colour that is written in lower case, or return None if it is not one."""


@functools.lru_cache(maxsize=1024)
def luminance(colour: Rgb) -> float:
    """Return how bright a colour looks, from 0 to 1, as WCAG defines it."""
    red, green, blue = (
        share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4
        for share in (channel / 255 for channel in colour[:3])
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def contrast(one: Rgb, other: Rgb) -> float:
    """Return the ratio of two colours' brightness, from 1 for equal ones to 21 for black and white."""
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)
