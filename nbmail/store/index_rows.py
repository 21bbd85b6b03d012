"""The values that are written to the index and read from it."""

import enum
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from nbmail.mail.authentication import Proof
from nbmail.mail.envelope import NO_ENVELOPE, Envelope
from nbmail.mail.flags import Flag
from nbmail.mail.problems import Fault, Problem

Record = TypeVar("Record", bound=tuple[Any, ...])

NO_DATE = -(1 << 62)
"""Stands for a missing date in an array. It sorts before any other."""

SummaryRow = tuple[Any, ...]
"""A summary as the table's columns, with the id first. It passes between processes far quicker than a `Summary`."""


class Summary(NamedTuple):
    """What the index holds about one message, apart from its words and tokens."""

    id: bytes
    subject: str
    sender: str
    sender_name: str
    date: int | None
    size: int
    has_attachment: bool
    problem: Problem | None
    envelope: Envelope = NO_ENVELOPE
    list_name: str = ""
    can_unsubscribe: bool = False
    file_names: str | None = None
    """The names of its files, one on each line, as a search compares them."""
    file_sizes: str | None = None
    """The size that each kind of file takes in it, as a JSON object."""

    def as_row(self) -> SummaryRow:
        """Return the values of the table's columns, without the number."""
        envelope = self.envelope
        origin = int(envelope.proof), envelope.list_carrier
        return *self[:7], *(self.problem or (None, None)), *envelope[:3], *envelope.thread_keys, *origin, *self[9:]

    @classmethod
    def from_row(cls, row: SummaryRow) -> "Summary":
        envelope = Envelope(row[9], row[10], row[11], row[12:15], Proof(row[15]), row[16])
        return cls._make((*row[:7], row[7] and Problem(Fault(row[7]), row[8]), envelope, *row[17:]))


def as_records(kind: type[Record], rows: Iterable[tuple[Any, ...]]) -> Iterator[Record]:
    """Turn rows into named tuples of this kind, in a third of the time that its `_make` takes."""
    return map(tuple.__new__, itertools.repeat(kind), rows)


class Brief(NamedTuple):
    """The part of a summary that a listing prints. It loads in half the time."""

    number: int
    id: bytes
    subject: str
    sender: str
    date: int | None
    size: int
    header_id: str
    recipients: str
    fault: str | None
    fault_limit: int
    has_attachment: bool

    @property
    def problem(self) -> Problem | None:
        return Problem(Fault(self.fault), self.fault_limit) if self.fault else None


class Placement(NamedTuple):
    """A source, folders and flags, which many copies can share."""

    source: Path
    folders: tuple[str, ...]
    flags: Flag


class FileStatus(enum.StrEnum):
    """What became of a file that the ledger names."""

    NOT_MAIL = enum.auto()
    OMITTED = enum.auto()
    SKIPPED = enum.auto()


class Tally(NamedTuple):
    """The counts from the last complete reading of a source."""

    files: int = 0
    not_mail: int = 0
    copies: int = 0
    left_out: Mapping[str, int] = MappingProxyType({})
