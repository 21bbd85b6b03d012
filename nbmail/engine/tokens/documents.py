"""Hold many messages as token ids."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Bools, Ids, Ints, ranges, run_starts, slices
from nbmail.engine.tokens.fields import Tokenized
from nbmail.engine.tokens.hashing import hash_messages
from nbmail.engine.tokens.kinds import KINDS

Number = TypeVar("Number", bound=np.number[Any])

_COLUMN_BITS, _ORIGIN_BITS = 8, 29
_AS_FLOAT = 1 << 61
"""With this as their top bit, keys are ordinary floats too. Those have the same order, and sort quicker."""
_TOP_BYTES = np.arange(256, dtype=np.uint32) << 24
_MESSAGES_AT_ONCE = 120
"""Messages are hashed this many at a time, so that the arrays stay in the processor's cache."""


class Lexicon(NamedTuple):
    """Token ids, each given as a place in a list of tokens."""

    tokens: Ids
    places: Ints


class CompactLexicon(Lexicon):
    """A lexicon whose list is sorted and has no repeats, which saves room and look-ups."""


@dataclass(frozen=True)
class Documents:
    held: Ids | Lexicon
    sizes: Ints
    """The number of tokens, as [document, column]."""
    kinds: Ints
    senders: Ids
    """A hash of the address, or 0 for none."""

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def ids(self) -> Ids:
        """All the token ids, sorted by document, then column, then id."""
        return self.held.tokens.take(self.held.places) if isinstance(self.held, Lexicon) else self.held

    @property
    def lexicon(self) -> Lexicon:
        return self.held if isinstance(self.held, Lexicon) else Lexicon(self.held, np.arange(len(self.held)))

    def compacted(self) -> "Documents":
        """Return the same documents with a `CompactLexicon`."""
        keys = np.sort(self.ids.astype(np.uint64) << 32 | np.arange(len(self.ids), dtype=np.uint64))
        ids = (keys >> 32).astype(np.uint32)
        is_new = run_starts(ids)
        places = np.empty(len(ids), _place_type(int(np.count_nonzero(is_new))))
        places[(keys & 0xFFFFFFFF).view(np.int64)] = np.cumsum(is_new, dtype=np.uint32) - 1
        return Documents(CompactLexicon(ids.compress(is_new), places), self.sizes, self.kinds, self.senders)

    @cached_property
    def lengths(self) -> Ints:
        lengths: Ints = self.sizes.sum(axis=1, dtype=np.int64)
        return lengths

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    def take(self, rows: Ints) -> "Documents":
        ids = self.ids[ranges(self.starts[rows], self.lengths[rows])]
        return Documents(ids, self.sizes[rows], self.kinds[rows], self.senders[rows])

    def part(self, rows: slice) -> "Documents":
        """Get neighbouring documents without copying their tokens."""
        ids = self.ids[self.lengths[: rows.start].sum() :][: self.lengths[rows].sum()]
        return Documents(ids, self.sizes[rows], self.kinds[rows], self.senders[rows])

    @cached_property
    def _cells(self) -> tuple[Bools, Ints]:
        """Which cells hold a token, and where each cell starts, both as [document, column]."""
        return self.sizes > 0, np.cumsum(self.sizes, dtype=np.intp).reshape(self.sizes.shape) - self.sizes

    def leading_ids(self, columns: int) -> Ids:
        """Get the token in each of the first columns, which hold one at most, as [document, column]. None gives 0."""
        is_filled, starts = (part[:, :columns] for part in self._cells)
        ids, held, places = np.zeros(starts.shape, np.uint32), self.held, starts[is_filled]
        ids[is_filled] = held.tokens[held.places[places]] if isinstance(held, Lexicon) else held[places]
        return ids

    def column_sums(self, values: NDArray[Number]) -> NDArray[Number]:
        """Add up one value per token, as [document, column]."""
        is_filled, starts = self._cells
        sums = np.zeros(starts.shape, values.dtype)
        if len(values):
            sums[is_filled] = np.add.reduceat(values, starts[is_filled], dtype=values.dtype)
        return sums

    def to_bytes(self) -> bytes:
        """Pack the documents. The tokens are sorted, so their top bytes are stored as a count of each value."""
        tokens, places = (self if isinstance(self.held, CompactLexicon) else self.compacted()).lexicon
        shape = np.array([*self.sizes.shape, len(places), places.itemsize], "<u4")
        tops = np.diff(np.searchsorted(tokens, _TOP_BYTES), append=len(tokens)).astype("<u4")
        arrays = shape, tops, self._table(), places, tokens.astype("<u2"), (tokens >> 16).astype("u1")
        return b"".join(array.tobytes() for array in arrays)

    @classmethod
    def from_bytes(cls, *chunks: bytes) -> "Documents":
        """Unpack and join what `to_bytes` gave. Other bytes raise ValueError, TypeError or OverflowError."""
        tops, tables, places, lows, middles = zip(*map(_arrays_in, chunks), strict=True)
        tokens = np.concatenate(middles, dtype=np.uint32)
        tokens <<= 16
        tokens |= np.concatenate(lows)
        tokens |= np.repeat(np.tile(_TOP_BYTES, len(chunks)), np.concatenate(tops))
        joined, start, known = np.empty(sum(map(len, places)), np.intp), 0, 0
        for own, own_lows in zip(places, lows, strict=True):
            np.add(own, known, out=joined[start : start + len(own)], dtype=np.intp)
            start, known = start + len(own), known + len(own_lows)
        return cls._checked(Lexicon(tokens, joined), len(joined), np.concatenate(tables))

    def singles(self) -> list[bytes]:
        """Pack each document on its own, for `from_singles`."""
        ids = np.split(self.ids.astype("<u4"), self.starts[1:])
        return [row.tobytes() + own.tobytes() for row, own in zip(self._table(), ids, strict=False)]

    @classmethod
    def from_singles(cls, singles: Sequence[bytes], columns: int) -> "Documents":
        end = 4 * (columns + 2)
        table = np.frombuffer(b"".join(one[:end] for one in singles), "<u4").reshape(len(singles), columns + 2)
        ids = np.frombuffer(b"".join(memoryview(one)[end:] for one in singles), "<u4")
        return cls._checked(ids, len(ids), table)

    def _table(self) -> Ids:
        return np.column_stack([self.sizes, self.kinds, self.senders]).astype("<u4")

    @classmethod
    def _checked(cls, held: Ids | Lexicon, length: int, table: Ids) -> "Documents":
        documents = cls(held, table[:, :-2], table[:, -2], table[:, -1])
        if documents.lengths.sum() != length or documents.kinds.max(initial=0) >= KINDS:
            raise ValueError("the sizes do not fit the tokens")
        return documents

    @classmethod
    def joined(cls, parts: Sequence["Documents"]) -> "Documents":
        return replace(cls.outline(parts), held=np.concatenate([part.ids for part in parts]))

    @classmethod
    def outline(cls, parts: Sequence["Documents"]) -> "Documents":
        """Join everything about these messages but their tokens."""
        return cls(
            np.zeros(0, np.uint32),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.kinds for part in parts]),
            np.concatenate([part.senders for part in parts]),
        )


def _arrays_in(chunk: bytes) -> tuple[Ints, Ids, Ints, Ints, Ints]:
    """Find the arrays that `Documents.to_bytes` has packed, after the shape."""
    offset = 0

    def read(dtype: str, count: int) -> NDArray[Any]:
        nonlocal offset
        array = np.frombuffer(chunk, dtype, count, offset)
        offset += array.nbytes
        return array

    count, columns, length, width = read("<u4", 4).tolist()
    tops, table = read("<u4", len(_TOP_BYTES)), read("<u4", count * (columns + 2)).reshape(count, columns + 2)
    places, distinct = read(f"<u{width}", length), int(tops.sum())
    lows, middles = read("<u2", distinct), read("u1", distinct)
    if offset != len(chunk) or (length and places.max() >= distinct):
        raise ValueError("the tokens do not fit their places")
    return tops, table, places, lows, middles


def to_documents(messages: Sequence[Tokenized], columns: int, distinct: bool) -> Documents:
    """Hash messages to ids. With `distinct`, a token counts once in a message, in the first column with it."""
    groups = slices(len(messages), _MESSAGES_AT_ONCE)
    keys = np.concatenate([_token_keys(messages[group], group.start) for group in groups])
    keys.view(np.float64).sort()
    if distinct:
        keys = keys.compress(run_starts(keys >> _COLUMN_BITS))
    ids, origins = (keys >> _ORIGIN_BITS).astype(np.uint32), keys.astype(np.uint32) & (1 << _ORIGIN_BITS) - 1
    is_new = run_starts(ids)
    tokens = ids.compress(is_new)

    # A second sort puts each token's place under its cell, which is a column of a document.
    cell_count, place_bits = len(messages) * columns, len(tokens).bit_length()
    # Narrow keys sort twice as fast.
    width: Any = np.uint32 if cell_count.bit_length() + place_bits <= 32 else np.uint64
    entries = ((origins >> _COLUMN_BITS) * columns + (origins & (1 << _COLUMN_BITS) - 1)).astype(width) << place_bits
    entries |= np.cumsum(is_new, dtype=width) - 1
    entries.sort()
    cells = np.searchsorted(entries, (np.arange(cell_count + 1) << place_bits).astype(width))
    return Documents(
        CompactLexicon(tokens, (entries & (1 << place_bits) - 1).astype(_place_type(len(tokens)))),
        np.diff(cells).reshape(len(messages), columns),
        np.array([message.kind for message in messages], np.uint16),
        np.array([zlib.crc32(message.sender.encode()) for message in messages], np.uint32),
    )


def _token_keys(messages: Sequence[Tokenized], first: int) -> NDArray[np.uint64]:
    """Hash messages numbered from `first`, and pack each token as (id, message, column) for sorting."""
    ids, runs, run_numbers = hash_messages(messages)
    keys: NDArray[Any] = ids.astype(np.uint64) << _ORIGIN_BITS
    keys |= (_AS_FLOAT | (first + runs.messages) << _COLUMN_BITS | runs.columns).astype(np.uint64).take(run_numbers)
    return keys


def _place_type(tokens: int) -> str:
    return "<u2" if tokens <= 1 << 16 else "<u4"
