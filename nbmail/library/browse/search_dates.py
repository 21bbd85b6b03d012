"""Read a date in a search as people type it, without guessing where it has two meanings."""

import datetime
import re
import unicodedata

from nbmail.mail.date_names import MONTHS, month_named
from nbmail.mail.folding import fold
from nbmail.patterns import regex

_ENGLISH_MONTHS = "january february march april may june july august september october november december".split()
_TIME_OF_DAY = regex(r"[0-9]{1,2}:[0-9]{2}")
_DAYS_AGO = {"today": 0, "yesterday": 1}
_COMPACT = regex(r"([0-9]{4})([0-9]{2})([0-9]{2})")
_ORDINAL_ENDING = regex(r"(?<=[0-9])(?:st|nd|rd|th)\b")
_UNITS = regex("[年月日号년월일]")
_FIELD = regex(r"[0-9]+|[^\s0-9,./-]+")
_DAY_FIRST = regex(r"[0-9]{1,2}\. ?[0-9]{1,2}\.")  # no country writes the month first with dots
_ORDERS = {1: ["y"], 2: ["ym", "my"], 3: ["ymd", "dmy", "mdy"]}
_FIRST_YEAR = 1970


def meanings_of(text: str) -> list[datetime.date]:
    """List the days that a text may mean, in order. A year or a month stands for its first day."""
    text, today = fold(text).strip(), datetime.date.today()
    if text in _DAYS_AGO:
        return [today - datetime.timedelta(_DAYS_AGO[text])]
    compact = _COMPACT.fullmatch(text)
    fields = list(compact.groups()) if compact else _FIELD.findall(_UNITS.sub(" ", _ORDINAL_ENDING.sub("", text)))
    orders = _ORDERS.get(len(fields), [])
    if _UNITS.search(text):
        orders = orders[:1]
    elif _DAY_FIRST.match(text):
        orders = orders[:2]
    days = (_day(dict(zip(order, fields, strict=True)), today) for order in orders)
    return sorted({day for day in days if day})


def may_continue(date: str, word: str) -> bool:
    """Tell whether the word after a whole date may still belong to it, as a time, a month or a day does."""
    is_month = any(name.startswith(word.lower()) for name in _ENGLISH_MONTHS)
    is_field = bool(word) and (word[0].isdecimal() or is_month)
    return bool(_TIME_OF_DAY.match(word) or (is_field and meanings_of(f"{date} {word}")))


def _day(fields: dict[str, str], today: datetime.date) -> datetime.date | None:
    """Make the day that has these fields, or return None if there is none."""
    year, month, day = fields["y"], fields.get("m", "1"), fields.get("d", "1")
    if not (re.fullmatch("[12][0-9]{3}" if len(fields) < 3 else "[12][0-9]{3}|[0-9]{2}", year) and day.isdecimal()):
        return None
    years = [int(year)] if len(year) == 4 else _years_ending_in(int(year), today)
    try:
        return datetime.date(years[0], _month(month), int(day)) if years else None
    except (ValueError, OverflowError):
        return None


def _years_ending_in(digits: int, today: datetime.date) -> list[int]:
    """List the years with these last digits that mail can be from."""
    return [year for year in (2000 + digits, 1900 + digits) if _FIRST_YEAR <= year <= today.year + 1]


def _month(text: str) -> int:
    """Return the number of a month that is given by its number or its name, or 0 if it is neither."""
    if text.isdecimal():
        return int(text)
    name = month_named(unicodedata.normalize("NFD", text.upper()))
    return MONTHS.index(name) + 1 if name else 0
