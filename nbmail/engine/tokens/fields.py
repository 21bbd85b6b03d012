"""The fields that a message's words come from, and the column in which each one's tokens are counted.

A tokenized message is lines of words. Each line starts with its field's heading, so that the lines of many messages can
be joined and hashed at once.
"""

from typing import NamedTuple

LIST, ACCOUNT, SIGNER = range(3)
NAMING_COLUMNS = 3
"""The first columns each hold one token at most, which names where a message comes from. Only the caution reads them.

The signer is a company's site, and else the sender's address.
"""
ROUTE, SENDER, RECIPIENTS, HEADER_SHAPE, SUBJECT, SUBJECT_SHAPE, STRUCTURE, LAYOUT, BODY = range(NAMING_COLUMNS, 12)
PASSAGES = 6
"""The body takes this many columns, from BODY on."""
COLUMNS = BODY + PASSAGES
PASSAGE_WORDS = 50
"""The words in a passage. A pitch fills about this many, so padding around it cannot dilute it."""

WORDS, PAIRS, DELIVERY = 1, 2, 4
"""A field gives its words, their neighbouring pairs or both. DELIVERY marks what sent mail lacks."""

GAP, SMALL, CAPITAL, DIGIT = MARKS = b"\1", b"\2", b"\3", b"\4"
"""The marks in which shapes are written. Repeats of a mark count as one, and GAP is a space inside a word."""

FIRST_CODE = ord("0")
"""A heading is a line feed, the byte FIRST_CODE plus its field's place in `FIELDS`, and a space."""


class Field(NamedTuple):
    column: int
    prefix: bytes
    """It keeps "to: sales" apart from the body's "sales"."""
    flags: int


FIELDS: list[Field] = []


def _heading(column: int, prefix: bytes, flags: int = WORDS) -> bytes:
    FIELDS.append(Field(column, prefix, flags))
    return b"\n%c " % (FIRST_CODE + len(FIELDS) - 1)


class Heading:
    """The bytes that start a line of each field."""

    NEXT_MESSAGE = _heading(0, b"", 0)
    TEXTBOOK = _heading(0, b"")
    """All that the textbook's models read."""
    LIST = _heading(LIST, b"list")
    ACCOUNT = _heading(ACCOUNT, b"account", WORDS | DELIVERY)
    UNPROVEN_SIGNER = _heading(SIGNER, b"unproven signer")
    SIGNER_OF_REPLY = _heading(SIGNER, b"signer of reply")
    SIGNER = _heading(SIGNER, b"signer")
    ROUTE = _heading(ROUTE, b"received", WORDS | PAIRS | DELIVERY)
    FROM = _heading(SENDER, b"from")
    CHECKS = _heading(SENDER, b"authentication-results", WORDS | DELIVERY)
    ROUTE_SHAPE = _heading(HEADER_SHAPE, b"shape of received", WORDS | DELIVERY)
    ID_SHAPE = _heading(HEADER_SHAPE, b"shape of id", WORDS | DELIVERY)
    HEADER_ORDER = _heading(HEADER_SHAPE, b"header order", PAIRS | DELIVERY)
    SUBJECT = _heading(SUBJECT, b"subject", WORDS | PAIRS)
    SUBJECT_SHAPE = _heading(SUBJECT_SHAPE, b"shape of subject")
    PARTS = _heading(STRUCTURE, b"part")
    LINKS = _heading(STRUCTURE, b"link")
    TAGS = _heading(STRUCTURE, b"tag")
    WORD_SHAPES = _heading(LAYOUT, b"shape of words", WORDS | PAIRS)
    LINE_SHAPES = _heading(LAYOUT, b"shape of line")
    BODY = _heading(BODY, b"", WORDS | PAIRS)


# Only these are read for words: any other may carry a date or some filter's verdict.
HEADER_WORDS = {
    name: _heading(column, name, WORDS | DELIVERY)
    for column, names in (
        (RECIPIENTS, b"to cc delivered-to"),
        (SENDER, b"reply-to return-path sender list-id x-mailer user-agent organization precedence"),
    )
    for name in names.split()
}
HEADER_SHAPES = {
    name: _heading(HEADER_SHAPE, b"shape of " + name, WORDS | DELIVERY)
    for name in (b"message-id", b"from", b"to", b"content-type")
}


class Tokenized(NamedTuple):
    lines: bytes
    """Lines of words that are parted by spaces."""
    prose: bytes
    """More lines, from `words.prose`. They have yet to pass through `words.set_apart`."""
    kind: int
    sender: str

    @classmethod
    def without_tokens(cls, sender: str = "") -> "Tokenized":
        return cls(b"", b"", 0, sender)
