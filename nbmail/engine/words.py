"""Text to words, with the common disguises taken off."""

import re
import unicodedata

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
# Thai, Lao, Myanmar and Khmer are written without spaces too.
UNSPACED = CJK + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# `\w` leaves out the vowel signs of the Indic scripts.
_SIGNS = "\u0900-\u0963\u0966-\u0dff"

_INVISIBLE = re.compile(
    "[\u00ad\u0300-\u036f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТУХІЈЅαικνορυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeopcyxijsdhlqwABEKMHOPCTYXIJSaikvopuxABEZHIKMNOPTYX"
)
_GREEK_OR_CYRILLIC = re.compile("[\u0370-\u052f]")
_HOLDS_GREEK_OR_CYRILLIC = re.compile("\\b[^\\W\u0370-\u052f]*+[\u0370-\u052f]\\w*+")
_LATIN = re.compile("[a-zA-Z]")
_WORD_OR_CHARACTER = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{_SIGNS}])++|[^\w\s\x00-\x7f]|[$!%]")
_ASCII_WORDS = bytes(
    ord(chr(code).lower()) if code < 128 and (chr(code).isalnum() or chr(code) in "$!%") else 32 for code in range(256)
)


def undisguise(text: str) -> str:
    """Fold full-width and styled letters, drop invisible ones, and mend words of mixed alphabets."""
    if text.isascii():
        return text
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    if not _GREEK_OR_CYRILLIC.search(text):
        return text
    mostly_latin = 2 * len(_GREEK_OR_CYRILLIC.findall(text)) < len(_LATIN.findall(text))

    def mend(word: re.Match[str]) -> str:
        latin = word[0].translate(_LOOK_ALIKES)
        return latin if (mostly_latin or _LATIN.search(word[0])) and not _GREEK_OR_CYRILLIC.search(latin) else word[0]

    return _HOLDS_GREEK_OR_CYRILLIC.sub(mend, text)


def split_words(text: str) -> list[bytes]:
    """Lower-case words in UTF-8. In scripts without spaces, each character is a word."""
    text = undisguise(text)
    if text.isascii():
        spaced = text.encode().translate(_ASCII_WORDS)
        return spaced.replace(b"!", b" ! ").replace(b"$", b" $ ").replace(b"%", b" % ").split()
    return " ".join(_WORD_OR_CHARACTER.findall(text.lower())).encode(errors="replace").split()
