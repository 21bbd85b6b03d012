"""Scores: the one path by which the window, the commands, the filter and `evaluate` judge mail."""

from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Floats, Ints, probability
from nbmail.engine.calibration import Calibration, Census, calibrate
from nbmail.engine.counts import MESSAGES, Counts
from nbmail.engine.documents import Documents
from nbmail.engine.features import Weigher
from nbmail.engine.models import Model
from nbmail.engine.verdicts import Caution, Thresholds, verdicts


class Scores(NamedTuple):
    log_odds: Floats
    """NaN until both classes have a label."""
    margins: Floats
    """How far above the spam threshold, in log-odds, each must be to be called spam. NaN allows no verdict."""
    evidence: Floats
    """How much there is either way: a middling score may come from none, or from a conflict."""

    @classmethod
    def unknown(cls, count: int) -> "Scores":
        return cls(np.full(count, np.nan), np.zeros(count), np.zeros(count))

    def put(self, rows: Ints | slice, scores: "Scores") -> None:
        for column, values in zip(self, scores, strict=True):
            column[rows] = values

    def take(self, rows: Ints) -> "Scores":
        return Scores(*(column[rows] for column in self))

    def copy(self) -> "Scores":
        return Scores(*(column.copy() for column in self))

    @property
    def probabilities(self) -> Floats:
        return probability(self.log_odds)

    def verdicts(self, thresholds: Thresholds, labels: Ints | None = None) -> Ints:
        return verdicts(self.log_odds, self.margins, thresholds, labels)


class Scorer:
    def __init__(self, weigher: Weigher, calibration: Calibration) -> None:
        self.weigher, self.calibration = weigher, calibration
        self.model = weigher.model
        self.caution = Caution(calibration)

    @classmethod
    def trained(cls, model: Model, documents: Documents, labels: Ints) -> "Scorer":
        counts = Counts()
        counts.learn(documents, labels)
        weigher = Weigher(model, counts, bulk=True)
        census = Census(labels, documents.kinds, documents.senders)
        return cls(weigher, calibrate(weigher, census, documents.take(census.sample())))

    @property
    def can_score(self) -> bool:
        return bool(self.weigher.counts.totals.table[MESSAGES].all())

    def score(self, documents: Documents, labels: Ints | None = None) -> Scores:
        """`labels` are those that the counts include; such a message is scored as if it had none."""
        if not self.can_score:
            return Scores.unknown(len(documents))
        features = self.weigher.features(documents, labels)
        log_odds = np.nan_to_num(features.values @ self.calibration.coefficients + self.calibration.intercept)
        evidence = np.nan_to_num(np.abs(features.values) @ self.model.priors)
        return Scores(log_odds, self.caution.margins(documents.kinds, features), evidence)
