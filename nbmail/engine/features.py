"""Compute each message's features from a model's counts. A message's own label is left out of them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, Bools, Floats, Ids, Ints, gather, run_starts
from nbmail.engine.counts import DELIVERED_MESSAGES, MESSAGES, TOKENS, Counts, totals_of_each
from nbmail.engine.lessons import LABEL_WEIGHT, weights_of
from nbmail.engine.models import Evidence, Model
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.fields import SIGNER
from nbmail.engine.tokens.hashing import is_delivery_token

_STEP = 1 << 15
"""Tokens at a time, so that the temporary arrays stay in the processor's cache."""


class Features(NamedTuple):
    values: Floats
    """[document, feature]; NaN where a class has no label to compare with."""
    known: Ints
    """[document, HAM or SPAM, column]: how many of the column's tokens some label of that class holds."""
    namesakes: Floats
    """[document, HAM or SPAM, naming column]: how many labels of that class name the same list, account or signer."""

    @property
    def is_accused(self) -> Bools:
        """Where a spam label comes from the same signer. One hint is not enough."""
        return np.asarray((self.namesakes[:, SPAM, SIGNER:] >= 1).any(axis=1))

    def put(self, rows: Ints, features: "Features") -> None:
        for column, values in zip(self, features, strict=True):
            column[rows] = values


class ColumnSums(NamedTuple):
    """The sums over each message's tokens from which its features are computed."""

    weights: Floats
    """The tokens' weights, summed as [document, column]."""
    tallies: Ints
    """[document, column] sums of `_tallies`."""
    names: Ids
    """The token in each naming column, as [document, column], or 0 for none."""


class FeatureExtractor:
    """Computes features from counts.

    With `bulk`, it weighs the whole vocabulary once, which pays for many messages. The counts must then not change.
    """

    def __init__(self, model: Model, counts: Counts, bulk: bool = False) -> None:
        self.model, self.counts, self._bulk = model, counts, bulk
        self._weighed: dict[int, Floats] = {}
        if bulk:
            counts.prepare_for_bulk()

    def features(self, documents: Documents, lessons: Ints) -> Features:
        """Compute each message's features. One with a lesson, which is in the counts, is weighed without it."""
        return self.features_together([self.column_sums(documents, lessons)], documents.sizes, lessons)

    def features_together(self, parts: Iterable[ColumnSums], sizes: Ints, lessons: Ints) -> Features:
        """Compute the features of several parts as one. `sizes` and `lessons` are those of all their messages."""
        sums = ColumnSums(*map(np.concatenate, zip(*parts, strict=True)))
        labelled = self.counts.totals.table[MESSAGES, :, None] - weights_of(lessons)
        return self._features_of(sums, sizes, lessons, labelled)

    def column_sums(self, documents: Documents, lessons: Ints) -> ColumnSums:
        """Weigh the tokens and add them up. This is the half of `features` whose cost grows with the tokens."""
        if not self._bulk:
            return self._left_out_sums(documents, lessons)
        if self.model.distinct:
            return self._bulk_sums(documents, lessons)
        sums = self._bulk_sums(documents, np.full(len(documents), UNLABELLED))
        if len(known := np.flatnonzero(lessons != UNLABELLED)):
            for column, values in zip(sums, self._left_out_sums(documents.take(known), lessons[known]), strict=True):
                column[known] = values
        return sums

    def _features_of(self, sums: ColumnSums, sizes: Ints, lessons: Ints, labelled: Ints) -> Features:
        """Turn sums into features. `labelled` counts the labels that were not left out, as [class, document]."""
        values = self.model.features(sums.weights, sizes).astype(np.float64, order="C")
        values[(labelled < 1).any(axis=0)] = np.nan
        counts = self.counts.table[:, self.counts.positions(sums.names.ravel())].reshape(2, *sums.names.shape)
        namesakes = np.maximum(counts - weights_of(lessons)[:, :, None], 0) * (sums.names > 0) / LABEL_WEIGHT
        known = np.stack([sums.tallies & 0xFFFF, sums.tallies >> 16], axis=1)
        return Features(values, known, namesakes.transpose(1, 0, 2))

    def left_out_features(self, documents: Documents, lessons: Ints, groups: Ints) -> Features:
        """Compute features as if neither each message nor the others of its group had a label."""
        evidence, labelled = self.evidence(documents, lessons, groups)
        return self._features_of(self._evidence_sums(documents, evidence), documents.sizes, lessons, labelled)

    def _left_out_sums(self, documents: Documents, lessons: Ints) -> ColumnSums:
        return self._evidence_sums(documents, self.evidence(documents, lessons)[0])

    def _evidence_sums(self, documents: Documents, evidence: Evidence) -> ColumnSums:
        return self._sums(documents, self.model.weigh(evidence), _holders(evidence))

    def evidence(self, documents: Documents, lessons: Ints, groups: Ints | None = None) -> tuple[Evidence, Ints]:
        """Get the tokens' counts without each message's group, and the labels that remain, as [class, document].

        Groups are numbered from 0, and each has one lesson.
        """
        lengths, own, weights = documents.lengths, totals_of_each(documents), weights_of(lessons)
        repeats: Ints | int = 1
        if groups is not None:
            own = np.stack([np.bincount(groups, row)[groups] for row in own]).astype(np.int64)
        if weights.any() and (groups is not None or not self.model.distinct):
            repeats = _repeats(documents.ids, np.repeat(np.arange(len(lessons)) if groups is None else groups, lengths))
        counts = self.counts.table.take(self.counts.positions(documents.ids), axis=1)
        counts = counts - np.repeat(weights, lengths, axis=1) * repeats
        totals = self.counts.totals.table[:, :, None] - own[:, None, :] * weights
        by_token = np.repeat(totals.astype(np.float32), lengths, axis=2)
        return self._evidence(documents.ids, counts, by_token), totals[MESSAGES]

    def _evidence(self, ids: Ids, counts: Ints, totals: Floats) -> Evidence:
        """Express weighted counts as numbers of labels."""
        totals = totals / LABEL_WEIGHT
        messages = totals[MESSAGES] - (totals[MESSAGES] - totals[DELIVERED_MESSAGES]) * is_delivery_token(ids)
        labels = np.maximum(counts, 0).astype(np.float32) / LABEL_WEIGHT
        return Evidence(labels, messages, totals[TOKENS], self.counts.totals.vocabulary)

    def _sums(self, documents: Documents, weights: Floats, holders: Ids) -> ColumnSums:
        """Add up the weights and then the `holders`, which are overwritten."""
        names = documents.leading_ids(self.model.naming_columns)
        return ColumnSums(documents.column_sums(weights), documents.column_sums(_tallies(holders)), names)

    def _bulk_sums(self, documents: Documents, lessons: Ints) -> ColumnSums:
        """Add up the weights by looking each distinct token up once, and taking its weight for each label here."""
        tokens, places = documents.lexicon
        positions = self.counts.positions(tokens)
        cases = sorted(set(lessons.tolist())) or [UNLABELLED]
        weights = np.concatenate([gather(self.vocabulary_weights(case), positions) for case in cases])
        if len(cases) > 1:
            places = places + np.repeat(np.searchsorted(cases, lessons) * len(tokens), documents.lengths)
        weights = gather(weights, places)
        return self._sums(documents, weights, weights.view(np.uint32))

    def vocabulary_weights(self, left_out: int) -> Floats:
        """Weigh every token for a message with this label. The lowest bits hold `_holders`, to save a lookup."""
        if left_out not in self._weighed:
            ids, own = self.counts.ids, weights_of(np.array([left_out]))
            totals = np.maximum(self.counts.totals.table[:, :, None] - own, 0).astype(np.float32)
            weights = np.zeros(len(ids) + 1, np.float32)
            for start in range(0, len(ids), _STEP):
                part = slice(start, min(start + _STEP, len(ids)))
                evidence = self._evidence(ids[part], self.counts.table[:, part] - own, totals)
                bits = self.model.weigh(evidence).view(np.uint32)
                weights.view(np.uint32)[part] = bits & np.uint32(0xFFFFFFFC) | _holders(evidence)
            self._weighed[left_out] = weights
        return self._weighed[left_out]


def _holders(evidence: Evidence) -> Ids:
    """Get two bits for each token: bit 0 is set if some ham holds it, and bit 1 if some spam does."""
    holders: Ids = (evidence.counts[HAM] > 0) + (evidence.counts[SPAM] > 0) * np.uint32(2)
    return holders


def _tallies(holders: Ids) -> Ids:
    """Move the two bits of `_holders` apart in place, so that one sum counts both. A column has under 2¹⁶ tokens."""
    holders &= np.uint32(3)
    holders *= np.uint32(1 | 1 << 15)  # this adds a copy in which bit 1 is bit 16
    holders &= np.uint32(1 | 1 << 16)
    return holders


def _repeats(ids: Ids, groups: Ints) -> Ints:
    """Count, for each token, how often its group holds it."""
    keys = groups.astype(np.int64) << 32 | ids
    order = np.argsort(keys)
    runs = np.cumsum(run_starts(keys[order])) - 1
    repeats = np.empty(len(ids), np.int64)
    repeats[order] = np.bincount(runs)[runs]
    return repeats
