"""Count which categories each token has been seen in, and add up what a message's tokens say."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Floats, Ids, Ints, run_starts
from nbmail.engine.categories.fields import FIELDS, TEXT, CategoryInput
from nbmail.engine.counts import Directory

KEPT = 3
"""How many categories a token can vote for. More add nothing, and would cost time."""

_MANY_EXAMPLES = 2000
"""With more examples than this, a word that only one of them has is left out. Such words fill most of the tables."""
_HALF_LIFE, _OLDEST_WEIGHT = 0.3, 0.15
"""People's filing drifts. An example's weight halves over this share of the examples, down to a floor."""
_SIZE_POWER = 0.35
"""A category's votes are divided by its size to this power, so that the largest does not win all common words."""
_RARE, _SMOOTHING = 2.0, 3.0
"""These discount rare tokens, as if so many more examples lacked them: in the vote, and in the likelihood."""
_LEAST_SHARE = 0.01
"""Added to what a field says for each category, so that no field alone can rule one out."""

Pairs = NDArray[np.complex64]
"""A vote in the real part and a likelihood in the imaginary one, so that one pass adds up both."""
ROW = np.dtype([("id", "<u4"), ("classes", "<i4", KEPT), ("values", "<c8", KEPT), ("total", "<c8")])
"""All that the tables hold about one token."""


class Tallies(NamedTuple):
    """What the fields of some messages say."""

    features: Floats
    """[message, category, feature]: the log of each field's vote and likelihood, and then of the category's size."""
    votes: Floats
    """[message, field, category]: the shares of the vote of the field's known tokens."""
    likelihoods: Floats
    """[message, field, category]: the share of the category's examples that hold a known token, on average."""
    known: Floats
    """[message, field]: the share of its tokens that some example has."""


class TokenVotes:
    """For each token of the examples: P(category | token) and P(token | category), weighted by its rarity."""

    def __init__(self, examples: CategoryInput, classes: Ints, class_count: int) -> None:
        """Count examples that are in order of date."""
        count, self._class_count = examples.size, class_count
        ages = np.arange(count)[::-1] / max(count, 1)
        recency = _OLDEST_WEIGHT + (1 - _OLDEST_WEIGHT) * 0.5 ** (ages / _HALF_LIFE)
        self.sizes: Floats = np.bincount(classes, recency, class_count).astype(np.float64)

        tokens, (places, cells), lengths = examples.tokens, examples.occurrences(), np.maximum(examples.lengths, 1)
        cell_weights = (recency[:, None] * np.sqrt(lengths.mean(axis=0) / lengths)).ravel()
        # Numbered by category, the cells sort each token's occurrences by category too.
        order = (np.argsort(classes, kind="stable")[:, None] * FIELDS + np.arange(FIELDS)).ravel()
        ranks = np.argsort(order).astype(np.uint64)
        keys = np.sort(tokens.take(places).astype(np.uint64) << 32 | ranks.take(cells))
        ids, ranked = (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
        if count > _MANY_EXAMPLES:
            is_first = run_starts(ids)
            is_kept = ~(is_first & np.append(is_first[1:], True) & (order % FIELDS == TEXT).take(ranked))
            ids, ranked = ids.compress(is_kept), ranked.compress(is_kept)
        owners = classes[order // FIELDS].astype(np.int32).take(ranked)
        starts = np.flatnonzero(run_starts(ids) | run_starts(owners))
        weights = _sums(cell_weights[order].astype(np.float32).take(ranked), starts)
        self._keep_likeliest(ids[starts], owners[starts], weights, np.diff(starts, append=len(ids)), count)

    def _keep_likeliest(self, ids: Ids, owners: Ints, weights: Floats, holders: Ints, count: int) -> None:
        """Fill the tables from the weight and the number of examples of each pair of a token and a category."""
        is_first = run_starts(ids)
        self.ids, rows = ids[is_first], np.cumsum(is_first) - 1
        firsts = np.flatnonzero(is_first)
        shares = weights * (np.maximum(self.sizes, 1e-9) ** -_SIZE_POWER).astype(np.float32).take(owners)
        shares /= _sums(shares, firsts).take(rows)
        holders = _sums(holders, firsts)
        rarity = np.log(np.float32(count + 1) / (holders.astype(np.float32) + 0.5))
        trust = np.sqrt(_sums(shares**2, firsts)) * rarity * (holders / (holders + _RARE)).astype(np.float32)
        values = _paired(
            shares * trust.take(rows),
            weights / (self.sizes + _SMOOTHING).astype(np.float32).take(owners) * (rarity**2).take(rows),
        )

        ranks = np.arange(len(rows)) - firsts.take(rows)
        kept = np.argsort(rows - shares / 2, kind="stable").compress(ranks < KEPT)
        slots = (rows * KEPT + ranks).compress(ranks < KEPT)
        self.classes = np.zeros((len(self.ids), KEPT), np.int32)
        self.values: Pairs = np.zeros((len(self.ids), KEPT), np.complex64)
        self.classes.put(slots, owners.take(kept))
        self.values.put(slots, values.take(kept))
        self._totals = _paired(trust, rarity**2)
        self._directory = Directory(self.ids)

    def as_rows(self) -> NDArray[np.void]:
        """Put the tables together, with one `ROW` for each token, in order of id."""
        rows = np.empty(len(self.ids), ROW)
        rows["id"], rows["classes"], rows["values"], rows["total"] = self.ids, self.classes, self.values, self._totals
        return rows

    @classmethod
    def from_rows(cls, rows: NDArray[np.void], sizes: Floats) -> Self:
        """Make the votes again without counting. A message needs only the rows of its own tokens."""
        votes = cls.__new__(cls)
        votes.sizes, votes._class_count = sizes, len(sizes)
        votes.ids, votes.classes = rows["id"].copy(), rows["classes"].copy()
        votes.values, votes._totals = rows["values"].copy(), rows["total"].copy()
        votes._directory = Directory(votes.ids)
        return votes

    def rows_of(self, tokens: Ids) -> Ints:
        """Find each token's row in the tables, or -1."""
        rows = self._directory.find(tokens)
        return np.where(rows < len(self.ids), rows, -1)

    def tally(self, messages: CategoryInput) -> Tallies:
        count, class_count, rows = messages.size, self._class_count, self.rows_of(messages.tokens)
        places, cells = messages.occurrences(rows >= 0)
        # Each token is looked up once in the large tables, and its occurrences in these small ones.
        rows, places = rows.compress(rows >= 0), (np.cumsum(rows >= 0) - 1).take(places)
        classes, values = self.classes.take(rows, axis=0), self.values.take(rows, axis=0)
        sums, totals = np.zeros(count * FIELDS * class_count, np.complex64), np.zeros(count * FIELDS, np.complex64)
        offsets = cells * class_count
        for rank in range(KEPT):
            np.add.at(sums, offsets + classes[:, rank].take(places), values[:, rank].take(places))
        runs = np.flatnonzero(run_starts(cells))
        np.add.at(totals, cells.take(runs), _sums(self._totals.take(rows).take(places), runs))

        by_field, wholes = sums.reshape(count, FIELDS, class_count), totals.reshape(count, FIELDS, 1)
        votes, likelihoods = by_field.real / (wholes.real + 1), by_field.imag / (wholes.imag + 1)
        sizes = np.broadcast_to((self.sizes + 0.5).astype(np.float32), (count, 1, class_count))
        features = np.log(np.concatenate([votes + _LEAST_SHARE, likelihoods + _LEAST_SHARE, sizes], axis=1))
        known = np.bincount(cells.take(runs), np.diff(runs, append=len(cells)), count * FIELDS).reshape(count, FIELDS)
        unsmoothed = likelihoods * (1 + _SMOOTHING / np.maximum(self.sizes, 1)).astype(np.float32)
        return Tallies(features.transpose(0, 2, 1), votes, unsmoothed, known / np.maximum(messages.lengths, 1))


def _sums(values: NDArray[Any], starts: Ints) -> NDArray[Any]:
    return np.add.reduceat(values, starts) if len(starts) else values


def _paired(real: Floats, imaginary: Floats) -> Pairs:
    return np.stack([real, imaginary], axis=1, dtype=np.float32).view(np.complex64).ravel()
