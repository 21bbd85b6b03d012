"""Read and write dates."""

import datetime
import functools

from nbmail.mail.date_names import MONTHS, DateFields
from nbmail.mail.memo import remembered
from nbmail.patterns import regex

_EPOCH = datetime.date(1970, 1, 1)
_TWO_DIGITS = [f"{number:02}" for number in range(60)]
_LONGEST_DATE = 200  # a real one is far shorter, even with a comment
_LARGEST_OFFSET = 86400 - 1  # a day or more is garbage, and could leave the calendar
_STANDARD = regex(
    rb"(?:[A-Z]{3}, ++)?(\d\d? (?:%s) [12]\d{3}) ([01]\d|2[0-3]):([0-5]\d):([0-5]\d) ([+-]\d{4})(?: \([A-Z]*\))?"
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
        if found := _STANDARD.fullmatch(value.strip().upper()):
            day, hour, minute, second, zone = found.groups()
            start = _start_of_day(day + zone)
            return None if start is None else start + int(hour) * 3600 + int(minute) * 60 + int(second)
        return (fields := _other_fields(value, charset)) and _seconds_at(fields)
    except (ValueError, IndexError, OverflowError):  # parsedate_tz itself raises on some garbage
        return None


@remembered  # neighbouring messages are from the same few days
def _start_of_day(day_and_zone: bytes) -> int | None:
    (day, month, year), zone = day_and_zone[:-5].split(), day_and_zone[-5:]
    offset = int(zone[:3]) * 3600 + int(zone[:1] + zone[3:]) * 60
    return _seconds_at((int(year), _NUMBER_OF_MONTH[month], int(day), 0, 0, 0, offset))


def _seconds_at(fields: DateFields) -> int | None:
    year, month, day, hour, minute, second, offset = fields
    moment = datetime.datetime(year, month, day, hour, minute, min(second, 59), 0, datetime.UTC)
    return int(moment.timestamp()) - (offset if abs(offset) <= _LARGEST_OFFSET else 0) if 1900 <= year < 3000 else None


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
