"""Read a search. Any text can be searched for, but whatever is not understood gets a remark, which stops an export."""

import calendar
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from nbmail.library.browse.search_dates import may_continue, meanings_of
from nbmail.mail.file_kinds import Content
from nbmail.mail.text import printable
from nbmail.patterns import regex
from nbmail.wording import tr

MOST_TERMS, LONGEST_SEARCH = 32, 4000
"""Nobody types this much, and the limits bound the time that a pasted text takes."""
IN_TEXT = ("", "from", "subject")
STATES = ("spam", "good", "unsure", "labelled", "unread", "newsletter")
_OTHER_SPELLINGS = {"ham": "good", "labeled": "labelled", "newsletters": "newsletter"}
_KINDS = {"image": "picture", "photo": "picture"} | {kind.value: kind.value for kind in Content}
HOLDINGS = ("attachments", "unreadable")
NONE = "none"
"""The value that finds the mail without a sender's address, or without a date."""

_TERM = regex(r'([-−–](?=[\w"<]|[@#$€£¥.+]\w))?(?:([A-Za-z][A-Za-z_-]{1,19}):(?!//))?(?:"([^"]*)"?(\*?)|(\S*))')
_QUOTES = regex("[“”„«»]")
# Three digits after the mark may be thousands or thousandths.
_SIZE = regex(r"([0-9]{1,12}(?:[.,](?![0-9]{3}(?![0-9]))[0-9]{1,6})?)([kmg]?)b?")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}  # as sizes are shown
_BY_NAME = ("sender", "to", "list", "folder", "category", "filename")
_BY_DATE = ("before", "after")
_OPERATORS = (*IN_TEXT[1:], *_BY_NAME, "filetype", "is", "has", "year", *_BY_DATE, "larger", "smaller")
_FILE_ENDING = regex(r"\*?\.\w+|[a-z0-9]{1,4}")
_NO_OPERATORS = ("re", "fw", "fwd", "mailto")
_INNER_STAR = regex(r"(?<!\*)\*\w|\w\*.*\w")
_WORD_IN_BRACKETS = regex(r"[({][^:|]+[)}]")  # a tag in a subject, such as {Spam?}
_GROUPED_OPERATOR = regex(r"-[({]|[({]+-?[A-Za-z]+:(?!//)")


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


class _Typed(NamedTuple):
    """A term as it was typed."""

    operator: str
    value: str
    is_negated: bool
    is_quoted: bool
    has_star: bool

    @property
    def word(self) -> str:
        """Its value if nothing else belongs to it, as is true of OR."""
        return "" if self.operator or self.is_negated or self.is_quoted or self.has_star else self.value


def parse_search(text: str) -> Search:
    search, joins = Search([], []), False
    pieces = _with_whole_dates(list(_split(text[:LONGEST_SEARCH])), search.remarks)
    if len(text) > LONGEST_SEARCH or len(pieces) > MOST_TERMS:
        search.remarks.append(tr("The search is too long, so its end is left out."))
        del pieces[MOST_TERMS:]
    has_alternatives = any(piece.word == "OR" for piece in pieces)
    for number, piece in enumerate(pieces):
        if piece.word in ("OR", "AND") and search.clauses and not joins and number < len(pieces) - 1:
            joins = piece.word == "OR"
            continue
        if remark := _remark_on_form(piece, has_alternatives):
            search.remarks.append(remark)
        if piece.operator in _OPERATORS and not piece.value.strip():
            search.remarks.append(tr("{operator}: needs a value right after the colon.", operator=piece.operator))
            continue
        if not joins:
            search.clauses.append([])
        search.clauses[-1].append(_term(piece, search.remarks))
        joins = False
    return search


def sender_term(address: str) -> str:
    """Write the term that finds the mail from exactly this address. What a search would misread is percent-encoded."""
    if address == NONE:
        return "sender:%6Eone"
    unsafe = r"[^\w@.+=-]" if unicodedata.is_normalized("NFKC", address) else r"[^a-z0-9@.+=-]"
    return "sender:" + (re.sub(unsafe, lambda found: quote(found[0], safe=""), address) or NONE)


def _split(text: str) -> Iterator[_Typed]:
    text = "".join(one for one in text if unicodedata.category(one) != "Cf")  # invisible, and pasted along
    text = _QUOTES.sub('"', printable(" ".join(unicodedata.normalize("NFKC", text).split())))
    for minus, operator, quoted, star, bare in _TERM.findall(text):
        operator, value = operator.lower(), quoted or bare
        if operator == "message-id":  # a pasted header
            operator = ""
        if operator in (*IN_TEXT, "to", "list") and re.search(r"[^\s*]\*+\Z", value):
            value, star = value.rstrip("*"), "*"
        if operator in ("to", "list"):  # these find any part of an address anyway
            value = value.lstrip("*")
        if operator or value.strip():
            yield _Typed(operator, value, bool(minus), bool(quoted), bool(star))


def _with_whole_dates(pieces: list[_Typed], remarks: list[str]) -> list[_Typed]:
    """Join the words of a date that was typed with spaces and without quotes, as in `before:31 Dec 2025`."""
    joined = []
    while pieces:
        piece = pieces.pop(0)
        is_bare_date = piece.operator in _BY_DATE and not piece.is_quoted
        if is_bare_date and not meanings_of(piece.value):
            dates = (" ".join([piece.value, *(one.word or "?" for one in pieces[:count])]) for count in (3, 2, 1))
            whole = next((date for date in dates if meanings_of(date)), piece.value)
            del pieces[: whole.count(" ")]
            piece = piece._replace(value=whole.strip())
        if is_bare_date and pieces and may_continue(piece.value, pieces[0].word):
            remarks.append(_unclear_end(piece))
        joined.append(piece)
    return joined


def _term(piece: _Typed, remarks: list[str]) -> Term:
    """Make a term. One whose operator or value is not understood becomes plain words, with a remark."""
    operator, value = piece.operator, piece.value
    if operator == "filetype" and _FILE_ENDING.fullmatch(value.lower()):
        operator, value = "filename", "." + value.lstrip("*.")
    # One letter would match the start of nearly every message, slowly.
    is_prefix = piece.has_star or (not piece.is_quoted and len(re.split(r"[\W_]", value)[-1]) > 1)
    if (understood := _value_of(operator, value)) is not None:
        return Term(operator, understood, piece.is_negated, is_prefix)
    if value and operator not in _NO_OPERATORS:
        remarks.append(_remark_on_value(operator, value))
    return Term("", f"{operator}:{value}", piece.is_negated, is_prefix)


def _value_of(operator: str, text: str) -> str | int | None:
    """Read an operator's value, or return None if either is unknown."""
    lowered = text.lower().strip()
    if operator in IN_TEXT:
        return text
    if operator in _BY_NAME:
        return lowered
    if operator == "has":
        return next((holding for holding in HOLDINGS if holding.startswith(lowered)), None)
    if operator == "is":
        return next((state for state in STATES if state == _OTHER_SPELLINGS.get(lowered, lowered)), None)
    if operator == "filetype":
        return _KINDS.get(lowered.removesuffix("s"))
    if operator == "year":
        return int(lowered) if re.fullmatch("[0-9]{4}", lowered) else NONE if lowered == NONE else None
    if operator in ("larger", "smaller") and (size := _SIZE.fullmatch(lowered)):
        return min(int(float(size[1].replace(",", ".")) * _UNITS[size[2]]), 1 << 62)
    if operator in _BY_DATE and len(days := meanings_of(text)) == 1:
        return calendar.timegm(days[0].timetuple())
    return None


def _remark_on_form(piece: _Typed, has_alternatives: bool) -> str:
    """Name the syntax of other programs, which would quietly mean something else here."""
    if piece.is_quoted or piece.value.startswith("<"):  # a Message-ID may hold anything
        return ""
    if piece.word == "NOT":
        return tr('NOT is searched for as a word. Write -word to leave a word out, or "NOT" to find this one.')
    if piece.word == "OR":
        return tr('OR needs a term on each side. Write "OR" to find the word.')
    opens_group = piece.value.startswith("(") and (has_alternatives or piece.operator in IN_TEXT[1:])
    is_group = opens_group or piece.value.startswith("{") or _GROUPED_OPERATOR.match(piece.value)
    if is_group and not _WORD_IN_BRACKETS.fullmatch(piece.value):
        return tr("Brackets do not group terms. Leave them out; OR joins only the terms beside it.")
    if piece.operator not in ("filename", "filetype") and _INNER_STAR.search(piece.value):
        return tr("A star can stand only at the end of a word, as in {example}.", example="roof*")
    return ""


def _unclear_end(piece: _Typed) -> str:
    return tr(
        "It is not clear where the date in {term} ends. Write it as in {example}, or put what follows in quotes.",
        term=f"{piece.operator}:{piece.value}",
        example=f"{piece.operator}:2024-06-30",
    )


def _remark_on_value(operator: str, value: str) -> str:
    term = f"{operator}:{value[:40]}"
    if operator not in _OPERATORS:
        known = ", ".join(f"{name}:" for name in _OPERATORS)
        return tr(
            "{operator}: is no operator, so it is searched for as a word. There are {known}",
            operator=operator,
            known=known,
        )
    if operator in _BY_DATE and (days := meanings_of(value)):
        first, second = f"{operator}:{days[0]}", f"{operator}:{days[-1]}"
        return tr("{term} can mean different days. Write {first} or {second}.", term=term, first=first, second=second)
    values = {"is": "|".join(STATES), "has": "attachment", "filetype": "|".join([*Content, "pdf"]), "year": "2024"}
    example = f"{operator}:{values.get(operator, '2024-06-30' if operator in _BY_DATE else '5M')}"
    return tr("{term} is not understood, so it is searched for as words. Write {example}.", term=term, example=example)
