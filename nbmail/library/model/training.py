"""Keep a model in step with the labels."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import UNLABELLED, Ids, Ints
from nbmail.engine.calibration import Calibration, calibrate
from nbmail.engine.counts import MESSAGES
from nbmail.engine.features import FeatureExtractor
from nbmail.engine.lessons import are_hints
from nbmail.engine.models import Model
from nbmail.engine.scoring import Scorer
from nbmail.engine.tokens.documents import Documents
from nbmail.library import settings
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.store.database import Busy
from nbmail.store.label_forms import MEANINGS
from nbmail.store.labels import KeptMessage, Stamp
from nbmail.store.model import ModelStore
from nbmail.wording import tr

_EXAMPLES_PER_COMMIT = 4000
"""How many messages are learnt in one transaction. Each rewrites most counts, and a cancel loses one at most."""


class Trained(NamedTuple):
    scorer: Scorer
    labels: dict[bytes, str | None]
    """The labels and hints that the scorer reflects, in their stored forms."""
    stamp: Stamp

    def lesson_of(self, key: bytes) -> int:
        return MEANINGS[self.labels.get(key)].lesson


@rebuilds_if_damaged
def trained(library: Library, task: Task, model: Model | None = None) -> Trained:
    """Bring the model up to date with the labels, and load all of it."""
    model = model or library.model
    store = library.model_stores[model.name]
    with library.lock(f"model-{model.name}", task):
        with library.labels.reading():
            stamp, labels = _catch_up(library, model, task), dict(library.labels.since(-1))
        extractor = FeatureExtractor(model, store.counts(), bulk=True)
        calibration = _calibration(store, model, extractor)
    scorer = Scorer(extractor, calibration, library.setting(settings.GOOD_MAIL_IN))
    return Trained(scorer, labels, stamp)


@rebuilds_if_damaged
def update(library: Library, task: Task, wait: bool = True) -> Calibration:
    """Bring the stored counts and calibration up to date, so that the filter finds them ready."""
    model = library.model
    with library.lock(f"model-{model.name}", task, wait):
        _catch_up(library, model, task)
        store = library.model_stores[model.name]
        with ThreadPoolExecutor(1) as beside:
            beside.submit(store.checkpoint)  # closing would otherwise wait for the disk; it also repeats one that fails
            return _calibration(store, model)


@rebuilds_if_damaged
def is_current(library: Library) -> bool:
    """Tell whether `update` has nothing to do."""
    model = library.model
    store = library.model_stores[model.name]
    return store.stamp(model.key) == library.labels.stamp() and store.calibration()[1]


def examples(library: Library, model: Model, most: int, task: Task) -> tuple[Ints, Documents]:
    """Get the labels and tokens of the first messages that the user has labelled one by one, in order of id."""
    store = library.model_stores[model.name]
    with library.lock(f"model-{model.name}", task):
        _catch_up(library, model, task)
        ids, census = store.census()
        rows = np.flatnonzero(~are_hints(census.lessons))[:most]
        return census.lessons[rows], store.documents([ids[row] for row in rows], model.columns)


def is_behind(library: Library) -> bool:
    """Tell whether the stored model has labels to learn, or needs a new calibration."""
    model = library.model
    store = library.model_stores[model.name]
    return store.stamp(model.key) != library.labels.stamp() or not _usable_calibration(store)


@rebuilds_if_damaged
def catch_up_unless_busy(library: Library) -> None:
    """Bring the stored model up to date for arriving mail, which must not wait while another program does that.

    The last calibration is kept until a class has changed by a tenth.
    """
    model, task = library.model, Task()
    store = library.model_stores[model.name]
    if is_behind(library):
        with contextlib.suppress(Busy), library.lock(f"model-{model.name}", task, wait=False):
            _catch_up(library, model, task)
            if not _usable_calibration(store):
                _calibration(store, model)


@rebuilds_if_damaged
def stored_scorer(
    library: Library, model: Model, tokens: Ids, ids: Sequence[bytes]
) -> tuple[Scorer | None, dict[bytes, int]]:
    """Load a scorer with only these tokens' counts, and what it has learnt from these messages.

    The scorer is None while the model is being rebuilt.
    """
    store = library.model_stores[model.name]
    with store.reading():
        stamp, calibration = store.stamp(model.key), store.calibration()[0]
        if not calibration or not stamp or stamp.epoch != library.labels.stamp().epoch:
            return None, {}
        extractor = FeatureExtractor(model, store.counts(tokens))
        return Scorer(extractor, calibration, library.setting(settings.GOOD_MAIL_IN)), store.lessons_of(ids)


@rebuilds_if_damaged
def as_stored(library: Library, model: Model) -> Trained | None:
    """Load all of the stored model without waiting or learning. Return None unless it reflects the labels."""
    store = library.model_stores[model.name]
    with library.labels.reading(), store.reading():
        stamp, calibration = library.labels.stamp(), store.calibration()[0]
        if not calibration or store.stamp(model.key) != stamp:
            return None
        extractor = FeatureExtractor(model, store.counts(), bulk=True)
        scorer = Scorer(extractor, calibration, library.setting(settings.GOOD_MAIL_IN))
        return Trained(scorer, dict(library.labels.since(-1)), stamp)


def _usable_calibration(store: ModelStore) -> bool:
    calibration = store.calibration()[0]
    return bool(calibration and not calibration.is_outgrown(store.totals().table[MESSAGES]))


def _calibration(store: ModelStore, model: Model, extractor: FeatureExtractor | None = None) -> Calibration:
    calibration, is_current = store.calibration()
    if calibration and is_current:
        return calibration
    ids, census = store.census()
    sample = store.documents([ids[row] for row in census.sample()], model.columns)
    calibration = calibrate(extractor or FeatureExtractor(model, store.counts(), bulk=True), census, sample)
    store.set_calibration(calibration)
    return calibration


def _catch_up(library: Library, model: Model, task: Task) -> Stamp:
    """Learn and unlearn whatever differs from the labels. It can be cut short and run again."""
    store = library.model_stores[model.name]
    with library.labels.reading():
        wanted, reached = library.labels.stamp(), store.stamp(model.key)
        if reached == wanted:
            return wanted
        if not reached or reached.epoch != wanted.epoch or reached.revision > wanted.revision:
            store.start_again(model.key, wanted.epoch)
            reached = Stamp(wanted.epoch, 0)
        changed = {key: MEANINGS[label].lesson for key, label in library.labels.since(reached.revision)}
        learnt = store.lessons_of(list(changed))
        stale = [key for key, lesson in learnt.items() if changed[key] != lesson]
        for start in range(0, len(stale), _EXAMPLES_PER_COMMIT):
            task.report(tr("Unlearning"), start, len(stale))
            ids = stale[start : start + _EXAMPLES_PER_COMMIT]
            store.learn(ids, store.documents(ids, model.columns), np.array([learnt[key] for key in ids]), -1)
        fresh = {key: lesson for key, lesson in changed.items() if lesson not in (UNLABELLED, learnt.get(key))}
        _learn(library, model, fresh, task)
    store.set_meta(revision=wanted.revision)
    return wanted


def _learn(library: Library, model: Model, lessons: dict[bytes, int], task: Task) -> None:
    """Tokenize the kept copies of these messages, and add them to the stored model."""
    from nbmail.library.ingest import batch_jobs  # it loads the parser, and start-up time counts

    store, kept_messages = library.model_stores[model.name], library.labels.kept_messages(list(lessons))
    tokenize, blank = partial(batch_jobs.tokenize_kept, model.name), batch_jobs.without_tokens(model)
    ids: list[bytes] = []
    parts, done = [], 0
    with library.labels.unpacking():
        for batch, documents in map_batches(tokenize, kept_messages, KeptMessage.rough_size, task, lambda _: blank):
            ids += [kept.id for kept in batch]
            parts.append(documents)
            done += len(batch)
            if len(ids) >= _EXAMPLES_PER_COMMIT or done == len(lessons):
                store.learn(ids, Documents.joined(parts), np.array([lessons[key] for key in ids]), 1)
                ids, parts = [], []
            task.report(tr("Learning"), done, len(lessons))
    if done < len(lessons):
        raise library.labels.damage()
