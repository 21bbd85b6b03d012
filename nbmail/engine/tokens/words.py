"""Split text into words, and take off the disguises that spam commonly uses."""

import re
import unicodedata

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
# Thai, Lao, Myanmar and Khmer are written without spaces too.
UNSPACED = CJK + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# `\w` leaves out the vowel signs of the Indic scripts.
_SIGNS = "\u0900-\u0963\u0966-\u0dff"

# Wide classes are slow to compile and the filter seldom needs them, so `re` compiles these on first use.
_INVISIBLE = (
    "[\u00ad\u0300-\u036f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТУХІЈЅαικνορυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeopcyxijsdhlqwABEKMHOPCTYXIJSaikvopuxABEZHIKMNOPTYX"
)
_GREEK_OR_CYRILLIC = re.compile("[\u0370-\u052f]")
_HOLDS_GREEK_OR_CYRILLIC = "\\b[^\\W\u0370-\u052f]*+[\u0370-\u052f]\\w*+"
_LATIN = re.compile("[a-zA-Z]")
# Normalising is slow, so the common letters that it would not change are passed over.
_UNCOMMON = "[^\x00-\x7f\u00c0-\u0131\u0400-\u045f\u3041-\u3096\u30a1-\u30fa\u4e00-\u9fff\uac00-\ud7a3]"
_MAY_FOLD = f"{_UNCOMMON}+"
# It is also quadratic in a run of combining marks, unless an invisible joiner breaks the run (UAX #15).
_LONG_RUN = f"{_UNCOMMON}{_UNCOMMON}{{63}}"
_STANDS_ALONE = rf"[^\x00-\x7f](?:(?<=[{UNSPACED}])[{UNSPACED}]*+|(?<![\w{_SIGNS}]))"
_ASCII = bytes(range(128))
_WORD_BYTES = bytes(
    code if code > 127 else ord(chr(code).lower()) if chr(code).isalnum() or chr(code) in "$!%" else 32
    for code in range(256)
)


def undisguise(text: str) -> str:
    """Fold full-width and styled letters, drop invisible ones, and mend words of mixed alphabets."""
    if text.isascii():
        return text
    text = text.replace("\xa0", " ")
    unusual = _without_ascii(text)  # mostly a few quotes and dashes, which are quicker to check than the whole text
    if re.search(_INVISIBLE, unusual) or not unicodedata.is_normalized("NFKC", unusual):
        text = re.sub(_LONG_RUN, "\\g<0>\u034f", text)
        text = re.sub(_MAY_FOLD, lambda run: _fold(run[0]), unicodedata.normalize("NFC", text))
        unusual = _without_ascii(text)
    if not _GREEK_OR_CYRILLIC.search(unusual):
        return text
    mostly_latin = 2 * len(_GREEK_OR_CYRILLIC.findall(text, 0, 5000)) < len(_LATIN.findall(text, 0, 5000))

    def mend(word: re.Match[str]) -> str:
        latin = word[0].translate(_LOOK_ALIKES)
        return latin if (mostly_latin or _LATIN.search(word[0])) and not _GREEK_OR_CYRILLIC.search(latin) else word[0]

    return re.sub(_HOLDS_GREEK_OR_CYRILLIC, mend, text)


def spaced_words(text: str) -> bytes:
    """Give lower-case words in UTF-8, parted by spaces. In scripts without spaces, each character is a word."""
    if not text.isascii():
        text = re.sub(_STANDS_ALONE, lambda run: f" {' '.join(run[0])} ", text.lower())
    words = text.encode(errors="replace").translate(_WORD_BYTES)
    return words.replace(b"!", b" ! ").replace(b"$", b" $ ").replace(b"%", b" % ")


def _without_ascii(text: str) -> str:
    return text.encode(errors="replace").translate(None, _ASCII).decode()


def _fold(run: str) -> str:
    return re.sub(_INVISIBLE, "", unicodedata.normalize("NFKC", run))
