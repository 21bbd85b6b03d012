"""Group a message's stored tokens into the fields that the category model weighs."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Ids, Ints, ranges
from nbmail.engine.tokens import fields as columns
from nbmail.engine.tokens.documents import Documents

FROM, ABOUT, TEXT, FORM, TO = range(5)
FIELDS = 5

_UNUSED = -1
_FIELD_OF_COLUMN = np.full(columns.COLUMNS, _UNUSED, np.int32)
_FIELD_OF_COLUMN[columns.SENDER] = FROM
_FIELD_OF_COLUMN[columns.SUBJECT] = ABOUT
_FIELD_OF_COLUMN[columns.BODY :] = TEXT
_FIELD_OF_COLUMN[columns.STRUCTURE] = FORM


def address_id(address: str) -> int:
    """Hash an address or a list's id, as `Documents.senders` does."""
    return zlib.crc32(address.encode())


class Addressing(NamedTuple):
    """The recipients and the list of some messages. The stored tokens have these only for delivered mail."""

    recipients: Ids
    counts: Ints
    lists: Ids
    """The hash of each message's list, or 0 for none."""

    @classmethod
    def of(cls, recipients: Sequence[str], list_ids: Sequence[str]) -> "Addressing":
        """Hash each message's recipients, which have spaces between them, and its list."""
        split = [text.split() for text in recipients]
        return cls(
            np.array([address_id(address) for addresses in split for address in addresses], np.uint32),
            np.array(list(map(len, split)), np.int64),
            np.array(list(map(address_id, list_ids)), np.uint32),
        )

    def take(self, rows: Ints, starts: Ints | None = None) -> "Addressing":
        """Pick messages. `starts` saves working out where each one's recipients begin."""
        starts = self.starts() if starts is None else starts
        return Addressing(self.recipients[ranges(starts[rows], self.counts[rows])], self.counts[rows], self.lists[rows])

    def starts(self) -> Ints:
        return np.cumsum(self.counts) - self.counts


class Occurrences(NamedTuple):
    """Says where each token of some messages occurs. A cell is one field of one message: `message * FIELDS + field`."""

    places: Ints
    """Each occurrence's position in `CategoryInput.tokens`."""
    cells: Ints


class CategoryInput(NamedTuple):
    """Messages as the category model sees them."""

    documents: Documents
    addressing: Addressing

    def take(self, rows: Ints) -> "CategoryInput":
        return CategoryInput(self.documents.take(rows), self.addressing.take(rows))

    @property
    def size(self) -> int:
        return len(self.documents)

    @property
    def tokens(self) -> Ids:
        """The messages' token ids, followed by their recipients' ids."""
        return np.concatenate([self.documents.lexicon.tokens, self.addressing.recipients])

    @property
    def lengths(self) -> Ints:
        """The number of tokens, as [message, field]."""
        lengths: Ints = self.documents.sizes @ (_FIELD_OF_COLUMN[:, None] == np.arange(FIELDS)).astype(np.int64)
        lengths[:, TO] = self.addressing.counts
        return lengths

    def occurrences(self, among: Bools | None = None) -> Occurrences:
        """List where each of `tokens` occurs, or only each of those that `among` picks."""
        (tokens, places), sizes = self.documents.lexicon, self.documents.sizes.ravel()
        among = np.ones(len(self.tokens), np.bool_) if among is None else among
        firsts = np.arange(self.size, dtype=np.int32) * FIELDS
        is_wanted = np.repeat(np.tile(_FIELD_OF_COLUMN != _UNUSED, self.size), sizes) & among.take(places)
        wanted, recipients = np.flatnonzero(is_wanted), np.flatnonzero(among[len(tokens) :])
        ends = np.searchsorted(wanted, np.cumsum(sizes, dtype=np.intp))
        cells = np.repeat((firsts[:, None] + _FIELD_OF_COLUMN).ravel(), np.diff(ends, prepend=0))
        return Occurrences(
            np.concatenate([places.take(wanted), len(tokens) + recipients], dtype=np.intp),
            np.concatenate([cells, np.repeat(firsts + TO, self.addressing.counts).take(recipients)], dtype=np.intp),
        )
