"""What Review and the estimate know about the mail that is being triaged."""

from dataclasses import dataclass
from functools import cached_property

from nbmail.engine.arrays import UNLABELLED, Bools, Ints
from nbmail.engine.scoring import Scores
from nbmail.engine.tokens.kinds import standings_of
from nbmail.engine.verdicts import Thresholds
from nbmail.mail.standing import Standing

NOBODY = -1


def may_teach_as_junk(kinds: Ints) -> Bools:
    """Find the mail whose place in Junk is worth a hint. Providers mostly err on companies and replies."""
    return standings_of(kinds) < Standing.APPARENT_COMPANY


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
    def guesses(self) -> Ints:
        """The verdicts of the scores alone."""
        return self.scores.verdicts(self.thresholds)

    @cached_property
    def standings(self) -> Ints:
        return standings_of(self.scores.kinds)
