"""Read a date that breaks the standard. Python parses it, once the forms that it misreads are rewritten."""

import re
import unicodedata
from email.utils import parsedate_tz

from nbmail.mail.date_names import MONTHS, OFFSET_OF_ZONE, DateFields, month_named
from nbmail.mail.east_asian_dates import in_western_form
from nbmail.mail.text import decode_header
from nbmail.patterns import regex

_YEAR_FIRST = regex(r"^(\d{4})[-/.](0?[1-9]|1[0-2])[-/.](\d\d?)T?")
_WITH_DOTS = regex(r"^\D*(\d\d?)\. ?(0?[1-9]|1[0-2])\. ?(\d{4}),?")  # no country puts the month first here
_DAY_FIRST = regex(r"\D*(?P<day>\d\d?)[.O]?[ /-]?(?:DE )?(?P<month>[^\W\d]{3,}+)\.?[ ,/-]*(?:DEL? )?")
_MONTH_FIRST = regex(r"\D*?(?P<month>[^\W\d]{3,}+)\.? (?P<day>\d\d?),? ")
_LONG_ZONE = regex(r"\b(?:(MET DST|CET DST|(?:MITTEL|WEST)EUROPAISCHE SOMMERZEIT)|(?:MITTEL|WEST)EUROPAISCHE \w*ZEIT)")
"""Windows calls Germany's zone Western European."""
_DOTTED_HALF = regex(r"(?<=[\d ][AP])\. ?M\.")
_OFFSET = regex(r"(:\d\d?)(?:\.\d+)? ?(?:GMT|UTC?)? ?([+-])(\d\d?)[:-]?(\d\d)?\b")
_NOISE = regex(r"\(.*?\)|\b(?:AT|UM|UHR|A LAS?|A|AS|ALLE|ORE|OM|KL|Г)\b\.?|(?<![A-Z])[AP]M\b|(?<=:\d\d:\d\d)\.\d+")


def fields_of(value: bytes, charset: bytes) -> DateFields | None:
    text = in_western_form(_DOTTED_HALF.sub("M", _in_plain_capitals(value, charset)))
    if not (fields := parsedate_tz(_in_standard_form(text))):
        return None
    year, month, day, hour, minute, second = fields[:6]
    if year < 1000:  # mailers with the year 2000 bug wrote 102 for 2002; see RFC 5322, section 4.3
        year += 1900
    if half := re.search(r"\d ?([AP])M\b", text):
        hour = hour % 12 + 12 * (half[1] == "P")
    return year, month, day, hour, minute, second, fields[9] or 0


def _in_plain_capitals(value: bytes, charset: bytes) -> str:
    """Decode a date, and write it in capitals without accents."""
    text = unicodedata.normalize("NFKD", decode_header(value, charset).upper())
    return unicodedata.normalize("NFC", "".join(letter for letter in text if not unicodedata.combining(letter)))


def _in_standard_form(text: str) -> str:
    """Rewrite nonstandard dates: ISO 8601, "Sept.", "Okt", "+05:30", "GMT+8", "CET", or a day without a time."""
    text = _YEAR_FIRST.sub(lambda date: f"{date[3]} {MONTHS[int(date[2]) - 1]} {date[1]} ", text)
    text = _WITH_DOTS.sub(lambda date: f"{date[1]} {MONTHS[int(date[2]) - 1]} {date[3]} ", text)
    for form in (_DAY_FIRST, _MONTH_FIRST):
        if (date := form.match(text)) and (month := month_named(date["month"])):
            text = f"{date['day']} {month} {text[date.end() :]}"
            break
    text = _LONG_ZONE.sub(lambda zone: "CEST" if zone[1] else "CET", text)
    text = " ".join(OFFSET_OF_ZONE.get(word, word) for word in _NOISE.sub(" ", text).split())
    text = _OFFSET.sub(lambda zone: f"{zone[1]} {zone[2]}{zone[3]:0>2}{zone[4] or '00'}", text)
    return text.removesuffix("Z") if ":" in text else f"{text} 00:00"
