"""Sum up where the space goes: by sender, by year and by kind of file. Each sum has a search that finds its mail."""

import enum
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.library.browse.search_syntax import NONE, sender_term
from nbmail.library.catalog import NO_DATE, Catalog
from nbmail.library.library import Library
from nbmail.mail.file_kinds import Content
from nbmail.store.attached_files import sizes_of_kinds
from nbmail.wording import Translated, file_size, percent, sentences, tr, tr_count

TEXT = "text"
"""The name of all that is no file."""
_KIND_TITLES: Translated[str, str] = Translated(
    lambda: {
        Content.DOCUMENT: tr("Documents"),
        Content.PICTURE: tr("Pictures"),
        Content.MEDIA: tr("Video and sound"),
        Content.ARCHIVE: tr("Zips and other archives"),
        Content.MESSAGE: tr("Attached messages"),
        Content.OTHER: tr("Other files"),
        TEXT: tr("Text and headers"),
    }
)


class Aspect(enum.StrEnum):
    """What the space is divided by."""

    KIND = enum.auto()
    YEAR = enum.auto()
    SENDER = enum.auto()

    @property
    def heading(self) -> str:
        return {Aspect.KIND: tr("Kind of content"), Aspect.YEAR: tr("Year"), Aspect.SENDER: tr("Sender")}[self]


class Portion(NamedTuple):
    """The space that one kind of file, one year or one sender takes."""

    aspect: Aspect
    name: str
    """It is empty for the mail without a date, or without a sender's address."""
    size: int
    messages: int

    @property
    def title(self) -> str:
        if self.aspect is Aspect.KIND:
            return _KIND_TITLES[self.name]
        return self.name or (tr("No date") if self.aspect is Aspect.YEAR else tr("No sender's address"))

    def search(self, within: str) -> str:
        """Write the search that finds its mail, if that was counted `within` another search."""
        if self.aspect is Aspect.SENDER:
            term = sender_term(self.name)
        elif self.aspect is Aspect.YEAR:
            term = f"year:{self.name or NONE}"
        else:
            term = "" if self.name == TEXT else f"filetype:{self.name}"
        return f"{term} {within.strip()}".strip()


class SpaceUse(NamedTuple):
    """The space that some mail takes. Each message counts once, and each aspect's sizes add up to `size`."""

    size: int
    messages: int
    further_copies: int
    size_of_further_copies: int
    portions: dict[Aspect, list[Portion]]
    """The largest come first."""

    def share_of(self, size: int) -> str:
        return "100%" if size == self.size else percent(size / self.size)

    @property
    def total(self) -> str:
        size = file_size(self.size)
        return tr_count("{count} message takes {size}.", "{count} messages take {size}.", self.messages, size=size)

    @property
    def remark_on_copies(self) -> str:
        further = tr_count(
            "{count} further copy takes another {size}.",
            "{count} further copies take another {size}.",
            self.further_copies,
            size=file_size(self.size_of_further_copies),
        )
        return sentences(tr("Each message counts once, with its files."), further if self.further_copies else "")


def space_use(library: Library, catalog: Catalog, copies: Ints) -> SpaceUse:
    """Sum up the messages that these copies belong to."""
    rows_of_copies = catalog.copy_rows[copies]
    rows = np.flatnonzero(catalog.as_mask(rows_of_copies))
    sizes = catalog.sizes[rows]
    years, year_codes = np.unique(catalog.years[rows], return_inverse=True)
    year_names = ["" if year == NO_DATE else str(year) for year in years.tolist()]
    portions = {
        Aspect.KIND: _by_kind(library, catalog, rows),
        Aspect.YEAR: _summed(Aspect.YEAR, year_names, year_codes, sizes),
        Aspect.SENDER: _summed(Aspect.SENDER, list(catalog.addresses), catalog.senders[rows], sizes),
    }
    for some in portions.values():
        some.sort(key=lambda portion: -portion.size)
    size, size_of_all_copies = int(sizes.sum()), int(catalog.sizes[rows_of_copies].sum())
    return SpaceUse(size, len(rows), len(copies) - len(rows), size_of_all_copies - size, portions)


def _summed(aspect: Aspect, names: list[str], codes: Ints, sizes: Ints) -> list[Portion]:
    """Sum up `sizes` for each name. `codes` give each message's place among the names."""
    sums = (np.bincount(codes, weights, len(names)).astype(np.int64).tolist() for weights in (sizes, None))
    return [Portion(aspect, name, size, count) for name, size, count in zip(names, *sums, strict=True) if count]


def _by_kind(library: Library, catalog: Catalog, rows: Ints) -> list[Portion]:
    portions = []
    for kind, (numbers, sizes) in sizes_of_kinds(library.index).items():
        counted = sizes[np.isin(numbers, catalog.numbers[rows])]
        portions.append(Portion(Aspect.KIND, kind, int(counted.sum()), len(counted)))
    rest = int(catalog.sizes[rows].sum()) - sum(portion.size for portion in portions)
    return [portion for portion in (*portions, Portion(Aspect.KIND, TEXT, rest, len(rows))) if portion.messages]
