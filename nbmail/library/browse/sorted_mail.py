"""The user's categories and rules, and the model's guesses, laid over the listed mail."""

from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Floats, Ints
from nbmail.library.browse.catalog import Catalog
from nbmail.library.sorting.definitions import NO_CATEGORY, Sorting
from nbmail.library.sorting.guessing import Guesser
from nbmail.library.sorting.rules import Origins, Ruling, apply_rules


class SortedMail(NamedTuple):
    """What the user's definitions say about each row of one catalog."""

    catalog: Catalog
    sorting: Sorting
    own: Ints
    """The category that the user has put it in."""
    ruling: Ruling

    @classmethod
    def of(cls, catalog: Catalog, sorting: Sorting) -> "SortedMail":
        own = np.full(len(catalog), NO_CATEGORY, np.int64)
        if sorting.assigned:
            rows = catalog.row_of_id
            pairs = [(rows[key], number) for key, number in sorting.assigned.items() if key in rows]
            own[[row for row, _ in pairs]] = [number for _, number in pairs]
        origins = Origins(
            list(catalog.addresses), catalog.senders, list(catalog.list_ids), catalog.lists, catalog.may_be_forged
        )
        return cls(catalog, sorting, own, apply_rules(sorting, origins, catalog.correspondents))


class GuessedMail(NamedTuple):
    """The model's first guess for each row."""

    categories: Ints
    probabilities: Floats
    is_sure: Bools
    is_done: Bools
    """False where `guesser` has not been asked yet."""
    guesser: Guesser | None = None

    @classmethod
    def blank(cls, count: int) -> "GuessedMail":
        flags = np.zeros((2, count), np.bool_)
        return cls(np.full(count, NO_CATEGORY, np.int64), np.zeros(count, np.float32), *flags)

    @property
    def columns(self) -> tuple[Ints, Floats, Bools, Bools]:
        return self[:4]
