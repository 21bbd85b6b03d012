"""Count which categories each token has been seen in, and add up what a message's tokens say."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Floats, Ids, Ints, gather, run_starts, slices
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
_EXAMPLES_AT_ONCE, _OCCURRENCES_AT_ONCE = 200, 1 << 16
"""Counting in parts of this size keeps the temporary arrays small, and in the processor's cache."""

Keys = NDArray[np.uint64]
"""An occurrence as one number that sorts well: its token's id, followed by its cell's rank."""
Pairs = NDArray[np.complex64]
"""A vote in the real part and a likelihood in the imaginary one, so that one pass adds up both."""
ROW = np.dtype([("id", "<u4"), ("classes", "<i4", KEPT), ("values", "<c8", KEPT), ("total", "<c8")])
"""All that the model holds about one token."""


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

    def __init__(self, rows: NDArray[np.void], sizes: Floats) -> None:
        """Take a `ROW` for each token, in order of id. A message needs only the rows of its own tokens."""
        self.rows, self.sizes = rows, sizes
        self._directory = Directory(rows["id"].copy())

    @classmethod
    def counted(cls, examples: CategoryInput, classes: Ints, class_count: int) -> Self:
        """Count examples that are in order of date."""
        count, lengths = examples.size, np.maximum(examples.lengths, 1)
        ages = np.arange(count)[::-1] / max(count, 1)
        recency = _OLDEST_WEIGHT + (1 - _OLDEST_WEIGHT) * 0.5 ** (ages / _HALF_LIFE)
        sizes = np.bincount(classes, recency, class_count).astype(np.float64)
        # Ranked by category, the cells sort each token's occurrences by category too.
        order = (np.argsort(classes, kind="stable")[:, None] * FIELDS + np.arange(FIELDS)).ravel()
        weights = (recency[:, None] * np.sqrt(lengths.mean(axis=0) / lengths)).ravel()[order].astype(np.float32)
        owners, is_text = classes[order // FIELDS].astype(np.int32), order % FIELDS == TEXT

        def rows_from(keys: Keys) -> NDArray[np.void]:
            ids, ranks = (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
            if count > _MANY_EXAMPLES:
                is_first = run_starts(ids)
                is_kept = ~(is_first & np.append(is_first[1:], True) & is_text.take(ranks))
                ids, ranks = ids.compress(is_kept), ranks.compress(is_kept)
            their_owners = owners.take(ranks)
            starts = np.flatnonzero(run_starts(ids) | run_starts(their_owners))
            sums, holders = _sums(weights.take(ranks), starts), np.diff(starts, append=len(ids))
            return _likeliest(ids[starts], their_owners[starts], sums, holders, sizes, count)

        parts = list(map(rows_from, _in_parts(_sorted_occurrences(examples, np.argsort(order)))))
        return cls(np.concatenate(parts), sizes)

    def rows_of(self, tokens: Ids) -> Ints:
        """Find each token's row, or -1."""
        rows = self._directory.find(tokens)
        return np.where(rows < len(self.rows), rows, -1)

    def tally(self, messages: CategoryInput) -> Tallies:
        count, class_count, positions = messages.size, len(self.sizes), self._directory.find(messages.tokens)
        # Each token is looked up once in the large table, and its occurrences in this small one.
        found = np.flatnonzero(positions < len(self.rows))
        rows, numbers = self.rows.take(positions.take(found)), np.full(len(positions), -1, np.int32)
        numbers[found] = np.arange(len(found), dtype=np.int32)
        places, cells = messages.occurrences(numbers)
        sums, totals = np.zeros(count * FIELDS * class_count, np.complex64), np.zeros(count * FIELDS, np.complex64)
        offsets = cells * class_count
        for rank in range(KEPT):
            np.add.at(sums, offsets + gather(rows["classes"][:, rank], places), gather(rows["values"][:, rank], places))
        runs = np.flatnonzero(run_starts(cells))
        np.add.at(totals, cells.take(runs), _sums(gather(rows["total"], places), runs))

        by_field, wholes = sums.reshape(count, FIELDS, class_count), totals.reshape(count, FIELDS, 1)
        votes, likelihoods = by_field.real / (wholes.real + 1), by_field.imag / (wholes.imag + 1)
        sizes = np.broadcast_to((self.sizes + 0.5).astype(np.float32), (count, 1, class_count))
        features = np.log(np.concatenate([votes + _LEAST_SHARE, likelihoods + _LEAST_SHARE, sizes], axis=1))
        known = np.bincount(cells.take(runs), np.diff(runs, append=len(cells)), count * FIELDS).reshape(count, FIELDS)
        unsmoothed = likelihoods * (1 + _SMOOTHING / np.maximum(self.sizes, 1)).astype(np.float32)
        return Tallies(features.transpose(0, 2, 1), votes, unsmoothed, known / np.maximum(messages.lengths, 1))


def _sorted_occurrences(examples: CategoryInput, ranks: Ints) -> Keys:
    """Sort the occurrences of the examples' tokens by id, and then by these ranks of their cells."""
    keys, end = np.empty(examples.lengths.sum(), np.uint64), 0
    for rows in slices(examples.size, _EXAMPLES_AT_ONCE):
        some = examples.part(rows)
        places, cells = some.occurrences()
        start, end = end, end + len(places)
        keys[start:end] = some.tokens.take(places).astype(np.uint64) << 32
        keys[start:end] |= ranks[rows.start * FIELDS :].take(cells).astype(np.uint64)
    keys.sort()
    return keys


def _in_parts(keys: Keys) -> list[Keys]:
    """Cut sorted occurrences into parts, between tokens."""
    return np.split(keys, np.searchsorted(keys, keys[_OCCURRENCES_AT_ONCE::_OCCURRENCES_AT_ONCE] >> 32 << 32))


def _likeliest(ids: Ids, owners: Ints, weights: Floats, holders: Ints, sizes: Floats, count: int) -> NDArray[np.void]:
    """Make the rows from the weight and the number of examples of each pair of a token and a category."""
    is_first = run_starts(ids)
    firsts, tokens = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    shares = weights * (np.maximum(sizes, 1e-9) ** -_SIZE_POWER).astype(np.float32).take(owners)
    shares /= _sums(shares, firsts).take(tokens)
    holders = _sums(holders, firsts)
    rarity = np.log(np.float32(count + 1) / (holders.astype(np.float32) + 0.5))
    trust = np.sqrt(_sums(shares**2, firsts)) * rarity * (holders / (holders + _RARE)).astype(np.float32)
    values = _paired(
        shares * trust.take(tokens),
        weights / (sizes + _SMOOTHING).astype(np.float32).take(owners) * (rarity**2).take(tokens),
    )

    ranks = np.arange(len(tokens)) - firsts.take(tokens)
    kept = np.argsort(tokens - shares / 2, kind="stable").compress(ranks < KEPT)
    slots = tokens.compress(ranks < KEPT), ranks.compress(ranks < KEPT)
    rows = np.zeros(len(firsts), ROW)
    rows["id"], rows["total"] = ids.take(firsts), _paired(trust, rarity**2)
    rows["classes"][slots], rows["values"][slots] = owners.take(kept), values.take(kept)
    return rows


def _sums(values: NDArray[Any], starts: Ints) -> NDArray[Any]:
    return np.add.reduceat(values, starts) if len(starts) else values


def _paired(real: Floats, imaginary: Floats) -> Pairs:
    return np.stack([real, imaginary], axis=1, dtype=np.float32).view(np.complex64).ravel()
