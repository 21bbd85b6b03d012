"""Scores: the one path by which the window, the commands, the filter and `evaluate` judge mail."""

from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Floats, Ints, probability
from nbmail.engine.calibration import Calibration, Census, calibrate
from nbmail.engine.caution import NO_ANSWERS, Answers, Caution
from nbmail.engine.counts import MESSAGES, Counts
from nbmail.engine.features import FeatureExtractor
from nbmail.engine.models import Model
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.verdicts import Thresholds, to_log_odds, verdicts


class Scores(NamedTuple):
    log_odds: Floats
    """Of the score. NaN until both classes have a label."""
    leanings: Floats
    """The log-odds before caution: what the evidence says if it is taken at face value."""
    kinds: Ints

    @classmethod
    def unknown(cls, count: int) -> "Scores":
        return cls(np.full(count, np.nan), np.full(count, np.nan), np.zeros(count, np.uint8))

    def put(self, rows: Ints | slice, scores: "Scores") -> None:
        for column, values in zip(self, scores, strict=True):
            column[rows] = values

    def take(self, rows: Ints) -> "Scores":
        return Scores._make(column[rows] for column in self)

    def copy(self) -> "Scores":
        return Scores._make(column.copy() for column in self)

    @property
    def probabilities(self) -> Floats:
        return probability(self.log_odds)

    def verdicts(self, thresholds: Thresholds, labels: Ints | None = None) -> Ints:
        return verdicts(self.log_odds, thresholds, labels)

    def held_back(self, thresholds: Thresholds) -> Bools:
        """Find the messages that would be spam but for the caution."""
        cut = to_log_odds(thresholds.spam)
        return (self.leanings > cut) & (self.log_odds <= cut)


class Scorer:
    def __init__(self, extractor: FeatureExtractor, calibration: Calibration, answers: Answers = NO_ANSWERS) -> None:
        self.extractor, self.calibration, self.answers = extractor, calibration, answers
        self.model = extractor.model
        self.caution = Caution(self.model, calibration, answers)

    @classmethod
    def trained(cls, model: Model, documents: Documents, labels: Ints) -> "Scorer":
        counts = Counts()
        counts.learn(documents, labels)
        extractor = FeatureExtractor(model, counts, bulk=True)
        census = Census(labels, documents.kinds, documents.senders)
        return cls(extractor, calibrate(extractor, census, documents.take(census.sample())))

    @property
    def can_score(self) -> bool:
        return bool(self.extractor.counts.totals.table[MESSAGES].all())

    def score(self, documents: Documents, labels: Ints | None = None) -> Scores:
        """`labels` are those that the counts include; such a message is scored as if it had none."""
        if not self.can_score:
            return Scores.unknown(len(documents))
        features = self.extractor.features(documents, labels)
        line, offsets = self.calibration.whole, self.calibration.offsets
        leanings = np.nan_to_num(line.log_odds(features.values) + offsets[documents.kinds])
        return Scores(self.caution.applied(leanings, documents, features), leanings, documents.kinds)
