"""Triage mailboxes from no labels by Review alone, and compare what nbmail says with the truth."""

import copy
import functools
import multiprocessing
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy import corpus
from benchmarks.mailboxes import Triage, read_once
from benchmarks.support import name_of
from nbmail.engine.arrays import HAM, SPAM, UNSURE, probability
from nbmail.engine.estimate import Estimate, estimate
from nbmail.engine.logistic import fit_logistic
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.review import BATCH
from nbmail.library.model import evaluation
from nbmail.library.task import Task

MOST_ANSWERS, SHOWN = 300, (100, 150, 300)
BINS = (0, 0.01, 0.1, 0.5, 0.9, 0.95, 0.99, 1)
SLIPS, SLIP_EVERY = 2, 50
FIRST_SEED = 1000
"""The constants of Review and of the estimate were chosen on lower seeds."""


class Moment(NamedTuple):
    estimate: Estimate
    left: int
    lost: int
    stored: tuple

    @property
    def holds(self):
        """Whether the range of the spam left, and that of the ham lost, hold the truth."""
        left, lost = self.estimate.spam_left, self.estimate.ham_lost
        return left.low <= self.left <= left.high, lost.low <= self.lost <= lost.high


def reviewed(indexes, seed, learns_from_junk, slip_every):
    """Answer batch after batch from the corpus's own labels, and return the moments by the answers so far."""
    box, moments = Triage(indexes, seed, learns_from_junk), {}
    for count in range(0, MOST_ANSWERS + 1, BATCH):
        judged = box.judged()
        said = estimate(*judged)
        moments[count] = Moment(said, *box.errors(judged.verdicts), copy.deepcopy(box.stored))
        has_slip = slip_every and count % slip_every == slip_every - BATCH
        for place, question in enumerate(box.questions(judged.mail, said.next_draws)):
            box.answer(question, is_slip=bool(has_slip and place == seed % BATCH))
    return moments


@functools.cache
def runs(indexes, seeds, learns_from_junk=False, slip_every=0):
    read_once(indexes)
    chosen = range(FIRST_SEED, FIRST_SEED + seeds)
    with multiprocessing.get_context("fork").Pool() as pool:
        found = pool.starmap(reviewed, [(indexes, seed, learns_from_junk, slip_every) for seed in chosen], 1)
    return [(Triage(indexes, seed, learns_from_junk), moments) for seed, moments in zip(chosen, found, strict=True)]


def say(indexes, text):
    print(f"{'+'.join(map(name_of, indexes)):24} {text}", flush=True)


def show_errors(indexes, what, errors):
    (left, lost), (most_left, most_lost) = np.mean(errors, axis=0), np.max(errors, axis=0)
    say(
        indexes, f"{what:34}spam left {left:.1f}% (worst {most_left:.1f})  ham lost {lost:.3f}% (worst {most_lost:.2f})"
    )


def triage(indexes, seeds, learns_from_junk=False):
    found = runs(indexes, seeds, learns_from_junk)
    for count in SHOWN:
        show_errors(indexes, f"{count} answers", [box.percentages(*moments[count][1:3]) for box, moments in found])
    ready = [
        (box, count, moments[count])
        for box, moments in found
        if (count := next((count for count in moments if moments[count].estimate.is_ready), None))
    ]
    if ready:
        counts = [count for _, count, _ in ready]
        what = f"ready at {min(counts)} to {max(counts)}, median {np.median(counts):.0f}"
        show_errors(indexes, what, [box.percentages(*moment[1:3]) for box, _, moment in ready])
    every = [moment for _, moments in found for count, moment in moments.items() if count]
    left, lost = 100 * np.mean([moment.holds for moment in every], axis=0)
    both = sum(all(moment.holds) for _, _, moment in ready)
    say(indexes, f"ready in {len(ready)} of {seeds} seeds, and both ranges held then in {both}")
    say(indexes, f"after each of {len(every)} batches, spam left was in range in {left:.1f}%, ham lost in {lost:.1f}%")


def with_junk(indexes, seeds):
    """Triage after learning from a Junk folder that holds some good mail."""
    triage(indexes, seeds, learns_from_junk=True)


def steadiness(indexes, seeds):
    """After the last answer, add many right labels, or a few wrong ones."""
    changes = {}
    for box, moments in runs(indexes, seeds):
        box.stored = moments[MOST_ANSWERS].stored
        before, is_spam = box.judged(), box.truth == SPAM
        verdicts, is_free = before.verdicts, before.mail.is_free
        for what, (rows, name) in {
            "none": ([], "ham"),
            "600 spam, as called": (np.flatnonzero(is_free & is_spam & (verdicts == SPAM))[:600], "spam"),
            "all unsure spam": (is_spam & (verdicts == UNSURE), "spam"),
            "1,000 ham": (np.flatnonzero(~is_spam & (is_free | before.mail.is_grouped))[:1000], "ham"),
            f"{SLIPS} ham marked spam": (np.flatnonzero(box.stored.lessons == HAM)[:SLIPS], "spam"),
        }.items():
            box.stored = copy.deepcopy(moments[MOST_ANSWERS].stored)
            box.store(rows, name)
            after = box.judged().verdicts
            errors = box.errors(np.where(box.stored.labels == before.mail.labels, after, box.truth))
            undone = 100 * np.sum(is_spam & (verdicts == SPAM) & (after != SPAM)) / np.sum(verdicts == SPAM)
            changes.setdefault(what, []).append((*box.percentages(*errors), undone, np.sum(after == UNSURE)))
    for what, figures in changes.items():
        left, lost, undone, unsure = np.mean(figures, axis=0)
        say(indexes, f"{what:24}spam left {left:.1f}%  ham lost {lost:.3f}%  undone {undone:.1f}%  unsure {unsure:.0f}")


def slips(indexes, seeds):
    """Give one wrong answer in SLIP_EVERY. It is put right only if Review asks again."""
    found = runs(indexes, seeds, slip_every=SLIP_EVERY)
    errors = [box.percentages(*moments[MOST_ANSWERS][1:3]) for box, moments in found]
    show_errors(indexes, f"{MOST_ANSWERS} answers", errors)


def calibration(indexes, seeds):
    """How much of the unlabelled mail with each score is spam. A slope above 1 is too timid, and below 1 too sure."""
    if len(indexes) == 1:
        outcome = evaluation.online(corpus(*indexes), DEFAULT_MODEL, Task())
        scores = np.clip(outcome.scores, 1e-12, 1 - 1e-12)
        show_calibration(indexes, "online", np.log(scores / (1 - scores)), outcome.labels)
    for count in SHOWN[1:]:
        log_odds, truth = [], []
        for box, moments in runs(indexes, seeds):
            box.stored = moments[count].stored
            mail = box.judged().mail
            log_odds.append(mail.scores.log_odds[mail.is_free])
            truth.append(box.truth[mail.is_free])
        show_calibration(indexes, f"{count} from Review", np.concatenate(log_odds), np.concatenate(truth))


def show_calibration(indexes, what, log_odds, truth):
    scores = probability(log_odds)
    slope = fit_logistic(log_odds[:, None], truth, np.ones(len(truth)), np.ones(1), 0.01).coefficients[0]
    bins = np.digitize(scores, BINS[1:-1])
    sizes, stated, actual = (np.bincount(bins, weights, len(BINS) - 1) for weights in (None, scores, truth))
    cells = [
        f"{100 * said / size:.1f}→{100 * real / size:.1f}" if size else "-"
        for size, said, real in zip(sizes, stated, actual, strict=True)
    ]
    error = 100 * np.abs(stated - actual).sum() / len(scores)
    say(indexes, f"{what:24}slope {slope:.2f}  mean error {error:.2f}%  stated→true: {'  '.join(cells)}")
