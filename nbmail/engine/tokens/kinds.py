"""The broad kind of a message, as one number: its script, whether it was delivered, and its sender's standing."""

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.mail.standing import Standing

SCRIPT_MASK, DELIVERED = 0x1F, 0x20
_STANDING_SHIFT = 6
STANDING_MASK = 7 << _STANDING_SHIFT
KINDS = 8 << _STANDING_SHIFT

# (first code point, script); a range lasts until the next one. None is no letter.
_RANGES = [
    (0, None), (0x41, "Latin"), (0x5B, None), (0x61, "Latin"), (0x7B, None), (0xC0, "Latin"), (0x2B0, None),
    (0x370, "Greek"), (0x400, "Cyrillic"), (0x530, "Armenian"), (0x590, "Hebrew"), (0x600, "Arabic"),
    (0x780, "other"), (0x900, "Devanagari"), (0x980, "Bengali"), (0xA00, "Gurmukhi"), (0xA80, "Gujarati"),
    (0xB00, "other"), (0xB80, "Tamil"), (0xC00, "Telugu"), (0xC80, "Kannada"), (0xD00, "Malayalam"),
    (0xD80, "other"), (0xE00, "Thai"), (0xE80, "other"), (0x10A0, "Georgian"), (0x1100, "Korean"),
    (0x1200, "other"), (0x1E00, "Latin"), (0x1F00, "Greek"), (0x2000, None), (0x3040, "Japanese"),
    (0x3100, None), (0x3400, "Chinese"), (0xA000, "other"), (0xAC00, "Korean"), (0xD800, None),
]  # fmt: skip
SCRIPTS = list(dict.fromkeys(name for _, name in _RANGES if name))
NAMED_SCRIPTS = [script for script in SCRIPTS if script != "other"]
_SCRIPT_OF_CODE = np.repeat(
    np.array([SCRIPTS.index(name) if name else len(SCRIPTS) for _, name in _RANGES], np.uint8),
    np.ediff1d([first for first, _ in _RANGES], to_end=1),
)
"""Its last entry stands for all higher code points."""
_CHINESE, _JAPANESE, _KOREAN = map(SCRIPTS.index, ("Chinese", "Japanese", "Korean"))
_SAMPLE = 1000
"""This many characters, spread over a text, are enough to tell its main script."""


def kind_of(text: str, was_delivered: bool, standing: Standing = Standing.LETTER) -> int:
    return _script_of(text) | DELIVERED * was_delivered | standing << _STANDING_SHIFT


def standings_of(kinds: Ints) -> Ints:
    return kinds >> _STANDING_SHIFT


def _script_of(text: str) -> int:
    if text.isascii():
        return 0
    sample = text[:: len(text) // _SAMPLE + 1]
    codes = np.frombuffer(sample.encode("utf-32-le", "replace"), "<u4")
    letters = np.bincount(_SCRIPT_OF_CODE.take(codes, mode="clip"), minlength=len(SCRIPTS)).tolist()[: len(SCRIPTS)]
    if 5 * letters[_JAPANESE] > letters[_CHINESE]:
        letters[_JAPANESE] += letters[_CHINESE]
    for script in (_CHINESE, _JAPANESE, _KOREAN):
        letters[script] *= 3  # a character says about as much as three letters
    letters[0] //= 12  # addresses and product names are Latin in any language
    return int(letters.index(max(letters)))
