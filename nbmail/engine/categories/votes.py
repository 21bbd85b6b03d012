"""Count which categories each token has been seen in, and add up what a message's tokens say."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Floats, Ids, Ints, run_starts
from nbmail.engine.categories.fields import FIELDS, Sortable

KEPT = 3
"""A token speaks only for its likeliest categories. More add nothing, and the time would grow with their number."""

_HALF_LIFE, _OLDEST_WEIGHT = 0.3, 0.15
"""People's filing drifts. An example's weight halves over this share of the examples, down to a floor."""
_SIZE_POWER = 0.35
"""A category's votes are divided by its size to this power, so that the largest does not win all common words."""
_RARE, _SMOOTHING = 2.0, 3.0
"""Imagined examples without the token: for the trust in its vote, and for its likelihood."""
_LEAST_SHARE = 0.01
"""Added to what a field says for each category, so that no field alone can rule one out."""

Pairs = NDArray[np.complex64]
"""A vote in the real part and a likelihood in the imaginary one, so that one pass adds up both."""


class Tallies(NamedTuple):
    """What the fields of some messages say."""

    features: Floats
    """[message, category, feature]: the log of each field's vote and likelihood, and then of the category's size."""
    votes: Floats
    """[message, field, category]: the shares of the vote of the field's known tokens."""
    known: Floats
    """[message, field]: the share of its tokens that some example has."""


class TokenVotes:
    """For each token of the examples: P(category | token) and P(token | category), weighted by its rarity."""

    def __init__(self, examples: Sortable, classes: Ints, class_count: int) -> None:
        """Count examples that are in order of date."""
        count, self._class_count = examples.size, class_count
        ages = np.arange(count)[::-1] / max(count, 1)
        recency = _OLDEST_WEIGHT + (1 - _OLDEST_WEIGHT) * 0.5 ** (ages / _HALF_LIFE)
        self.sizes = np.bincount(classes, recency, class_count)

        tokens, places, cells = examples.occurrences()
        lengths = np.maximum(np.bincount(cells, minlength=count * FIELDS).reshape(count, FIELDS), 1)
        cell_weights = (recency[:, None] * np.sqrt(lengths.mean(axis=0) / lengths)).ravel()
        # Numbered by category, the cells sort each token's occurrences by category too.
        order = (np.argsort(classes, kind="stable")[:, None] * FIELDS + np.arange(FIELDS)).ravel()
        ranks = np.argsort(order).astype(np.uint64)
        keys = np.sort(tokens[places].astype(np.uint64) << 32 | ranks[cells])
        ids, ranked = (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
        owners = classes[order // FIELDS].astype(np.int32)[ranked]
        starts = np.flatnonzero(run_starts(ids) | run_starts(owners))
        weights = np.add.reduceat(cell_weights[order].astype(np.float32)[ranked], starts) if len(ids) else np.zeros(0)
        self._keep_likeliest(ids[starts], owners[starts], weights, np.diff(starts, append=len(ids)), count)

    def _keep_likeliest(self, ids: Ids, owners: Ints, weights: Floats, holders: Ints, count: int) -> None:
        """Fill the tables from the weight and the number of examples of each pair of a token and a category."""
        is_first = run_starts(ids)
        self.ids, rows = ids[is_first], np.cumsum(is_first) - 1
        shares = weights / self.sizes[owners] ** _SIZE_POWER
        shares /= np.bincount(rows, shares)[rows]
        holders = np.bincount(rows, holders).astype(np.int64)
        rarity = np.log((count + 1) / (holders + 0.5))
        trust = np.sqrt(np.bincount(rows, shares**2)) * rarity * holders / (holders + _RARE)
        values = shares * trust[rows] + 1j * weights / (self.sizes[owners] + _SMOOTHING) * rarity[rows] ** 2

        by_share = np.argsort(rows - shares / 2, kind="stable")
        ranks = np.arange(len(rows)) - np.flatnonzero(is_first)[rows]
        kept = ranks < KEPT
        self.classes = np.zeros((len(self.ids), KEPT), np.int32)
        self.values: Pairs = np.zeros((len(self.ids), KEPT), np.complex64)
        self.classes[rows[kept], ranks[kept]] = owners[by_share[kept]]
        self.values[rows[kept], ranks[kept]] = values[by_share[kept]]
        self._totals: Pairs = (trust + 1j * rarity**2).astype(np.complex64)

    def rows_of(self, tokens: Ids) -> Ints:
        """Find each token's row in the tables, or -1."""
        if not len(self.ids):
            return np.full(len(tokens), -1)
        rows = np.minimum(np.searchsorted(self.ids, tokens), len(self.ids) - 1)
        return np.where(self.ids[rows] == tokens, rows, -1)

    def tally(self, messages: Sortable) -> Tallies:
        tokens, places, all_cells = messages.occurrences()
        count, class_count = messages.size, self._class_count
        rows = self.rows_of(tokens).take(places)
        is_known = rows >= 0
        rows, cells = rows.compress(is_known), all_cells.compress(is_known).astype(np.int64)
        sums, totals = np.zeros(count * FIELDS * class_count, np.complex64), np.zeros(count * FIELDS, np.complex64)
        targets = self.classes.take(rows, axis=0) + (cells * class_count)[:, None]
        np.add.at(sums, targets.ravel(), self.values.take(rows, axis=0).ravel())
        np.add.at(totals, cells, self._totals.take(rows))

        by_field, wholes = sums.reshape(count, FIELDS, class_count), totals.reshape(count, FIELDS, 1)
        votes, likelihoods = by_field.real / (wholes.real + 1), by_field.imag / (wholes.imag + 1)
        sizes = np.broadcast_to((self.sizes + 0.5).astype(np.float32), (count, 1, class_count))
        features = np.log(np.concatenate([votes + _LEAST_SHARE, likelihoods + _LEAST_SHARE, sizes], axis=1))
        lengths, known = (np.bincount(some, minlength=count * FIELDS) for some in (all_cells, cells))
        return Tallies(features.transpose(0, 2, 1), votes, (known / np.maximum(lengths, 1)).reshape(count, FIELDS))
