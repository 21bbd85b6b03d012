"""Find the copies that repeat one message, and choose the copy to keep and its folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, Bools, Ints
from nbmail.library.browse.listing import ListedCopy, listed_copies
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import MESSAGE, PLACEMENT, Catalog, Role, role_at
from nbmail.library.definitions import NO_CATEGORY
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.flags import Flag, combined
from nbmail.mail.substance import Substance, substance_of
from nbmail.sources.folders.roles import own_folder
from nbmail.sources.folders.takeout import is_gmails_own
from nbmail.sources.found import Location, held_bytes, read_blocks
from nbmail.store.index_rows import Placement
from nbmail.wording import tr, tr_count

_INHERITED_FLAGS = Flag.STARRED | Flag.ANSWERED | Flag.FORWARDED | Flag.SEEN
_OWN, _SENT, _INBOX, _ARCHIVE, _DRAFTS, _ALL_MAIL, _JUNK, _TRASH = range(8)
"""The kinds of folder, from the one that tells most about a message."""
_KIND_OF_ROLE = {Role.SENT: _SENT, Role.INBOX: _INBOX, Role.DRAFTS: _DRAFTS, Role.JUNK: _JUNK, Role.TRASH: _TRASH}
_NOT_COMPARED = Substance(b"", frozenset(), False)


@dataclass(frozen=True, eq=False)
class EachOnce:
    """Some copies, parted into those to export and their duplicates."""

    snapshot: Snapshot
    """The snapshot to export from. In it, a kept copy has the best folder and the flags of its duplicates."""
    kept: Ints
    dropped: Ints
    kept_for: Ints
    """The copy that stands in for each dropped one."""

    @classmethod
    def keeping_all(cls, snapshot: Snapshot, copies: Ints) -> "EachOnce":
        return cls(snapshot, copies, copies[:0], copies[:0])

    @property
    def remark(self) -> str:
        """A sentence that counts the duplicates, if there are any."""
        count = len(self.dropped)
        return tr_count("{count} duplicate was left out.", "{count} duplicates were left out.", count) if count else ""


class Duplicate(NamedTuple):
    """A copy that is left out, and the one that is exported for it."""

    dropped: ListedCopy
    kept: ListedCopy

    @property
    def is_exact(self) -> bool:
        """Whether the two have one id. If not, they differ in how they were delivered or encoded."""
        return self.dropped.brief.id == self.kept.brief.id


def listed_duplicates(library: Library, once: EachOnce) -> Iterator[Duplicate]:
    return map(Duplicate, *(listed_copies(library, once.snapshot, part) for part in (once.dropped, once.kept_for)))


class _Copy(NamedTuple):
    """A copy that may be a duplicate."""

    position: int
    """Its position among the catalog's copies."""
    row: int
    placement: Placement
    location: Location | None
    preference: int
    """The position of its folder among the preferred ones, or their number if it is none of them."""
    folder_rank: tuple[int, int, tuple[str, ...], str, int]


class DuplicateFinder:
    """Finds duplicates among the copies of one snapshot. It reads a message only once, however often it is asked."""

    def __init__(self, library: Library, snapshot: Snapshot) -> None:
        self._library, self._snapshot, self._catalog = library, snapshot, snapshot.catalog
        self._read_so_far: dict[int, Substance | None] = {}
        """The substance of each copy that has been read, by its position."""
        self._substances: dict[int, Substance | None] = {}
        """The substance of each row that the present search compares."""

    def each_once(self, copies: Ints, preferred: Sequence[Bools], task: Task) -> EachOnce:
        """Keep one of `copies` for each message. `preferred` marks the copies of each favoured folder, best first."""
        task.report(tr("Looking for duplicates"))
        catalog, rows = self._catalog, self._catalog.copy_rows[copies]
        alike = self._rows_alike(copies)
        may_repeat = (np.bincount(rows, minlength=len(catalog)) > 1) | catalog.as_mask(alike)
        by_row = defaultdict[int, list[_Copy]](list)
        for copy in self._described(copies[may_repeat[rows]], preferred):
            by_row[copy.row].append(copy)
        task.check()
        self._substances = {}
        samples = [min(by_row[row], key=self._merit) for row in alike.tolist()]
        self._read([copy for copy in samples if copy.position not in self._read_so_far], task)
        self._substances = {copy.row: self._read_so_far[copy.position] for copy in samples}
        groups = defaultdict[bytes | int, list[_Copy]](list)
        for row, its_copies in by_row.items():
            substance = self._substances.get(row)
            groups[substance.digest if substance else row] += its_copies
        families = [family for group in groups.values() for family in self._families(group) if len(family) > 1]
        families.sort(key=lambda family: family[0].position)
        pairs = [(other.position, kept.position) for kept, *others in families for other in others]
        dropped, kept_for = np.array(pairs, np.int64).reshape(-1, 2).T
        snapshot = replace(self._snapshot, catalog=_with_merged_placements(catalog, families))
        return EachOnce(snapshot, copies[~np.isin(copies, dropped)], dropped, kept_for)

    def _rows_alike(self, copies: Ints) -> Ints:
        """Find in the index the messages that share their sender, date, subject and Message-ID with another.

        Drafts and messages that cannot be read whole are left out: only their exact copies are duplicates.
        """
        catalog = self._catalog
        is_draft = catalog.with_copy_among(catalog.copies_with_role(Role.DRAFTS))
        rows = np.flatnonzero(catalog.as_mask(catalog.copy_rows[copies]) & ~is_draft)
        rows = rows[np.lexsort((catalog.dates[rows], catalog.senders[rows]))]
        is_like_next = (np.diff(catalog.dates[rows]) == 0) & (np.diff(catalog.senders[rows]) == 0)
        numbers = catalog.numbers[np.union1d(rows[:-1][is_like_next], rows[1:][is_like_next])]
        groups = defaultdict[object, list[int]](list)
        for brief in self._library.index.briefs(numbers.tolist()).values():
            if not brief.fault:
                groups[brief.sender, brief.date, brief.subject, brief.header_id].append(brief.number)
        alike = sorted(number for group in groups.values() if len(group) > 1 for number in group)
        return catalog.rows_of(np.array(alike, np.int64))

    def _described(self, copies: Ints, preferred: Sequence[Bools]) -> Iterator[_Copy]:
        catalog = self._catalog
        ranks = {number: _folder_rank(placement) for number, placement in catalog.placements.items()}
        preferences = np.argmax([*(folder[copies] for folder in preferred), np.ones(len(copies), np.bool_)], axis=0)
        columns = copies, catalog.copy_rows[copies], catalog.copies[copies, PLACEMENT], preferences
        places = self._library.index.copy_locations(catalog.copies[copies])
        for position, row, at, preference, place in zip(*(one.tolist() for one in columns), places, strict=True):
            location = Location(*place) if place else None
            yield _Copy(position, row, catalog.placements[at], location, preference, ranks[at])

    def _read(self, copies: list[_Copy], task: Task) -> None:
        """Read these copies, and note their substance."""
        fetcher = MessageFetcher(self._library, task)

        def fetched() -> Iterator[tuple[int, Raw]]:
            for done, copy in enumerate(copies):
                if done % 100 == 0:
                    task.report(tr("Looking for duplicates"), done, len(copies))
                number = int(self._catalog.copies[copy.position, MESSAGE])
                yield copy.position, fetcher.find(number, _raw_at, copy.location)

        batches = map_batches(substances_of, fetched(), lambda one: len(one[1].data), task, _as_unknown)
        for _, found in batches:
            self._read_so_far |= found

    def _families(self, group: list[_Copy]) -> Iterable[list[_Copy]]:
        """Part copies of equal substance into families. The first of each knows all that the others do."""
        families: dict[frozenset[bytes | int], list[_Copy]] = {}
        heads_with = defaultdict[bytes | int, list[frozenset[bytes | int]]](list)
        for copy in sorted(group, key=self._merit):
            known = self._known_to(copy)
            # Only the families that have its rarest detail are tried, so that a huge group takes no longer.
            heads = min((heads_with[detail] for detail in known), key=len, default=families)
            if (head := next((head for head in heads if known <= head), None)) is not None:
                families[head].append(copy)
                continue
            families[known] = [copy]
            for detail in known:
                heads_with[detail].append(known)
        return families.values()

    def _known_to(self, copy: _Copy) -> frozenset[bytes | int]:
        """Return what a copy knows that another delivery may not: its details, and the category that the user chose."""
        details = (self._substances.get(copy.row) or _NOT_COMPARED).details
        category = int(self._snapshot.applied.assigned[copy.row])
        return details if category == NO_CATEGORY else details | {category}

    def _merit(self, copy: _Copy) -> tuple[object, ...]:
        """Rank a copy's bytes, the best lowest. Nothing here depends on the order in which sources were added."""
        snapshot, row, location = self._snapshot, copy.row, copy.location
        return (
            -len(self._known_to(copy)),
            -len(location.recipe) if location else 0,  # Apple Mail's copies have one id with or without their files
            copy.preference,
            copy.folder_rank[0] >= _JUNK,
            snapshot.labels[row] != HAM,
            snapshot.labels[row] == UNLABELLED,
            snapshot.verdicts[row] == SPAM,
            Flag.STARRED not in copy.placement.flags,  # an mbox has its flags in the bytes
            not (self._substances.get(row) or _NOT_COMPARED).was_delivered,
            copy.folder_rank[0],
            -location.length if location else 0,
            copy.folder_rank,
            self._catalog.ids[row],
            copy.position,
        )


def _raw_at(location: Location) -> Raw:
    return Raw.at(location, held_bytes(read_blocks(location), location.length))


def substances_of(batch: list[tuple[int, Raw]]) -> dict[int, Substance | None]:
    """Run in a worker: digest messages, each given with its copy's position."""
    return {position: substance_of(raw.message()) for position, raw in batch}


def _as_unknown(message: tuple[int, Raw]) -> dict[int, Substance | None]:
    """Give no substance to a message that kills its worker, so that it is kept."""
    return {message[0]: None}


def _folder_rank(placement: Placement) -> tuple[int, int, tuple[str, ...], str, int]:
    """Rank a placement by how much it tells, the best lowest. Of two folders of one kind, the deeper tells more."""
    source, folders, flags = placement
    main, role = folders[0], role_at(placement)
    name = main.rpartition("/")[2]
    if Flag.DELETED in flags:
        kind = _TRASH
    elif role in (None, Role.INBOX) and main.startswith(("[Gmail]/", "[Google Mail]/")):  # in any language
        kind = _ALL_MAIL
    elif own_folder((main,), flags):
        kind = _OWN
    elif role:
        kind = _KIND_OF_ROLE[role]
    else:
        kind = _ALL_MAIL if name.casefold().startswith("all mail") or is_gmails_own(name) else _ARCHIVE
    return kind, -main.count("/"), folders, str(source), flags.value


def _with_merged_placements(catalog: Catalog, families: list[list[_Copy]]) -> Catalog:
    """Give the first copy of each family the best folder among them, and their stars and other marks."""
    copies, numbers = catalog.copies.copy(), {placement: number for number, placement in catalog.placements.items()}
    unused = max(catalog.placements, default=0) + 1
    for family in families:
        best = min(family, key=lambda copy: (copy.preference, copy.folder_rank)).placement
        inherited = combined({copy.placement.flags for copy in family}) & _INHERITED_FLAGS
        merged = best._replace(flags=best.flags | inherited)
        copies[family[0].position, PLACEMENT] = numbers.setdefault(merged, unused + len(numbers))
    return replace(catalog, copies=copies, placements=catalog.placements | {at: one for one, at in numbers.items()})
