"""The Date header in the forms that mail really has."""

import datetime
import re

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONE_HOURS = {
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "bst": 1,
    "cet": 1,
    "met": 1,
    "cest": 2,
    "mest": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "hkt": 8,
    "sgt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_TIME = r"(?P<hour>\d\d?)[:.](?P<minute>\d\d?)(?:[:.](?P<second>\d\d?)(?:\.\d+)?)?(?: ?(?P<half>[ap]m)\b)?"
_ZONE = r" ?(?:gmt|utc?)? ?(?:(?P<sign>[+-])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?\b|(?P<zone>[a-z]+))?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"\b(?P<day>\d\d?)[ -]?{_MONTH}[ ,-]*(?P<year>\d{{2,4}})\b(?:[ ,]+(?:at )?{_TIME}{_ZONE})?",
        rf"{_MONTH} (?P<day>\d\d?) {_TIME} (?P<year>\d{{4}}){_ZONE}",
        rf"{_MONTH} (?P<day>\d\d?) {_TIME}{_ZONE} ?(?P<year>\d{{4}})",
        rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})(?:[ ,]+(?:at )?{_TIME}{_ZONE})?",
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:[ t]{_TIME}{_ZONE})?",
    )
]


def parse_date(value: bytes) -> int | None:
    """Seconds since 1970 in UTC. A date with no zone is taken as UTC."""
    text = " ".join(value[:200].decode("latin-1").lower().split())
    found = next(filter(None, (form.search(text) for form in _FORMS)), None)
    if not found:
        return None
    year = int(found["year"])
    if year < 1000:  # RFC 5322, section 4.3
        year += 2000 if year < 50 else 1900
    month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"]) + 1
    hour = int(found["hour"] or 0)
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    try:
        moment = datetime.datetime(
            year,
            month,
            int(found["day"]),
            hour,
            int(found["minute"] or 0),
            min(int(found["second"] or 0), 59),
            tzinfo=datetime.UTC,
        )
    except ValueError:
        return None
    offset = 3600 * _ZONE_HOURS.get(found["zone"], 0)
    if found["sign"]:
        offset = 3600 * int(found["zone_hours"]) + 60 * int(found["zone_minutes"] or 0)
        offset *= -1 if found["sign"] == "-" else 1
    return int(moment.timestamp()) - offset if 1900 <= year < 3000 else None


def utc_moment(seconds: int) -> datetime.datetime:
    return datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(seconds=seconds)


def iso_date(seconds: int | None) -> str | None:
    return None if seconds is None else utc_moment(seconds).strftime("%Y-%m-%dT%H:%M:%SZ")
