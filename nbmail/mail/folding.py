"""Fold case, accents and vowel marks away by Unicode's own tables, so that a word is found as people type it."""

import functools
import re
import unicodedata

from nbmail.patterns import regex

# Letters such as ł, ø and œ have no decomposition, but their names say what they are made of.
_LATIN_NAME = regex(r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]{1,2})(?: WITH .*| BAR)?")
_ACCENT_CLASSES = frozenset([1, *range(10, 37), *range(200, 256)])
"""The combining classes of accents, and of Hebrew, Arabic and Syriac vowels. Other marks spell a different word."""
_EXCEPTIONS = {
    "й": "й",  # a letter of its own
    "Й": "й",
    "\N{ARABIC TATWEEL}": "",  # it only stretches a word
    "\N{ARABIC LETTER ALEF WASLA}": "\N{ARABIC LETTER ALEF}",
}
_NOT_ASCII = regex(r"[^\x00-\x7f]+")
_ALPHABETIC = "0-9a-z\u0370-\u052f"
_MAY_BE_STRAY_MARK = regex(f"[^\\w\x00-\u02ff\u2000-\u206f](?<=[{_ALPHABETIC}].)")
"""Finds all that `_stray_marks` does, and more. That pattern takes long to make, and few texts need it."""


class _FoldedLetters(dict[int, str]):
    """A table for `str.translate` that works out each letter at its first use."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        self[code] = _EXCEPTIONS[letter] if letter in _EXCEPTIONS else _folded_letter(letter)
        return self[code]


_LETTERS = _FoldedLetters()


def fold(text: str) -> str:
    """Return the text in lower case, and without the marks that people leave out when they type."""
    if text.isascii():
        return text.lower()
    folded = _NOT_ASCII.sub(lambda run: run[0].translate(_LETTERS), text).lower()
    return _stray_marks().sub("", folded) if _MAY_BE_STRAY_MARK.search(folded) else folded


def _folded_letter(letter: str) -> str:
    pieces = (one for one in unicodedata.normalize("NFKD", letter) if unicodedata.combining(one) not in _ACCENT_CLASSES)
    return "".join(map(_plain_latin, unicodedata.normalize("NFC", "".join(pieces).casefold())))


def _plain_latin(letter: str) -> str:
    found = _LATIN_NAME.fullmatch(unicodedata.name(letter, ""))
    return found[1].lower() if found else letter


@functools.cache
def _stray_marks() -> re.Pattern[str]:
    """Match the marks of other scripts on Latin, Greek and Cyrillic letters, where they only disguise a word."""
    marks = "".join(one for one in map(chr, range(0x300, 0x10000)) if unicodedata.category(one).startswith("M"))
    return re.compile(f"[{marks}](?<=[{_ALPHABETIC}].)[{marks}]*+")
