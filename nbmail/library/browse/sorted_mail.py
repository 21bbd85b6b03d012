"""The user's categories and rules, and the model's guesses, laid over the listed mail."""

from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Ints
from nbmail.library.browse.catalog import Catalog
from nbmail.library.sorting.definitions import NO_CATEGORY, Rule, Sorting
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
        addresses, list_ids, known = list(catalog.addresses), list(catalog.list_ids), catalog.acquaintances
        origins = Origins(addresses, catalog.senders, list_ids, catalog.lists, catalog.may_be_forged, known)
        return cls(catalog, sorting, own, apply_rules(sorting, origins))

    def decided_by(self, rule: Rule) -> Bools:
        """Find the rows for which this is the narrowest rule that fits."""
        places = self.ruling.verdict_rules if rule.verdict else self.ruling.category_rules
        return np.isin(places, [at for at, other in enumerate(self.sorting.rules) if other == rule])


class GuessedMail(NamedTuple):
    """The model's first guess for each row."""

    categories: Ints
    is_sure: Bools
    is_done: Bools
    """False where `guesser` has not been asked yet."""
    guesser: Guesser | None = None

    @classmethod
    def blank(cls, count: int) -> "GuessedMail":
        flags = np.zeros((2, count), np.bool_)
        return cls(np.full(count, NO_CATEGORY, np.int64), *flags)

    @property
    def columns(self) -> tuple[Ints, Bools, Bools]:
        return self[:3]
