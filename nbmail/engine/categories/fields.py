"""Group a message's stored tokens into the fields that the category model weighs."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Ids, Ints, ranges
from nbmail.engine.tokens import fields as columns
from nbmail.engine.tokens.documents import Documents

FROM, ABOUT, TEXT, FORM, TO = range(5)
FIELDS = 5

_UNUSED = -1
_FIELD_OF_COLUMN = np.full(columns.COLUMNS, _UNUSED, np.int32)
_FIELD_OF_COLUMN[[columns.LIST, columns.SENDER]] = FROM
_FIELD_OF_COLUMN[columns.SUBJECT] = ABOUT
_FIELD_OF_COLUMN[columns.BODY :] = TEXT
_FIELD_OF_COLUMN[columns.STRUCTURE] = FORM


def address_id(address: str) -> int:
    """Hash an address or a list's id, as `Documents.senders` does."""
    return zlib.crc32(address.encode())


class Addressing(NamedTuple):
    """To whom messages went, and through which list. The stored tokens have that only for delivered mail."""

    recipients: Ids
    counts: Ints
    lists: Ids
    """0 for none."""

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
    """Each token of some messages. A cell is a field of a message, numbered `message * FIELDS + field`."""

    tokens: Ids
    places: Ints
    """In `tokens`."""
    cells: Ints


class Sortable(NamedTuple):
    """Messages as the category model sees them."""

    documents: Documents
    addressing: Addressing

    def take(self, rows: Ints) -> "Sortable":
        return Sortable(self.documents.take(rows), self.addressing.take(rows))

    @property
    def size(self) -> int:
        return len(self.documents)

    def occurrences(self) -> Occurrences:
        (tokens, places), (recipients, counts, _) = self.documents.lexicon, self.addressing
        firsts = np.arange(self.size, dtype=np.int32) * FIELDS
        cells = np.where(_FIELD_OF_COLUMN == _UNUSED, _UNUSED, firsts[:, None] + _FIELD_OF_COLUMN)
        cells = np.repeat(cells.ravel(), self.documents.sizes.ravel())
        is_used = cells != _UNUSED
        return Occurrences(
            np.concatenate([tokens, recipients]),
            np.concatenate([places.compress(is_used), np.arange(len(tokens), len(tokens) + len(recipients))]),
            np.concatenate([cells.compress(is_used), np.repeat(firsts + TO, counts)]),
        )
