"""Lead a triage to its end: the next messages to ask about, and how far it has come."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np

from nbmail.engine import review
from nbmail.engine.arrays import UNLABELLED, Bools, Ints
from nbmail.engine.estimate import Estimate, Range
from nbmail.library.browse.rescoring import documents_of
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.library import Library
from nbmail.wording import counted


def review_batch(
    library: Library, snapshot: Snapshot, among: Bools | None = None, skipped: Collection[int] = ()
) -> Ints:
    """Choose the rows that Review asks about next. The `skipped` numbers come back only when no others are left."""
    catalog = snapshot.catalog
    is_free = snapshot.labels == UNLABELLED if among is None else among & (snapshot.labels == UNLABELLED)
    rows = catalog.shuffled[is_free[catalog.shuffled]]
    fresh = rows[~np.isin(catalog.numbers[rows], list(skipped))]
    return review.next_batch(
        snapshot.scores,
        snapshot.labels,
        snapshot.thresholds,
        fresh if len(fresh) else rows,
        snapshot.estimate.next_draws,
        partial(documents_of, library, catalog, library.model),
    )


def progress_sentence(estimate: Estimate) -> str:
    """Say whether the clean mail can be trusted, and what may still be wrong with it."""
    left, lost, clean = _rounded(estimate.spam_left), _rounded(estimate.ham_lost), estimate.clean
    place = counted(clean, "clean message")
    if not left.high:
        spam = f"no spam is left in {place}"
    elif left.high >= clean:
        spam = f"any of {place} may be spam"
    elif left.low:
        spam = f"about {left.low:,} to {left.high:,} spam are left in {place}"
    else:
        spam = f"at most {counted(left.high, 'spam is', 'spam are')} left in {place}"
    ham = f"at most {counted(lost.high, 'good one is', 'good ones are')}" if lost.high else "no good one is"
    start = "Ready" if estimate.is_ready else "Not ready yet"
    return f"{start}: {spam}, and {ham} in the spam." if estimate.spam else f"{start}: {spam}."


def _rounded(exact: Range) -> Range:
    """Round outwards to two digits, since more would claim too much."""
    low_step, high_step = (10 ** max(len(str(end)) - 2, 0) for end in exact)
    return Range(exact.low // low_step * low_step, math.ceil(exact.high / high_step) * high_step)
