"""Find messages in the index by their words, recipients, list, size and date."""

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.engine.tokens.words import UNSPACED, undisguise
from nbmail.mail.folding import fold
from nbmail.mail.text import beyond_ascii
from nbmail.patterns import regex
from nbmail.store.index import Index

_UNSPACED_RUN = regex(f"[{UNSPACED}]+")
_TEXT_COLUMNS = {"from": "sender", "subject": "subject", "to": "recipients"}
_CONDITIONS = {
    "before": "date < ?",
    "after": "date >= ?",
    "larger": "size > ?",
    "smaller": "size < ?",
    "to": "instr(recipients, ?)",
    "list": "list_id != '' AND instr(list_id, ?)",
}
_HOLDERS = {
    "attachments": "SELECT number FROM messages WHERE has_attachment",
    "unreadable": "SELECT message FROM unreadable_files",
}
_MAY_BE_MESSAGE_ID = regex(r"<[!-~]+>|(?=.*[0-9@])[!-~]{5,}")


def searchable(text: str) -> str:
    """Fold a text, and space out the characters of scripts without spaces, so that any run of them is a phrase."""
    if text.isascii():
        return text  # SQLite folds its case
    text = fold(undisguise(text))
    is_spaced = not _UNSPACED_RUN.search(beyond_ascii(text.encode(errors="replace")))
    return text if is_spaced else _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def with_fact(index: Index, fact: str, value: object) -> Ints:
    """Find the numbers of the messages whose date, size or the like fits a value."""
    return index.integers(f"SELECT number FROM messages WHERE {_CONDITIONS[fact]}", value)


def holding(index: Index, what: str) -> Ints:
    """Find the numbers of the messages that have "attachments", or "unreadable" ones."""
    return index.integers(_HOLDERS[what])


def with_text(index: Index, text: str, place: str, is_prefix: bool) -> Ints:
    """Find the numbers of the messages that hold a text. `place` is an operator's name, or "" for anywhere."""
    if not has_words(text):
        column = {"": "subject || ' ' || sender", "from": "sender", "subject": "subject"}.get(place, "''")
        return index.integers(f"SELECT number FROM messages WHERE instr({column}, ?)", text)
    phrase = '"' + searchable(text).replace('"', " ") + '"' + "*" * is_prefix
    in_message = "SELECT rowid FROM search WHERE search MATCH ?"
    if place:
        return index.integers(in_message, f"{_TEXT_COLUMNS[place]} : {phrase}")
    in_files = index.integers("SELECT rowid FROM file_search WHERE file_search MATCH ?", phrase)
    return np.concatenate([index.integers(in_message, phrase), in_files, _with_message_id(index, text)])


def with_recipient(index: Index, text: str, is_prefix: bool) -> Ints:
    """Find the numbers of the messages to a name, or to an address that holds this text."""
    by_address = with_fact(index, "to", text)
    return by_address if "@" in text else np.concatenate([by_address, with_text(index, text, "to", is_prefix)])


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _with_message_id(index: Index, text: str) -> Ints:
    """Find a whole Message-ID, or the part before its "@". Taken as words, "gmail" would find half of the mail."""
    if not _MAY_BE_MESSAGE_ID.fullmatch(text):
        return np.zeros(0, np.int64)
    query = """SELECT number FROM messages
        WHERE header_id = ?1 COLLATE NOCASE OR substr(header_id, 1, length(?1) + 1) = (?1 || '@') COLLATE NOCASE"""
    return index.integers(query, text.strip("<>"))
