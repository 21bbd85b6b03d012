"""Lead a triage to its end: the next messages to ask about, and how far it has come."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np

from nbmail.engine import review
from nbmail.engine.arrays import UNLABELLED, Bools, Ints
from nbmail.engine.estimate import SKIPS_ALLOWED, Estimate, Range
from nbmail.library.browse.chunks import documents_of
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.library import Library
from nbmail.library.sorting.definitions import NO_CATEGORY
from nbmail.wording import sentences, tr, tr_count


def review_batch(
    library: Library, snapshot: Snapshot, among: Bools | None = None, skipped: Collection[int] = ()
) -> Ints:
    """Choose the rows that Review asks about next. The `skipped` numbers wait until no others are left."""
    catalog = snapshot.catalog
    is_free = snapshot.labels == UNLABELLED if among is None else among & (snapshot.labels == UNLABELLED)
    rows = snapshot.shuffled[is_free[snapshot.shuffled]]
    is_fresh = ~np.isin(catalog.numbers[rows], list(skipped))
    if snapshot.estimate.awaits_draws and is_fresh.any():
        is_fresh[SKIPS_ALLOWED : is_fresh.argmax()] = True  # the triage cannot end without these skipped draws
    return review.next_batch(
        snapshot.scores,
        snapshot.labels,
        snapshot.thresholds,
        rows[is_fresh] if is_fresh.any() else rows,
        snapshot.estimate.next_draws,
        partial(documents_of, library, catalog, library.model),
    )


def sorting_batch(snapshot: Snapshot, among: Bools, skipped: Collection[int] = ()) -> Ints:
    """Choose the rows whose categories would teach most: one each from the senders and lists with most mail to sort."""
    catalog = snapshot.catalog
    rows = catalog.shuffled[among[catalog.shuffled]]
    origins = np.where(
        catalog.lists == catalog.list_ids.get(""), catalog.senders, len(catalog.addresses) + catalog.lists
    )
    # A skip says that a sender's mail belongs in no category, and each answer makes the next from there worth less.
    passed = catalog.rows_of(np.array(list(skipped), np.int64))
    is_fresh = ~np.isin(origins[rows], origins[passed[passed >= 0]])
    rows = rows[is_fresh] if is_fresh.any() else rows
    size = len(catalog.addresses) + len(catalog.list_ids)
    answered = np.bincount(origins[snapshot.sorted.own != NO_CATEGORY], minlength=size)
    worths = np.bincount(origins[rows], minlength=size) / (1 + answered) ** 2
    _, firsts = np.unique(origins[rows], return_index=True)
    best = firsts[np.argsort(-worths[origins[rows[firsts]]], kind="stable")][: review.BATCH]
    return np.append(rows[best], np.delete(rows, best)[: review.BATCH - len(best)])


def progress_text(snapshot: Snapshot) -> str:
    """Say whether the clean mail can be trusted, and what may still be wrong with it."""
    if not snapshot.catalog.is_complete:
        return tr("Not ready: some of the mail has not been read.")
    return estimate_text(snapshot.estimate)


def estimate_text(estimate: Estimate) -> str:
    if not estimate.is_checked:
        return sentences(tr("Not ready yet."), tr("Review still has to check how well your labels fit this mail."))
    return sentences(
        tr("Ready.") if estimate.is_ready else tr("Not ready yet."),
        _spam_left_text(_rounded(estimate.spam_left), estimate.clean),
        _ham_lost_text(_rounded(estimate.ham_lost)) if estimate.spam else "",
        tr("Review has a few random checks left.") if estimate.awaits_draws else "",
    )


def _spam_left_text(left: Range, clean: int) -> str:
    if not clean:
        return tr("There is no clean mail.")
    if not left.high:
        return tr_count(
            "No spam is left in {count} clean message.", "No spam is left in {count} clean messages.", clean
        )
    if left.high >= clean:
        return tr_count("The {count} clean message may be spam.", "Any of {count} clean messages may be spam.", clean)
    if left.low:
        return tr(
            "About {low:,} to {high:,} spam are left in {clean:,} clean messages.",
            low=left.low,
            high=left.high,
            clean=clean,
        )
    return tr_count(
        "At most {count} spam is left in {clean:,} clean messages.",
        "At most {count} spam are left in {clean:,} clean messages.",
        left.high,
        clean=clean,
    )


def _ham_lost_text(lost: Range) -> str:
    if not lost.high:
        return tr("No good one is in the spam.")
    return tr_count("At most {count} good one is in the spam.", "At most {count} good ones are in the spam.", lost.high)


def _rounded(exact: Range) -> Range:
    """Round outwards to two digits, since more would claim too much."""
    low_step, high_step = (10 ** max(len(str(end)) - 2, 0) for end in exact)
    return Range(exact.low // low_step * low_step, math.ceil(exact.high / high_step) * high_step)
