"""Choose the messages whose labels would settle most."""

from collections.abc import Callable

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, Floats, Ints
from nbmail.engine.scoring import Scores
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.verdicts import Thresholds, to_log_odds

BATCH, RANDOM = 10, 1
"""How many messages a batch has, and how many of them are usually drawn at random."""

_CLOSE_CALL, _HELD_BACK, _WEAKEST_SPAM = range(3)
_SORTS = (
    _CLOSE_CALL,
    _HELD_BACK,
    _WEAKEST_SPAM,
    _CLOSE_CALL,
    _CLOSE_CALL,
    _HELD_BACK,
    _WEAKEST_SPAM,
    *[_CLOSE_CALL] * 2,
)
"""What the rest of a batch is picked for, in order. Chosen on `python -m benchmarks --only triage`."""
_POOL = 300
"""How many of each sort are compared with each other. The work grows with its square."""
_LABELS_COMPARED = 400
"""It bounds the time of a batch. A triage seldom has more labels."""
_BALANCING = 3.0
"""Close calls are sought on the side of the class with fewer labels, this many log-odds away for each factor of e."""
_ENOUGH_GOOD_LABELS = 50
"""From here on, their fewness costs the scores next to nothing."""
_DIMENSIONS = 4096
"""Tokens are folded into this many buckets to compare messages: several times what one message holds."""

ReadTokens = Callable[[Ints], tuple[Ints, Documents]]
"""From rows to (those of them that have tokens, their tokens)."""


def next_batch(
    scores: Scores, labels: Ints, thresholds: Thresholds, candidates: Ints, draws: int, read_tokens: ReadTokens
) -> Ints:
    """Pick among the `candidates`, which are unlabelled rows in a fixed shuffle. The first `draws` are taken blind."""
    if len(candidates) <= BATCH or draws >= BATCH:
        return candidates[:BATCH]
    drawn, candidates = candidates[:draws], candidates[draws:]
    worths = _worths(scores.take(candidates), labels, thresholds)
    pool = candidates[np.unique([np.argsort(-worth, kind="stable")[:_POOL] for worth in worths])]
    labelled = np.flatnonzero(labels != UNLABELLED)
    rows, documents = read_tokens(np.append(pool, labelled[:: len(labelled) // _LABELS_COMPARED + 1]))
    is_free, vectors = labels[rows] == UNLABELLED, _vectors(documents)
    rows = rows[is_free]
    picks = rows[_pick(vectors[is_free], vectors[~is_free], _worths(scores.take(rows), labels, thresholds))]
    return np.append(picks[: BATCH - draws], drawn)


def _worths(scores: Scores, labels: Ints, thresholds: Thresholds) -> Floats:
    """Rate each message as [close call, held back, weakest spam]."""
    leanings, verdicts = np.clip(np.nan_to_num(scores.leanings), -30, 30), scores.verdicts(thresholds)
    ham, spam = (np.count_nonzero(labels == label) + 5 for label in (HAM, SPAM))
    aim = np.clip(_BALANCING * np.log(ham / spam), -3, 1)
    # Unsure mail comes first, unless it is a lack of good labels that keeps it unsure.
    is_wanted = leanings < 0 if ham < min(spam / 1.5, _ENOUGH_GOOD_LABELS) else verdicts == UNSURE
    close = np.where(is_wanted, 1, 0.01) / np.cosh(np.clip(leanings - aim, -12, 12) / 2)
    held_back = (verdicts == UNSURE) & (leanings > 1)
    weakest = (verdicts == SPAM) * np.exp((to_log_odds(thresholds.spam) - leanings) / 1.5)
    return np.array([close, held_back, weakest], np.float32)


def _pick(vectors: Floats, labelled: Floats, worths: Floats) -> Ints:
    """Pick, one at a time, the message that best stands for those of its sort that no label stands for yet."""
    likeness = np.maximum(vectors @ vectors.T, 0)
    covered = (vectors @ labelled.T).max(axis=1, initial=0)
    is_left = np.ones(len(vectors), np.bool_)
    picks: list[int] = []
    for worth in worths[list(_SORTS[: len(vectors)])]:
        if not worth[is_left].any():
            worth = worths[_CLOSE_CALL]
        gains = worth * (np.maximum(likeness - covered, 0) @ worth + 1e-3 * worth)
        picks.append(int(np.where(is_left, gains, -1).argmax()))
        is_left[picks[-1]] = False
        covered = np.maximum(covered, likeness[picks[-1]])
    return np.array(picks, np.int64)


def _vectors(documents: Documents) -> Floats:
    """Make unit vectors in which rare tokens count most."""
    _, places, holders = np.unique(documents.ids, return_inverse=True, return_counts=True)
    rarity = np.log((len(documents) + 1) / np.minimum(holders, len(documents))) * (holders > 1)
    # Ids are hashes, so one bit serves as a random sign and the higher ones as a random dimension.
    signs = (documents.ids & 2).astype(np.float32) - 1
    cells = np.repeat(np.arange(len(documents)), documents.lengths) * _DIMENSIONS + (documents.ids >> 2) % _DIMENSIONS
    vectors = np.bincount(cells, rarity[places] * signs, len(documents) * _DIMENSIONS).astype(np.float32)
    vectors = vectors.reshape(len(documents), _DIMENSIONS)
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit
