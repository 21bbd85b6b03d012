"""Score messages with a trained model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, Bools, Floats, Ints, probability
from nbmail.engine.calibration import Calibration, Census, calibrate
from nbmail.engine.caution import NO_ANSWERS, Answers, Caution, held
from nbmail.engine.counts import MESSAGES, Counts
from nbmail.engine.features import FeatureExtractor
from nbmail.engine.lessons import own_support
from nbmail.engine.models import Model
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.verdicts import Thresholds, decide

CLEAR_DISAGREEMENT = 3.0
"""A label is doubted if the others speak against it by these log-odds. Many right labels lean a little."""


class Scores(NamedTuple):
    log_odds: Floats
    """The log-odds of the score. They are NaN until both classes have a label."""
    leanings: Floats
    """The log-odds before caution: what the evidence says if it is taken at face value."""
    wordings: Floats
    """The part of the leaning that comes from the subject and the body."""
    kinds: Ints
    is_accused: Bools
    """A spam label comes from the same sender."""

    @classmethod
    def unknown(cls, count: int) -> "Scores":
        log_odds, leanings, wordings = (np.full(count, np.nan) for _ in range(3))
        return cls(log_odds, leanings, wordings, np.zeros(count, np.uint16), np.zeros(count, np.bool_))

    def put(self, rows: Ints | slice, scores: "Scores") -> None:
        for column, values in zip(self, scores, strict=True):
            column[rows] = values

    def take(self, rows: Ints) -> "Scores":
        return Scores._make(column[rows] for column in self)

    def copy(self) -> "Scores":
        return Scores._make(column.copy() for column in self)

    def sparing(self, is_regular: Bools) -> "Scores":
        """Hold back the mail of senders who have long written to this mailbox, unless a spam label comes from them."""
        is_spared = is_regular & ~self.is_accused
        lowered = np.minimum(self.log_odds, held(self.leanings))
        return self._replace(log_odds=np.where(is_spared, lowered, self.log_odds))

    @property
    def probabilities(self) -> Floats:
        return probability(self.log_odds)

    def verdicts(self, thresholds: Thresholds) -> Ints:
        return decide(self.log_odds, self.leanings, thresholds).verdicts

    def disagreement(self, labels: Ints) -> Floats:
        """Measure, in log-odds, how far the other labels speak against each message's own. It is 0 without one."""
        signs = np.select([labels == HAM, labels == SPAM], [1.0, -1.0])
        return np.asarray(np.nan_to_num(self.log_odds) * signs)

    def contradict(self, labels: Ints) -> Bools:
        """Find the labels that are likely to be slips."""
        return self.disagreement(labels) > CLEAR_DISAGREEMENT


class Scorer:
    def __init__(self, extractor: FeatureExtractor, calibration: Calibration, answers: Answers = NO_ANSWERS) -> None:
        self.extractor, self.calibration, self.answers = extractor, calibration, answers
        self.model = extractor.model
        self.caution = Caution(self.model, calibration, answers)

    @classmethod
    def trained(cls, model: Model, documents: Documents, lessons: Ints) -> "Scorer":
        counts = Counts()
        counts.learn(documents, lessons)
        extractor = FeatureExtractor(model, counts, bulk=True)
        census = Census(lessons, documents.kinds, documents.senders)
        return cls(extractor, calibrate(extractor, census, documents.take(census.sample())))

    @property
    def can_score(self) -> bool:
        return bool(self.extractor.counts.totals.table[MESSAGES].all())

    def score(self, documents: Documents, lessons: Ints | None = None) -> Scores:
        """Score messages. One that has a lesson, and so is in the counts, is scored by the other lessons."""
        return self.score_together([(documents, np.full(len(documents), UNLABELLED) if lessons is None else lessons)])

    def score_together(self, parts: Iterable[tuple[Documents, Ints]]) -> Scores:
        """Score one or more (messages, lessons) as one. That is quicker, and needs only one part's tokens at a time."""
        outlines, all_lessons, sums = [], [], []
        for documents, lessons in parts:
            outlines.append(Documents.outline([documents]))
            all_lessons.append(lessons)
            if self.can_score:
                sums.append(self.extractor.column_sums(documents, lessons))
        outline, lessons = Documents.outline(outlines), np.concatenate(all_lessons)
        if not self.can_score:
            return Scores.unknown(len(outline))._replace(kinds=outline.kinds)
        features = self.extractor.features_together(sums, outline.sizes, lessons)
        line, offsets = self.calibration.whole, self.calibration.offsets
        leanings = np.nan_to_num(line.log_odds(features.values) + offsets[outline.kinds])
        leanings += own_support(lessons)
        log_odds = self.caution.applied(leanings, outline, features)
        return Scores(log_odds, leanings, self.caution.of_wording(features), outline.kinds, features.is_accused)
