"""Read and write dates. The standard library parses the odd ones, once the forms that it misreads are rewritten."""

import datetime
import re
import unicodedata

from nbmail.mail.date_names import MONTHS, OFFSET_OF_ZONE, month_named
from nbmail.mail.east_asian_dates import in_western_form
from nbmail.mail.text import decode_header

_Fields = tuple[int, int, int, int, int, int, int]
"""A year, month, day, hour, minute and second, and the seconds that its zone is ahead of UTC."""

_EPOCH = datetime.datetime(1970, 1, 1)
_LONGEST_DATE = 200  # a real one is far shorter, even with a comment
_LARGEST_OFFSET = 86400 - 1  # a day or more is garbage, and could leave the calendar
_STANDARD = re.compile(
    rb"(?:[A-Z]{3}, ++)?(\d\d?) (%s) ([12]\d{3}) (\d\d):(\d\d):(\d\d) ([+-])(\d\d)(\d\d)(?: \([A-Z]*\))?"
    % "|".join(MONTHS).encode()
)
_NUMBER_OF_MONTH = {month.encode(): number for number, month in enumerate(MONTHS, 1)}
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](0?[1-9]|1[0-2])[-/.](\d\d?)T?")
_WITH_DOTS = re.compile(r"^\D*(\d\d?)\. ?(0?[1-9]|1[0-2])\. ?(\d{4}),?")  # no country puts the month first here
_DAY_FIRST = re.compile(r"\D*(?P<day>\d\d?)[.O]?[ /-]?(?:DE )?(?P<month>[^\W\d]{3,}+)\.?[ ,/-]*(?:DEL? )?")
_MONTH_FIRST = re.compile(r"\D*?(?P<month>[^\W\d]{3,}+)\.? (?P<day>\d\d?),? ")
_LONG_ZONE = re.compile(
    r"\b(?:(MET DST|CET DST|(?:MITTEL|WEST)EUROPAISCHE SOMMERZEIT)|(?:MITTEL|WEST)EUROPAISCHE \w*ZEIT)"
)
"""Windows calls Germany's zone Western European."""
_DOTTED_HALF = re.compile(r"(?<=[\d ][AP])\. ?M\.")
_OFFSET = re.compile(r"(:\d\d?)(?:\.\d+)? ?(?:GMT|UTC?)? ?([+-])(\d\d?)[:-]?(\d\d)?\b")
_SEPARATOR_DATE = re.compile(
    rb" ([A-Z][a-z]{2}) +(\d\d?) +(\d\d?:\d\d(?::\d\d)?)(?: +(\S+))?? +(\d{4})"
    rb"(?: +([+-]\d{4}|[A-Z]{3,4}))?(?!\S)"
)
_SEPARATOR_DATE_AS_IN_HEADERS = re.compile(rb" \d\d? [A-Z][a-z]{2} \d{4} \d\d?:.*")
_NOISE = re.compile(r"\(.*?\)|\b(?:AT|UM|UHR|A LAS?|A|AS|ALLE|ORE|OM|KL|Г)\b\.?|(?<![A-Z])[AP]M\b|(?<=:\d\d:\d\d)\.\d+")


def parse_date(value: bytes, charset: bytes = b"") -> int | None:
    """Return a date header's time in seconds since 1970, or None. A date with no zone is taken as UTC."""
    value = value[:_LONGEST_DATE]
    try:
        if not (fields := _standard_fields(value) or _other_fields(value, charset)):
            return None
        year, month, day, hour, minute, second, offset = fields
        moment = datetime.datetime(year, month, day, hour, minute, min(second, 59), 0, datetime.UTC)
    except (ValueError, IndexError, OverflowError):  # parsedate_tz itself raises on some garbage
        return None
    return int(moment.timestamp()) - (offset if abs(offset) <= _LARGEST_OFFSET else 0) if 1900 <= year < 3000 else None


def _standard_fields(value: bytes) -> _Fields | None:
    if not (found := _STANDARD.fullmatch(value.strip().upper())):
        return None
    day, month, year, hour, minute, second, sign, hours_ahead, minutes_ahead = found.groups()
    offset = int(sign + hours_ahead) * 3600 + int(sign + minutes_ahead) * 60
    return int(year), _NUMBER_OF_MONTH[month], int(day), int(hour), int(minute), int(second), offset


def _other_fields(value: bytes, charset: bytes) -> _Fields | None:
    from email.utils import parsedate_tz  # slow to import, and the filter needs no date

    text = in_western_form(_DOTTED_HALF.sub("M", _in_plain_capitals(value, charset)))
    if not (fields := parsedate_tz(_in_standard_form(text))):
        return None
    year, month, day, hour, minute, second = fields[:6]
    if year < 1000:  # mailers with the year 2000 bug wrote 102 for 2002; see RFC 5322, section 4.3
        year += 1900
    if half := re.search(r"\d ?([AP])M\b", text):
        hour = hour % 12 + 12 * (half[1] == "P")
    return year, month, day, hour, minute, second, fields[9] or 0


def separator_date(line: bytes) -> int | None:
    """Return the time on an mbox's "From " line, or None. The start of 1970 there means "unknown"."""
    if found := _SEPARATOR_DATE.search(line):
        date = parse_date(b"%s %s %s %s %s" % (found[2], found[1], found[5], found[3], found[4] or found[6] or b""))
    else:
        date = parse_date(found[0]) if (found := _SEPARATOR_DATE_AS_IN_HEADERS.search(line)) else None
    return date if date and date > 86400 else None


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


def iso_date(seconds: int | None) -> str | None:
    """Write seconds since 1970 in ISO 8601, in UTC."""
    return None if seconds is None else f"{(_EPOCH + datetime.timedelta(0, seconds)).isoformat()}Z"
