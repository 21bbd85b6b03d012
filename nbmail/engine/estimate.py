"""Estimate how much spam is left in the clean mail and how much good mail is in the spam.

Scores are probabilities, so their sums are the expected numbers. The ranges allow for scores that are too sure or too
timid, and for chance. Scores cannot see a kind of mail that no label has met, so Review's random draws check them.
"""

import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Bools, Floats, Ints, probability
from nbmail.engine.calibration import LEAST_LABELS, Calibration
from nbmail.engine.mailbox import Mailbox
from nbmail.engine.review import BATCH, RANDOM
from nbmail.engine.scoring import Scores

# `python -m benchmarks --only triage` shows how often the ranges that these give hold the truth.
_TOO_SURE, _TOO_TIMID = 0.8, 1.5
"""Factors on the log-odds, for the high and the low end."""
_LEFT_SHIFT, _LOST_SHIFT = 6.0, 3.0
"""How far the log-odds may be off, times the root of the rarer class's labels."""
_HIDDEN_SPAM, _HIDDEN_HAM = 0.001, 0.0005
"""The shares of the clean mail and of the spam that are wrong however sure their scores are."""
_UNMET_SPAM = 11
"""The square of this over the labels is the share of the clean mail that may be spam of a kind not met yet."""

# The triage is ready when each high end is within one of its allowances.
LEFT_OF_SPAM, LEFT_OF_CLEAN, LEFT_IF_NONE_FOUND = 0.05, 0.005, 0.01
LOST_OF_CLEAN, LOST_OF_SPAM = 0.004, 0.0025
MOST_LEFT_OF_CLEAN = 0.08
"""Where nearly all the mail is spam, a small share of it could still swamp the good mail."""
ALWAYS_ALLOWED = 3
"""In a small mailbox every share is below one message, which no sample could show."""
SKIPS_ALLOWED = 2
"""So many random draws may go unanswered. With more, those that were answered are no fair sample."""
LEAST_DRAWS = 15
"""Random draws are the only check on the model's own confidence, and this many find a gross error."""
_LABELS_PER_DRAW = 2 * BATCH // RANDOM
"""Half of Review's own pace, so that a few skips and marks outside it change nothing."""


class Range(NamedTuple):
    low: int
    high: int


class Estimate(NamedTuple):
    clean: int
    """Messages that are not spam, unsure included."""
    spam: int
    spam_left: Range
    ham_lost: Range
    progress: float
    """From 0 to 1, which is ready."""
    next_draws: int
    """How many of the next Review batch should be random."""
    awaits_draws: bool = False
    """The ranges are narrow enough, but too few random draws have checked them."""
    is_checked: bool = True
    """False while the labels have come from elsewhere than Review, and may say nothing about this mail."""
    surprises: int = 0
    """How many random draws have contradicted a sure verdict."""

    @property
    def is_ready(self) -> bool:
        return self.progress >= 1


def estimate(mail: Mailbox, calibration: Calibration | None) -> Estimate:
    """Estimate a mailbox's errors, given the calibration of the model that scored it."""
    taught = calibration.labels if calibration else (0, 0)
    scores, labels, guesses, is_free = mail.scores, mail.labels, mail.guesses, mail.is_free
    is_spam = np.where(is_free, guesses, labels) == SPAM
    clean, spam = int(np.count_nonzero(~is_spam)), int(np.count_nonzero(is_spam))
    kept, removed = scores.take(np.flatnonzero(is_free & ~is_spam)), scores.leanings[is_free & is_spam]
    doubted = mail.is_doubted
    draws = _random_draws(is_free, mail.shuffled[~mail.is_grouped[mail.shuffled]])
    drawn, guessed = labels[draws], guesses[draws]
    missed = _surprises(drawn == SPAM, guessed == HAM, guessed != SPAM)
    condemned = _surprises(drawn == HAM, guessed == SPAM, guessed == SPAM)
    shift = 1 / math.sqrt(min(taught) + 1)

    if has_scores := min(taught) >= LEAST_LABELS:
        left = _spam_left(kept, _LEFT_SHIFT * shift, _HIDDEN_SPAM + (_UNMET_SPAM / sum(taught)) ** 2 + missed)
    else:
        left = _by_sampling(int(np.count_nonzero(drawn == SPAM)), len(draws), len(kept.leanings))
    most_lost = _total(_LOST_SHIFT * shift - _TOO_SURE * removed) + (_HIDDEN_HAM + condemned) * len(removed)
    lost = _with_chance(_total(-_LOST_SHIFT * shift - _TOO_TIMID * removed), most_lost, len(removed))

    doubted_ham, doubted_spam = np.bincount(labels[doubted], minlength=2).tolist()
    left, lost = left._replace(high=left.high + doubted_ham), lost._replace(high=lost.high + doubted_spam)

    of_spam = min(LEFT_OF_SPAM * (spam + left.low), MOST_LEFT_OF_CLEAN * clean)
    of_clean = (LEFT_OF_CLEAN if has_scores else LEFT_IF_NONE_FOUND) * clean
    progress = min(
        _closeness(left.high, max(of_spam, of_clean), len(labels)),
        _closeness(lost.high, max(LOST_OF_CLEAN * clean, LOST_OF_SPAM * spam), len(labels)),
    )
    # Review's own labels bring their draws with them. Others, such as another account's, may not fit this mail at all.
    draws_due = min(sum(taught) // _LABELS_PER_DRAW, LEAST_DRAWS) if has_scores and is_free.any() else 0
    unchecked = 1 - len(draws) / draws_due if len(draws) < draws_due else 0
    left, lost = _widened(left, unchecked, len(kept.leanings)), _widened(lost, unchecked, len(removed))

    if not has_scores:
        # Two batches of unlike messages have not found both classes, so only sampling can go on.
        next_draws = BATCH if sum(taught) >= 2 * BATCH else RANDOM
    else:
        needs_draws = missed or condemned or unchecked or (progress >= 1 and len(draws) < LEAST_DRAWS)
        next_draws = BATCH // 2 if needs_draws else RANDOM
    awaits_draws = bool(is_free.any()) and progress >= 1 and len(draws) < LEAST_DRAWS
    progress = min(progress, 0.9 + 0.1 * (len(draws) / LEAST_DRAWS)) if is_free.any() else 1.0
    return Estimate(clean, spam, left, lost, progress, next_draws, awaits_draws, not unchecked)


def _random_draws(is_free: Bools, shuffled: Ints) -> Ints:
    """Find the labelled rows at the start of the shuffle, which are a fair sample. A few may have been skipped."""
    skipped = np.cumsum(is_free[shuffled])
    ends = np.flatnonzero(skipped > SKIPS_ALLOWED + 0.05 * np.arange(len(shuffled)))
    start = shuffled[: ends[0]] if len(ends) else shuffled
    return start[~is_free[start]]


def _surprises(has_label: Bools, has_opposite_verdict: Bools, is_in_pile: Bools) -> float:
    """Estimate the share of a pile that is confidently wrong. One such draw is often a slip, and counts little."""
    return max(np.count_nonzero(has_label & has_opposite_verdict) - 0.9, 0) / (np.count_nonzero(is_in_pile) + 10)


def _spam_left(kept: Scores, shift: float, hidden: float) -> Range:
    """Estimate the spam in the clean mail. Mail that is held back, or has no score, may be all spam or all good."""
    is_unscored = np.isnan(kept.leanings)
    most = _total(_TOO_SURE * kept.leanings[~is_unscored] + shift) + np.count_nonzero(is_unscored)
    is_trusted = kept.leanings - kept.log_odds < 1
    least = _total(_TOO_TIMID * kept.log_odds[is_trusted] - shift)
    return _with_chance(least, most + hidden * len(is_unscored), len(is_unscored))


def _by_sampling(found: int, draws: int, size: int) -> Range:
    if not draws:
        return Range(0, size)
    spread = 2 * math.sqrt(found)
    return Range(int(size * max(found - spread, 0) / draws), min(math.ceil(size * (found + spread + 3) / draws), size))


def _total(log_odds: Floats) -> float:
    return float(probability(log_odds).sum())


def _with_chance(least: float, most: float, size: int) -> Range:
    """Widen two expected counts by two standard deviations each."""
    return Range(int(max(least - 2 * math.sqrt(least), 0)), min(int(most + 2 * math.sqrt(most) + 1), size))


def _widened(counts: Range, share: float, size: int) -> Range:
    """Move the high end this share of the way to a whole pile of `size`."""
    return counts._replace(high=counts.high + int(share * max(size - counts.high, 0)))


def _closeness(count: int, allowed: float, start: int) -> float:
    """Measure how far a count has come from `start` to what is allowed. Labels shrink it by factors, not steps."""
    allowed = max(allowed, ALWAYS_ALLOWED)
    return 1.0 if count <= allowed else 1 - math.log(count / allowed) / math.log(start / allowed)
