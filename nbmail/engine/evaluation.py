"""Measure how well a model does, by cross-validation or by scoring and then learning each message in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNSURE, Floats, Ints
from nbmail.engine.calibration import REFIT_GROWTH, Census, calibrate
from nbmail.engine.counts import MESSAGES, Counts
from nbmail.engine.features import FeatureExtractor
from nbmail.engine.models import Model
from nbmail.engine.scoring import Scorer, Scores
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.verdicts import Thresholds

FOLDS = 5
LEAST_PER_CLASS = 10
"""Cross-validation needs this many labels of each class, so that every fold has two."""


@dataclass(frozen=True)
class Outcome:
    labels: Ints
    scores: Floats
    """Each message's score, or 0.5 where it had none."""
    verdicts: Ints

    @classmethod
    def of(cls, labels: Ints, scores: Scores, thresholds: Thresholds) -> "Outcome":
        return cls(labels, np.nan_to_num(scores.probabilities, nan=0.5), scores.verdicts(thresholds))

    def count(self, label: int, verdict: int) -> int:
        return int(np.count_nonzero((self.labels == label) & (self.verdicts == verdict)))

    def percent(self, label: int, verdict: int) -> float:
        return 100 * self.count(label, verdict) / max(int(np.count_nonzero(self.labels == label)), 1)

    @property
    def ham_lost(self) -> float:
        return self.percent(HAM, SPAM)

    @property
    def spam_caught(self) -> float:
        return self.percent(SPAM, SPAM)

    @property
    def unsure(self) -> float:
        return 100 * float(np.mean(self.verdicts == UNSURE))

    @property
    def ranking_error(self) -> float:
        """Compute 1-ROCA%: the share of (spam, ham) pairs in the wrong order. A tie counts half."""
        ham, spam = np.sort(self.scores[self.labels == HAM]), self.scores[self.labels == SPAM]
        if not len(ham) or not len(spam):
            return float("nan")
        below = (np.searchsorted(ham, spam, "left") + np.searchsorted(ham, spam, "right")) / 2
        return 100 * (1 - float(below.mean()) / len(ham))


def cross_validate(model: Model, documents: Documents, labels: Ints, step: Callable[[], None] = lambda: None) -> Scores:
    """Score each message with a model that was trained on the other folds. `step` is called after each fold."""
    folds = np.empty(len(labels), np.int64)
    for label in (HAM, SPAM):
        folds[labels == label] = np.arange(np.count_nonzero(labels == label)) % FOLDS
    scores = Scores.unknown(len(labels))
    for fold in range(FOLDS):
        tested, learnt = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        scorer = Scorer.trained(model, documents.take(learnt), labels[learnt])
        for part in np.array_split(tested, len(tested) // 2000 + 1):
            scores.put(part, scorer.score(documents.take(part)))
        step()
    return scores


def online(
    model: Model, documents: Documents, labels: Ints, identities: Ints, step: Callable[[], None] = lambda: None
) -> Scores:
    """Score each message and then learn it, starting from an empty model.

    `identities` number the messages in order of their ids. As in the app, a message has one label, the latest.
    """
    counts = Counts()
    counts.reserve(documents.ids)
    counts.prepare_for_bulk()
    extractor = FeatureExtractor(model, counts)
    scores = Scores.unknown(len(labels))
    latest = np.full(int(identities.max(initial=0)) + 1, -1)
    scorer, fitted_at, known = None, 0, 0
    for row in range(len(labels)):
        if counts.totals.table[MESSAGES].all() and (scorer is None or known >= REFIT_GROWTH * fitted_at):
            rows = latest[latest >= 0]
            census = Census(labels[rows], documents.kinds[rows], documents.senders[rows])
            scorer = Scorer(extractor, calibrate(extractor, census, documents.take(rows[census.sample()])))
            fitted_at = known
        document = documents.take(np.array([row]))
        earlier = latest[identities[row], None]
        if earlier[0] >= 0:
            counts.learn(documents.take(earlier), labels[earlier], -1)
            known -= 1
        if scorer:
            scores.put(slice(row, row + 1), scorer.score(document))
        counts.learn(document, labels[row : row + 1])
        latest[identities[row]] = row
        known += 1
        step()
    return scores
