"""Group a message's stored tokens into the fields that the category model weighs."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Ids, Ints, gather, ranges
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

    def take(self, rows: Ints) -> "Addressing":
        starts = np.cumsum(self.counts) - self.counts
        return Addressing(self.recipients[ranges(starts[rows], self.counts[rows])], self.counts[rows], self.lists[rows])


class Occurrences(NamedTuple):
    """Says where each token of some messages occurs. A cell is one field of one message: `message * FIELDS + field`."""

    numbers: Ints
    """The number that was given to each occurrence's token."""
    cells: Ints


class CategoryInput(NamedTuple):
    """Messages as the category model sees them."""

    documents: Documents
    addressing: Addressing

    def take(self, rows: Ints) -> "CategoryInput":
        return CategoryInput(self.documents.take(rows), self.addressing.take(rows))

    def part(self, rows: slice) -> "CategoryInput":
        return CategoryInput(self.documents.part(rows), self.addressing.take(np.arange(self.size)[rows]))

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

    def occurrences(self, numbers: Ints | None = None) -> Occurrences:
        """List where each of `tokens` occurs. They get these `numbers`, where -1 leaves one out, or their positions."""
        tokens, places = self.documents.lexicon
        if numbers is None:
            numbers = np.arange(len(tokens) + len(self.addressing.recipients), dtype=np.int32)
        firsts = np.arange(self.size, dtype=np.int32) * FIELDS
        of_columns = np.where(_FIELD_OF_COLUMN == _UNUSED, _UNUSED, firsts[:, None] + _FIELD_OF_COLUMN)
        cells = np.repeat(
            np.append(of_columns, firsts + TO), np.concatenate([self.documents.sizes.ravel(), self.addressing.counts])
        )
        found = np.append(gather(numbers, places), numbers[len(tokens) :])
        wanted = np.flatnonzero(np.minimum(found, cells) >= 0)
        return Occurrences(*(gather(column, wanted).astype(np.intp) for column in (found, cells)))
