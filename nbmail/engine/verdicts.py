"""Turn scores into verdicts, and name the reasons that a verdict can have."""

import enum
import functools
import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNSURE, Bools, Floats, Ints, probability


class Thresholds(NamedTuple):
    ham: float = 0.1
    spam: float = 0.95


class Reason(enum.IntEnum):
    LABEL = 0
    SCORE = 1
    HELD_BACK = 2
    """The evidence says spam, but the labels say too little about such mail."""
    NO_SCORE = 3
    RULE = 4
    CORRESPONDENT = 5
    """The user has written to the sender."""
    NOT_READY = 6
    """The model is being rebuilt, so the message must be judged again later."""

    @functools.cached_property
    def code(self) -> str:
        return self.name.lower()


BY_THE_USER = (Reason.LABEL, Reason.RULE, Reason.CORRESPONDENT)
"""The reasons that overrule the score."""


class Decisions(NamedTuple):
    verdicts: Ints
    reasons: Ints


class Judgement(NamedTuple):
    """The decision about one message."""

    verdict: str
    reason: Reason
    label: str | None
    log_odds: float
    """The log-odds of the score, or NaN if there is none."""

    @property
    def score(self) -> float | None:
        return None if math.isnan(self.log_odds) else float(probability(np.array(self.log_odds)))

    @property
    def score_for_clients(self) -> float:
        return float(scores_for_clients(*map(np.array, (self.verdict == "spam", self.reason, self.log_odds))))


def scores_for_clients(is_spam: Bools, reasons: Ints, log_odds: Floats) -> Floats:
    """Give the scores that a mail client is told: 1 or 0 where the user has decided, and 0.5 where there is none."""
    return np.where(np.isin(reasons, BY_THE_USER), is_spam, np.nan_to_num(probability(log_odds), nan=0.5))


def to_log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def decide(log_odds: Floats, leanings: Floats, thresholds: Thresholds) -> Decisions:
    """Give each message the verdict of its score alone, and the reason for it."""
    verdicts, reasons = np.full(len(log_odds), UNSURE, np.int8), np.full(len(log_odds), Reason.SCORE, np.int8)
    verdicts[log_odds < to_log_odds(thresholds.ham)] = HAM
    verdicts[log_odds > to_log_odds(thresholds.spam)] = SPAM
    reasons[(leanings > to_log_odds(thresholds.spam)) & (verdicts != SPAM)] = Reason.HELD_BACK
    reasons[np.isnan(log_odds)] = Reason.NO_SCORE
    return Decisions(verdicts, reasons)
