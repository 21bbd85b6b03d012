"""Hold many messages' ids in one array. A list and a dictionary of them would take eight times the memory."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Ints, run_starts
from nbmail.mail.identity import ID_BYTES

_IDS_AT_ONCE = 10_000


class IdColumn:
    """Gives the id in a row, and the rows of ids."""

    def __init__(self, packed: bytes = b"") -> None:
        self.packed = packed
        """The ids, one after another."""
        self._whole: NDArray[np.void] = np.frombuffer(packed, f"V{ID_BYTES}")
        self._comparable: NDArray[np.bytes_] = self._whole.view(f"S{ID_BYTES}")
        """As strings, ids compare quickly, but lose their trailing zero bytes when they are read."""

    def __len__(self) -> int:
        return len(self._comparable)

    def __getitem__(self, row: SupportsIndex) -> bytes:
        return bytes(self._whole[row].data)

    def __iter__(self) -> Iterator[bytes]:
        for start in range(0, len(self), _IDS_AT_ONCE):
            yield from self._whole[start : start + _IDS_AT_ONCE].tolist()

    @cached_property
    def order(self) -> Ints:
        """The rows, sorted by id."""
        # Numbers sort many times faster than bytes, and two ids hardly ever share their first half.
        halves = self._comparable.view(">u8")[::2].astype(np.uint64)
        if run_starts(halves[nearly := np.argsort(halves)]).all():
            return nearly
        return nearly[np.argsort(self._comparable[nearly], kind="stable")]

    def rows_of(self, ids: Collection[bytes]) -> Ints:
        """Find the row of each of these ids, or -1."""
        if not ids or not self:
            return np.full(len(ids), -1)
        wanted = np.array(list(ids), self._comparable.dtype)
        rows = self.order.take(np.searchsorted(self._comparable, wanted, sorter=self.order), mode="clip")
        return np.where(self._comparable[rows] == wanted, rows, -1)
