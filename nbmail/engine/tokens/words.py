"""Split text into words, and take off the disguises that spam commonly uses."""

import functools
import re
import sys
import unicodedata

import numpy as np

from nbmail.engine.arrays import Bools, Ids
from nbmail.mail.text import beyond_ascii
from nbmail.patterns import regex

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
# Thai, Lao, Myanmar and Khmer are written without spaces too.
UNSPACED = CJK + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# `\w` leaves out the vowel signs of the Indic scripts.
_SIGNS = "\u0900-\u0963\u0966-\u0dff"

_INVISIBLE = regex(
    "[\u00ad\u0300-\u036f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
_LOOK_LATIN = "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТУХІЈЅαικνορυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"
_TO_LATIN = str.maketrans(_LOOK_LATIN, "aeopcyxijsdhlqwABEKMHOPCTYXIJSaikvopuxABEZHIKMNOPTYX")
_GREEK_OR_CYRILLIC = regex("[\u0370-\u052f]")
_GREEK_OR_CYRILLIC_RUN = regex("[\u0370-\u052f]+")
_UNLIKE_LATIN = "".join(letter for letter in map(chr, range(0x370, 0x530)) if letter not in _LOOK_LATIN)
_UP_TO_LOOK_ALIKE = regex(
    rf"((?>[^\u0370-\u052f]++|(?:[^\W{_UNLIKE_LATIN}]++(?=\w))?[{_UNLIKE_LATIN}]\w*+)*+)([\u0370-\u052f]\w*+|\Z)"
)
"""Matches text with ordinary words, and then the end of a word in which each Greek or Cyrillic letter looks Latin."""
_LATIN_BEFORE = regex(r"[a-zA-Z]\w*+\Z")
_LONGEST_WORD = 40
_LATIN = regex("[a-zA-Z]")
_NOT_LATIN = bytes(code for code in range(256) if not bytes([code]).isalpha())
# Normalising is slow, so the common letters that it would not change are passed over.
_UNCOMMON = "[^\x00-\x7f\u00c0-\u0131\u0400-\u045f\u3041-\u3096\u30a1-\u30fa\u4e00-\u9fff\uac00-\ud7a3\ufffd]"
# It is also quadratic in a run of combining marks, so a long run is cut.
_LONGEST_RUN = 63
_MAY_FOLD = regex(f"({_UNCOMMON}{_UNCOMMON}{{0,{_LONGEST_RUN}}})")
_MARK = "[\u0300-\u036f\u1160-\u11ff\u3099\u309a]"
"""Matches what can join a common letter: an accent, the rest of a Korean syllable, or a Japanese voicing mark."""
_MARKS = regex(f"({_MARK}{_MARK}{{0,{_LONGEST_RUN}}})")
_JOINS_LETTERS = regex(rf"[\w{_SIGNS}](?<![{UNSPACED}])")
_QUOTED_FROM = regex(r">(?<!>>)>*+From ")
_SIGNS_THAT_ARE_WORDS = b"!", b"$", b"%"
_WORD_BYTES = bytes(
    code if code > 127 or byte in _SIGNS_THAT_ARE_WORDS else byte.lower()[0] if byte.isalnum() else 32
    for code, byte in ((code, bytes([code])) for code in range(256))
)
_NOT_MET, _IN_WORD, _ALONE = range(3)
_PLACES = np.zeros(sys.maxunicode + 1, np.uint8)
"""How each character stands in a text. It is filled in as they are met."""


def undisguise(text: str) -> str:
    """Fold full-width and styled letters, drop invisible ones, and mend words of mixed alphabets."""
    if text.isascii():
        return text
    text = text.replace("\xa0", " ")
    unusual = beyond_ascii(text.encode(errors="replace"))
    if _INVISIBLE.search(unusual) or not unicodedata.is_normalized("NFKC", unusual):
        pieces = _MAY_FOLD.split(_composed(text) if _MARKS.search(unusual) else text)
        pieces[1::2] = folded = list(map(_fold, pieces[1::2]))
        text, unusual = "".join(pieces), "".join([unusual, *folded])
    return _in_one_alphabet(text) if _GREEK_OR_CYRILLIC.search(unusual) else text


def unquoted(text: str) -> str:
    """Take an mbox's ">From " quoting off, since copies that share an identity must share their tokens."""
    return (_QUOTED_FROM.sub("From ", text) if ">" in text and ">From" in text else text).strip()


def prose(text: str) -> bytes:
    """Give a text in lower case and UTF-8, with spaces in place of ASCII's punctuation. `set_apart` does the rest."""
    data = text.encode(errors="replace")
    if not text.isascii() and (unusual := beyond_ascii(data)) != unusual.lower():
        data = text.lower().encode(errors="replace")  # this is slow, and the table lowers ASCII's letters
    return data.translate(_WORD_BYTES)


def set_apart(text: bytes) -> bytes:
    """Put spaces around each character that is a word by itself: a symbol, or a letter of a script without spaces."""
    for sign in _SIGNS_THAT_ARE_WORDS:
        text = text.replace(sign, b" %s " % sign)
    if text.isascii():
        return text
    codes = np.frombuffer(text, np.uint8)
    characters = np.frombuffer(beyond_ascii(text).encode("utf-32-le"), "<u4")
    is_alone = _stand_alone(characters)
    starts, characters = (codes >= 0xC0).nonzero()[0].compress(is_alone), characters.compress(is_alone)
    ends = starts + 2 + (characters > 0x7FF) + (characters > 0xFFFF)
    spaces = np.column_stack([starts, ends]).ravel() + np.arange(2 * len(starts))
    spaced = np.zeros(len(codes) + len(spaces), np.uint8)
    spaced[spaces] = ord(" ")
    spaced[spaced == 0] = codes
    return spaced.tobytes()


def _stand_alone(characters: Ids) -> Bools:
    places = _PLACES.take(characters)
    if not places.all():
        for code in set(characters.compress(places == _NOT_MET).tolist()):
            _PLACES[code] = _IN_WORD if _JOINS_LETTERS.match(chr(code)) else _ALONE
        places = _PLACES.take(characters)
    return np.asarray(places == _ALONE)


def _in_one_alphabet(text: str) -> str:
    """Write in Latin letters the words whose Greek or Cyrillic ones only look like them, if Latin is around."""
    opening = text[:5000]
    latin_letters = len(opening.encode(errors="replace").translate(None, _NOT_LATIN))
    is_mostly_latin = 2 * sum(map(len, _GREEK_OR_CYRILLIC_RUN.findall(opening))) < latin_letters

    def mend(found: re.Match[str]) -> str:
        rest, start = found[2], found.start(2)
        is_mixed = _LATIN.search(rest) or _LATIN_BEFORE.search(text, max(start - _LONGEST_WORD, 0), start)
        return found[1] + rest.translate(_TO_LATIN) if is_mostly_latin or is_mixed else found[0]

    return _UP_TO_LOOK_ALIKE.sub(mend, text)


def _composed(text: str) -> str:
    """Join each letter with the marks that follow it, where Unicode has one character for both."""
    pieces = _MARKS.split(text)
    for at in range(1, len(pieces), 2):
        before = pieces[at - 1]
        pieces[at - 1], pieces[at] = before[:-1], unicodedata.normalize("NFC", before[-1:] + pieces[at])
    return "".join(pieces)


@functools.lru_cache(maxsize=4096)  # a run is mostly one comma, dash or invisible space
def _fold(run: str) -> str:
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", run))
