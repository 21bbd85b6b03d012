"""Turn runs of words into stable 32-bit token ids. NumPy hashes whole batches, with no object for each word."""

import functools
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Ids, Ints

WORDS, PAIRS, DELIVERY = 1, 2, 4
"""A run gives its words, their neighbouring pairs or both. DELIVERY marks what sent mail lacks."""

Run = tuple[int, bytes, bytes, int]
"""(column, prefix, words parted by spaces, flags). The prefix keeps "to: sales" apart from the body's "sales"."""

GAP, SMALL, CAPITAL, DIGIT = MARKS = b"\1", b"\2", b"\3", b"\4"
"""The marks in which shapes are written. Repeats of a mark count as one, and GAP is a space inside a word."""

_READABLE = bytes.maketrans(b"".join(MARKS), b" aA9")
_BASE = 0x01000193
"""FNV's prime. Any odd number would do, since that gives it an inverse modulo 2³²."""
_DELIVERY_BIT = np.uint32(1)
"""An id carries this bit if its run is marked DELIVERY, so that stored ids need nothing beside them."""


class Token(NamedTuple):
    prefix: str
    words: tuple[str, ...]


class Hashed(NamedTuple):
    ids: Ids
    """All single words, then all pairs."""
    runs: Ints
    """The run that each id comes from."""


class _Words:
    def __init__(self, runs: Sequence[Run]) -> None:
        _, prefixes, texts, run_flags = zip(*runs, strict=True) if runs else ((), (), (), ())
        # A line feed ends each run, and counts as a space.
        codes = np.frombuffer(b"\n".join([b"", *texts, b""]), np.uint8)
        kept = np.ones(len(codes), np.bool_)
        kept[1:] = (codes[1:] != codes[:-1]) | (codes[1:] > DIGIT[0])
        self.codes = codes = codes.compress(kept)
        inside = (codes != 32) & (codes != 10)
        edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        self.starts, self.ends = edges[0::2], edges[1::2]
        lengths = np.diff(np.searchsorted(self.starts, np.flatnonzero(codes == 10)))
        self.runs = np.repeat(np.arange(len(runs)), lengths)
        flags = np.repeat(np.frombuffer(bytes(run_flags), np.uint8), lengths)
        self.salts = np.repeat(np.fromiter(map(zlib.crc32, prefixes), np.uint32, len(runs)), lengths)
        self.is_delivery = flags & DELIVERY > 0
        self.singles = np.flatnonzero(flags & WORDS > 0)
        self.pairs = np.flatnonzero((flags[:-1] & PAIRS > 0) & (self.runs[:-1] == self.runs[1:]))

    def hashed(self) -> Hashed:
        """Hash the words and pairs. A hash is a polynomial in the bytes, and so a difference of running sums."""
        powers, inverses = _powers(len(self.codes).bit_length())
        sums = self.codes.astype(np.uint32)
        sums *= powers[: len(sums)]
        np.cumsum(sums, out=sums)
        words = _scramble(
            (sums.take(self.ends - 1) - sums.take(self.starts - 1)) * inverses.take(self.starts) + self.salts
        )
        pairs = _scramble((words[:-1] * np.uint32(0x9E3779B1) + words[1:]).take(self.pairs))
        ids, firsts = np.concatenate([words.take(self.singles), pairs]), np.concatenate([self.singles, self.pairs])
        ids &= ~_DELIVERY_BIT
        ids |= self.is_delivery.take(firsts) * _DELIVERY_BIT
        return Hashed(ids, self.runs.take(firsts))


def is_delivery_token(ids: Ids) -> Bools:
    """Find the tokens that only delivered mail can hold."""
    return ids & _DELIVERY_BIT > 0


def hash_runs(runs: Sequence[Run]) -> Hashed:
    return _Words(runs).hashed()


def token_names(runs: Sequence[Run]) -> dict[int, Token]:
    """Find what each id of these runs stands for."""
    found = _Words(runs)
    data = found.codes.tobytes().translate(_READABLE)
    words = [data[start:end].decode(errors="replace") for start, end in zip(found.starts, found.ends, strict=True)]
    tokens = [
        Token(runs[found.runs[first]][1].decode(), tuple(words[first : first + count]))
        for count, firsts in ((1, found.singles), (2, found.pairs))
        for first in firsts.tolist()
    ]
    return dict(zip(found.hashed().ids.tolist(), tokens, strict=True))


@functools.lru_cache(maxsize=32)
def _powers(bits: int) -> tuple[Ids, Ids]:
    """Compute the powers of the base and of its inverse, modulo 2³²."""
    rising, falling = (np.full(1 << bits, base, np.uint32) for base in (_BASE, pow(_BASE, -1, 1 << 32)))
    return np.cumprod(rising, dtype=np.uint32), np.cumprod(falling, dtype=np.uint32)


def _scramble(values: Ids) -> Ids:
    values ^= values >> 16
    values *= 0x85EBCA6B
    values ^= values >> 13
    return values
