"""Choose and describe the copies that the commands list and that exports write."""

import functools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import NAMES, UNLABELLED, Bools, Ints
from nbmail.engine.verdicts import Reason
from nbmail.errors import NbmailError
from nbmail.library.browse.rescoring import current
from nbmail.library.browse.searching import matching, unsearched_rows, wait_for_files
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import FILE, MESSAGE, PLACEMENT, Catalog, source_label_at
from nbmail.library.definitions import NO_CATEGORY
from nbmail.library.ingest.source_paths import as_source
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.mail.flags import Flag
from nbmail.store.index_rows import Brief, as_records
from nbmail.wording import for_programs, tr


class Filter(NamedTuple):
    """Which copies to list or export. Each part that is given narrows them."""

    verdicts: Collection[str] = ()
    sources: Sequence[Path] = ()
    folders: Sequence[str] = ()
    search: str = ""
    categories: Sequence[str] = ()
    """In this and the next field, "none" stands for mail in no category."""
    without_categories: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Situation:
    """Says which folder a copy lies in, and gives its verdict and its category. Many copies share one."""

    folder: str
    flags: Flag
    source_label: str | None
    label: str | None
    hint: str | None
    verdict: str
    reason: Reason
    rule: str | None
    category: str | None
    is_category_own: bool
    category_guess: str | None


class ListedCopy(NamedTuple):
    brief: Brief
    score: float | None
    situation: Situation
    file: str


def named_sources(library: Library, paths: Sequence[Path]) -> list[Path]:
    """Find the added sources that these paths or names stand for, or all of them if none is given."""
    added, found = library.sources(), []
    for path in paths:
        source = as_source(path)
        matches = [source] if library.choices.has_source(source) else [one for one in added if one.name == str(path)]
        if not matches:
            raise NbmailError(tr("{path} is not an added source; `nbmail sources` lists them.", path=path))
        found += matches
    return found or added


@rebuilds_if_damaged
def choose(library: Library, wanted: Filter, task: Task) -> tuple[Snapshot, Ints]:
    """Get the current snapshot, and the copies in it that the filter lets through."""
    snapshot = current(library, task, guesses=True)
    candidates = _candidates(library, snapshot, wanted)
    wait_for_files(library, wanted.search, task)
    rows = matching(library, snapshot, wanted.search, task)
    return snapshot, np.flatnonzero(candidates & rows[snapshot.catalog.copy_rows])


def count_unsearched(library: Library, snapshot: Snapshot, wanted: Filter, task: Task) -> int:
    """Count the messages that `choose` could not judge, since their attached files were out of reach."""
    rows = unsearched_rows(library, snapshot, wanted.search, task)
    if rows.any():
        rows &= snapshot.catalog.with_copy_among(_candidates(library, snapshot, wanted))
    return int(np.count_nonzero(rows))


def _candidates(library: Library, snapshot: Snapshot, wanted: Filter) -> Bools:
    """Find the copies that the filter lets through, apart from its search."""
    catalog = snapshot.catalog
    sources = set(named_sources(library, wanted.sources))
    chosen = catalog.copies_where(lambda placement: placement.source in sources)
    if wanted.folders:
        chosen &= np.any([in_named_folder(catalog, name) for name in wanted.folders], axis=0)
    rows = ~_in_categories(snapshot, wanted.without_categories)
    if wanted.verdicts:
        rows &= np.isin(snapshot.verdicts, [NAMES.index(name) for name in wanted.verdicts])
    if wanted.categories:
        rows &= _in_categories(snapshot, wanted.categories)
    chosen &= rows[catalog.copy_rows]
    return chosen


def _in_categories(snapshot: Snapshot, names: Sequence[str]) -> Bools:
    definitions = snapshot.definitions
    numbers = [NO_CATEGORY if name.lower() == "none" else definitions.named(name).number for name in names]
    return np.isin(snapshot.categories, numbers)


def in_named_folder(catalog: Catalog, name: str) -> Bools:
    """Find the copies in and below the folders of this name, and raise if there are none."""
    found = catalog.copies_in_folder(name)
    if not found.any():
        raise NbmailError(
            tr("No added mail is in a folder called {name}; `nbmail sources` lists the folders.", name=name)
        )
    return found


def listed_copies(library: Library, snapshot: Snapshot, copies: Ints) -> Iterator[ListedCopy]:
    catalog = snapshot.catalog
    names = {number: category.name for number, category in snapshot.definitions.categories.items()}
    codes_by_row = (
        snapshot.labels,
        snapshot.hints,
        snapshot.verdicts,
        snapshot.decisions.reasons,
        snapshot.categories,
        snapshot.applied.assigned,
        snapshot.guessed.categories,
    )

    @functools.lru_cache(maxsize=1024)
    def situation(place: int, rule: str | None, *codes: int) -> Situation:
        placement, (label, hint, verdict, reason, category, own, guess) = catalog.placements[place], codes
        return Situation(
            placement.folders[0],
            placement.flags,
            source_label_at(placement),
            None if label == UNLABELLED else NAMES[label],
            None if hint == UNLABELLED else NAMES[hint],
            NAMES[verdict],
            Reason(reason),
            rule,
            names.get(category),
            own != NO_CATEGORY,
            names.get(guess),
        )

    for start in range(0, len(copies), 500):
        some = copies[start : start + 500]
        rows = catalog.copy_rows[some]
        numbers, places, files = (catalog.copies[some, column].tolist() for column in (MESSAGE, PLACEMENT, FILE))
        briefs, paths = library.index.briefs(numbers), library.index.file_paths(list(set(files)))
        if gone := [place for number, place in zip(numbers, places, strict=True) if number not in briefs]:
            source = catalog.placements[gone[0]].source
            raise NbmailError(tr("{source} changed meanwhile, and a message is no longer in it.", source=source))
        rules = {row: _rule_of(snapshot, row) for row in rows[snapshot.decisions.reasons[rows] == Reason.RULE].tolist()}
        codes = (column[rows].tolist() for column in codes_by_row)
        columns = (
            [briefs[number] for number in numbers],
            [None if math.isnan(score) else score for score in snapshot.probabilities[rows].tolist()],
            map(situation, places, map(rules.get, rows.tolist()), *codes),
            [paths.get(file, "") for file in files],
        )
        yield from as_records(ListedCopy, zip(*columns, strict=True))


def _rule_of(snapshot: Snapshot, row: int) -> str | None:
    with for_programs():  # it goes into JSON and CSV
        return snapshot.judge.rule(row)
