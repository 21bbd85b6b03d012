"""Reduce bytes to their shape, and addresses to their words."""

import string

from nbmail.engine.tokens.fields import CAPITAL, DIGIT, GAP, SMALL
from nbmail.mail.memo import remembered

MOST_HEADER_BYTES = 300
"""Bounds the time that one header can take. Ordinary ones stay below it."""
_DOT = ord(".")


def _table(small: bytes, capital: bytes, digit: bytes, space: bytes, newline: bytes) -> bytes:
    """Make a table for `bytes.translate`. Control characters become spaces, so that none can pass for a mark."""
    table = bytearray(range(256))
    table[:33] = space * 33
    table[10:11] = newline
    for characters, mark in (
        (string.ascii_lowercase, small),
        (string.ascii_uppercase, capital),
        (string.digits, digit),
    ):
        for character in characters:
            table[ord(character)] = mark[0]
    return bytes(table)


WORD_SHAPES = _table(SMALL, CAPITAL, DIGIT, b" ", b" ")
WHOLE_SHAPE = _table(SMALL, CAPITAL, DIGIT, GAP, GAP)
LINE_SHAPES = _table(SMALL, SMALL, SMALL, GAP, b" ")
EXACT_SHAPE = _table(b"a", b"A", b"9", GAP, GAP)
ADDRESS_WORDS, ROUTE_WORDS = (
    bytes(
        ord(chr(code).lower()) if code < 128 and (chr(code).isalnum() or chr(code) in kept) else 32
        for code in range(256)
    )
    for kept in ("._+-", "_+-")
)


def header_words(value: bytes) -> bytes:
    """Get the words of a header's value, which is unfolded already."""
    return with_parents(value[:MOST_HEADER_BYTES].translate(ADDRESS_WORDS))


def with_parents(text: bytes) -> bytes:
    """Get a value's first words, and each host name's parent domains."""
    words = text.split()[:20]
    return b" ".join([*words, *[_parents(word) for word in words if _DOT in word]])


@remembered
def _parents(word: bytes) -> bytes:
    labels = word.split(b".")[-4:]
    return b" ".join([b".".join(labels[start:]) for start in range(1, len(labels))]) if labels[-1].isalpha() else b""
