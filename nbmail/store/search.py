"""Find messages in the index by their words, recipients, list, size and date."""

import re

from nbmail.engine.arrays import Ints
from nbmail.engine.tokens.words import UNSPACED, undisguise
from nbmail.store.index import Index

_UNSPACED_RUN = f"[{UNSPACED}]+"
_TEXT_COLUMNS = {"from": "sender", "subject": "subject"}
_CONDITIONS = {
    "has": "has_attachment = ?",
    "before": "date < ?",
    "after": "date >= ?",
    "larger": "size > ?",
    "smaller": "size < ?",
    "to": "instr(recipients, ?)",
    "list": "list_id != '' AND instr(list_id, ?)",
}


def searchable(text: str) -> str:
    """Space out the characters of scripts without spaces, so that any run of them is found as a phrase."""
    text = undisguise(text)
    return text if text.isascii() else re.sub(_UNSPACED_RUN, lambda run: f" {' '.join(run[0])} ", text)


def with_fact(index: Index, fact: str, value: object) -> Ints:
    """Find the numbers of the messages whose date, size or the like fits a value."""
    return index.integers(f"SELECT number FROM messages WHERE {_CONDITIONS[fact]}", value)


def with_text(index: Index, text: str, place: str, is_prefix: bool) -> Ints:
    """Find the numbers of the messages that hold a text. `place` is "from", "subject", or "" for anywhere."""
    if not has_words(text):
        column = _TEXT_COLUMNS.get(place, "subject || ' ' || sender")
        return index.integers(f"SELECT number FROM messages WHERE instr({column}, ?)", text)
    phrase, scope = searchable(text).replace('"', " "), f"{_TEXT_COLUMNS[place]} : " if place else ""
    # One letter would match the start of nearly every message, slowly.
    is_prefix = is_prefix and len(re.split(r"[\W_]+", phrase.strip())[-1]) > 1
    return index.integers("SELECT rowid FROM search WHERE search MATCH ?", f'{scope}"{phrase}"' + "*" * is_prefix)


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
