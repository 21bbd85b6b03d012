"""Fit a message's colours to the reader's theme, so that all of its text can be read."""

import colorsys
import functools
from typing import NamedTuple

from nbmail.mail.styles.colours import BLACK, WHITE, Rgb, contrast, luminance

LEAST_CONTRAST = 3
"""The contrast that WCAG requires for large text. Less would hide text, and more would recolour most buttons."""

_GOOD_CONTRAST = 4.5
_LIGHT, _LIGHT_IF_VIVID = 0.45, 0.7
"""A background with more luminance would glare in the dark theme."""


class Paper(NamedTuple):
    """The colours of the reading pane in the current theme."""

    background: Rgb
    text: Rgb
    link: Rgb
    faint: Rgb
    revealed: Rgb
    """The background of hidden text."""

    @property
    def is_dark(self) -> bool:
        return luminance(self.background) < luminance(self.text)


@functools.lru_cache(maxsize=512)
def background_on(paper: Paper, wanted: Rgb | None) -> Rgb:
    """Return the background to draw. In the dark theme, a light one becomes a dark one of the same hue."""
    if wanted is None:
        return paper.background
    if not paper.is_dark or luminance(wanted) < (_LIGHT_IF_VIVID if _is_vivid(wanted) else _LIGHT):
        return wanted
    # A panel stands out from the dark as far as it did from white.
    palest, shade = min(wanted[:3]), (255 - max(wanted[:3])) // 2
    channels = zip(paper.background[:3], wanted[:3], strict=True)
    return Rgb(*(min(dark + (light - palest) // 3 + shade, 255) for dark, light in channels))


@functools.lru_cache(maxsize=2048)
def ink_on(paper: Paper, wanted: Rgb, background: Rgb) -> Rgb:
    """Return the colour of text: the wanted one if it can be read, or else a lighter or darker one of its hue."""
    is_on_dark = contrast(WHITE, background) > contrast(BLACK, background)
    is_dimmed = paper.is_dark and luminance(background) < 0.08
    if contrast(wanted, background) >= (_GOOD_CONTRAST if is_dimmed else LEAST_CONTRAST):
        return wanted
    hue, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in wanted[:3]))
    if not _is_vivid(wanted):  # mirrored, so that black is as prominent on dark as it was on white
        lightness = min(max(lightness, 1 - lightness), 0.92) if is_on_dark else min(lightness, 1 - lightness)
    while 0 <= lightness <= 1:
        ink = Rgb(*(round(255 * channel) for channel in colorsys.hls_to_rgb(hue, lightness, saturation)))
        if contrast(ink, background) >= _GOOD_CONTRAST:
            return ink
        lightness += 0.04 if is_on_dark else -0.04
    return WHITE if is_on_dark else BLACK


def _is_vivid(colour: Rgb) -> bool:
    return max(colour[:3]) - min(colour[:3]) > 100
