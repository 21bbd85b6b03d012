"""Read and write dates."""

import datetime
import functools

from nbmail.mail.date_names import MONTHS, DateFields
from nbmail.patterns import regex

_EPOCH = datetime.date(1970, 1, 1)
_TWO_DIGITS = [f"{number:02}" for number in range(60)]
_LONGEST_DATE = 200  # a real one is far shorter, even with a comment
_LARGEST_OFFSET = 86400 - 1  # a day or more is garbage, and could leave the calendar
_STANDARD = regex(
    rb"(?:[A-Z]{3}, ++)?(\d\d?) (%s) ([12]\d{3}) (\d\d):(\d\d):(\d\d) ([+-])(\d\d)(\d\d)(?: \([A-Z]*\))?"
    % "|".join(MONTHS).encode()
)
_NUMBER_OF_MONTH = {month.encode(): number for number, month in enumerate(MONTHS, 1)}
_SEPARATOR_DATE = regex(
    rb" ([A-Z][a-z]{2}) +(\d\d?) +(\d\d?:\d\d(?::\d\d)?)(?: +(\S+))?? +(\d{4})"
    rb"(?: +([+-]\d{4}|[A-Z]{3,4}))?(?!\S)"
)
_SEPARATOR_DATE_AS_IN_HEADERS = regex(rb" \d\d? [A-Z][a-z]{2} \d{4} \d\d?:.*")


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


def _standard_fields(value: bytes) -> DateFields | None:
    if not (found := _STANDARD.fullmatch(value.strip().upper())):
        return None
    day, month, year, hour, minute, second, sign, hours_ahead, minutes_ahead = found.groups()
    offset = int(sign + hours_ahead) * 3600 + int(sign + minutes_ahead) * 60
    return int(year), _NUMBER_OF_MONTH[month], int(day), int(hour), int(minute), int(second), offset


def _other_fields(value: bytes, charset: bytes) -> DateFields | None:
    from nbmail.mail.odd_dates import fields_of  # few dates need it, and start-up time counts

    return fields_of(value, charset)


def separator_date(line: bytes) -> int | None:
    """Return the time on an mbox's "From " line, or None. The start of 1970 there means "unknown"."""
    if found := _SEPARATOR_DATE.search(line):
        date = parse_date(b"%s %s %s %s %s" % (found[2], found[1], found[5], found[3], found[4] or found[6] or b""))
    else:
        date = parse_date(found[0]) if (found := _SEPARATOR_DATE_AS_IN_HEADERS.search(line)) else None
    return date if date and date > 86400 else None


def iso_date(seconds: int | None) -> str | None:
    """Write seconds since 1970 in ISO 8601, in UTC."""
    if seconds is None:
        return None
    day, second = divmod(seconds, 86400)
    return f"{_iso_day(day)}T{_TWO_DIGITS[second // 3600]}:{_TWO_DIGITS[second // 60 % 60]}:{_TWO_DIGITS[second % 60]}Z"


@functools.lru_cache(maxsize=4096)  # a listing writes a date for each message
def _iso_day(day: int) -> str:
    return (_EPOCH + datetime.timedelta(day)).isoformat()
