"""From a score to spam, unsure or ham, with the caution that keeps good mail."""

import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, Bools, Floats, Ints
from nbmail.engine.calibration import Calibration
from nbmail.engine.features import Features
from nbmail.engine.kinds import DELIVERED, HTML, KINDS, SCRIPT_MASK

LEAST_LABELS = 3
LEAST_GOOD_SUPPORT = 3
FEW_GOOD_MARGIN = 20.0
LOPSIDED_MARGIN = 1.5
FORMAT_MARGIN = 0.75
AMPLE_SUPPORT = 60
MOST_TAIL_MARGIN = 3.0
LEAST_FAMILIARITY = 0.5
LIST_MARGIN = 4.0


class Thresholds(NamedTuple):
    ham: float = 0.1
    spam: float = 0.95


def to_log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def verdicts(log_odds: Floats, margins: Floats, thresholds: Thresholds, labels: Ints | None = None) -> Ints:
    found = np.full(len(log_odds), UNSURE, np.int8)
    found[(log_odds < to_log_odds(thresholds.ham)) & ~np.isnan(margins)] = HAM
    found[log_odds - margins > to_log_odds(thresholds.spam)] = SPAM
    return found if labels is None else np.where(labels == UNLABELLED, found, labels)


def support_by(calibration: Calibration, traits: int) -> Floats:
    """[class, kind]: the labels that agree with each kind in these traits."""
    alike = np.arange(KINDS) & traits
    return np.stack([np.bincount(alike, row, KINDS)[alike] for row in calibration.support])


class Caution:
    """Raises the spam threshold for mail that the good labels say little about."""

    def __init__(self, calibration: Calibration) -> None:
        self._least_familiarity = LEAST_FAMILIARITY * calibration.usual_familiarity
        ham, spam = support_by(calibration, SCRIPT_MASK | DELIVERED)
        enough = np.maximum(ham, LEAST_GOOD_SUPPORT)
        for_kind = FEW_GOOD_MARGIN / enough + LOPSIDED_MARGIN * np.log(np.maximum(spam / enough, 1))
        format_ham, format_spam = support_by(calibration, HTML) + 1
        for_format = FORMAT_MARGIN * np.log(format_spam / format_ham) / (1 + format_ham / AMPLE_SUPPORT)
        # Capped, so that a few mistaken labels cannot switch the filter off.
        for_tail = min(calibration.highest_ham + 1 - to_log_odds(Thresholds().spam), MOST_TAIL_MARGIN)
        margins = np.maximum(np.maximum(for_kind, for_format), for_tail)
        self._margins = np.where(ham < LEAST_GOOD_SUPPORT, np.inf, margins)
        # One spam that a list let through would otherwise condemn the list.
        self._list_margins = LIST_MARGIN * (1 + FEW_GOOD_MARGIN / enough)
        self._knows_too_little = min(calibration.labels) < LEAST_LABELS

    def is_unfamiliar(self, familiarity: Floats) -> Bools:
        return familiarity < self._least_familiarity

    def margins(self, kinds: Ints, features: Features) -> Floats:
        if self._knows_too_little:
            return np.full(len(kinds), np.nan)
        margins = self._margins[kinds] + self._list_margins[kinds] * features.unvouched_list
        return np.where(self.is_unfamiliar(features.familiarity), np.inf, margins)
