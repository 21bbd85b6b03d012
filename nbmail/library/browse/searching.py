"""Find the listed messages that a search matches."""

import re
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, Bools
from nbmail.errors import NbmailError
from nbmail.library.browse.search_syntax import IN_TEXT, NONE, Term, parse_search
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import NO_DATE, Catalog
from nbmail.library.definitions import NO_CATEGORY, folded
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.folding import fold
from nbmail.store import search, search_files
from nbmail.wording import sentences, tr, tr_count


class SearchedWords(NamedTuple):
    """A word or phrase that a search looks for in a message's text."""

    text: str
    is_prefix: bool


def searched_words(text: str, header: str = "") -> list[SearchedWords]:
    """List what the reader tints for a search: in the body, or in the header that this operator names."""
    terms = (term for term in parse_search(text).terms if term.operator in ("", header) and not term.is_negated)
    found = (SearchedWords(" ".join(re.findall(r"[^\W_]+", fold(str(one.value)))), one.is_prefix) for one in terms)
    return [words for words in found if words.text]


def matching(library: Library, snapshot: Snapshot, text: str, task: Task) -> Bools:
    """Find the rows that match. It first indexes the queued words, but does not wait for attached files."""
    parsed = parse_search(text)
    if any(term.operator in (*IN_TEXT, "to") and search.has_words(str(term.value)) for term in parsed.terms):
        index_words(library, task)
    found = np.ones(len(snapshot.catalog), np.bool_)
    for terms in parsed.clauses:
        found &= np.any([_rows_of(library, snapshot, term) ^ term.is_negated for term in terms], axis=0)
        task.check()
    return found


def wait_for_files(library: Library, text: str, task: Task) -> None:
    """Index the attached files that are still waiting, if the search looks into files."""
    if _looks_into_files(text):
        index_everything(library, task)


def unsearched_rows(library: Library, snapshot: Snapshot, text: str, task: Task) -> Bools:
    """Find the rows that a search cannot judge yet, since their attached files are still waiting."""
    if not _looks_into_files(text):
        return np.zeros(len(snapshot.catalog), np.bool_)
    index_words(library, task)  # this queues the files
    return snapshot.catalog.as_mask(snapshot.catalog.rows_of(search_files.waiting(library.index)))


def remark_on_unsearched(count: int) -> str:
    return tr_count(
        "The attached files of {count} message are not searched yet.",
        "The attached files of {count} messages are not searched yet.",
        count,
    )


def remarks_on_unreadable(library: Library, snapshot: Snapshot, text: str) -> list[str]:
    """Say how many messages have a file whose words the search may have missed, if any has."""
    if not any(map(_is_plain_words, parse_search(text).terms)):
        return []
    if not (count := int(np.count_nonzero(_rows_of(library, snapshot, Term("has", "unreadable"))))):
        return []
    return [
        tr_count(
            "{count} message has a file that could not be searched in full; has:unreadable finds it.",
            "{count} messages have files that could not be searched in full; has:unreadable finds them.",
            count,
        )
    ]


def refuse_unless_understood(remarks: list[str]) -> None:
    """Raise if there is a remark on a search, so that no export runs on it."""
    if remarks:
        raise NbmailError(sentences(tr("Nothing is exported until the search is understood."), *remarks))


def depends_on_state(text: str) -> bool:
    """Tell whether a search asks for verdicts, labels or categories, which change while the mail does not."""
    return bool(_state_terms(text))


def has_other_matches(library: Library, before: Snapshot, now: Snapshot, text: str) -> bool:
    """Tell whether the verdicts, labels or categories that a search asks for have changed between two snapshots."""
    size = len(before.catalog)
    return any(
        not np.array_equal(_rows_of(library, before, term), _rows_of(library, now, term)[:size])
        for term in _state_terms(text)
        if term[:2] not in (("is", "unread"), ("is", "newsletter"))  # only reading the sources changes these
    )


def remarks_on(snapshot: Snapshot, text: str) -> list[str]:
    """Say what in a search is not understood, or names a category, a folder or a sender that is not there."""
    parsed = parse_search(text)
    remarks = parsed.remarks
    for operator, name in ((term.operator, str(term.value)) for term in parsed.terms):
        if operator == "category" and _category_named(snapshot, name) is None:
            remarks += [tr("There is no category called {name}.", name=name), *_nearest_category(snapshot, name)]
        elif operator == "folder" and not snapshot.catalog.copies_in_folder(name).any():
            remarks.append(tr("No mail is in a folder called {name}.", name=name))
        elif operator == "sender" and name != NONE and _sender_named(snapshot.catalog, name) < 0:
            remarks.append(tr("No mail is from {address}. To find part of a name or address, use from:", address=name))
    return remarks


def index_words(library: Library, task: Task) -> None:
    from nbmail.library.ingest import word_indexing  # it loads the parser, and start-up time counts

    word_indexing.index_words(library, task)


def index_everything(library: Library, task: Task) -> None:
    from nbmail.library.ingest.file_indexing import index_files  # it loads every kind of source and of file

    index_words(library, task)
    index_files(library, task)


def _looks_into_files(text: str) -> bool:
    return any(_is_plain_words(term) or term[:2] == ("has", "unreadable") for term in parse_search(text).terms)


def _is_plain_words(term: Term) -> bool:
    return not term.operator and search.has_words(str(term.value))


def _state_terms(text: str) -> list[Term]:
    return [term for term in parse_search(text).terms if term.operator in ("is", "category")]


def _nearest_category(snapshot: Snapshot, name: str) -> list[str]:
    """Suggest the first category whose name starts so, since one with a space needs quotes."""
    names = (category.name for category in snapshot.definitions.categories.values())
    nearest = [one for one in names if folded(one).startswith(folded(name))][:1]
    return [tr("Try {term}", term=f'category:"{one}"' if " " in one else f"category:{one}") for one in nearest]


def _rows_of(library: Library, snapshot: Snapshot, term: Term) -> Bools:
    """Find the rows that one term matches, if it is not negated."""
    catalog, (operator, value, _, is_prefix) = snapshot.catalog, term
    if operator == "folder":
        return catalog.with_copy_among(catalog.copies_in_folder(str(value)))
    if operator == "category":
        number = _category_named(snapshot, str(value))
        return np.isin(snapshot.categories, [] if number is None else [number])
    if operator == "is":
        return _rows_in_state(snapshot, str(value))
    if operator == "sender":
        return np.equal(catalog.senders, _sender_named(catalog, str(value)))
    if operator == "year":
        return np.equal(catalog.years, NO_DATE if value == NONE else value)
    if operator in IN_TEXT:
        numbers = search.with_text(library.index, str(value), operator, is_prefix)
    elif operator == "to":
        numbers = search.with_recipient(library.index, str(value), is_prefix)
    elif operator in ("filename", "filetype"):
        from nbmail.store.attached_files import with_file_name, with_kind  # as in `index_words`

        numbers = (with_file_name if operator == "filename" else with_kind)(library.index, str(value))
    elif operator == "has":
        numbers = search.holding(library.index, str(value))
    else:
        numbers = search.with_fact(library.index, operator, value)
    return catalog.as_mask(catalog.rows_of(numbers))


def _rows_in_state(snapshot: Snapshot, state: str) -> Bools:
    if state == "unread":
        return ~snapshot.catalog.is_read
    if state == "newsletter":
        return snapshot.catalog.is_newsletter
    verdicts = {"spam": SPAM, "good": HAM, "unsure": UNSURE}
    found: Bools = snapshot.labels != UNLABELLED if state == "labelled" else snapshot.verdicts == verdicts[state]
    return found


def _sender_named(catalog: Catalog, name: str) -> int:
    """Find the number of an address that is written as it is or as `sender_term` does, or -1 if there is none."""
    spellings = [""] if name == NONE else [unquote(name), name]
    return next((catalog.addresses[one] for one in spellings if one in catalog.addresses), -1)


def _category_named(snapshot: Snapshot, name: str) -> int | None:
    category = snapshot.definitions.find(name)
    return category.number if category else NO_CATEGORY if name == "none" else None
