"""Guess the category of the listed messages from their stored tokens."""

import contextlib
import weakref

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.engine.categories.fields import Addressing, CategoryInput
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.library.browse.chunks import StoredTokens, in_threads, tokenize_missing
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import Catalog
from nbmail.library.library import Library
from nbmail.library.model import category_model
from nbmail.library.model.category_model import CategoryGuesses
from nbmail.library.task import Task
from nbmail.wording import tr

_ADDRESSING = weakref.WeakKeyDictionary[Catalog, tuple[Addressing, Ints]]()
"""Caches each catalog's recipients. Few users need them, so they are not part of the catalog."""


def are_due(snapshot: Snapshot) -> bool:
    """Tell whether the assignments have changed since the last guesses, or some rows have no guess yet."""
    guesser, assigned = snapshot.guessed.guesser, snapshot.definitions.assigned
    is_current = guesser is not None and (guesser.assigned is assigned or guesser.assigned == assigned)
    return not is_current or not snapshot.guessed.is_done.all()


def with_guesses(library: Library, snapshot: Snapshot, task: Task) -> Snapshot:
    """Learn the snapshot's assignments if they are new, and guess wherever that has not been done."""
    catalog, earlier = snapshot.catalog, snapshot.guessed
    guesser = category_model.train(library, snapshot.definitions, task, earlier.guesser)
    start = earlier if guesser is earlier.guesser else CategoryGuesses.blank(len(catalog))
    guessed = CategoryGuesses._make([*(column.copy() for column in start.columns), guesser])
    if guesser.model:
        if library.model is not DEFAULT_MODEL:  # categories rest on its tokens, whichever model scores spam
            tokenize_missing(library, catalog, task, DEFAULT_MODEL)
        _guess_where_due(library, catalog, guessed, guesser, task)
    guessed.is_done[:] = True
    return snapshot.with_category_guesses(guessed)


def _guess_where_due(
    library: Library, catalog: Catalog, guessed: CategoryGuesses, guesser: category_model.Guesser, task: Task
) -> None:
    tokens, (addressing, starts) = StoredTokens(library, catalog, DEFAULT_MODEL), _addressing_of(library, catalog)
    due = tokens.holding(~guessed.is_done)

    def guess(number: int) -> None:
        task.check()
        if documents := tokens.load(number):
            rows = tokens.rows[number]
            guesses = guesser.guess(CategoryInput(documents, addressing.take(np.maximum(rows, 0), starts)))
            for column, values in zip(guessed.columns, guesses, strict=False):
                column[rows[rows >= 0]] = values[rows >= 0]

    with contextlib.closing(in_threads(guess, due)) as finished:
        for done, _ in enumerate(finished):
            if done % 16 == 0:
                task.report(tr("Guessing categories"), done, len(due))


def _addressing_of(library: Library, catalog: Catalog) -> tuple[Addressing, Ints]:
    if catalog not in _ADDRESSING:
        recipients, list_ids = library.index.recipients(), list(catalog.list_ids)
        addressing = Addressing.of(
            [recipients.get(number, "") for number in catalog.numbers.tolist()],
            [list_ids[code] for code in catalog.lists.tolist()],
        )
        _ADDRESSING[catalog] = addressing, addressing.starts()
    return _ADDRESSING[catalog]
