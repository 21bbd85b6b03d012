"""Offer what the exports already know (Junk, Sent, answered) as hints."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, UNLABELLED, Bools, Ints
from nbmail.engine.mailbox import junk_worth_hints
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import NO_DATE, source_label_at
from nbmail.library.changes import marks
from nbmail.library.changes.commit import Change, Draft
from nbmail.library.changes.marks import Target
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.store.label_forms import Basis
from nbmail.store.steps import Action, Verb
from nbmail.wording import sentences, tr, tr_count

SLACK = 180 * 86400
"""How far outside the other class's period a message may lie."""


class Suggestion(NamedTuple):
    targets: list[Target]
    spam: int
    ham: int
    out_of_period: int

    @property
    def question(self) -> str:
        if not self.ham:
            return tr("{spam:,} in Junk: learn from them?", spam=self.spam)
        if not self.spam:
            return tr("{ham:,} sent or answered: learn from them?", ham=self.ham)
        return tr("{spam:,} in Junk, {ham:,} sent or answered: learn from them?", spam=self.spam, ham=self.ham)

    @property
    def outcome(self) -> str:
        return tr("Took {spam:,} as hints of spam and {ham:,} as hints of good mail.", spam=self.spam, ham=self.ham)

    @property
    def remark(self) -> str:
        if not self.out_of_period:
            return ""
        return sentences(
            tr_count("{count} more is left out.", "{count} more are left out.", self.out_of_period),
            tr("Spam and good mail must come from the same period, or a message's age would pass for evidence."),
        )


@rebuilds_if_damaged
def suggest(library: Library, snapshot: Snapshot) -> Suggestion:
    """Choose the unlabelled mail whose folder or flags are worth taking as hints."""
    catalog = snapshot.catalog
    spam = catalog.with_copy_among(catalog.copies_where(lambda placement: source_label_at(placement) == "spam"))
    ham = catalog.with_copy_among(catalog.copies_where(lambda placement: source_label_at(placement) == "ham"))
    spam, ham = spam & ~ham, ham & ~spam
    if not (spam | ham).any():
        return Suggestion([], 0, 0, 0)
    spam[catalog.rows_with(library.choices.flagged())] = False
    mail, applied = snapshot.mailbox, snapshot.applied
    spam = junk_worth_hints(spam & ~mail.is_acquainted & (applied.verdicts != HAM), mail.scores, mail.senders)
    near_spam, near_ham = spam & _in_period_of(ham, catalog.dates), ham & _in_period_of(spam, catalog.dates)
    if not near_ham.any():
        near_spam, near_ham = spam & ~ham.any(), ham  # good mail alone can lose nothing
    free = (snapshot.labels == UNLABELLED) & (snapshot.shown.lessons == UNLABELLED)
    targets = [
        Target(int(catalog.numbers[row]), catalog.ids[row], Basis.HINT.of(name))
        for name, chosen in (("spam", near_spam), ("ham", near_ham))
        for row in np.flatnonzero(chosen & free)
    ]
    of_spam, of_ham, in_all = (int(np.count_nonzero(chosen & free)) for chosen in (near_spam, near_ham, spam | ham))
    return Suggestion(targets, of_spam, of_ham, in_all - len(targets))


def accepting(suggestion: Suggestion, overruled: Container[bytes] = ()) -> Change:
    """Store the suggested hints. A label that the user has set meanwhile stays."""
    hinting = marks.marking(suggestion.targets, overruled, action=Action(Verb.LEARN))

    def edit(draft: Draft) -> Action:
        action = hinting.edit(draft)
        for key in draft.library.labels.labels_of(list(draft.labels)):
            del draft.labels[key]
        return action

    return hinting._replace(edit=edit)


def _in_period_of(others: Bools, dates: Ints) -> Bools:
    """Find the messages whose dates lie near the period of the `others`. One without a date always does."""
    known = dates[others & (dates != NO_DATE)]
    if not len(known):
        return np.ones(len(dates), np.bool_)
    start, end = np.quantile(known, [0.05, 0.95], method="nearest")  # spam lies about its date
    within: Bools = (dates == NO_DATE) | ((dates >= start - SLACK) & (dates <= end + SLACK))
    return within
