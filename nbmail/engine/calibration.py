"""Turn features into probabilities, and measure how far the labels can be trusted."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Floats, Ids, Ints, probability, slices
from nbmail.engine.features import FeatureExtractor, Features
from nbmail.engine.lessons import HAM_HINT, LABEL_WEIGHT, SPAM_HINT, are_hints, classes_of, weights_of
from nbmail.engine.logistic import Line, fit_logistic
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.kinds import DELIVERED, KINDS, SCRIPT_MASK

SAMPLE_PER_CLASS = 1500
"""The most labels of each class that the fit uses. A dozen coefficients gain nothing from more."""
REFIT_GROWTH = 1.1
"""The filter and the online evaluation refit when a class has changed by this factor. Less barely moves the fit."""
CROWD_SHARE = 0.1
"""A sender with more than this share of a class's labels would teach the fit that sender, not the class."""
LEAST_LABELS = 3
"""The fewest labels of a class that tell anything about it."""
CLOSE_CALL = 2.5
"""Log-odds nearer to even than this are a close call. Review's labels have many, and random ones few."""
FEW_LABELS = 100
"""Added to a class's size when close calls are counted, since a model with few labels has many anyway."""
SHARPENING = 3.0
"""How strongly close calls sharpen the scores. `python -m benchmarks --only calibration` shows the result."""
_MESSAGES_AT_ONCE = 250
"""Messages are weighed this many at a time, so that the arrays stay in the processor's cache."""
_ORIGIN = SCRIPT_MASK | DELIVERED
_OFFSET_PENALTY = 0.5
"""The pull that keeps a script's offset near 0 until several labels call for one."""


class Census(NamedTuple):
    """Lists every message that teaches the model. They are sorted by id, so the order of labelling has no effect."""

    lessons: Ints
    kinds: Ints
    senders: Ids

    def sample(self) -> Ints:
        """Choose the rows that calibration looks at, with the good mail first. The user's labels come before hints."""
        order, classes = np.argsort(self.lessons, kind="stable"), classes_of(self.lessons)
        return np.concatenate([order[classes[order] == label][:SAMPLE_PER_CLASS] for label in (HAM, SPAM)])


@dataclass(frozen=True)
class Calibration:
    whole: Line
    """The line that turns a message's features into its log-odds."""
    offsets: Floats
    """What is added to those log-odds for each kind of message."""
    support: Floats
    """The number of labels, as [HAM or SPAM, kind]. All labels from one sender count as two at most."""
    usual_familiarity: float
    """The share of a typical good message's tokens that the other good labels hold."""
    labels: tuple[int, int]
    hints: tuple[int, int]

    @property
    def lessons(self) -> tuple[float, float]:
        """How much each class has been taught, as a number of labels."""
        ham, spam = np.array(self.labels) + np.array(self.hints) / LABEL_WEIGHT
        return float(ham), float(spam)

    def to_json(self) -> str:
        return json.dumps(vars(self), default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        stored = json.loads(text)
        whole = Line(np.array(stored["whole"][0]), stored["whole"][1])
        arrays = {name: np.array(stored[name]) for name in ("offsets", "support")}
        return cls(**stored | arrays | {"whole": whole} | {name: tuple(stored[name]) for name in ("labels", "hints")})

    def support_by(self, traits: int) -> Floats:
        """Count, as [class, kind], the labels that agree with each kind in these traits."""
        alike = np.arange(KINDS) & traits
        return np.stack([np.bincount(alike, row, KINDS)[alike] for row in self.support])

    def is_outgrown(self, weights: Ints) -> bool:
        """Tell whether a class, whose lessons now weigh this much, has grown or shrunk by a tenth since the fit."""
        fitted = np.array(self.lessons) * LABEL_WEIGHT
        return bool((np.maximum(weights, fitted) > REFIT_GROWTH * np.minimum(weights, fitted)).any())


def calibrate(extractor: FeatureExtractor, census: Census, sample: Documents) -> Calibration:
    """Fit the line from features to log-odds. `sample` holds the rows of `census.sample()`."""
    model, rows, classes = extractor.model, census.sample(), classes_of(census.lessons)
    weights = weights_of(census.lessons).sum(axis=0) / LABEL_WEIGHT
    groups = _sender_groups(census)
    group_sizes = np.bincount(groups)[groups]
    worth = (2 - 1 / group_sizes) / group_sizes
    support = np.bincount(classes.astype(np.int64) * KINDS + census.kinds, worth * weights, 2 * KINDS)

    # A sender's near-copies vouch for each other, so a sender who crowds a class is left out whole.
    class_sizes = np.bincount(classes, minlength=2)[classes]
    crowds = group_sizes > np.maximum(CROWD_SHARE * class_sizes, 3)
    # Hints are the easy mail, and many, so they would make the fit too sure of the hard mail.
    importance = (np.where(crowds, worth, 1.0) * weights**2)[rows]
    crowds &= group_sizes < class_sizes
    lessons = census.lessons[rows]
    crowded, ham_count = np.flatnonzero(crowds[rows]), np.count_nonzero(classes[rows] == HAM)
    with ThreadPoolExecutor(1) as beside:  # each class needs weights of its own, and NumPy lets go of the interpreter
        of_ham = beside.submit(_features, extractor, sample.part(slice(0, ham_count)), lessons[:ham_count])
        of_spam = _features(extractor, sample.part(slice(ham_count, None)), lessons[ham_count:])
        without_sender = extractor.left_out_features(sample.take(crowded), lessons[crowded], groups[rows][crowded])
    features = Features._make(map(np.concatenate, zip(of_ham.result(), of_spam, strict=True)))
    features.put(crowded, without_sender)

    defined = ~np.isnan(features.values).any(axis=1)
    values, kinds = features.values[defined], sample.kinds[defined]
    labels, importance, is_own = classes[rows][defined], importance[defined], ~are_hints(lessons[defined])
    whole = fit_logistic(values, labels, importance, np.array(model.priors), model.penalty)
    offsets = _offsets(whole.log_odds(values), kinds, labels, importance)
    sharpness = model.boldness * _sharpness((whole.log_odds(values) + offsets[kinds])[is_own], labels[is_own])
    familiarity = (features.known[:, HAM].sum(axis=1) / (sample.lengths + 1))[defined][labels == HAM]
    counts = np.bincount(census.lessons, minlength=SPAM_HINT + 1).tolist()
    return Calibration(
        whole=whole.scaled(sharpness),
        offsets=sharpness * offsets,
        support=support.astype(np.float64).reshape(2, KINDS),
        usual_familiarity=_median(familiarity) if len(familiarity) else 0.0,
        labels=(counts[HAM], counts[SPAM]),
        hints=(counts[HAM_HINT], counts[SPAM_HINT]),
    )


def _features(extractor: FeatureExtractor, documents: Documents, lessons: Ints) -> Features:
    pieces = slices(len(documents), _MESSAGES_AT_ONCE)
    parts = [extractor.column_sums(documents.part(some), lessons[some]) for some in pieces]
    return extractor.features_together(parts, documents.sizes, lessons)


def _median(values: Floats) -> float:
    """Find the median. NumPy's own imports its masked arrays, which would slow every `nbmail train`."""
    return float(np.sort(values)[[(len(values) - 1) // 2, len(values) // 2]].mean())


def _offsets(log_odds: Floats, kinds: Ints, labels: Ints, importance: Floats) -> Floats:
    """Fit a correction for each script, delivered or not, that has labels of both classes.

    A heap of English spam labels thins out the Chinese ones, and all Chinese words would then lean to ham.
    """
    origins, offsets = kinds & _ORIGIN, np.zeros(KINDS)
    for _ in range(30):
        predicted = probability(log_odds + offsets[origins])
        gradient = np.bincount(origins, importance * (labels - predicted), KINDS) - _OFFSET_PENALTY * offsets
        curvature = np.bincount(origins, importance * predicted * (1 - predicted), KINDS) + _OFFSET_PENALTY
        offsets += (step := np.clip(gradient / curvature, -0.5, 0.5))
        if np.abs(step).max() < 1e-9:
            break
    fewest = np.min([np.bincount(origins[labels == label], minlength=KINDS) for label in (HAM, SPAM)], axis=0)
    offsets[fewest < LEAST_LABELS] = 0
    return np.take(offsets, np.arange(KINDS) & _ORIGIN)


def _sharpness(log_odds: Floats, labels: Ints) -> float:
    """Measure how far the labels understate the model, from the share of them that are close calls.

    Review asks about the hardest mail, which then stands for the rest: a fit to its labels is about twice too timid.
    The harder class decides, so that marking many easy messages of the other changes nothing.
    """
    close_calls = np.bincount(labels, np.abs(log_odds) < CLOSE_CALL, 2)
    return 1 + SHARPENING * float(np.max(close_calls / (np.bincount(labels, minlength=2) + FEW_LABELS)))


def _sender_groups(census: Census) -> Ints:
    """Give the same number to messages with the same sender and lesson. One without a sender gets its own."""
    senders = census.senders.astype(np.int64)
    keys = np.where(senders > 0, 4 * senders + census.lessons, -1 - np.arange(len(senders)))
    return np.unique(keys, return_inverse=True)[1]
