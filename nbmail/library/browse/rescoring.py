"""Score the listed messages from their stored tokens."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import UNLABELLED, Ints
from nbmail.engine.models import MODELS, Model
from nbmail.engine.scoring import Scores
from nbmail.engine.tokens.documents import Documents
from nbmail.errors import NbmailError
from nbmail.library import settings
from nbmail.library.browse.catalog import Catalog, load_catalog
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.ingest import batch_jobs, importer, message_bytes
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.model.training import Trained
from nbmail.library.task import Task
from nbmail.wording import tr


class Priority(NamedTuple):
    """Messages to score before the rest, and whom to tell when they are."""

    numbers: Ints
    on_scored: Callable[[Snapshot], None]


@rebuilds_if_damaged
def current(library: Library, task: Task) -> Snapshot:
    """Make a snapshot with every import finished and every message scored that can be."""
    catalog = load_catalog(library)
    if catalog.unfinished_sources:
        importer.add(library, catalog.unfinished_sources, task)
        catalog = load_catalog(library)
    tokenize_missing(library, catalog, task)
    start = replace(
        Snapshot.unscored(catalog),
        thresholds=library.setting(settings.THRESHOLDS),
        confirmed=library.labels.confirmed(),
    )
    return rescore(library, start, training.trained(library, task), task)


def rescore(
    library: Library, start: Snapshot, trained: Trained, task: Task, priority: Priority | None = None
) -> Snapshot:
    """Score the messages that `start` has not scored with this very model."""
    catalog = start.catalog
    labels = np.array([trained.labels.get(key, UNLABELLED) for key in catalog.ids], np.int8)
    scores = start.scores.copy()
    scored = start.scored.copy() if start.trained is trained else np.zeros(len(catalog), np.bool_)
    members = _chunk_rows(library, catalog, trained.scorer.model)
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

    done, padded = 0, np.append(labels, np.int8(UNLABELLED))  # row -1 is a message that is not listed
    for numbers in (first, sorted(set(due) - set(first))):
        groups = [numbers[at : at + _CHUNKS_TOGETHER] for at in range(1, len(numbers), _CHUNKS_TOGETHER)]
        with contextlib.closing(_in_threads(score, [numbers[:1], *groups] if numbers else [])) as finished:
            for group in finished:
                done += len(group)
                task.report(tr("Scoring"), done, len(due))
        if priority and numbers is first and 0 < 4 * len(first) < len(due):
            priority.on_scored(
                replace(
                    start,
                    learnt_labels=labels,
                    scores=scores.copy(),
                    scored=scored.copy(),
                    trained=trained,
                    is_whole=False,
                )
            )
    scores.put(np.flatnonzero(~scored), Scores.unknown(1))
    return replace(start, learnt_labels=labels, scores=scores, scored=scored, trained=trained, is_whole=True)


_CHUNKS_TOGETHER = 8
"""The small steps of scoring hold the interpreter's lock, so they run once for this many chunks."""
# NumPy lets go of the interpreter while it gathers. The threads last, and so do their connections.
_THREADS = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))


def _in_threads(function: Callable[[list[int]], None], groups: list[list[int]]) -> Generator[list[int], None, None]:
    """Call `function` on each group, and yield the group once that is done."""
    if not groups:
        return
    function(groups[0])  # alone, so that what is computed on first use is computed once
    yield groups[0]
    futures = [_THREADS.submit(function, group) for group in groups[1:]]
    try:
        for group, future in zip(groups[1:], futures, strict=True):
            future.result()
            yield group
    finally:
        wait([future for future in futures if not future.cancel()])


def documents_of(library: Library, catalog: Catalog, model: Model, rows: Ints) -> tuple[Ints, Documents]:
    """Get those of the rows that have stored tokens, and their tokens."""
    wanted = np.zeros(len(catalog) + 1, np.bool_)
    wanted[rows] = True
    found: list[Ints] = [np.zeros(0, np.int64)]
    parts = [model.documents([])]
    for number, members in _chunk_rows(library, catalog, model).items():
        places = np.flatnonzero(wanted[members])
        if len(places) and (documents := library.index.chunk(number)):
            wanted[members] = False
            found.append(members[places])
            parts.append(documents.take(places))
    return np.concatenate(found), Documents.joined(parts)


@rebuilds_if_damaged
def tokenize_missing(library: Library, catalog: Catalog, task: Task) -> None:
    """Read the mail again that has no tokens for this model. What cannot be read has no score."""
    model = library.model
    has_tokens = np.zeros(len(catalog) + 1, np.bool_)
    for rows in _chunk_rows(library, catalog, model).values():
        has_tokens[rows] = True
    missing = catalog.source_order[~has_tokens[catalog.source_order]]
    if not len(missing):
        return
    library.index.drop_chunks_except([other.key for other in MODELS.values()])
    fetcher = message_bytes.MessageFetcher(library, task)

    def readable() -> Iterator[tuple[int, batch_jobs.Raw]]:
        for number in catalog.numbers[missing].tolist():
            try:
                yield number, fetcher.raw(number)
            except NbmailError:
                continue

    done = 0
    tokenize = partial(batch_jobs.tokenize_numbered, model.name)
    rescue = partial(batch_jobs.tokenize_one_by_one, model.name)
    for batch, documents in map_batches(tokenize, readable(), lambda item: len(item[1].data), task, rescue):
        library.index.add_chunk(model.key, [number for number, _ in batch], documents)
        done += len(batch)
        task.report(tr("Preparing the {name} model", name=model.name), done, len(missing))


def _chunk_rows(library: Library, catalog: Catalog, model: Model) -> dict[int, Ints]:
    """Find the catalog's rows for each chunk of stored tokens, with -1 where it lacks the message."""
    return {number: catalog.rows_of(members) for number, members in library.index.chunk_members(model.key).items()}
