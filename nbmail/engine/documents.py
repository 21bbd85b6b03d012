"""Messages as token ids, many at a time."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Floats, Ids, Ints, ranges, run_starts
from nbmail.engine.hashing import Run, hash_runs

_MESSAGES_AT_ONCE = 16
"""So that the arrays stay in the processor's cache."""


class Tokenized(NamedTuple):
    runs: list[Run]
    kind: int
    sender: str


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
    if len(messages) > _MESSAGES_AT_ONCE:
        starts = range(0, len(messages), _MESSAGES_AT_ONCE)
        return Documents.joined(
            [to_documents(messages[at : at + _MESSAGES_AT_ONCE], columns, distinct) for at in starts]
        )
    runs = [run for message in messages for run in message.runs]
    ids, run_numbers = hash_runs(runs)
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
