"""Read a search. Any text is a valid one: what is not understood is searched for as words, with a remark."""

import calendar
import datetime
import re
from typing import NamedTuple

from nbmail.engine.tokens.words import undisguise
from nbmail.mail.text import printable
from nbmail.wording import tr

MOST_TERMS = 32
"""Further terms are ignored. Nobody types this many, and it bounds the time that a pasted text takes."""
IN_TEXT = ("", "from", "subject")
STATES = ("spam", "ham", "unsure", "labelled", "unread")

_TERM = re.compile(r'(-(?=[\w"]))?(?:([A-Za-z]{2,20}):(?!//))?(?:"([^"]*)"?|(\S*))')
_DAY = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?[-/.]?")
_SIZE = re.compile(r"([0-9]{1,12}(?:[.,][0-9]{1,6})?)([kmg]?)b?")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}  # as sizes are shown
_BY_NAME = ("to", "list", "folder", "category")
_OPERATORS = (*IN_TEXT[1:], *_BY_NAME, "is", "has", "before", "after", "larger", "smaller")
_NO_OPERATORS = ("re", "fw", "fwd", "mailto")


class Term(NamedTuple):
    operator: str
    """The operator's name, or empty for words that may stand anywhere."""
    value: str | int
    is_negated: bool = False
    is_prefix: bool = False


class Search(NamedTuple):
    clauses: list[list[Term]]
    """A message matches if it matches some term of each clause."""
    remarks: list[str]

    @property
    def terms(self) -> list[Term]:
        return [term for clause in self.clauses for term in clause]


def parse_search(text: str) -> Search:
    text = printable(undisguise(text)).replace("“", '"').replace("”", '"')
    pieces = [piece for piece in _TERM.findall(text) if piece[2].strip() or piece[3] or piece[1]][:MOST_TERMS]
    search, joins = Search([], []), False
    for number, (minus, operator, quoted, bare) in enumerate(pieces):
        if (minus, operator, bare) == ("", "", "OR") and search.clauses and not joins and number < len(pieces) - 1:
            joins = True
            continue
        operator, value = operator.lower(), (quoted or bare)[:500]
        if operator in _OPERATORS and not value.strip():  # still being typed
            continue
        term = Term(operator, value, bool(minus), is_prefix=bool(bare))
        if (understood := _value_of(operator, value)) is not None:
            term = term._replace(value=understood)
        else:
            term = term._replace(operator="", value=f"{operator}:{value}")
            if value and operator not in _NO_OPERATORS:
                search.remarks.append(_remark(operator, value))
        if not joins:
            search.clauses.append([])
        search.clauses[-1].append(term)
        joins = False
    return search


def _value_of(operator: str, text: str) -> str | int | None:
    """Read an operator's value, or return None if either is unknown."""
    lowered = text.lower().strip()
    if operator in IN_TEXT:
        return text
    if operator in _BY_NAME:
        return lowered
    if operator == "has":
        return 1 if "attachments".startswith(lowered) else None
    if operator == "is":
        return next((state for state in STATES if state == lowered.replace("labeled", "labelled")), None)
    if operator in ("larger", "smaller") and (size := _SIZE.fullmatch(lowered)):
        return min(int(float(size[1].replace(",", ".")) * _UNITS[size[2]]), 1 << 62)
    return _start_of(text) if operator in ("before", "after") else None


def _start_of(text: str) -> int | None:
    if not (day := _DAY.fullmatch(text)):
        return None
    try:
        return calendar.timegm(datetime.date(int(day[1]), int(day[2] or 1), int(day[3] or 1)).timetuple())
    except ValueError:
        return None


def _remark(operator: str, value: str) -> str:
    term = f"{operator}:{value[:40]}"
    if operator not in _OPERATORS:
        known = ", ".join(f"{name}:" for name in _OPERATORS)
        return tr(
            "{operator}: is no operator, so it is searched for as a word. There are {known}",
            operator=operator,
            known=known,
        )
    example = {"is": "is:" + "|".join(STATES), "has": "has:attachment"}.get(operator) or (
        f"{operator}:2024-06-30" if operator in ("before", "after") else f"{operator}:5M"
    )
    return tr("{term} is not understood, so it is searched for as words. Write {example}.", term=term, example=example)
