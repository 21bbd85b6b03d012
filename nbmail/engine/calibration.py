"""Turn features into probabilities, and measure how far the labels can be trusted."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Floats, Ids, Ints
from nbmail.engine.documents import Documents
from nbmail.engine.features import Weigher
from nbmail.engine.kinds import KINDS
from nbmail.engine.logistic import fit_logistic

SAMPLE_PER_CLASS = 1500
REFIT_GROWTH = 1.1
CROWD_SHARE = 0.1
HAM_TAIL = 0.002
ENOUGH_TO_SPARE_ONE = 30


class Census(NamedTuple):
    """Every labelled message, in order of identity, so that nothing depends on the order of labelling."""

    labels: Ints
    kinds: Ints
    senders: Ids

    def sample(self) -> Ints:
        """The rows that calibration looks at."""
        return np.sort(
            np.concatenate([np.flatnonzero(self.labels == label)[:SAMPLE_PER_CLASS] for label in (HAM, SPAM)])
        )


@dataclass(frozen=True)
class Calibration:
    coefficients: Floats
    intercept: float
    support: Floats
    """[HAM or SPAM, kind]: the labels, with all from one sender counting as two at most."""
    usual_familiarity: float
    """Of a good message."""
    highest_ham: float
    """The log-odds that hardly any labelled good message reaches."""
    labels: tuple[int, int]

    def to_json(self) -> str:
        return json.dumps({name: np.asarray(value).tolist() for name, value in vars(self).items()})

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        stored = json.loads(text)
        arrays = {name: np.array(stored[name]) for name in ("coefficients", "support")}
        return cls(**stored | arrays | {"labels": tuple(stored["labels"])})

    def is_outgrown(self, labels: Ints) -> bool:
        """Whether a class has grown or shrunk by a tenth since the fit."""
        fitted = np.array(self.labels)
        return bool((np.maximum(labels, fitted) > REFIT_GROWTH * np.minimum(labels, fitted)).any())


def calibrate(weigher: Weigher, census: Census, sample: Documents) -> Calibration:
    """`sample` holds the rows of `census.sample()`."""
    model, rows = weigher.model, census.sample()
    totals = np.bincount(census.labels, minlength=2)
    groups = _sender_groups(census)
    group_sizes = np.bincount(groups)[groups]
    worth = (2 - 1 / group_sizes) / group_sizes
    support = np.bincount(census.labels.astype(np.int64) * KINDS + census.kinds, worth, 2 * KINDS).reshape(2, KINDS)

    # A sender's near-copies vouch for each other, so a sender who crowds a class is left out whole.
    class_sizes = totals[census.labels]
    crowds = group_sizes > np.maximum(CROWD_SHARE * class_sizes, 3)
    importance = np.where(crowds, worth, 1.0)[rows]
    crowds &= group_sizes < class_sizes
    labels = census.labels[rows]
    features = weigher.features(sample, labels)
    if len(crowded := np.flatnonzero(crowds[rows])):
        features.put(crowded, weigher.left_out_features(sample.take(crowded), labels[crowded], groups[rows][crowded]))

    defined = ~np.isnan(features.values).any(axis=1)
    values, is_ham = features.values[defined], labels[defined] == HAM
    fitted = fit_logistic(values, labels[defined], importance[defined], np.array(model.priors), model.penalty)
    ham_scores = values[is_ham] @ fitted[:-1] + fitted[-1]
    return Calibration(
        coefficients=fitted[:-1],
        intercept=float(fitted[-1]),
        support=support.astype(np.float64),
        usual_familiarity=float(np.median(features.familiarity[defined][is_ham])) if is_ham.any() else 0.0,
        highest_ham=_upper_tail(ham_scores, importance[defined][is_ham]),
        labels=(int(totals[HAM]), int(totals[SPAM])),
    )


def _sender_groups(census: Census) -> Ints:
    """One number for each sender and label. A message with no sender stands alone."""
    senders = census.senders.astype(np.int64)
    keys = np.where(senders > 0, 2 * senders + census.labels, -1 - np.arange(len(senders)))
    return np.unique(keys, return_inverse=True)[1]


def _upper_tail(scores: Floats, importance: Floats) -> float:
    if not len(scores):
        return 0.0
    # Among enough labels the highest is passed over: it may well be a slip of the finger.
    tail = max(HAM_TAIL, 1.01 / importance.sum()) if importance.sum() >= ENOUGH_TO_SPARE_ONE else HAM_TAIL
    return float(np.quantile(scores, 1 - tail, weights=importance, method="inverted_cdf"))
