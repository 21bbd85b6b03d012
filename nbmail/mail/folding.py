"""Fold case, accents and vowel marks away by Unicode's own tables, so that a word is found as people type it."""

import functools
import re
import unicodedata

from nbmail.mail.text import beyond_ascii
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
_NOT_ASCII = regex(r"[^\x00-\x7f](?>[\x00-\x7f]{0,4}+[^\x00-\x7f]++)*+")
"""Matches a run of other characters, with the spaces and commas inside it, since a match for each word is slow."""
_ALPHABETIC = "0-9a-z\u0370-\u052f"
_MAY_BE_MARK = regex(r"[^\w\x00-\u02ff\u2000-\u206f\u2100-\u2bff\u3000-\u3029\U00010000-\U0010ffff]")
"""Finds each mark of `_stray_marks`, but no common punctuation or emoji. That pattern takes long to make."""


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
    unusual = beyond_ascii(text.encode(errors="replace"))
    if (folded := unusual.translate(_LETTERS)) != unusual:
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_LETTERS), text)
    return _stray_marks().sub("", text.lower()) if _MAY_BE_MARK.search(folded) else text.lower()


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
