"""Messages as token ids, many at a time."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Floats, Ids, Ints, ranges, run_starts

WORDS, PAIRS, DELIVERY = 1, 2, 4
"""A run gives its words, their neighbouring pairs or both. DELIVERY marks what sent mail lacks."""

Run = tuple[int, bytes, list[bytes], int]
"""(column, prefix, words, flags). The prefix keeps "to: sales" apart from the body's "sales"."""


class Tokenized(NamedTuple):
    runs: list[Run]
    kind: int
    sender: str


class Token(NamedTuple):
    prefix: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class Documents:
    ids: Ids
    """By document, then column, then id. The lowest bit is set in a DELIVERY token."""
    sizes: Ints
    """[document, column]"""
    kinds: Ints
    senders: Ids
    """A hash of the address, or 0 for none."""

    def __len__(self) -> int:
        return len(self.sizes)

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

    def column_sums(self, values: Floats) -> Floats:
        """[document, column] totals of one value per token."""
        sizes = self.sizes.ravel().astype(np.int64)
        sums = np.zeros(len(sizes), values.dtype)
        filled = sizes > 0
        if len(values):
            sums[filled] = np.add.reduceat(values, (np.cumsum(sizes) - sizes)[filled])
        return sums.reshape(self.sizes.shape)

    def to_bytes(self) -> bytes:
        shape = np.array(self.sizes.shape, "<u4")
        table = np.column_stack([self.sizes, self.kinds, self.senders]).astype("<u4")
        return shape.tobytes() + table.tobytes() + self.ids.astype("<u4").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Documents":
        """Raises ValueError if the bytes are not what `to_bytes` gave."""
        numbers = np.frombuffer(data, "<u4")
        count, columns = map(int, numbers[:2])
        end = 2 + count * (columns + 2)
        table = numbers[2:end].reshape(count, columns + 2)
        documents = cls(numbers[end:], table[:, :-2], table[:, -2], table[:, -1])
        if documents.lengths.sum() != len(documents.ids):
            raise ValueError("the token ids are cut short")
        return documents

    @classmethod
    def from_singles(cls, singles: Sequence[bytes], columns: int) -> "Documents":
        """`from_bytes` for many one-document blobs at once."""
        end = 4 * (columns + 4)
        shape = np.array([len(singles), columns], "<u4").tobytes()
        return cls.from_bytes(b"".join([shape, *(one[8:end] for one in singles), *(one[end:] for one in singles)]))

    def singles(self) -> list[bytes]:
        shape = np.array([1, self.sizes.shape[1]], "<u4").tobytes()
        table = np.column_stack([self.sizes, self.kinds, self.senders]).astype("<u4")
        ids = np.split(self.ids.astype("<u4"), self.starts[1:])
        return [shape + row.tobytes() + own.tobytes() for row, own in zip(table, ids, strict=False)]

    @classmethod
    def joined(cls, parts: Sequence["Documents"]) -> "Documents":
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.kinds for part in parts]),
            np.concatenate([part.senders for part in parts]),
        )


def to_documents(messages: Sequence[Tokenized], columns: int, distinct: bool) -> Documents:
    """With `distinct`, a token counts once in a message, in the first column that holds it."""
    runs = [run for message in messages for run in message.runs]
    ids, run_numbers = _hash(runs)
    owners = np.repeat(np.arange(len(messages), dtype=np.uint64), [len(message.runs) for message in messages])
    run_columns = np.array([run[0] for run in runs], np.uint64)
    if distinct:
        keys = np.sort((owners << 40 | run_columns)[run_numbers] | ids.astype(np.uint64) << 8)
        keys = keys[run_starts(keys >> 8)]
        keys = ((keys >> 40) * columns + (keys & 0xFF)) << 32 | (keys >> 8 & 0xFFFFFFFF)
    else:
        keys = ((owners * columns + run_columns) << 32)[run_numbers] | ids
    keys.sort()
    cells = np.searchsorted(keys, np.arange(len(messages) * columns + 1, dtype=np.uint64) << 32)
    return Documents(
        keys.astype(np.uint32),
        np.diff(cells).reshape(len(messages), columns),
        np.array([message.kind for message in messages], np.uint8),
        np.array([zlib.crc32(message.sender.encode()) for message in messages], np.uint32),
    )


def token_names(runs: list[Run]) -> dict[int, Token]:
    """What each id of these runs stands for."""

    def tokens(flag: int) -> list[Token]:
        return [
            Token(prefix.decode(), tuple(word.decode(errors="replace") for word in words))
            for _, prefix, all_words, flags in runs
            if flags & flag
            for words in (pairwise(all_words) if flag == PAIRS else zip(all_words))
        ]

    return dict(zip(_hash(runs)[0].tolist(), tokens(WORDS) + tokens(PAIRS), strict=True))


def _hash(runs: list[Run]) -> tuple[Ids, Ints]:
    """(ids, the run of each): all single words, then all pairs."""
    lengths = [len(run[2]) for run in runs]
    words = np.fromiter(map(zlib.crc32, chain.from_iterable(run[2] for run in runs)), np.uint32, sum(lengths))
    run_numbers = np.repeat(np.arange(len(runs), dtype=np.int32), lengths)
    salts = np.array([zlib.crc32(run[1]) for run in runs], np.uint32)
    flags = np.array([run[3] for run in runs], np.uint8)[run_numbers]
    singles = _scramble(words + salts[run_numbers])
    pairs = _scramble(singles[:-1] * np.uint32(0x9E3779B1) + singles[1:])
    is_single = flags & WORDS > 0
    is_pair = (flags[:-1] & PAIRS > 0) & (run_numbers[:-1] == run_numbers[1:])
    ids = np.concatenate([singles[is_single], pairs[is_pair]])
    is_delivery = np.concatenate([flags[is_single], flags[:-1][is_pair]]) & DELIVERY > 0
    ids &= 0xFFFFFFFE
    ids |= is_delivery
    return ids, np.concatenate([run_numbers[is_single], run_numbers[:-1][is_pair]])


def _scramble(values: Ids) -> Ids:
    values ^= values >> 16
    values *= 0x85EBCA6B
    values ^= values >> 13
    return values
