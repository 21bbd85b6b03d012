"""Count how often each token was seen in ham and in spam."""

from dataclasses import dataclass, field

import numpy as np

from nbmail.engine.arrays import Ids, Ints, gather, run_starts
from nbmail.engine.lessons import weights_of
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.kinds import DELIVERED

MESSAGES, DELIVERED_MESSAGES, TOKENS = range(3)


@dataclass
class Totals:
    table: Ints = field(default_factory=lambda: np.zeros((3, 2), np.int64))
    """[MESSAGES, DELIVERED_MESSAGES or TOKENS; HAM or SPAM]. Like all counts, they are weighted by their lessons."""
    vocabulary: int = 0


def totals_of_each(documents: Documents) -> Ints:
    """Count what each document adds to its class's three totals."""
    return np.stack([np.ones(len(documents), np.int64), documents.kinds & DELIVERED > 0, documents.lengths])


class Counts:
    """The counts of all of a model's tokens, or of some of them together with the totals of the whole."""

    def __init__(self, ids: Ids | None = None, table: Ints | None = None, totals: Totals | None = None) -> None:
        self.ids: Ids = np.zeros(0, np.uint32) if ids is None else ids
        """The token ids, in ascending order."""
        self.table: Ints = np.zeros((2, len(self.ids) + 1), np.int32)
        """[HAM or SPAM, position]. The last position stands for every unseen token."""
        if table is not None:
            self.table[:, :-1] = table
        self.totals = totals or Totals()
        self._lookup: Directory | None = None

    def prepare_for_bulk(self) -> None:
        """Make `positions` several times quicker, at a cost that pays over many messages."""
        if self._lookup is None:
            self._lookup = Directory(self.ids)

    def positions(self, ids: Ids) -> Ints:
        if self._lookup:
            return self._lookup.find(ids)
        if not len(self.ids):
            return np.zeros(len(ids), np.int64)
        found = np.searchsorted(self.ids, ids)
        return np.where(self.ids[np.minimum(found, len(self.ids) - 1)] == ids, found, len(self.ids))

    def reserve(self, ids: Ids) -> None:
        """Make room for these tokens, so that learning them later moves nothing."""
        ids = np.sort(ids)
        ids = ids[run_starts(ids)]
        new = ids[self.positions(ids) == len(self.ids)]
        if len(new):
            places = np.searchsorted(self.ids, new)
            self.ids = np.insert(self.ids, places, new)
            self.table = np.stack([np.insert(row, places, 0) for row in self.table])
            self._lookup = None

    def learn(self, documents: Documents, lessons: Ints, sign: int = 1) -> None:
        """Add documents to the counts. With a sign of -1, it takes back exactly what it learnt."""
        self.reserve(documents.ids)
        token_lessons, weights = np.repeat(lessons, documents.lengths), sign * weights_of(lessons)
        for lesson in set(lessons.tolist()):
            ids, repeats = np.unique(documents.ids[token_lessons == lesson], return_counts=True)
            places = self.positions(ids)
            known = np.count_nonzero(self.table[0, places] | self.table[1, places])
            self.table[:, places] += sign * weights_of(np.array([lesson])) * repeats.astype(np.int32)
            self.totals.vocabulary += int(np.count_nonzero(self.table[0, places] | self.table[1, places]) - known)
        self.totals.table += totals_of_each(documents) @ weights.T


class Directory:
    """Finds tokens' positions quickly. Ids are evenly spread hashes, so their top bits nearly tell the position."""

    def __init__(self, ids: Ids) -> None:
        bits = min(len(ids).bit_length(), 24)  # a larger table would leave the processor's cache
        self._shift = np.uint32(32 - bits)
        gaps: Ints = np.ediff1d(np.concatenate([[-1], ids >> self._shift, [(1 << bits) - 1]], dtype=np.int32))
        self._firsts = np.repeat(np.arange(len(ids) + 1, dtype=np.int32), gaps)
        """For each value of the top bits, the position of the first id that has them or higher ones."""
        self._ids = np.append(ids, np.uint32(0xFFFFFFFF))

    def find(self, wanted: Ids) -> Ints:
        """Find each token's position, which for an unknown token is the one after the last."""
        positions = gather(self._firsts, wanted >> self._shift)
        for _ in range(2):  # two steps find nearly all
            positions += (gather(self._ids, positions) < wanted).view(np.int8)
        found = gather(self._ids, positions)
        further = (found < wanted).nonzero()[0]
        positions[further] = searched = self._ids.searchsorted(gather(wanted, further))
        found[further] = gather(self._ids, searched)
        absent = len(self._ids) - 1
        positions -= absent
        positions *= (found == wanted).view(np.int8)
        positions += absent
        return positions
