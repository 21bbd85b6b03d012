"""Turn tokenized messages into stable 32-bit token ids. NumPy hashes many at once, with no object for each word."""

import functools
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Ids, Ints, ranges
from nbmail.engine.tokens import fields
from nbmail.engine.tokens.fields import FIELDS, PASSAGE_WORDS, PASSAGES, Heading, Tokenized
from nbmail.engine.tokens.words import set_apart

_READABLE = bytes.maketrans(b"".join(fields.MARKS), b" aA9")
_BASE = 0x01000193
"""FNV's prime. Any odd number would do, since that gives it an inverse modulo 2³²."""
_DELIVERY_BIT = np.uint32(1)
"""An id carries this bit if its field is marked DELIVERY, so that stored ids need nothing beside them."""

_COLUMNS = np.array([field.column for field in FIELDS])
_SALTS = np.array([zlib.crc32(field.prefix) for field in FIELDS], np.uint32)
_FLAGS = np.array([field.flags for field in FIELDS], np.uint8)
_NEXT_MESSAGE, _BODY = (heading[1] - fields.FIRST_CODE for heading in (Heading.NEXT_MESSAGE, Heading.BODY))
_PASSAGE_NUMBERS = np.arange(PASSAGES)


class Token(NamedTuple):
    prefix: str
    words: tuple[str, ...]


class Runs(NamedTuple):
    """Stretches of neighbouring words: each line, and each passage of a body."""

    fields: Ints
    messages: Ints
    columns: Ints
    firsts: Ints
    lengths: Ints


class Hashed(NamedTuple):
    ids: Ids
    """All single words, and then all pairs."""
    runs: Runs
    run_numbers: Ints
    """The run that each id comes from."""


class _Words:
    """The words of some messages, as places in one array of bytes."""

    def __init__(self, messages: Sequence[Tokenized]) -> None:
        separator = Heading.NEXT_MESSAGE
        prose = set_apart(separator.join([message.prose for message in messages]))
        lines = _with_single_marks(separator.join([b"", *[message.lines for message in messages], b""]))
        self.codes = codes = np.concatenate([np.frombuffer(prose, np.uint8), lines])
        inside = (codes != ord(" ")) & (codes != ord("\n"))
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        # The place before a word's first byte, and that of its last byte.
        befores, lasts = edges[0::2], edges[1::2]
        headings = (codes.take(befores) == ord("\n")).nonzero()[0]
        self.runs = runs = _runs(codes.take(lasts.take(headings)), headings, len(messages))
        chosen = ranges(runs.firsts, runs.lengths)
        self.befores, self.lasts = befores.take(chosen), lasts.take(chosen)
        self.run_numbers = np.arange(len(runs.lengths)).repeat(runs.lengths)
        self.flags = _FLAGS.take(runs.fields).repeat(runs.lengths)
        self.singles = (self.flags & fields.WORDS > 0).nonzero()[0]
        has_neighbour = self.run_numbers[:-1] == self.run_numbers[1:]
        self.pairs = ((self.flags[:-1] & fields.PAIRS > 0) & has_neighbour).nonzero()[0]

    def hashed(self) -> Hashed:
        """Hash the words and pairs. A hash is a polynomial in the bytes, and so a difference of running sums."""
        powers, inverses = _powers(len(self.codes).bit_length())
        sums = self.codes * powers[: len(self.codes)]
        sums.cumsum(out=sums)
        words = (sums.take(self.lasts) - sums.take(self.befores)) * inverses[1:].take(self.befores)
        words = _scramble(words + _SALTS.take(self.runs.fields).repeat(self.runs.lengths))
        pairs = _scramble((words[:-1] * np.uint32(0x9E3779B1) + words[1:]).take(self.pairs))
        ids, firsts = np.concatenate([words.take(self.singles), pairs]), np.concatenate([self.singles, self.pairs])
        ids &= ~_DELIVERY_BIT
        ids |= self.flags.take(firsts) & fields.DELIVERY > 0
        return Hashed(ids, self.runs, self.run_numbers.take(firsts))


def _with_single_marks(lines: bytes) -> Ints:
    codes = np.frombuffer(lines, np.uint8)
    is_kept = codes > fields.DIGIT[0]
    is_kept[1:] |= codes[1:] != codes[:-1]
    return codes.compress(is_kept)


def _runs(codes: Ints, headings: Ints, message_count: int) -> Runs:
    """Find the runs, from each heading's code and its place among the words. The last heading starts no line."""
    numbers, firsts = codes[:-1] - fields.FIRST_CODE, headings[:-1] + 1
    lengths = headings[1:] - firsts
    messages = (numbers == _NEXT_MESSAGE).cumsum() % max(message_count, 1)  # the prose of all of them comes first
    bodies = (numbers == _BODY).nonzero()[0]
    words = lengths.take(bodies)[:, None]
    # Passages are spread over a long body, so that padding cannot push the pitch out of sight.
    offsets = _PASSAGE_NUMBERS * np.maximum(words - PASSAGE_WORDS, (PASSAGES - 1) * PASSAGE_WORDS) // (PASSAGES - 1)
    lengths[bodies] = 0
    body_of_each = bodies.repeat(PASSAGES)
    lines = Runs(numbers, messages, _COLUMNS.take(numbers), firsts, lengths)
    passages = Runs(
        numbers.take(body_of_each),
        messages.take(body_of_each),
        fields.BODY + np.arange(len(body_of_each)) % PASSAGES,
        firsts.take(body_of_each) + offsets.ravel(),
        np.minimum(np.maximum(words - offsets, 0), PASSAGE_WORDS).ravel(),
    )
    return Runs._make(map(np.concatenate, zip(lines, passages, strict=True)))


def is_delivery_token(ids: Ids) -> Bools:
    """Find the tokens that only delivered mail can hold."""
    return ids & _DELIVERY_BIT > 0


def hash_messages(messages: Sequence[Tokenized]) -> Hashed:
    return _Words(messages).hashed()


def token_names(messages: Sequence[Tokenized]) -> dict[int, Token]:
    """Find what each id of these messages stands for."""
    found = _Words(messages)
    data, spans = found.codes.tobytes().translate(_READABLE), zip(found.befores + 1, found.lasts + 1, strict=True)
    words = [data[start:end].decode(errors="replace") for start, end in spans]
    prefixes = [FIELDS[number].prefix.decode() for number in found.runs.fields.tolist()]
    tokens = [
        Token(prefixes[found.run_numbers[first]], tuple(words[first : first + count]))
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
