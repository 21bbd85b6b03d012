"""Say how far a triage has come, and why it has gone back if it has."""

import json
import math
from typing import NamedTuple

from nbmail.engine.estimate import Estimate, Range
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.library import Library
from nbmail.store import review_notes
from nbmail.wording import sentences, tr, tr_count


class Milestone(NamedTuple):
    """The progress at one moment, with the counts that can explain a later fall."""

    progress: float
    messages: int
    labels: int
    doubted: int
    surprises: int

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Milestone":
        mail, estimate = snapshot.mailbox, snapshot.estimate
        counts = len(mail.labels), int((~mail.is_free).sum()), int(mail.is_doubted.sum()), estimate.surprises
        return cls(round(estimate.progress, 3), *counts)


def setback_text(before: Milestone, now: Milestone) -> str:
    """Say why the progress has fallen, or nothing if it has not."""
    if now.progress >= before.progress or not before.labels:
        return ""
    if now.messages != before.messages:
        return tr("Progress went back because the mail has changed.")
    if now.labels < before.labels:
        return tr("Progress went back because labels were removed.")
    if now.surprises > before.surprises:
        return tr("Progress went back because a random check found a sure verdict that was wrong.")
    if now.doubted > before.doubted:
        return tr("Progress went back because a label disagrees with your others. Review asks about it again.")
    if now.labels > before.labels:
        return tr("Progress went back because your last answers put more of the mail in doubt.")
    return tr("Progress went back because a change to the labels, rules or settings put more of the mail in doubt.")


def setback_since_last_command(library: Library, snapshot: Snapshot) -> str:
    """Say why the progress is below what a command last reported, and remember the present one."""
    now = Milestone.of(snapshot)
    stored = review_notes.swap_progress(library.index, json.dumps(now))
    return setback_text(Milestone(*json.loads(stored)), now) if stored else ""


def rescued_text(snapshot: Snapshot) -> str:
    """Say how much good mail was found in Junk, or nothing if none was."""
    count = int(snapshot.rescued.sum())
    text = tr_count(
        "{count} good message was in your Spam folder.", "{count} good messages were in your Spam folder.", count
    )
    return text if count else ""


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
