"""From a score to spam, unsure or ham."""

import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, Floats, Ints


class Thresholds(NamedTuple):
    ham: float = 0.1
    spam: float = 0.95


def to_log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def verdicts(log_odds: Floats, thresholds: Thresholds, labels: Ints | None = None) -> Ints:
    """Decide each message's verdict: its label if it has one, or else what its score says."""
    found = np.full(len(log_odds), UNSURE, np.int8)
    found[log_odds < to_log_odds(thresholds.ham)] = HAM
    found[log_odds > to_log_odds(thresholds.spam)] = SPAM
    return found if labels is None else np.where(labels == UNLABELLED, found, labels)
