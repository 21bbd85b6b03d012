"""Read and write dates. The standard library parses them, once the forms that it misreads are rewritten."""

import datetime
import re

_EPOCH = datetime.datetime(1970, 1, 1)
_LONGEST_DATE = 200  # a real one is far shorter, even with a comment
_LARGEST_OFFSET = 86400 - 1  # a day or more is garbage, and could leave the calendar
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
# The standard library knows only North America's zone names, and would take these for UTC.
_ZONES = {
    name: f"+{hours:02}00"
    for hours, names in {
        1: "BST CET MET",
        2: "CEST MEST EET",
        3: "EEST MSK",
        8: "HKT SGT",
        9: "JST KST",
        10: "AEST",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}
_STANDARD = re.compile(r"(?:[A-Z]{3}, )?(\d\d? [A-Z]{3} \d{4} \d\d:\d\d:\d\d [+-]\d{4})(?: \([A-Z]*\))?")
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](0?[1-9]|1[0-2])[-/.](\d\d?)T?")
_DAY_FIRST = re.compile(rf"^\D*(\d\d?)[ -]?({'|'.join(_MONTHS)})[A-Z]*\.?[ -]*")
_OFFSET = re.compile(r"(:\d\d?)(?:\.\d+)? ?(?:GMT|UTC?)? ?([+-])(\d\d?)[:-]?(\d\d)?\b")
_SEPARATOR_DATE = re.compile(
    rb" ([A-Z][a-z]{2}) +(\d\d?) +(\d\d?:\d\d(?::\d\d)?)(?: +(\S+))?? +(\d{4})"
    rb"(?: +([+-]\d{4}|[A-Z]{3,4}))?(?!\S)"
)
_SEPARATOR_DATE_AS_IN_HEADERS = re.compile(rb" \d\d? [A-Z][a-z]{2} \d{4} \d\d?:.*")
_NOISE = re.compile(r"\(.*?\)|\bAT\b|(?<![A-Z])[AP]M\b|(?<=:\d\d:\d\d)\.\d+")


def parse_date(value: bytes) -> int | None:
    """Return a date header's time in seconds since 1970, or None. A date with no zone is taken as UTC."""
    from email.utils import parsedate_tz  # slow to import, and the filter needs no date

    text = " ".join(value[:_LONGEST_DATE].decode("latin-1").upper().split())
    standard = _STANDARD.fullmatch(text)
    half = None if standard else re.search(r"\d ?([AP])M\b", text)
    try:
        fields = parsedate_tz(standard[1] if standard else _in_standard_form(text))
        if not fields:
            return None
        year, month, day, hour, minute, second = fields[:6]
        if year < 1000:  # mailers with the year 2000 bug wrote 102 for 2002; see RFC 5322, section 4.3
            year += 1900
        if half:
            hour = hour % 12 + 12 * (half[1] == "P")
        moment = datetime.datetime(year, month, day, hour, minute, min(second, 59), tzinfo=datetime.UTC)
    except (ValueError, IndexError, OverflowError):  # parsedate_tz itself raises on some garbage
        return None
    offset = fields[9] or 0
    return int(moment.timestamp()) - (offset if abs(offset) <= _LARGEST_OFFSET else 0) if 1900 <= year < 3000 else None


def separator_date(line: bytes) -> int | None:
    """Return the time on an mbox's "From " line, or None. The start of 1970 there means "unknown"."""
    if found := _SEPARATOR_DATE.search(line):
        date = parse_date(b"%s %s %s %s %s" % (found[2], found[1], found[5], found[3], found[4] or found[6] or b""))
    else:
        date = parse_date(found[0]) if (found := _SEPARATOR_DATE_AS_IN_HEADERS.search(line)) else None
    return date if date and date > 86400 else None


def _in_standard_form(text: str) -> str:
    """Rewrite nonstandard dates: ISO 8601, "Sept.", "+05:30", "GMT+8", "CET", or a day without a time."""
    text = _YEAR_FIRST.sub(lambda date: f"{date[3]} {_MONTHS[int(date[2]) - 1]} {date[1]} ", text)
    text = _DAY_FIRST.sub(r"\1 \2 ", text)
    text = " ".join(_ZONES.get(word, word) for word in _NOISE.sub(" ", text).split())
    text = _OFFSET.sub(lambda zone: f"{zone[1]} {zone[2]}{zone[3]:0>2}{zone[4] or '00'}", text)
    return text.removesuffix("Z") if ":" in text else f"{text} 00:00"


def iso_date(seconds: int | None) -> str | None:
    """Write seconds since 1970 in ISO 8601, in UTC."""
    return None if seconds is None else f"{(_EPOCH + datetime.timedelta(0, seconds)).isoformat()}Z"
