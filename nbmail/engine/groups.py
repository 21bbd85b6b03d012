"""Find the messages that one answer can safely settle together: a list's, a sender's, or near-copies."""

import enum
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Bools, Floats, Ints
from nbmail.engine.mailbox import NOBODY, Mailbox
from nbmail.mail.standing import Standing

SMALLEST_GROUP = 3
SMALLEST_LIST, LARGE_LIST = 20, 0.01
"""A list is offered from this many posts on: at once if they are this share of the mail, else after a few questions."""
QUESTIONS_PER_LIST = 3
TEACHING_MEMBERS = 40
"""So many of a list's posts teach the model, each as a hint. No other member teaches, so no group outvotes the rest."""
NEAR_COPY = 0.5
"""Two messages are near-copies if the cosine between their tokens is above this."""


class Tie(enum.Enum):
    """Says what the members of a group have in common."""

    LIST = enum.auto()
    SENDER = enum.auto()
    WORDING = enum.auto()


class Group(NamedTuple):
    tie: Tie
    members: Ints
    """The message that Review shows comes first."""

    @property
    def teachers(self) -> Ints:
        """The members that teach the model, beside the one that is shown. Copies of that one would add nothing."""
        return self.members[1 : 1 + TEACHING_MEMBERS * (self.tie is Tie.LIST)]


def list_group(mail: Mailbox, is_open: Bools) -> Group | None:
    """Find the largest discussion on a list with a good label, among the rows that are open to be asked about.

    Lists carry spam too, so it holds only replies that lean to ham, and other good mail from those who wrote them.
    """
    on_list = mail.lists != NOBODY
    is_reply = on_list & (mail.standings == Standing.REPLY)
    is_safe_reply = is_reply & (mail.scores.log_odds < 0)
    is_by_member = on_list & (mail.model_verdicts == HAM) & np.isin(mail.senders, mail.senders[is_safe_reply])
    is_member = is_open & (is_safe_reply | (is_by_member & (mail.senders != NOBODY) & ~mail.in_junk))
    sizes = np.bincount(mail.lists[is_member])
    asked = np.bincount(mail.lists[on_list & (mail.labels == HAM)], minlength=len(sizes))[: len(sizes)]
    needed = np.where(sizes >= LARGE_LIST * len(is_open), 1, QUESTIONS_PER_LIST)
    due = np.flatnonzero((sizes >= SMALLEST_LIST) & (asked >= needed))
    backwards = mail.shuffled[::-1]  # the random draws come from the front
    for number in due[np.argsort(-sizes[due], kind="stable")]:
        posts = backwards[mail.lists[backwards] == number]
        # The same post stands for a list each time, so a list is not offered again once that is answered or skipped.
        typical = posts[is_reply[posts] & ((mail.model_verdicts[posts] == HAM) | ~mail.is_free[posts])]
        if len(typical) and is_open[typical[0]]:
            return Group(Tie.LIST, _led_by(typical[0], posts[is_member[posts]]))
    return None


def group_around(mail: Mailbox, row: int, is_open: Bools, others: Ints, likeness: Floats) -> Group | None:
    """Find the open rows that an answer about this one also settles. `likeness` is its cosine with the `others`.

    They share its verdict and its standing, so that neither a sender's receipts go with its offers, nor real notices
    with the phishing that copies them. A company's mail, or an acquaintance's, goes with no other sender's.
    """
    is_alike = is_open & (mail.model_verdicts == mail.model_verdicts[row]) & (mail.standings == mail.standings[row])
    is_senders = (mail.senders == mail.senders[row]) & (mail.senders != NOBODY)
    is_divided = {HAM, SPAM} <= set(mail.labels[is_senders].tolist())
    # An address that writes replies is a person's or a whole list's, and sends mail of all sorts.
    is_uniform = not is_divided and not (mail.standings[is_senders] == Standing.REPLY).any()
    by_sender = _led_by(row, np.flatnonzero(is_alike & is_senders & is_uniform))
    has_good_name = (mail.standings >= Standing.APPARENT_COMPANY) | mail.is_acquainted
    is_alike &= is_senders if has_good_name[row] else is_senders | ~has_good_name
    copies = _led_by(row, others[(likeness > NEAR_COPY) & is_alike[others]])
    group = Group(Tie.SENDER, by_sender) if len(by_sender) >= len(copies) else Group(Tie.WORDING, copies)
    return group if len(group.members) >= SMALLEST_GROUP else None


def _led_by(row: int, rows: Ints) -> Ints:
    return np.append(row, rows[rows != row])
