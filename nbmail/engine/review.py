"""Choose the messages whose labels would teach most: uncertain, typical, and unlike each other."""

import numpy as np

from nbmail.engine.arrays import Floats, Ints
from nbmail.engine.documents import Documents
from nbmail.engine.scoring import Scores

BATCH = 10
POOL = 400

SETTLING_FROM = 100
"""From this many labels on, half of a batch is likely spam that the model is not yet sure of."""

_BOUNDARY, _LIKELY_SPAM = -0.5, 2.0
_DIMENSIONS = 4096


def shortlist(scores: Scores, order: Ints, labels: int) -> Ints:
    """The rows worth comparing. `order` is any fixed shuffle, which decides while there are no scores."""
    pools = [np.lexsort((order, _distance(scores, aim)))[:POOL] for aim in _aims(labels)]
    return np.unique(np.concatenate(pools))


def choose(candidates: Documents, scores: Scores, labelled: Documents) -> Ints:
    """Each pick is the one that best stands for the uncertain candidates that nothing stands for yet."""
    vectors = _vectors(Documents.joined([candidates, labelled]))
    own, known = vectors[: len(candidates)], vectors[len(candidates) :]
    likeness = np.maximum(own @ own.T, 0)
    covered = (own @ known.T).max(axis=1, initial=0)
    aims = _aims(len(labelled))
    picks: list[int] = []
    for aim in np.repeat(aims, BATCH // len(aims))[: len(candidates)]:
        doubt = (1 / np.cosh(np.minimum(_distance(scores, aim), 50) / 2)).astype(np.float32)
        gains = doubt * (np.maximum(likeness - covered, 0) @ doubt)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[picks[-1]])
    return np.array(picks, np.int64)


def _aims(labels: int) -> list[float]:
    """In log-odds. Labels at the boundary mend the ranking fastest, but alone they leave much spam unsure."""
    return [_BOUNDARY] if labels < SETTLING_FROM else [_BOUNDARY, _LIKELY_SPAM]


def _distance(scores: Scores, aim: float) -> Floats:
    """Less where strong evidence points both ways, as it does for a kind of mail that no label covers yet."""
    distance: Floats = 3 * np.abs(np.nan_to_num(scores.log_odds - aim)) / (scores.evidence + 1)
    return distance


def _vectors(documents: Documents) -> Floats:
    """Unit vectors in which rare tokens count most."""
    _, places, holders = np.unique(documents.ids, return_inverse=True, return_counts=True)
    rarity = np.log((len(documents) + 1) / np.minimum(holders, len(documents))) * (holders > 1)
    signs = (documents.ids & 2).astype(np.float32) - 1
    cells = np.repeat(np.arange(len(documents)), documents.lengths) * _DIMENSIONS + (documents.ids >> 2) % _DIMENSIONS
    vectors = np.bincount(cells, rarity[places] * signs, len(documents) * _DIMENSIONS).astype(np.float32)
    vectors = vectors.reshape(len(documents), _DIMENSIONS)
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit
