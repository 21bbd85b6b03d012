"""Hold the headers of one block, and pick some of them."""

import itertools
from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

from nbmail.mail.memo import computed_once

Header = tuple[bytes, bytes]
"""A lower-case name and its value, which keeps its folding."""


class Picked(NamedTuple):
    """Some of a block's names, and their places in it."""

    names: "Names"
    places: list[int]


class Names(tuple[bytes, ...]):
    """The names of a block's headers. A sender's messages mostly have the same ones, and then share this object."""

    @computed_once
    def _picked(self) -> dict[Callable[[bytes], bool], Picked]:
        return {}

    def where(self, is_wanted: Callable[[bytes], bool]) -> Picked:
        """Pick the wanted names. The result is kept under `is_wanted`, so pass no function that is made anew."""
        if (picked := self._picked.get(is_wanted)) is None:
            places = list(itertools.compress(itertools.count(), map(is_wanted, self)))
            picked = self._picked[is_wanted] = Picked(Names([self[place] for place in places]), places)
        return picked


class Headers:
    """Headers in the message's order. Names and values are held apart, since a pair for each is slow to make."""

    __slots__ = ("names", "values")

    def __init__(self, names: Names, values: list[bytes]) -> None:
        self.names, self.values = names, values

    @classmethod
    def of(cls, headers: list[Header]) -> "Headers":
        return cls(Names([name for name, _ in headers]), [value for _, value in headers])

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Header]:
        return zip(self.names, self.values, strict=True)

    def __add__(self, later: "Headers") -> "Headers":
        return Headers(Names(self.names + later.names), self.values + later.values)

    def up_to(self, count: int) -> "Headers":
        """Keep only the first headers."""
        return self if len(self.values) <= count else Headers(Names(self.names[:count]), self.values[:count])

    def where(self, is_wanted: Callable[[bytes], bool]) -> "Headers":
        """Keep the headers whose names `is_wanted` picks, as `Names.where` does."""
        names, places = self.names.where(is_wanted)
        return self if len(places) == len(self.values) else Headers(names, list(map(self.values.__getitem__, places)))

    def named(self, wanted: Set[bytes]) -> list[Header]:
        """List the headers that have one of a constant set of names."""
        names, places = self.names.where(wanted.__contains__)
        return list(zip(names, map(self.values.__getitem__, places)))  # noqa: B905 - a keyword doubles zip's cost

    def first_values(self) -> dict[bytes, bytes]:
        """Map each name to its first value."""
        return dict(zip(self.names[::-1], reversed(self.values)))  # noqa: B905
