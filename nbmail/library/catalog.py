"""The index in memory, as columns. A catalog never changes; a newer one replaces it."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Ints, run_starts
from nbmail.library.id_column import IdColumn
from nbmail.library.ingest.ledger import SourceState, source_states
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.mail.flags import Flag
from nbmail.sources.folders.names import Role, role_of_name
from nbmail.sources.folders.roles import role_of_copy, source_label
from nbmail.store import acquaintances, arrivals, message_facts
from nbmail.store.index_rows import NO_DATE, Placement, Summary

__all__ = ["NO_DATE", "Catalog", "Place", "Role", "Summary", "load_catalog", "summaries"]

FILE, MESSAGE, PLACEMENT = 0, 2, 3
_CLOCK_ERROR_SECONDS = 2 * 86400
"""A wrong time zone or a wrong day on a sender's clock puts a date ahead by less than this."""


class Place(NamedTuple):
    """Names a part of the mail. None stands for every source, or for every folder."""

    source: Path | None = None
    folder: str | None = None

    def holds(self, placement: Placement) -> bool:
        """Tell whether a placement lies here. A folder holds its subfolders' mail too."""
        return self.source in (None, placement.source) and (
            self.folder is None or any(f"{folder}/".startswith(f"{self.folder}/") for folder in placement.folders)
        )


def _no_numbers(*shape: int) -> Callable[[], Ints]:
    return lambda: np.zeros(shape or 0, np.int64)


@dataclass(frozen=True, eq=False)
class Catalog:
    """The listed messages and their copies, as columns.

    A *row* is a message's position in these columns. A *number* names it in the index, for good.
    """

    numbers: Ints = field(default_factory=_no_numbers())
    ids: IdColumn = field(default_factory=IdColumn)
    senders: Ints = field(default_factory=_no_numbers())
    addresses: dict[str, int] = field(default_factory=dict)
    """Maps each sender's address to its number in `senders`."""
    dates: Ints = field(default_factory=_no_numbers())
    sizes: Ints = field(default_factory=_no_numbers())
    copies: Ints = field(default_factory=_no_numbers(0, 4))
    """[copy, (FILE, ordinal, MESSAGE, PLACEMENT)] in source order."""
    placements: dict[int, Placement] = field(default_factory=dict)
    sources: dict[Path, SourceState] = field(default_factory=dict)
    lists: Ints = field(default_factory=_no_numbers())
    list_ids: dict[str, int] = field(default_factory=dict)
    """Maps each list's id to its number in `lists`. Mail from no list has the empty id."""
    carriers: Ints = field(default_factory=_no_numbers())
    carrier_sites: dict[str, int] = field(default_factory=dict)
    """Maps each site that has sent a list's mail to its number in `carriers`."""
    proofs: Ints = field(default_factory=_no_numbers())
    can_unsubscribe: Bools = field(default_factory=lambda: np.zeros(0, np.bool_))
    """Where a message names a way to unsubscribe, and is not known to be forged."""
    acquaintances: Ints = field(default_factory=_no_numbers())
    """What is known about each of the `addresses`."""
    new_spans: Sequence[arrivals.Span] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def unfinished_sources(self) -> list[Path]:
        """The sources whose import is under way or was cut short, or whose index was lost."""
        return [source for source, state in self.sources.items() if not state.complete]

    @property
    def is_complete(self) -> bool:
        """Whether every source was read to its end, without a problem."""
        return all(state.complete and not state.omissions for state in self.sources.values())

    @property
    def credible_dates(self) -> Ints:
        """The dates, without those in the future, which spam gives itself so as to stay at the top of a list."""
        return np.where(self.dates > time.time() + _CLOCK_ERROR_SECONDS, NO_DATE, self.dates)

    @cached_property
    def copy_rows(self) -> Ints:
        return self.rows_of(self.copies[:, MESSAGE])

    @cached_property
    def first_copies(self) -> Ints:
        """Each row's first copy, or -1 while an import has moved its last one away."""
        rows, copies = np.unique(self.copy_rows, return_index=True)
        firsts = np.full(len(self), -1)
        firsts[rows] = copies
        return firsts

    @cached_property
    def source_order(self) -> Ints:
        """Each listed message's row, by its first copy."""
        return self.copy_rows[np.sort(self.first_copies[self.first_copies >= 0])]

    @cached_property
    def shuffled(self) -> Ints:
        """The rows in a random order that is the same in every run, since ids are hashes."""
        keys = np.frombuffer(self.ids.packed, "<i8")[::2]
        return self.source_order[np.argsort(keys[self.source_order])]

    @cached_property
    def years(self) -> Ints:
        """Each row's year in UTC, or `NO_DATE`."""
        years = self.dates.astype("datetime64[s]").astype("datetime64[Y]").astype(np.int64) + 1970
        return np.where(self.dates == NO_DATE, NO_DATE, years)

    @cached_property
    def is_new(self) -> Bools:
        """Where a message has come since the user last looked. Their own sent mail and drafts are no news."""
        is_new = np.searchsorted(np.ravel(self.new_spans), self.numbers) % 2 == 1
        found: Bools = is_new & self.with_copy_among(~self.copies_with_role(Role.SENT, Role.DRAFTS))
        return found

    @cached_property
    def is_newsletter(self) -> Bools:
        """Where a message or its list has a way to unsubscribe. A list often breaks its writers' signatures."""
        with_a_way = self.lists[self.can_unsubscribe & (self.lists != self.list_ids.get(""))]
        found: Bools = self.can_unsubscribe | np.isin(self.lists, with_a_way)
        return found

    @cached_property
    def is_read(self) -> Bools:
        return self.with_copy_among(self.copies_where(lambda placement: Flag.SEEN in placement.flags))

    @cached_property
    def is_outgoing(self) -> Bools:
        return self.with_copy_among(self.copies_where(is_outgoing_at))

    @cached_property
    def in_junk(self) -> Bools:
        return self.with_copy_among(self.copies_with_role(Role.JUNK))

    @cached_property
    def has_source_labels(self) -> bool:
        """Whether any mail is in Junk, or was sent or answered."""
        return any(map(source_label_at, self.placements.values()))

    def rows_of(self, numbers: Ints) -> Ints:
        """Find the rows of these messages, with -1 for one that is no longer here."""
        if not len(self):
            return np.full(len(numbers), -1)
        rows = np.minimum(np.searchsorted(self.numbers, numbers), len(self) - 1)
        return np.where(self.numbers[rows] == numbers, rows, -1)

    def rows_with(self, ids: Collection[bytes]) -> Ints:
        """Find the rows of those of these ids that are listed."""
        rows = self.ids.rows_of(ids)
        return rows[rows >= 0]

    def copies_where(self, test: Callable[[Placement], object]) -> Bools:
        passes = np.zeros(max(self.placements, default=0) + 1, np.bool_)
        passes[[number for number, placement in self.placements.items() if test(placement)]] = True
        return passes[self.copies[:, PLACEMENT]]

    def copies_in_folder(self, name: str) -> Bools:
        """Find the copies in and below each folder so named. "Junk" finds "Local Folders/Junk"; "/Junk" does not."""
        wanted, is_anchored = f"/{name.strip('/')}/".casefold(), name.startswith("/")

        def matches(folder: str) -> bool:
            whole = f"/{folder}/".casefold()
            return whole.startswith(wanted) if is_anchored else wanted in whole

        return self.copies_where(lambda placement: any(map(matches, placement.folders)))

    def copies_with_role(self, *roles: Role) -> Bools:
        return self.copies_where(lambda placement: role_at(placement) in roles)

    def with_copy_among(self, copies: Bools) -> Bools:
        """Find the rows that have one of these copies."""
        return self.as_mask(self.copy_rows[copies])

    def as_mask(self, rows: Ints) -> Bools:
        """Turn a list of rows into one flag for each row. A row of -1 is ignored."""
        mask = np.zeros(len(self) + 1, np.bool_)
        mask[rows] = True
        return mask[:-1]

    @cached_property
    def folder_counts(self) -> dict[Place, int]:
        """How many messages each source holds, and each folder together with its subfolders."""
        order = np.argsort(self.copies[:, PLACEMENT], kind="stable")
        used, starts = np.unique(self.copies[order, PLACEMENT], return_index=True)
        members: dict[Place, list[Ints]] = {Place(source): [] for source in self.sources}
        for number, rows in zip(used.tolist(), np.split(self.copy_rows[order], starts[1:]), strict=False):
            source, folders, _ = self.placements[number]
            paths = [folder.split("/") for folder in folders]
            names = {"/".join(parts[:depth]) for parts in paths for depth in range(1, len(parts) + 1)}
            for name in (None, *names):
                members.setdefault(Place(source, name), []).append(rows)
        return {place: _count_distinct(rows) for place, rows in members.items()}


def role_at(placement: Placement) -> Role | None:
    return role_of_copy(placement.folders, placement.flags)


def is_outgoing_at(placement: Placement) -> bool:
    """Tell whether a placement lies among the drafts or the sent mail, or in a subfolder of that."""
    levels = (level for folder in placement.folders for level in folder.split("/"))
    return role_at(placement) in (Role.SENT, Role.DRAFTS) or any(role_of_name(level) is Role.SENT for level in levels)


def source_label_at(placement: Placement) -> str | None:
    return source_label(role_at(placement), placement.flags)


@rebuilds_if_damaged
def load_catalog(library: Library, earlier: Catalog | None = None) -> Catalog:
    """Load the index into a catalog. What `earlier` knows is not read again."""
    index, sources = library.index, library.sources()
    with index.reading():
        copies, placements, states = index.copies_in_order(), index.placements(), source_states(library, sources)
        known = earlier if earlier and index.count_up_to(int(earlier.numbers[-1])) == len(earlier) else Catalog()
        addresses, list_ids, carrier_sites = dict(known.addresses), dict(known.list_ids), dict(known.carrier_sites)
        numbering = {"sender": addresses, "list": list_ids, "carrier": carrier_sites}
        new = message_facts.read(index, int(known.numbers[-1]) if known else 0, numbering)
        spans = arrivals.spans(index)
    catalog = Catalog(
        numbers=np.append(known.numbers, new["number"]),
        ids=IdColumn(known.ids.packed + new["id"].tobytes()),
        senders=np.append(known.senders, new["sender"]),
        addresses=addresses,
        dates=np.append(known.dates, new["date"]),
        sizes=np.append(known.sizes, new["size"]),
        copies=copies,
        placements=placements,
        sources=states,
        lists=np.append(known.lists, new["list"]),
        list_ids=list_ids,
        carriers=np.append(known.carriers, new["carrier"]),
        carrier_sites=carrier_sites,
        proofs=np.append(known.proofs, new["proof"]),
        can_unsubscribe=np.append(known.can_unsubscribe, new["can_unsubscribe"]),
        acquaintances=acquaintances.look_up(library.labels, list(addresses)),
        new_spans=spans,
    )
    if (catalog.copy_rows < 0).any() or not np.isin(copies[:, PLACEMENT], list(placements)).all():
        raise index.damage()
    return catalog


def summaries(library: Library, numbers: Sequence[int]) -> dict[int, Summary]:
    return library.index.summaries(numbers)


def _count_distinct(parts: list[Ints]) -> int:
    return int(np.count_nonzero(run_starts(np.sort(np.concatenate(parts))))) if parts else 0
