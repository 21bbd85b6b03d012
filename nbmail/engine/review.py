"""Choose the messages whose labels would teach most: uncertain, typical, and unlike each other."""

import numpy as np

from nbmail.engine.arrays import Floats, Ints
from nbmail.engine.documents import Documents
from nbmail.engine.scoring import Scores

BATCH = 10
POOL = 400

_DIMENSIONS = 4096


def certainty(scores: Scores) -> Floats:
    """Low where strong evidence points both ways, as it does for a kind of mail that no label covers yet."""
    balance: Floats = 3 * np.abs(np.nan_to_num(scores.log_odds + 0.5)) / (scores.evidence + 1)
    return balance


def shortlist(scores: Scores, order: Ints) -> Ints:
    """The rows worth comparing. `order` is any fixed shuffle, which decides while there are no scores."""
    return np.lexsort((order, certainty(scores)))[:POOL]


def choose(candidates: Documents, scores: Scores, labelled: Documents, count: int = BATCH) -> Ints:
    """Each pick is the one that best stands for the uncertain candidates that nothing stands for yet."""
    vectors = _vectors(Documents.joined([candidates, labelled]))
    own, known = vectors[: len(candidates)], vectors[len(candidates) :]
    likeness = np.maximum(own @ own.T, 0)
    covered = (own @ known.T).max(axis=1, initial=0)
    doubt = 1 / np.cosh(np.minimum(certainty(scores), 50) / 2)
    picks: list[int] = []
    for _ in range(min(count, len(candidates))):
        gains = doubt * (np.maximum(likeness - covered, 0) @ doubt)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[picks[-1]])
    return np.array(picks, np.int64)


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
