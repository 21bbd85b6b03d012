"""Score the listed messages from their stored tokens."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nbmail.engine.arrays import UNLABELLED, Ints
from nbmail.engine.scoring import Scores
from nbmail.engine.tokens.documents import Documents
from nbmail.library import settings
from nbmail.library.browse.category_guesses import with_guesses
from nbmail.library.browse.chunks import StoredTokens, tokenize_missing
from nbmail.library.browse.snapshot import Priority, Snapshot, StoredLabels
from nbmail.library.browse.threads import beside, in_threads
from nbmail.library.catalog import load_catalog
from nbmail.library.definitions import load_definitions
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.model.training import Trained
from nbmail.library.task import Task
from nbmail.wording import tr

_MOST_CHUNKS_TOGETHER, _FEWEST_GROUPS = 32, 8
"""The small steps of scoring hold the interpreter's lock, so they run once for a group of chunks."""


@rebuilds_if_damaged
def current(library: Library, task: Task, guesses: bool = False) -> Snapshot:
    """Make a snapshot with every import finished and every message scored that can be.

    With `guesses`, categories are guessed too.
    """
    with beside(lambda: load_catalog(library)) as loading:
        trained = training.trained(library, task)
        trained.scorer.extractor.vocabulary_weights(UNLABELLED)  # now, while the other core is busy too
    catalog = loading.result()
    if catalog.unfinished_sources:
        from nbmail.library.ingest import importer  # it loads every kind of source, and start-up time counts

        importer.add(library, catalog.unfinished_sources, task)
        catalog = load_catalog(library)
    tokenize_missing(library, catalog, task)
    start = replace(
        Snapshot.unscored(catalog, load_definitions(library)),
        thresholds=library.setting(settings.THRESHOLDS),
        confirmed=library.labels.confirmed(),
    )
    scored = rescore(library, start, trained, task)
    return with_guesses(library, scored, task) if guesses else scored


def rescore(
    library: Library, start: Snapshot, trained: Trained, task: Task, priority: Priority | None = None
) -> Snapshot:
    """Score the messages that `start` has not scored with this very model."""
    catalog = start.catalog
    learnt, scores = StoredLabels.of(catalog, trained.labels), start.model_scores.copy()
    scored = start.scored.copy() if start.trained is trained else np.zeros(len(catalog), np.bool_)
    lessons = np.append(learnt.lessons, np.int8(UNLABELLED))  # the last stands for row -1
    tokens = StoredTokens(library, catalog, trained.scorer.model)
    no_documents = trained.scorer.model.documents([])
    urgent, later = tokens.due(~scored, priority.numbers if priority else None)

    def score(numbers: list[int]) -> None:
        loaded: list[Ints] = [np.zeros(0, np.int64)]

        def parts() -> Iterator[tuple[Documents, Ints]]:
            yield no_documents, lessons[:0]  # in case every chunk was removed meanwhile
            for rows, documents in tokens.load(numbers):
                task.check()
                loaded.append(rows)
                yield documents, lessons[rows]

        found, rows = trained.scorer.score_together(parts()), np.concatenate(loaded)
        listed = np.flatnonzero(rows >= 0)
        scores.put(rows[listed], found.take(listed))
        scored[rows[listed]] = True

    def score_all(numbers: list[int], done: int) -> None:
        size = min(len(numbers) // _FEWEST_GROUPS + 1, _MOST_CHUNKS_TOGETHER)
        groups = [numbers[at : at + size] for at in range(1, len(numbers), size)]
        with contextlib.closing(in_threads(score, [numbers[:1], *groups] if numbers else [])) as finished:
            for group in finished:
                done += len(group)
                task.report(tr("Scoring"), done, len(urgent) + len(later))

    unfinished = replace(start, learnt=learnt, trained=trained, is_whole=False)
    score_all(urgent, 0)
    if priority and urgent:
        priority.on_scored(replace(unfinished, model_scores=scores.copy(), scored=scored.copy()))
    score_all(later, len(urgent))
    scores.put(np.flatnonzero(~scored), Scores.unknown(1))
    return replace(unfinished, model_scores=scores, scored=scored, is_whole=True)
