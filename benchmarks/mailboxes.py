"""Mailboxes made from corpora, with or without a Junk folder, and a user who answers Review truthfully."""

import functools
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy import corpus, joined
from benchmarks.support import read_messages
from nbmail.engine.arrays import HAM, NAMES, SPAM, UNLABELLED
from nbmail.engine.calibration import Calibration
from nbmail.engine.lessons import SPAM_HINT
from nbmail.engine.mailbox import NOBODY, Mailbox, doubted_labels, junk_worth_hints
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.review import next_batch
from nbmail.engine.scoring import Scorer, Scores
from nbmail.engine.verdicts import Thresholds
from nbmail.library.browse.snapshot import StoredLabels
from nbmail.mail.message import Message
from nbmail.store.label_forms import MEANINGS, Basis

SHARE = 0.8
"""Each seed's mailbox is a different sample of this much of the corpora."""
SPAM_IN_JUNK, COMMERCIAL_IN_JUNK, OTHER_HAM_IN_JUNK = 0.85, 0.2, 0.01
"""The provider's Junk folder takes these shares. Good mail counts as commercial if it is HTML."""


class Origins(NamedTuple):
    senders: np.ndarray
    lists: np.ndarray
    is_html: np.ndarray


class Judged(NamedTuple):
    mail: Mailbox
    calibration: Calibration

    @property
    def verdicts(self):
        return np.where(self.mail.is_free, self.mail.model_verdicts, self.mail.labels)


@functools.cache
def _headings(index):
    messages = (Message(raw) for _, raw in read_messages(index))
    return [(message.sender, message.envelope.list_id, message.is_html) for message in messages]


def origins_of(indexes):
    senders, lists, is_html = map(np.array, zip(*(row for index in indexes for row in _headings(index)), strict=True))
    numbers = (np.where(names == "", NOBODY, np.unique(names, return_inverse=True)[1]) for names in (senders, lists))
    return Origins(*numbers, is_html)


def read_once(indexes):
    """Fill the caches before the workers fork."""
    for index in indexes:
        corpus(index), _headings(index)


class Triage:
    """One mailbox, and the labels that it has been given so far."""

    def __init__(self, indexes, seed, learns_from_junk=False):
        chance, (truth, documents) = np.random.default_rng(seed), joined(*indexes)
        rows = chance.permutation(len(truth))[: int(SHARE * len(truth))]
        self.truth, self.documents = truth[rows], documents.take(rows).compacted()
        self.origins = Origins(*(column[rows] for column in origins_of(indexes)))
        shares = np.select(
            [self.truth == SPAM, self.origins.is_html], [SPAM_IN_JUNK, COMMERCIAL_IN_JUNK], OTHER_HAM_IN_JUNK
        )
        self.in_junk = (chance.random(len(rows)) < shares) & learns_from_junk
        unscored = Scores.unknown(len(rows))._replace(kinds=self.documents.kinds)
        is_hint = junk_worth_hints(self.in_junk, unscored, self.origins.senders)
        lessons = np.where(is_hint, SPAM_HINT, UNLABELLED)
        self.stored = StoredLabels(
            np.full(len(rows), UNLABELLED, np.int8), lessons.astype(np.int8), np.zeros(len(rows), bool)
        )
        self.is_confirmed = np.zeros(len(rows), bool)

    def judged(self):
        labels, lessons, is_grouped = (column.copy() for column in self.stored)
        taught = np.flatnonzero(lessons != UNLABELLED)
        scorer = Scorer.trained(DEFAULT_MODEL, self.documents.take(taught), lessons[taught])
        scores, (senders, lists, _) = scorer.score(self.documents, lessons), self.origins
        doubted, strangers = (
            doubted_labels(scores, labels, is_grouped) & ~self.is_confirmed,
            np.zeros(len(labels), bool),
        )
        flags = is_grouped, doubted, self.in_junk, strangers
        mail = Mailbox(scores, labels, *flags, senders, lists, np.arange(len(labels)), Thresholds())
        return Judged(mail, scorer.calibration)

    def questions(self, mail, draws):
        return next_batch(mail, np.ones(len(self.truth), bool), draws, lambda some: (some, self.documents.take(some)))

    def answer(self, question, is_slip=False):
        """Give the true label of the message that is shown, or the wrong one, to it and to its group."""
        row, group = question
        name = NAMES[self.truth[row] ^ is_slip]
        self.is_confirmed[row] = self.stored.labels[row] == MEANINGS[name].label
        if group:
            self.store(group.members, Basis.GROUP.of(name))
            self.store(group.teachers, Basis.SAMPLE.of(name))
        self.store(row, name)

    def store(self, rows, stored_label):
        for column, value in zip(self.stored, MEANINGS[stored_label], strict=True):
            column[rows] = value

    def errors(self, verdicts):
        """Count the spam that is left and the ham that is lost."""
        is_spam = self.truth == SPAM
        return int(np.sum(is_spam & (verdicts != SPAM))), int(np.sum(~is_spam & (verdicts == SPAM)))

    def percentages(self, left, lost):
        return 100 * left / np.sum(self.truth == SPAM), 100 * lost / np.sum(self.truth == HAM)
