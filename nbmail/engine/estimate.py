"""Estimate how much spam is left in the clean mail and how much good mail is in the spam.

Scores are probabilities, so their sums are the expected numbers. The ranges allow for scores that are off, for kinds of
mail that no label has met, and for chance. Review's random draws check that the scores are not far wrong.
"""

import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Bools, Floats, Ints, probability
from nbmail.engine.calibration import LEAST_LABELS, Calibration
from nbmail.engine.mailbox import Mailbox
from nbmail.engine.review import BATCH, RANDOM
from nbmail.mail.standing import Standing

# `python -m benchmarks --only triage` shows how often the ranges that these give hold the truth.
_LEFT_SHIFT, _LOST_SHIFT = 6.0, 5.0
"""The log-odds may be off by this much, divided by the square root of the rarer class's labels."""
_TOO_TIMID = 1.5
"""For the low end of a range, the log-odds are multiplied by this."""
_HIDDEN_SPAM, _HIDDEN_HAM = 0.0005, 0.0003
"""The shares of the clean mail and of the spam that are wrong however sure their scores or their groups are."""
_UNMET_SPAM = 16
"""Spam of a kind that no label has met may be (this / the spam lessons)² of all the spam."""
_UNMET_HAM, _MOST_UNMET_HAM = 0.65, 0.2
"""The first over the good labels is the share that may be good, of the spam whose senders nothing speaks against.

The second is the most that such good mail can be of the clean mail.
"""
_HARD_MAILBOX = 0.15
"""If this share of the answers surprised the model, unmet mail is allowed for in full, and otherwise less."""

# The triage is ready when each high end is within one of its allowances.
LEFT_OF_SPAM, LEFT_OF_CLEAN, LEFT_IF_NONE_FOUND = 0.06, 0.005, 0.01
LOST_OF_CLEAN, LOST_OF_SPAM = 0.004, 0.0025
MOST_LEFT_OF_CLEAN = 0.08
"""The most spam that may be left, as a share of the clean mail. It matters where nearly all mail is spam."""
ALWAYS_ALLOWED = 3
"""This many errors are allowed in any mailbox. In a small one, the shares would come to less than one message."""
SKIPS_ALLOWED = 2
"""So many random draws may go unanswered. With more, those that were answered are no fair sample."""
LEAST_DRAWS = 15
"""The random draws that "Ready" needs. They are the only check on the scores, and this many find a gross error."""
_LABELS_PER_DRAW = 2 * BATCH // RANDOM
"""One random draw is expected for this many labels. Review draws twice as often, which leaves room for skips."""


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
    """How far the triage has come, from 0 to 1. At 1 it is ready."""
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
    taught, lessons = (calibration.labels, calibration.lessons) if calibration else ((0, 0), (0, 0))
    labels, is_free = mail.labels, mail.is_free
    is_spam = np.where(is_free, mail.model_verdicts, labels) == SPAM
    clean, spam = int(np.count_nonzero(~is_spam)), int(np.count_nonzero(is_spam))
    # The user has seen none of these, whether their verdict comes from a score, a hint or a group.
    is_unseen = is_free | mail.is_grouped
    kept, removed = int(np.count_nonzero(is_unseen & ~is_spam)), int(np.count_nonzero(is_unseen & is_spam))
    draws = _random_draws(is_free, mail.shuffled[~mail.is_grouped[mail.shuffled]])
    drawn, guessed = labels[draws], mail.model_verdicts[draws]
    missed, condemned = (int(np.sum((drawn == own) & (guessed == said))) for own, said in ((SPAM, HAM), (HAM, SPAM)))

    if has_scores := min(lessons) >= LEAST_LABELS:
        hidden = (_HIDDEN_SPAM + _share_wrong(missed, guessed != SPAM)) * kept
        left = _with_chance(*_spam_left(mail, spam, taught, lessons[SPAM]), hidden, kept)
    else:
        left = _by_sampling(int(np.count_nonzero(drawn == SPAM)), len(draws), kept)
    hidden = (_HIDDEN_HAM + _share_wrong(condemned, guessed == SPAM)) * removed
    lost = _with_chance(*_ham_lost(mail, clean, taught), hidden, removed)

    doubted_ham, doubted_spam = np.bincount(labels[mail.is_doubted], minlength=2).tolist()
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
    left, lost = _widened(left, unchecked, kept), _widened(lost, unchecked, removed)

    if not has_scores:
        # Two batches of unlike messages have not found both classes, so only sampling can go on.
        next_draws = BATCH if sum(taught) >= 2 * BATCH else RANDOM
    else:
        needs_draws = max(missed, condemned) or unchecked or (progress >= 1 and len(draws) < LEAST_DRAWS)
        next_draws = BATCH // 2 if needs_draws else RANDOM
    awaits_draws = bool(is_free.any()) and progress >= 1 and len(draws) < LEAST_DRAWS
    progress = min(progress, 0.9 + 0.1 * (len(draws) / LEAST_DRAWS)) if is_free.any() else 1.0
    return Estimate(clean, spam, left, lost, progress, next_draws, awaits_draws, not unchecked, missed + condemned)


def _random_draws(is_free: Bools, shuffled: Ints) -> Ints:
    """Find the labelled rows at the start of the shuffle, which are a fair sample. A few may have been skipped."""
    skipped = np.cumsum(is_free[shuffled])
    ends = np.flatnonzero(skipped > SKIPS_ALLOWED + 0.05 * np.arange(len(shuffled)))
    start = shuffled[: ends[0]] if len(ends) else shuffled
    return start[~is_free[start]]


def _share_wrong(surprises: int, is_in_pile: Bools) -> float:
    """Estimate which share of a pile has a sure but wrong verdict. The first surprise is often a slip."""
    return max(surprises - 0.9, 0) / (int(np.count_nonzero(is_in_pile)) + 10)


def _spam_left(mail: Mailbox, spam: int, taught: tuple[int, int], spam_lessons: float) -> tuple[float, float]:
    """Estimate the least and the most spam in the clean mail. Held or unscored mail may be all spam or none."""
    kept = mail.scores.take(np.flatnonzero(mail.is_free & (mail.model_verdicts != SPAM)))
    shift, is_unscored = _LEFT_SHIFT / math.sqrt(min(taught) + 1), np.isnan(kept.leanings)
    unmet = _hardness(mail) * min(spam, len(is_unscored)) * (_UNMET_SPAM / spam_lessons) ** 2
    most = _total(kept.leanings[~is_unscored] + shift) + int(np.count_nonzero(is_unscored)) + unmet
    is_trusted = kept.leanings - kept.log_odds < 1
    return _total(_TOO_TIMID * (kept.log_odds[is_trusted] - 2 * shift)), most


def _ham_lost(mail: Mailbox, clean: int, taught: tuple[int, int]) -> tuple[float, float]:
    """Estimate the least and the most good mail among what the scores call spam."""
    is_removed = mail.is_free & (mail.model_verdicts == SPAM)
    log_odds, shift = mail.scores.log_odds[is_removed], _LOST_SHIFT / math.sqrt(min(taught) + 1)
    plausible = min(int(np.count_nonzero(mail.standings[is_removed] >= Standing.LETTER)), _MOST_UNMET_HAM * clean)
    unmet = _hardness(mail) * plausible * _UNMET_HAM / (taught[HAM] + 10)
    return _total(-_TOO_TIMID * (log_odds + shift)), _total(shift - log_odds) + unmet


def _hardness(mail: Mailbox) -> float:
    """Measure, from 0 to 1, how often the user's answers have surprised the model."""
    is_answered = ~mail.is_free & ~mail.is_grouped
    news = int(np.count_nonzero(is_answered & (mail.model_verdicts != mail.labels)))
    return min((news + 1) / (int(np.count_nonzero(is_answered)) + 10) / _HARD_MAILBOX, 1.0)


def _by_sampling(found: int, draws: int, size: int) -> Range:
    if not draws:
        return Range(0, size)
    spread = 2 * math.sqrt(found)
    return Range(int(size * max(found - spread, 0) / draws), min(math.ceil(size * (found + spread + 3) / draws), size))


def _total(log_odds: Floats) -> float:
    return float(probability(log_odds).sum())


def _with_chance(least: float, most: float, hidden: float, size: int) -> Range:
    """Add the hidden errors to two expected counts, and widen them by two standard deviations each."""
    most += hidden
    return Range(int(max(least - 2 * math.sqrt(least), 0)), min(int(most + 2 * math.sqrt(most) + 1), size))


def _widened(counts: Range, share: float, size: int) -> Range:
    """Move the high end this share of the way to a whole pile of `size`."""
    return counts._replace(high=counts.high + int(share * max(size - counts.high, 0)))


def _closeness(count: int, allowed: float, start: int) -> float:
    """Measure how far a count has fallen from `start` towards what is allowed, on a logarithmic scale."""
    allowed = max(allowed, ALWAYS_ALLOWED)
    return 1.0 if count <= allowed else 1 - math.log(count / allowed) / math.log(start / allowed)
