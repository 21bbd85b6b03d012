"""Every listed message's label, score and verdict at one moment."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from nbmail.engine.advice import ScriptQuestion, next_labels, script_question
from nbmail.engine.arrays import NAMES, UNLABELLED, Bools, Floats, Ints
from nbmail.engine.estimate import Estimate, estimate
from nbmail.engine.models import MODELS, Model
from nbmail.engine.scoring import Scores
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.verdicts import Thresholds
from nbmail.errors import Cancelled, NbmailError
from nbmail.library.browse.catalog import Catalog, load_catalog
from nbmail.library.ingest import batch_jobs, importer, message_bytes
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library, self_mending
from nbmail.library.model import training
from nbmail.library.model.training import Trained
from nbmail.library.task import Task


@dataclass(frozen=True, eq=False)
class Standing:
    """Its arrays go by the catalog's rows."""

    catalog: Catalog
    labels: Ints
    scores: Scores
    scored: Bools
    """False where the score is not yet that of `trained`."""
    thresholds: Thresholds
    trained: Trained | None = None
    confirmed: frozenset[bytes] = frozenset()
    """Messages whose label the user has set twice, so that it is no longer doubted."""

    @classmethod
    def unscored(cls, catalog: Catalog, thresholds: Thresholds, earlier: "Standing | None" = None) -> "Standing":
        """It keeps what `earlier` knew, so that a list does not go blank while it is scored again."""
        size = len(catalog)
        labels, scored = np.full(size, UNLABELLED, np.int8), np.zeros(size, np.bool_)
        standing = cls(catalog, labels, Scores.unknown(size), scored, thresholds, earlier.trained if earlier else None)
        if earlier:
            standing = replace(standing, confirmed=earlier.confirmed)
            rows = catalog.rows_of(earlier.catalog.numbers)
            kept = rows >= 0
            for new, old in zip(standing._columns(), earlier._columns(), strict=True):
                new[rows[kept]] = old[kept]
        return standing

    def _columns(self) -> tuple[Ints | Floats | Bools, ...]:
        return self.labels, self.scored, *self.scores

    @cached_property
    def verdicts(self) -> Ints:
        return self.scores.verdicts(self.thresholds, self.labels)

    @cached_property
    def probabilities(self) -> Floats:
        return self.scores.probabilities

    @property
    def advice(self) -> str:
        return next_labels(self.trained.scorer.calibration, self.trained.scorer.answers) if self.trained else ""

    @cached_property
    def estimate(self) -> Estimate:
        taught = self.trained.scorer.calibration.labels if self.trained else (0, 0)
        return estimate(self.scores, self.labels, self.thresholds, self.catalog.shuffled, taught)

    @cached_property
    def question(self) -> ScriptQuestion | None:
        return self.trained and script_question(self.trained.scorer, self.scores, self.labels, self.thresholds)

    def score_of(self, row: int) -> float | None:
        score = float(self.probabilities[row])
        return None if score != score else score

    def label_of(self, row: int) -> str | None:
        return None if self.labels[row] == UNLABELLED else NAMES[self.labels[row]]

    def shift_since(self, earlier: "Standing", verdict: int) -> int:
        """How many more of the messages that are unlabelled in both now have this verdict."""
        rows = self.catalog.rows_of(earlier.catalog.numbers)
        before, after = np.flatnonzero(rows >= 0), rows[rows >= 0]
        free = (earlier.labels[before] == UNLABELLED) & (self.labels[after] == UNLABELLED) & earlier.scored[before]
        return int(np.sum(self.verdicts[after][free] == verdict) - np.sum(earlier.verdicts[before][free] == verdict))

    def with_labels(self, labels: dict[bytes, str | None]) -> "Standing":
        """As the user should see it before the model has caught up."""
        if not labels:
            return self
        changed = self.labels.copy()
        for key, name in labels.items():
            if (row := self.catalog.row_of_id.get(key)) is not None:
                changed[row] = NAMES.index(name) if name else UNLABELLED
        standing = replace(self, labels=changed)
        vars(standing)["probabilities"] = self.probabilities
        return standing


class Priority(NamedTuple):
    """Messages to score before the rest, and whom to tell when they are."""

    numbers: Ints
    on_scored: Callable[[Standing], None]


@self_mending
def current(library: Library, task: Task) -> Standing:
    """With every import finished and every message scored that can be."""
    catalog = load_catalog(library)
    if catalog.unfinished_sources:
        importer.add(library, catalog.unfinished_sources, task)
        catalog = load_catalog(library)
    tokenize_missing(library, catalog, task)
    start = replace(Standing.unscored(catalog, library.thresholds), confirmed=library.labels.confirmed())
    return rescore(library, start, training.trained(library, task), task)


def rescore(
    library: Library, start: Standing, trained: Trained, task: Task, priority: Priority | None = None
) -> Standing:
    """Only what `start` has not scored with this very model is scored."""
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

    def score(number: int) -> None:
        task.check()
        if documents := library.index.chunk(number):
            rows = members[number]
            if len(rows) != len(documents) or documents.sizes.shape[1] != trained.scorer.model.columns:
                raise library.index.damage()
            listed = rows >= 0
            found = trained.scorer.score(documents, np.where(listed, labels[rows], UNLABELLED))
            scores.put(rows[listed], found.take(np.flatnonzero(listed)))
            scored[rows[listed]] = True

    done = 0
    for numbers in (first, sorted(set(due) - set(first))):
        with contextlib.closing(_in_threads(score, numbers)) as finished:
            for _ in finished:
                done += 1
                task.report("Scoring", done, len(due))
        if priority and numbers is first and 0 < 4 * len(first) < len(due):
            priority.on_scored(
                replace(start, labels=labels, scores=scores.copy(), scored=scored.copy(), trained=trained)
            )
    scores.put(np.flatnonzero(~scored), Scores.unknown(1))
    return replace(start, labels=labels, scores=scores, scored=scored, trained=trained)


# NumPy lets go of the interpreter while it gathers. The threads last, and so do their connections.
_THREADS = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))


def _in_threads(function: Callable[[int], None], numbers: list[int]) -> Generator[None, None, None]:
    if not numbers:
        return
    function(numbers[0])  # alone, so that what is computed on first use is computed once
    yield
    futures = [_THREADS.submit(function, number) for number in numbers[1:]]
    try:
        for future in futures:
            yield future.result()
    finally:
        wait([future for future in futures if not future.cancel()])


def documents_of(library: Library, catalog: Catalog, model: Model, rows: Ints) -> tuple[Ints, Documents]:
    """(those of the rows that have stored tokens, their tokens)"""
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


@self_mending
def tokenize_missing(library: Library, catalog: Catalog, task: Task) -> None:
    """After a change of model or tokenizer, read the mail again. What cannot be read has no score."""
    model = library.model
    has_tokens = np.zeros(len(catalog) + 1, np.bool_)
    for rows in _chunk_rows(library, catalog, model).values():
        has_tokens[rows] = True
    missing = catalog.source_order[~has_tokens[catalog.source_order]]
    if not len(missing):
        return
    library.index.drop_chunks_except([other.key for other in MODELS.values()])
    reader = message_bytes.Reader(library, task)

    def readable() -> Iterator[tuple[int, batch_jobs.Raw]]:
        for number in catalog.numbers[missing].tolist():
            try:
                yield number, reader.raw(number)
            except Cancelled:
                raise
            except NbmailError:
                continue

    done = 0
    tokenize = partial(batch_jobs.tokenize_numbered, model.name)
    rescue = partial(batch_jobs.tokenize_one_by_one, model.name)
    for batch, documents in map_batches(tokenize, readable(), lambda item: len(item[1].data), task, rescue):
        library.index.add_chunk(model.key, [number for number, _ in batch], documents)
        done += len(batch)
        task.report(f"Preparing the {model.name} model", done, len(missing))


def _chunk_rows(library: Library, catalog: Catalog, model: Model) -> dict[int, Ints]:
    """-1 where the catalog lacks the message."""
    return {number: catalog.rows_of(members) for number, members in library.index.chunk_members(model.key).items()}
