"""The search syntax, and its translation to SQL. Any text is a valid query."""

import calendar
import datetime
import re
from dataclasses import dataclass, field

from nbmail.engine.arrays import Ints
from nbmail.engine.tokens.words import UNSPACED, undisguise
from nbmail.mail.text import printable
from nbmail.store.index import Index

MOST_TERMS = 32
"""More than anyone types. It bounds the time that a pasted text takes."""

_TERM = re.compile(r'(?i)(?:(from|subject|before|after|has):)?(?:"([^"]*)"?|(\S*))')
_DAY = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?[-/.]?")
_UNSPACED_RUN = f"[{UNSPACED}]+"
_COLUMNS = {"from": "sender", "subject": "subject"}


def searchable(text: str) -> str:
    """Space out the characters of scripts without spaces, so that any run of them is found as a phrase."""
    text = undisguise(text)
    return text if text.isascii() else re.sub(_UNSPACED_RUN, lambda run: f" {' '.join(run[0])} ", text)


@dataclass
class SearchTerms:
    phrases: list[str] = field(default_factory=list)
    conditions: list[tuple[str, object]] = field(default_factory=list)


def parse_search(text: str) -> SearchTerms:
    terms = SearchTerms()
    text = printable(undisguise(text)).replace("“", '"').replace("”", '"')
    words = [term for term in _TERM.findall(text) if term[1].strip() or term[2]]
    for operator, quoted, bare in words[:MOST_TERMS]:
        operator, value = operator.lower(), (quoted or bare)[:500]
        if operator == "has" and "attachments".startswith(value.lower()):
            terms.conditions.append(("has_attachment = ?", True))
        elif operator in ("before", "after") and (start := _start_of(value)) is not None:
            terms.conditions.append(("date < ?" if operator == "before" else "date >= ?", start))
        elif not any(map(str.isalnum, value)):
            column = _COLUMNS.get(operator, "subject || ' ' || sender")
            terms.conditions.append((f"instr({column}, ?)", value))
        else:
            phrase = value if operator in _COLUMNS else f"{operator} {value}"
            scope = f"{_COLUMNS[operator]} : " if operator in _COLUMNS else ""
            # One letter would match the start of nearly every message, slowly.
            is_prefix = bare and len(re.split(r"[\W_]+", searchable(bare).strip())[-1]) > 1
            terms.phrases.append(scope + '"' + searchable(phrase).replace('"', " ") + '"' + "*" * bool(is_prefix))
    return terms


def search(index: Index, terms: SearchTerms) -> Ints | None:
    """Find the numbers of the matching messages, or None if the terms ask for nothing."""
    conditions = list(terms.conditions)
    if terms.phrases:
        matching = "SELECT rowid FROM search WHERE search MATCH ?"
        if not conditions:
            return index.integers(matching, " AND ".join(terms.phrases))
        conditions.append((f"number IN ({matching})", " AND ".join(terms.phrases)))
    if not conditions:
        return None
    where = " AND ".join(condition for condition, _ in conditions)
    return index.integers(f"SELECT number FROM messages WHERE {where}", *(value for _, value in conditions))


def _start_of(text: str) -> int | None:
    if not (day := _DAY.fullmatch(text)):
        return None
    try:
        return calendar.timegm(datetime.date(int(day[1]), int(day[2] or 1), int(day[3] or 1)).timetuple())
    except ValueError:
        return None
