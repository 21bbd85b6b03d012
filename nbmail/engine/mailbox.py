"""What Review and the estimate know about the mail that is being triaged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbmail.engine.arrays import SPAM, UNLABELLED, Bools, Ints
from nbmail.engine.scoring import Scores
from nbmail.engine.tokens.kinds import standings_of
from nbmail.engine.verdicts import Thresholds
from nbmail.mail.standing import Standing

NOBODY = -1


def junk_worth_hints(in_junk: Bools, scores: Scores, senders: Ints) -> Bools:
    """Choose the Junk that may teach. Providers' mistakes are mostly companies' mail and replies.

    With one hint for each sender, no such mistakes can convict each other. Junk that leans to ham is left for Review.
    """
    rows = np.flatnonzero(in_junk & (standings_of(scores.kinds) < Standing.APPARENT_COMPANY))
    is_chosen = np.zeros(len(in_junk), np.bool_)
    is_chosen[rows[np.unique(senders[rows], return_index=True)[1]]] = True
    is_chosen[rows[senders[rows] == NOBODY]] = True
    return is_chosen & ~(scores.leanings < 0)


def doubted_labels(scores: Scores, labels: Ints, is_grouped: Bools) -> Bools:
    """Find the labels that may be slips. A group's member is doubted only if it may be good mail that is lost."""
    return np.where(is_grouped, (labels == SPAM) & (scores.leanings < 0), scores.contradict(labels))


@dataclass(frozen=True, eq=False)
class Mailbox:
    """The mail, as columns with one value for each message. Only `shuffled` is a list of rows."""

    scores: Scores
    labels: Ints
    """The user's answers, for one message or for its group. A hint is no label."""
    is_grouped: Bools
    """Its label came with a group, so the user may not have seen it."""
    is_doubted: Bools
    """Its label may be a slip."""
    in_junk: Bools
    """The provider has put it in a Junk folder."""
    is_acquainted: Bools
    """The user has written to its sender, or that sender writes regularly."""
    senders: Ints
    lists: Ints
    """Like `senders`, a number for each one, or NOBODY."""
    shuffled: Ints
    """The rows that Review may ask about, in a fixed random order."""
    thresholds: Thresholds

    @cached_property
    def is_free(self) -> Bools:
        is_free: Bools = self.labels == UNLABELLED
        return is_free

    @cached_property
    def model_verdicts(self) -> Ints:
        """The verdicts of the scores alone."""
        return self.scores.verdicts(self.thresholds)

    @cached_property
    def standings(self) -> Ints:
        return standings_of(self.scores.kinds)
