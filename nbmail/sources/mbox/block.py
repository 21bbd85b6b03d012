"""Hold one block of an mbox, and find the few places in it that matter to the splitter."""

from bisect import bisect_left
from functools import cached_property

import numpy as np

_SLICE = 192 << 10
"""How much is compared at once. Larger arrays would leave the processor's cache, and need fresh memory each time."""


class Block:
    """Some bytes of a file. All offsets count from the file's start, and each list of them is in order."""

    def __init__(self, data: bytes, start: int) -> None:
        self.data, self.start, self.end = data, start, start + len(data)

    @cached_property
    def from_after_lf(self) -> list[int]:
        return self._from_after(b"\n")

    @cached_property
    def from_after_cr_or_lf(self) -> list[int]:
        return self._from_after(b"\r\n")

    def may_hold_quoted_from(self, start: int, end: int) -> bool:
        return self._may_hold(self._quoted_from, start, end)

    def may_hold_content_length(self, start: int, end: int) -> bool:
        return self._may_hold(self._content_lengths, start, end)

    def _may_hold(self, offsets: list[int], start: int, end: int) -> bool:
        """Tell whether the span has one of these offsets, or reaches out of the block."""
        return start < self.start or end > self.end or bisect_left(offsets, start) < bisect_left(offsets, end)

    @cached_property
    def _quoted_from(self) -> list[int]:
        return self._from_after(b">")

    @cached_property
    def _content_lengths(self) -> list[int]:
        return self._offsets_of(b"ength:")

    @cached_property
    def _every_from(self) -> list[int]:
        return self._offsets_of(b"From ")

    def _from_after(self, marks: bytes) -> list[int]:
        """List where "From " stands right after one of these bytes."""
        data, start = self.data, self.start
        return [offset for offset in self._every_from if offset > start and data[offset - start - 1] in marks]

    def _offsets_of(self, word: bytes) -> list[int]:
        """Find a word everywhere in the block. NumPy does that several times as fast as `bytes.find`."""
        codes, last = np.frombuffer(self.data, np.uint8), len(word) - 1
        with_both_ends = []
        for start in range(0, len(codes) + 1, _SLICE):
            some = codes[start : start + _SLICE + last]
            with_both_ends.append(np.flatnonzero((some[:-last] == word[0]) & (some[last:] == word[last])) + start)
        found = np.concatenate(with_both_ends)
        for place in range(1, last):
            found = found[codes[found + place] == word[place]]
        return (found + self.start).tolist()  # type: ignore[no-any-return]
