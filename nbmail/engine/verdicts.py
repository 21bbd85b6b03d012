"""Decide whether a message is spam, unsure or ham, and why."""

import enum
import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, Floats, Ints


class Thresholds(NamedTuple):
    ham: float = 0.1
    spam: float = 0.95


class Reason(enum.IntEnum):
    LABEL = 0
    SCORE = 1
    HELD_BACK = 2
    """The evidence says spam, but the labels say too little about such mail."""
    NO_SCORE = 3

    @property
    def code(self) -> str:
        return self.name.lower()


class Decisions(NamedTuple):
    verdicts: Ints
    reasons: Ints


def to_log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def decide(log_odds: Floats, leanings: Floats, thresholds: Thresholds, labels: Ints | None = None) -> Decisions:
    """Give each message its verdict and the reason for it. The window, commands and integrations all ask here."""
    verdicts, reasons = np.full(len(log_odds), UNSURE, np.int8), np.full(len(log_odds), Reason.SCORE, np.int8)
    verdicts[log_odds < to_log_odds(thresholds.ham)] = HAM
    verdicts[log_odds > to_log_odds(thresholds.spam)] = SPAM
    reasons[(leanings > to_log_odds(thresholds.spam)) & (verdicts != SPAM)] = Reason.HELD_BACK
    reasons[np.isnan(log_odds)] = Reason.NO_SCORE
    if labels is not None:
        is_labelled = labels != UNLABELLED
        verdicts[is_labelled], reasons[is_labelled] = labels[is_labelled], Reason.LABEL
    return Decisions(verdicts, reasons)
