"""Hold one block of an mbox, and find the few lines in it that matter. NumPy looks at the starts of all at once."""

from bisect import bisect_left
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nbmail.mail.headers import BOM

_SLICE = 192 << 10
"""How much is compared at once. Larger arrays would leave the processor's cache, and need fresh memory each time."""
_OPENING_BYTES = 8
_STATE_LINES = b"Status:", b"X-Status", b"X-Keywor", b"X-GM-THR", BOM
"""How the headers start in which mutt, IMAP servers and Gmail keep a message's state. A BOM may hide one."""
_SEPARATOR = b"From "
_QUOTED_LINES = b">From ", b">>From ", b">>>"
_CONTENT_LINES = b"Content-", b"content-"
_IS_FIRST_BYTE = np.zeros(256, np.bool_)
"""Whether a line that starts with each byte can be any of these. Most lines cannot, and need no closer look."""
_IS_FIRST_BYTE[[line[0] for line in (*_STATE_LINES, _SEPARATOR, *_QUOTED_LINES, *_CONTENT_LINES)]] = True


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

    def may_hold_state(self, start: int, end: int) -> bool:
        return self._may_hold(self._states, start, end)

    def _may_hold(self, offsets: list[int], start: int, end: int) -> bool:
        """Tell whether the span has one of these offsets, or reaches an edge of the block."""
        if start <= self.start or end > self.end - _OPENING_BYTES:
            return True
        return bisect_left(offsets, start) < bisect_left(offsets, end)

    @cached_property
    def _quoted_from(self) -> list[int]:
        return self._lines_starting(*_QUOTED_LINES)

    @cached_property
    def _content_lengths(self) -> list[int]:
        data, before = self.data, self.start - len(b"Content-L")
        lines = self._lines_starting(*_CONTENT_LINES)
        return [offset for offset in lines if data.startswith(b"ength:", offset - before)]

    @cached_property
    def _states(self) -> list[int]:
        return self._lines_starting(*_STATE_LINES)

    def _from_after(self, marks: bytes) -> list[int]:
        """List where "From " stands right after one of these bytes."""
        data, start = self.data, self.start
        return [offset for offset in self._lines_starting(_SEPARATOR) if data[offset - start - 1] in marks]

    def _lines_starting(self, *words: bytes) -> list[int]:
        """List the lines that start with any of these words, of which none is longer than an opening."""
        offsets, openings = self._lines
        is_found = np.zeros(len(offsets), np.bool_)
        for word in words:
            is_found |= openings & np.uint64((1 << 8 * len(word)) - 1) == np.uint64(int.from_bytes(word, "little"))
        return offsets[is_found].tolist()  # type: ignore[no-any-return]

    @cached_property
    def _lines(self) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
        """The offset of each line that may matter, and its opening as a number. Other controls start a line too."""
        padded = self.data + bytes(_OPENING_BYTES)
        codes = np.frombuffer(self.data, np.uint8)
        slices = range(0, len(codes) + 1, _SLICE)
        places = np.concatenate([np.flatnonzero(codes[at : at + _SLICE] <= ord("\r")) + (at + 1) for at in slices])
        places = places.compress(_IS_FIRST_BYTE.take(np.frombuffer(padded, np.uint8).take(places)))
        return places + self.start, np.ndarray(len(codes) + 1, "<u8", padded, strides=1)[places]
