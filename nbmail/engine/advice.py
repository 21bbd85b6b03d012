"""Say which kind of label, or which answer, would help most."""

import math
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, UNLABELLED, Ints
from nbmail.engine.calibration import LEAST_LABELS, Calibration
from nbmail.engine.caution import FEW_GOOD_LABELS, Answers
from nbmail.engine.scoring import Scorer, Scores
from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.engine.tokens.kinds import NAMED_SCRIPTS, SCRIPT_MASK, SCRIPTS
from nbmail.engine.verdicts import Reason, Thresholds, decide
from nbmail.wording import tr, tr_count

WANTED_PER_CLASS = 10
"""How many labels of each class the advice asks for. With fewer, caution holds back nearly everything."""
_GIVEN_UP_ON_SPAM = 100
"""Someone who has marked this much good mail and found little spam may have no more to mark."""
LEAST_PILE = 5
"""A script is asked about only if this many of its messages wait. Fewer are marked just as quickly."""


class ScriptQuestion(NamedTuple):
    script: str
    held_back: int
    """How many messages in that script are held back."""

    @property
    def text(self) -> str:
        return tr("Do you get good mail in {script}?", script=SCRIPT_NAMES[self.script])


def script_question(scorer: Scorer, scores: Scores, labels: Ints, thresholds: Thresholds) -> ScriptQuestion | None:
    """Find the largest pile that is held back because only spam is labelled in its script."""
    reasons = decide(scores.log_odds, scores.leanings, thresholds).reasons
    waiting = (reasons == Reason.HELD_BACK) & (labels == UNLABELLED)
    piles = np.bincount(scores.kinds[waiting] & SCRIPT_MASK, minlength=len(SCRIPTS))
    ham, spam = scorer.calibration.support_by(SCRIPT_MASK)
    # With few good labels in any script, those are what is missing.
    if scorer.calibration.lessons[HAM] < WANTED_PER_CLASS:
        return None
    questions = [
        ScriptQuestion(script, int(piles[kind]))
        for kind, script in enumerate(SCRIPTS)
        if piles[kind] >= LEAST_PILE and not ham[kind] and spam[kind] >= LEAST_LABELS
        if script in NAMED_SCRIPTS and script not in scorer.answers
    ]
    return max(questions, key=lambda question: question.held_back, default=None)


def next_labels(calibration: Calibration, answers: Answers) -> str:
    """Ask, in one sentence, for the labels that are lacking. It is empty once they cover both sides."""
    ham, spam = map(int, calibration.lessons)
    if ham >= _GIVEN_UP_ON_SPAM and spam < WANTED_PER_CLASS:
        return ""
    if min(ham, spam) < WANTED_PER_CLASS:
        return _first_labels(WANTED_PER_CLASS - ham, WANTED_PER_CLASS - spam)
    if calibration.support[HAM].sum() < WANTED_PER_CLASS:
        return _more_senders()
    for script, good in zip(SCRIPTS, calibration.support_by(SCRIPT_MASK)[HAM], strict=False):
        if answers.get(script) and good < LEAST_LABELS:
            return tr("Mark a few good messages in {script}, from different senders.", script=SCRIPT_NAMES[script])
    return ""


def labels_for_filing(calibration: Calibration) -> str:
    """Ask, in one sentence, for the labels without which caution holds back nearly all spam. It may be empty."""
    ham, spam = calibration.lessons
    wanted_spam = LEAST_LABELS if ham >= _GIVEN_UP_ON_SPAM else WANTED_PER_CLASS
    if ham < FEW_GOOD_LABELS or spam < wanted_spam:
        return _first_labels(math.ceil(FEW_GOOD_LABELS - ham), math.ceil(wanted_spam - spam))
    return _more_senders() if calibration.support[HAM].sum() < WANTED_PER_CLASS else ""


def _more_senders() -> str:
    return tr("Mark good messages from more senders: so far they come from only a few.")


def _first_labels(good: int, spam: int) -> str:
    """Ask for this many more labels of each class. A count of 0 or less is not lacking."""
    if good == spam == WANTED_PER_CLASS:
        return tr("Mark {count} good messages and {count} spam messages.", count=WANTED_PER_CLASS)
    if spam <= 0:
        return tr_count("Mark {count} more good message.", "Mark {count} more good messages.", good)
    if good <= 0:
        return tr_count("Mark {count} more spam message.", "Mark {count} more spam messages.", spam)
    return tr_count(
        "Mark another {good} good and {count} spam message.",
        "Mark another {good} good and {count} spam messages.",
        spam,
        good=good,
    )
