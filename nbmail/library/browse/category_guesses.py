"""Guess the category of the listed messages from their stored tokens."""

import contextlib
import weakref

from nbmail.engine.categories.fields import Addressing, CategoryInput
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.library.browse.chunks import StoredTokens, tokenize_missing
from nbmail.library.browse.snapshot import Priority, Snapshot
from nbmail.library.browse.threads import in_threads
from nbmail.library.library import Library
from nbmail.library.model import category_model
from nbmail.library.model.category_model import CategoryGuesses
from nbmail.library.task import Task
from nbmail.wording import tr

_ADDRESSING = weakref.WeakKeyDictionary[Library, dict[int, Addressing]]()
"""Caches the recipients of each chunk, which never change. Few users need them, so the catalog has none."""


def are_due(snapshot: Snapshot) -> bool:
    """Tell whether the assignments have changed since the last guesses, or some rows have no guess yet."""
    guesser, assigned = snapshot.guessed.guesser, snapshot.definitions.assigned
    is_current = guesser is not None and (guesser.assigned is assigned or guesser.assigned == assigned)
    return not is_current or not snapshot.guessed.is_done.all()


def with_guesses(library: Library, snapshot: Snapshot, task: Task, priority: Priority | None = None) -> Snapshot:
    """Learn the snapshot's assignments if they are new, and guess wherever that has not been done."""
    catalog, earlier = snapshot.catalog, snapshot.guessed
    guesser = category_model.train(library, snapshot.definitions, task, earlier.guesser)
    # An earlier guess stays until the new one replaces it, so that a list does not go blank.
    guessed = (earlier if guesser.model else CategoryGuesses.blank(len(catalog))).copy()._replace(guesser=guesser)
    guessed.is_done[:] &= guesser is earlier.guesser
    if guesser.model:
        if library.model is not DEFAULT_MODEL:  # categories rest on its tokens, whichever model scores spam
            tokenize_missing(library, catalog, task, DEFAULT_MODEL)
        tokens = StoredTokens(library, catalog, DEFAULT_MODEL)
        urgent, later = tokens.due(~guessed.is_done, priority.numbers if priority else None)
        if priority and urgent:
            _guess(library, tokens, urgent, guessed, task)
            priority.on_scored(snapshot.with_category_guesses(guessed.copy()))
        _guess(library, tokens, later, guessed, task)
    guessed.is_done[:] = True
    return snapshot.with_category_guesses(guessed)


def _guess(library: Library, tokens: StoredTokens, chunks: list[int], guessed: CategoryGuesses, task: Task) -> None:
    """Fill in the guesses for the messages of these chunks."""
    cached = {number: one for number, one in _ADDRESSING.get(library, {}).items() if number in tokens.rows}

    def guess(number: int) -> None:
        task.check()
        assert guessed.guesser
        for rows, documents in tokens.load([number]):
            if number not in cached:
                cached[number] = Addressing.of(*library.index.addressees(tokens.members[number].tolist()))
            guesses = guessed.guesser.guess(CategoryInput(documents, cached[number]))
            for column, values in zip(guessed.columns, guesses, strict=False):
                column[rows[rows >= 0]] = values[rows >= 0]
            guessed.is_done[rows[rows >= 0]] = True

    with contextlib.closing(in_threads(guess, chunks)) as finished:
        for done, _ in enumerate(finished):
            if done % 16 == 0:
                task.report(tr("Guessing categories"), done, len(chunks))
    _ADDRESSING[library] = cached
