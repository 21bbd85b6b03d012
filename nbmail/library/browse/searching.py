"""Find the listed messages that a search matches."""

import numpy as np

from nbmail.engine.arrays import Bools
from nbmail.library.browse.catalog import Catalog
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.store import search_writer
from nbmail.store.search import parse_search, search
from nbmail.wording import tr

_BATCHES_AT_ONCE = 4
"""Enough for few commits, and few enough that an import never waits long for the index."""


def matching(library: Library, catalog: Catalog, text: str, task: Task) -> Bools:
    """Find the rows that match. A search for words first indexes whatever is still queued, so it misses nothing."""
    terms = parse_search(text)
    if terms.phrases:
        index_words(library, task)
    numbers = search(library.index, terms)
    found = np.full(len(catalog) + 1, numbers is None)
    if numbers is not None:
        found[catalog.rows_of(numbers)] = True
    return found[:-1]


def index_words(library: Library, task: Task) -> None:
    """Make all the mail that has been read so far searchable."""
    total = search_writer.queued_batches(library.index)
    for done in range(0, total, _BATCHES_AT_ONCE):
        task.report(tr("Preparing the search"), done, total)
        search_writer.index_queued(library.index, _BATCHES_AT_ONCE)
