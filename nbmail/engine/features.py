"""From a model's counts to each message's features, with its own label left out where it has one."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Floats, Ids, Ints, run_starts
from nbmail.engine.counts import DELIVERED_MESSAGES, MESSAGES, TOKENS, Counts, totals_of_each
from nbmail.engine.documents import Documents
from nbmail.engine.models import Evidence, Model

NEAR_COPY = 0.8


class Features(NamedTuple):
    values: Floats
    """[document, feature]; NaN where a class has no label to compare with."""
    familiarity: Floats
    """The share of the body's tokens that some good message holds, or 1 for a near copy of spam."""


class Weigher:
    """A view of counts that must not change while it is in use."""

    def __init__(self, model: Model, counts: Counts, bulk: bool = False) -> None:
        self.model, self.counts, self._bulk = model, counts, bulk
        if bulk:
            counts.prepare_for_bulk()

    def features(self, documents: Documents) -> Features:
        """Of messages that the counts do not include."""
        if self._bulk:
            weights = self._vocabulary_weights.take(self.counts.positions(documents.ids))
            # The lowest bit of a weight says whether ham holds the token, which saves a gather.
            in_ham = (weights.view(np.uint32) & 1).astype(np.float32)
        else:
            evidence = self.evidence(documents)
            weights, in_ham = self.model.weigh(evidence), (evidence.counts[HAM] > 0).astype(np.float32)
        return self._features(documents, weights, in_ham, self.counts.totals.table[MESSAGES, :, None])

    def left_out_features(self, documents: Documents, labels: Ints, groups: Ints | None = None) -> Features:
        """Of labelled messages, as if neither they nor the others of their group had a label."""
        evidence, messages = self.left_out_evidence(documents, labels, groups)
        in_ham = (evidence.counts[HAM] > 0).astype(np.float32)
        return self._features(documents, self.model.weigh(evidence), in_ham, messages)

    def evidence(self, documents: Documents) -> Evidence:
        return self._evidence(documents.ids, self.counts.table.take(self.counts.positions(documents.ids), axis=1))

    def left_out_evidence(
        self, documents: Documents, labels: Ints, groups: Ints | None = None
    ) -> tuple[Evidence, Ints]:
        """(evidence, [class, document] labels that remain). A group is numbered from 0 and has one label."""
        evidence, lengths = self.evidence(documents), documents.lengths
        own = totals_of_each(documents)
        repeats: Ints | int = 1
        if groups is not None:
            own = np.stack([np.bincount(groups, row)[groups] for row in own]).astype(np.int64)
        if groups is not None or not self.model.distinct:
            repeats = _repeats(
                documents.ids, np.repeat(np.arange(len(documents)) if groups is None else groups, lengths)
            )
        is_class = np.stack([labels == HAM, labels == SPAM])
        left = (self.counts.totals.table[:, :, None] - own[:, None, :] * is_class).astype(np.float32)
        messages, delivered, tokens = np.repeat(left, lengths, axis=2)
        counts = np.maximum(evidence.counts - np.repeat(is_class, lengths, axis=1) * np.float32(repeats), 0)
        messages += (delivered - messages) * (documents.ids & 1).astype(np.float32)
        return Evidence(counts, messages, tokens, evidence.vocabulary), left[MESSAGES].astype(np.int64)

    def _evidence(self, ids: Ids, counts: Ints) -> Evidence:
        totals = self.counts.totals.table.astype(np.float32)
        messages = totals[[MESSAGES, DELIVERED_MESSAGES]].T.take(ids & 1, axis=1)
        return Evidence(counts.astype(np.float32), messages, totals[TOKENS, :, None], self.counts.totals.vocabulary)

    @cached_property
    def _vocabulary_weights(self) -> Floats:
        ids, table = self.counts.ids, self.counts.table[:, :-1]
        weights = np.zeros(len(ids) + 1, np.float32)
        step = 1 << 16
        for start in range(0, len(ids), step):
            part = slice(start, min(start + step, len(ids)))
            weights[part] = self.model.weigh(self._evidence(ids[part], table[:, part]))
        bits = weights.view(np.uint32)
        bits[:] = bits & np.uint32(0xFFFFFFFE) | (self.counts.table[HAM] > 0)
        return weights

    def _features(self, documents: Documents, weights: Floats, in_ham: Floats, labelled: Ints) -> Features:
        sums, body = documents.column_sums(weights), self.model.body_columns
        values = np.einsum("dfc,dc->df", self.model.mixing(sums, documents.sizes), sums).astype(np.float64)
        values[np.broadcast_to((labelled < 1).any(axis=0), len(values))] = np.nan
        sizes = documents.sizes[:, body].sum(axis=1) + 2
        known, spammy = (
            documents.column_sums(held)[:, body].sum(axis=1) for held in (in_ham, (weights > 0).astype(np.float32))
        )
        return Features(values, np.where(spammy > NEAR_COPY * sizes, 1, (known + 2) / sizes))


def _repeats(ids: Ids, groups: Ints) -> Ints:
    """For each token, how often its group holds it."""
    keys = groups.astype(np.int64) << 32 | ids
    order = np.argsort(keys)
    runs = np.cumsum(run_starts(keys[order])) - 1
    repeats = np.empty(len(ids), np.int64)
    repeats[order] = np.bincount(runs)[runs]
    return repeats
