"""Triage mailboxes from no labels by Review alone, and compare what nbmail says with the truth."""

import functools
import multiprocessing
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy import corpus, joined
from benchmarks.support import name_of
from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, probability
from nbmail.engine.estimate import Estimate, estimate
from nbmail.engine.logistic import fit_logistic
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.review import next_batch
from nbmail.engine.scoring import Scorer
from nbmail.engine.verdicts import Thresholds
from nbmail.library.model import evaluation
from nbmail.library.task import Task

SHARE = 0.8
"""Each seed's mailbox is a different sample of this much of the corpora."""
MOST_LABELS, SHOWN = 400, (100, 150, 300)
BINS = (0, 0.01, 0.1, 0.5, 0.9, 0.95, 0.99, 1)
SLIPS, SLIP_EVERY = 2, 50


class Moment(NamedTuple):
    estimate: Estimate
    left: int
    lost: int
    labels: np.ndarray


class Mailbox:
    def __init__(self, indexes, seed):
        labels, documents = joined(*indexes)
        rows = np.random.default_rng(seed).permutation(len(labels))[: int(SHARE * len(labels))]
        self.truth, self.documents = labels[rows], documents.take(rows).compacted()

    def scored(self, labels):
        """(scores, verdicts, how many labels each class has)"""
        taught = np.flatnonzero(labels != UNLABELLED)
        scorer = Scorer.trained(DEFAULT_MODEL, self.documents.take(taught), labels[taught])
        scores = scorer.score(self.documents, labels)
        return scores, scores.verdicts(Thresholds(), labels), scorer.calibration.labels

    def errors(self, verdicts):
        is_spam = self.truth == SPAM
        return int(np.sum(is_spam & (verdicts != SPAM))), int(np.sum(~is_spam & (verdicts == SPAM)))

    def with_true_labels(self, labels, rows):
        labels = labels.copy()
        labels[rows] = self.truth[rows]
        return labels


def reviewed(indexes, seed, slip_every):
    """{labels so far: Moment}, answering each batch from the corpus's own labels."""
    box, moments = Mailbox(indexes, seed), {}
    labels, rows = np.full(len(box.truth), UNLABELLED, np.int8), np.arange(len(box.truth))
    while (count := int(np.sum(labels != UNLABELLED))) <= MOST_LABELS and count not in moments:
        scores, verdicts, taught = box.scored(labels)
        said = estimate(scores, labels, scores.contradict(labels), Thresholds(), rows, taught)
        moments[count] = Moment(said, *box.errors(verdicts), labels)
        free = rows[labels == UNLABELLED]
        batch = next_batch(
            scores, labels, Thresholds(), free, said.next_draws, lambda some: (some, box.documents.take(some))
        )
        labels = box.with_true_labels(labels, batch)
        if slip_every and count % slip_every == slip_every - len(batch):
            labels[batch[seed % len(batch)]] ^= 1
    return moments


@functools.cache
def runs(indexes, seeds, slip_every=0):
    joined(*indexes)  # read once, before the workers fork
    with multiprocessing.get_context("fork").Pool() as pool:
        found = pool.starmap(reviewed, [(indexes, seed, slip_every) for seed in range(seeds)], 1)
    return [(Mailbox(indexes, seed), moments) for seed, moments in enumerate(found)]


def say(indexes, text):
    print(f"{'+'.join(map(name_of, indexes)):24} {text}", flush=True)


def percentages(box, left, lost):
    return 100 * left / np.sum(box.truth == SPAM), 100 * lost / np.sum(box.truth == HAM)


def show_errors(indexes, what, errors):
    (left, lost), (most_left, most_lost) = np.mean(errors, axis=0), np.max(errors, axis=0)
    say(
        indexes, f"{what:24}spam left {left:.1f}% (worst {most_left:.1f})  ham lost {lost:.3f}% (worst {most_lost:.2f})"
    )


def holds(moment):
    said = moment.estimate
    return (
        said.spam_left.low <= moment.left <= said.spam_left.high,
        said.ham_lost.low <= moment.lost <= said.ham_lost.high,
    )


def triage(indexes, seeds):
    found = runs(indexes, seeds)
    for count in SHOWN:
        show_errors(indexes, f"{count} labels", [percentages(box, *moments[count][1:3]) for box, moments in found])
    ready = [
        (box, count, moments[count])
        for box, moments in found
        if (count := next((count for count in moments if moments[count].estimate.is_ready), None))
    ]
    if ready:
        counts = [count for _, count, _ in ready]
        what = f"ready at {min(counts)} to {max(counts)}"
        show_errors(indexes, what, [percentages(box, *moment[1:3]) for box, _, moment in ready])
    every = [moment for _, moments in found for count, moment in moments.items() if count]
    left, lost = 100 * np.mean([holds(moment) for moment in every], axis=0)
    both = sum(all(holds(moment)) for _, _, moment in ready)
    say(indexes, f"ready in {len(ready)} of {seeds} seeds, and both ranges held then in {both}")
    say(indexes, f"after each of {len(every)} batches, spam left was in range in {left:.1f}%, ham lost in {lost:.1f}%")


def steadiness(indexes, seeds):
    """After 300 labels, add many right ones, or a few wrong ones."""
    changes = {}
    for box, moments in runs(indexes, seeds):
        labels = moments[300].labels
        verdicts, is_free, is_spam = box.scored(labels)[1], labels == UNLABELLED, box.truth == SPAM
        slipped = labels.copy()
        slipped[np.flatnonzero(labels == HAM)[:SLIPS]] = SPAM
        for what, changed in {
            "none": labels,
            "600 spam, as called": box.with_true_labels(
                labels, np.flatnonzero(is_free & is_spam & (verdicts == SPAM))[:600]
            ),
            "all unsure spam": box.with_true_labels(labels, is_spam & (verdicts == UNSURE)),
            "1,000 ham": box.with_true_labels(labels, np.flatnonzero(is_free & ~is_spam)[:1000]),
            f"{SLIPS} ham marked spam": slipped,
        }.items():
            after = box.scored(changed)[1]
            left, lost = box.errors(np.where(changed == labels, after, box.truth))
            undone = 100 * np.sum(is_spam & (verdicts == SPAM) & (after != SPAM)) / np.sum(verdicts == SPAM)
            changes.setdefault(what, []).append((*percentages(box, left, lost), undone, np.sum(after == UNSURE)))
    for what, figures in changes.items():
        left, lost, undone, unsure = np.mean(figures, axis=0)
        say(indexes, f"{what:24}spam left {left:.1f}%  ham lost {lost:.3f}%  undone {undone:.1f}%  unsure {unsure:.0f}")


def slips(indexes, seeds):
    """One answer in SLIP_EVERY is wrong, and stays so. Those messages themselves are not counted."""
    errors, doubted = [], []
    for box, moments in runs(indexes, seeds, SLIP_EVERY):
        labels = moments[300].labels
        scores, verdicts, _ = box.scored(labels)
        is_slip = (labels != UNLABELLED) & (labels != box.truth)
        errors.append(percentages(box, *box.errors(np.where(is_slip, box.truth, verdicts))))
        doubted += list(scores.contradict(labels)[is_slip])
    show_errors(indexes, "300 labels", errors)
    say(indexes, f"Check my labels shows {100 * np.mean(doubted):.0f}% of the slips")


def calibration(indexes, seeds):
    """How much of the unlabelled mail with each score is spam. A slope above 1 is too timid, and below 1 too sure."""
    if len(indexes) == 1:
        outcome = evaluation.online(corpus(*indexes), DEFAULT_MODEL, Task())
        scores = np.clip(outcome.scores, 1e-12, 1 - 1e-12)
        show_calibration(indexes, "online", np.log(scores / (1 - scores)), outcome.labels)
    for count in SHOWN[1:]:
        log_odds, truth = [], []
        for box, moments in runs(indexes, seeds):
            is_free = moments[count].labels == UNLABELLED
            log_odds.append(box.scored(moments[count].labels)[0].log_odds[is_free])
            truth.append(box.truth[is_free])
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
