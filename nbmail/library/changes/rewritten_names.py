"""Recognise a name that a spreadsheet took for a number, a date or a truth value, and saved in its own way."""

import datetime
import functools
import math
import re
from collections import Counter

from nbmail.patterns import regex

_NUMBER = regex(r"([-+(]?)\s?[$€£¥]?\s?(-?)((?:\d[\d., ]*|[.,]\d+)(?:e[-+]?\d+)?)\s?([%$€£¥]?)([-)]?)")
_TRUE = {"true", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "prawda", "sant", "истина"}
_FALSE = {"false", "falsch", "faux", "falso", "onwaar", "fałsz", "falskt", "ложь"}
_MONTHS = (
    "january januar janvier enero gennaio janeiro januari январь",
    "february februar février febrero febbraio fevereiro februari февраль",
    "march märz mrz mars marzo março maart mrt март",
    "april avril abril aprile апрель",
    "may mai mayo maggio maio mei май",
    "june juni juin junio giugno junho июнь",
    "july juli juillet julio luglio julho июль",
    "august août agosto augustus август",
    "september septembre septiembre settembre setembro сентябрь",
    "october oktober octobre octubre ottobre outubro октябрь",
    "november novembre noviembre novembro ноябрь",
    "december dezember décembre diciembre dicembre dezembro декабрь",
)
_MONTH_NUMBERS = {
    name[:length]: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_DATE = regex(r"(?>\d++|[^\W\d_]++|[-/.,: ])++")
_DATE_WORDS = {"am", "pm", "t", "年", "月", "日"}
_DAY_ZERO = datetime.date(1899, 12, 30)  # a spreadsheet holds a date as the days since then
_YEAR_FIRST = regex(r"\d{4}\D")
ERROR = regex(r"#[^\W\d_][\w/¿]*[!?]|#n/a|#nv|err:\d{3}|#{3,}")
"""What a spreadsheet shows in place of a value, in lower case."""


@functools.lru_cache(maxsize=4096)
def may_be_rewritten(cell: str, name: str) -> bool:
    """Tell whether a spreadsheet that was given `name` may have saved it as `cell`. Both are `folded`."""
    if name in _TRUE or name in _FALSE:
        return cell in (_TRUE if name in _TRUE else _FALSE)
    if name == f"'{cell}":  # some take an apostrophe as the mark of a text
        return True
    if values := _values_of(cell):
        if originals := _values_of(name):
            return any(_rounds_to(original, value, cell) for original in originals for value in values)
        if not re.fullmatch(r"[1-7]\d{4}", cell):
            return False
        cell = (_DAY_ZERO + datetime.timedelta(int(cell))).isoformat()
    return _is_same_date(cell, name)


def is_value(cell: str) -> bool:
    """Tell whether a spreadsheet would take this `folded` text for a number, a date or a truth value."""
    return bool(_values_of(cell) or _date_parts(cell)) or cell in _TRUE or cell in _FALSE


def _values_of(text: str) -> list[float]:
    """Read a number with a decimal point, and with a decimal comma."""
    if not (found := _NUMBER.fullmatch(text)):
        return []
    before, minus, digits, unit, after = found.groups()
    factor = (-1 if before in ("-", "(") or minus or after == "-" else 1) * (0.01 if unit == "%" else 1)
    forms = (
        re.sub(rf"[ {group}](?=\d{{3}}(?!\d))", "", digits.strip()).replace(point, ".") for group, point in (",.", ".,")
    )
    return [factor * float(form) for form in forms if re.fullmatch(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", form)]


def _rounds_to(original: float, value: float, cell: str) -> bool:
    """A spreadsheet keeps 15 digits, and saves fewer if it shows the number with an exponent."""
    shown = len(re.sub(r"\D", "", cell.partition("e")[0])) if "e" in cell else 15
    return math.isclose(original, value, rel_tol=5 * 10.0 ** -min(shown, 15))


def _date_parts(text: str) -> list[int]:
    """Return the numbers in a date or a time, with a month's name as its number. Any other text gives none."""
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", text) if word not in _DATE_WORDS]
    if not _DATE.fullmatch(text) or len(words) < 2 or not any(map(str.isdecimal, words)):
        return []
    if not all(word in _MONTH_NUMBERS or (word.isdecimal() and len(word) <= 4) for word in words):
        return []
    return [_MONTH_NUMBERS.get(word) or int(word) for word in words]


def _is_same_date(cell: str, name: str) -> bool:
    """A spreadsheet reorders a date's parts, shortens its year, and adds a first day, a year or seconds."""
    saved, given = _date_parts(cell), _date_parts(name)
    if not (saved and given) or re.fullmatch(r"\d+[-/.]\d+", cell):  # none saves a date as two bare numbers
        return False
    if ":" in name and "pm" in cell and "pm" not in name and saved[0] < 12:
        saved[0] += 12
    if _YEAR_FIRST.match(cell) and _YEAR_FIRST.match(name) and saved[: len(given)] != given:
        return False
    has, needs = (Counter(part % 100 for part in parts if part) for parts in (saved, given))
    added = has - needs - Counter([1])
    lacks_year = len(given) == 2 and max(given) <= 31
    return needs <= has and added.total() <= lacks_year
