"""Decide whether a message is spam, unsure or ham, and why."""

import enum
import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, Bools, Floats, Ints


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

    @property
    def code(self) -> str:
        return self.name.lower()


BY_THE_USER = (Reason.LABEL, Reason.RULE, Reason.CORRESPONDENT)
"""The reasons that overrule the score."""


class Decisions(NamedTuple):
    verdicts: Ints
    reasons: Ints


class Overrides(NamedTuple):
    """What overrules the model, short of a label."""

    rule_verdicts: Ints
    """UNLABELLED where no rule gives one."""
    is_correspondent: Bools


def to_log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def decide(
    log_odds: Floats,
    leanings: Floats,
    thresholds: Thresholds,
    labels: Ints | None = None,
    overrides: Overrides | None = None,
) -> Decisions:
    """Give each message its verdict and the reason for it. The window, commands and integrations all ask here."""
    verdicts, reasons = np.full(len(log_odds), UNSURE, np.int8), np.full(len(log_odds), Reason.SCORE, np.int8)
    verdicts[log_odds < to_log_odds(thresholds.ham)] = HAM
    verdicts[log_odds > to_log_odds(thresholds.spam)] = SPAM
    reasons[(leanings > to_log_odds(thresholds.spam)) & (verdicts != SPAM)] = Reason.HELD_BACK
    reasons[np.isnan(log_odds)] = Reason.NO_SCORE
    if overrides:
        is_spared, is_ruled = overrides.is_correspondent & (verdicts != HAM), overrides.rule_verdicts != UNLABELLED
        verdicts[is_spared], reasons[is_spared] = HAM, Reason.CORRESPONDENT
        verdicts[is_ruled], reasons[is_ruled] = overrides.rule_verdicts[is_ruled], Reason.RULE
    if labels is not None:
        is_labelled = labels != UNLABELLED
        verdicts[is_labelled], reasons[is_labelled] = labels[is_labelled], Reason.LABEL
    return Decisions(verdicts, reasons)
