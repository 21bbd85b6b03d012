"""Score the listed messages from their stored tokens."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import UNLABELLED, Ints
from nbmail.engine.scoring import Scores
from nbmail.library import settings
from nbmail.library.browse.category_guesses import with_guesses
from nbmail.library.browse.chunks import chunk_rows, in_threads, tokenize_missing
from nbmail.library.browse.snapshot import Snapshot, StoredLabels
from nbmail.library.catalog import load_catalog
from nbmail.library.definitions import load_definitions
from nbmail.library.ingest import importer
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.model.training import Trained
from nbmail.library.task import Task
from nbmail.wording import tr


class Priority(NamedTuple):
    """Names the messages to score first, and a function to call once they are scored."""

    numbers: Ints
    on_scored: Callable[[Snapshot], None]


@rebuilds_if_damaged
def current(library: Library, task: Task, guesses: bool = False) -> Snapshot:
    """Make a snapshot with every import finished and every message scored that can be.

    With `guesses`, categories are guessed too.
    """
    catalog = load_catalog(library)
    if catalog.unfinished_sources:
        importer.add(library, catalog.unfinished_sources, task)
        catalog = load_catalog(library)
    tokenize_missing(library, catalog, task)
    start = replace(
        Snapshot.unscored(catalog, load_definitions(library)),
        thresholds=library.setting(settings.THRESHOLDS),
        confirmed=library.labels.confirmed(),
    )
    scored = rescore(library, start, training.trained(library, task), task)
    return with_guesses(library, scored, task) if guesses else scored


def rescore(
    library: Library, start: Snapshot, trained: Trained, task: Task, priority: Priority | None = None
) -> Snapshot:
    """Score the messages that `start` has not scored with this very model."""
    catalog = start.catalog
    learnt, scores = StoredLabels.of(catalog, trained.labels), start.model_scores.copy()
    scored = start.scored.copy() if start.trained is trained else np.zeros(len(catalog), np.bool_)
    members = chunk_rows(library, catalog, trained.scorer.model)
    due = [number for number, rows in members.items() if not scored[rows[rows >= 0]].all()]
    urgent = np.zeros(len(catalog) + 1, np.bool_)
    if priority:
        urgent[catalog.rows_of(priority.numbers)] = True
        urgent[-1] = False
    first = [number for number in due if urgent[members[number]].any()]

    def score(numbers: list[int]) -> None:
        task.check()
        chunks = {number: documents for number in numbers if (documents := library.index.chunk(number))}
        if any(chunks[number].sizes.shape != (len(members[number]), trained.scorer.model.columns) for number in chunks):
            raise library.index.damage()
        if chunks:
            found = trained.scorer.score_together([(chunks[number], padded[members[number]]) for number in chunks])
            rows = np.concatenate([members[number] for number in chunks])
            listed = np.flatnonzero(rows >= 0)
            scores.put(rows[listed], found.take(listed))
            scored[rows[listed]] = True

    done, padded = 0, np.append(learnt.lessons, np.int8(UNLABELLED))  # row -1 is a message that is not listed
    for numbers in (first, sorted(set(due) - set(first))):
        groups = [numbers[at : at + _CHUNKS_TOGETHER] for at in range(1, len(numbers), _CHUNKS_TOGETHER)]
        with contextlib.closing(in_threads(score, [numbers[:1], *groups] if numbers else [])) as finished:
            for group in finished:
                done += len(group)
                task.report(tr("Scoring"), done, len(due))
        if priority and numbers is first and 0 < 4 * len(first) < len(due):
            priority.on_scored(
                replace(
                    start,
                    learnt=learnt,
                    model_scores=scores.copy(),
                    scored=scored.copy(),
                    trained=trained,
                    is_whole=False,
                )
            )
    scores.put(np.flatnonzero(~scored), Scores.unknown(1))
    return replace(start, learnt=learnt, model_scores=scores, scored=scored, trained=trained, is_whole=True)


_CHUNKS_TOGETHER = 8
"""The small steps of scoring hold the interpreter's lock, so they run once for this many chunks."""
