"""Choose which messages a list shows, and in what order."""

import enum
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from nbmail.engine import review
from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE, Bools, Floats, Ints
from nbmail.engine.verdicts import BY_THE_USER
from nbmail.library.browse.searching import matching, remarks_on_unreadable, unsearched_rows
from nbmail.library.browse.senders import SenderSet, rows_from
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.triage import OfferedGroup, category_batch, review_batch
from nbmail.library.catalog import NO_DATE, Place
from nbmail.library.definitions import NO_CATEGORY, Rule
from nbmail.library.library import Library
from nbmail.library.task import Task

_LONGEST_CHAIN = 200
"""How far a chain of replies is followed, which bounds the time to find a conversation."""


class View(enum.Enum):
    ALL = enum.auto()
    NEW = enum.auto()
    FILED = enum.auto()
    """The digest: the spam that was filed since the user last looked."""
    UNSURE = enum.auto()
    SPAM = enum.auto()
    HAM = enum.auto()
    LABELLED = enum.auto()
    REVIEW = enum.auto()
    DOUBTED = enum.auto()
    RESCUED = enum.auto()
    BORDERLINE = enum.auto()
    TO_SORT = enum.auto()
    """The batches that ask about categories."""

    @property
    def has_batches(self) -> bool:
        return self in (View.REVIEW, View.TO_SORT)


class Order(NamedTuple):
    key: str
    """One of the keys of `Query.sort`, or empty if the view ranks its messages itself."""
    descending: bool = False


class Query(NamedTuple):
    view: View = View.ALL
    place: Place = Place()
    text: str = ""
    origin: SenderSet | None = None
    category: int | None = None
    rule: Rule | None = None
    conversation: int | None = None
    """The number of a message whose whole conversation is shown."""
    group: OfferedGroup | None = None
    space_search: str | None = None
    """The search with which the Space page has opened this list."""
    sort: str = ""
    """verdict, score, category, sender, subject, date, size, marked or source; empty for the view's own order."""
    descending: bool = False
    skipped: frozenset[int] = frozenset()
    """Messages that Review offers again only when it has no others."""

    @property
    def order(self) -> Order:
        """The order of the rows: the one that was asked for, or else the view's own, which is mostly newest first."""
        if self.conversation is not None:
            return Order("date")
        if self.view in (View.BORDERLINE, View.FILED):
            return Order("")
        if self.sort:
            return Order(self.sort, self.descending)
        if self.space_search is not None:
            return Order("size", descending=True)
        if self.view.has_batches or self.view is View.DOUBTED:
            return Order("")
        return Order("marked" if self.view is View.LABELLED else "date", descending=True)

    @property
    def is_detour(self) -> bool:
        """Whether it narrows the mail in a way that the sidebar does not offer."""
        is_narrowed = bool(self.origin or self.rule or self.group) or self.conversation is not None
        return is_narrowed or self.view is View.RESCUED or self.space_search is not None


class Selection(NamedTuple):
    numbers: Ints
    groups: Mapping[int, OfferedGroup] = MappingProxyType({})
    """In Review: the group that a message stands for, by that message's number."""
    unsearched: int = 0
    """How many messages the search could not judge yet, since their attached files were still waiting."""
    remarks: Sequence[str] = ()
    """What the search may have missed for good."""


def members(snapshot: Snapshot, view: View) -> Bools:
    """Find the rows that belong to a view. For Review, they are those that it chooses among."""
    labelled = snapshot.labels != UNLABELLED
    found: Bools
    if view is View.DOUBTED:
        found = snapshot.doubted
    elif view is View.BORDERLINE:
        found = ~labelled & (snapshot.verdicts == SPAM)
    elif view is View.RESCUED:
        found = snapshot.rescued
    elif view is View.LABELLED:
        found = labelled
    elif view is View.REVIEW:
        found = ~labelled | snapshot.doubted
    elif view is View.TO_SORT:
        found = (snapshot.categories == NO_CATEGORY) & (snapshot.verdicts != SPAM)
    elif view is View.NEW:
        found = snapshot.catalog.is_new
    elif view is View.FILED:
        found = snapshot.in_digest & (snapshot.labels != HAM)
    elif view is View.ALL:
        found = np.ones(len(labelled), np.bool_)
    else:
        found = snapshot.verdicts == {View.UNSURE: UNSURE, View.SPAM: SPAM, View.HAM: HAM}[view]
    return found


def view_counts(snapshot: Snapshot) -> dict[View, int]:
    counts = {view: int(np.count_nonzero(members(snapshot, view))) for view in View}
    return counts | {view: min(counts[view], review.BATCH) for view in (View.REVIEW, View.TO_SORT)}


def select(library: Library, snapshot: Snapshot, query: Query, task: Task | None = None) -> Ints:
    """Get the numbers of the messages to show, each once and in order."""
    return selection(library, snapshot, query, task).numbers


def selection(library: Library, snapshot: Snapshot, query: Query, task: Task | None = None) -> Selection:
    """Choose the messages to show, together with any groups that they stand for."""
    catalog, groups, task = snapshot.catalog, {}, task or Task()
    chosen = members(snapshot, query.view).copy()
    if query.place != Place():
        chosen &= catalog.with_copy_among(catalog.copies_where(query.place.holds))
    if query.rule:
        chosen &= snapshot.applied.decided_by(query.rule)
    if query.origin:
        chosen &= catalog.as_mask(rows_from(catalog, query.origin))
    if query.group:
        chosen &= np.isin(catalog.numbers, query.group.group.members)
    if query.category is not None:
        chosen &= snapshot.categories == query.category
    if query.conversation is not None:
        chosen &= np.isin(catalog.numbers, conversation_of(library, query.conversation))
    # This is counted first, since files are being indexed meanwhile.
    unsearched = int(np.count_nonzero(chosen & unsearched_rows(library, snapshot, query.text, task)))
    chosen &= matching(library, snapshot, query.text, task)
    rows = catalog.source_order[chosen[catalog.source_order]]
    if query.view is View.REVIEW:
        batch = review_batch(library, snapshot, chosen, query.skipped)
        rows = catalog.rows_of(np.array(list(batch), np.int64))
        groups = {number: group for number, group in batch.items() if group}
    elif query.view is View.TO_SORT:
        rows = category_batch(snapshot, chosen, query.skipped)
    elif query.view is View.BORDERLINE:
        rows = rows[np.argsort(snapshot.scores.log_odds[rows], kind="stable")]
    elif query.view is View.FILED:
        rows = rows[np.argsort(_certainty_of_spam(snapshot)[rows], kind="stable")]
    elif query.view is View.DOUBTED:
        rows = rows[np.argsort(-snapshot.scores.disagreement(snapshot.labels)[rows], kind="stable")]
    rows = _in_order(library, snapshot, rows, query.order)
    return Selection(catalog.numbers[rows], groups, unsearched, remarks_on_unreadable(library, snapshot, query.text))


def conversation_of(library: Library, number: int) -> Ints:
    """Find the messages that are linked to this one by In-Reply-To and References, through any others."""
    numbers, keys = library.index.thread_keys()
    linked = numbers == number
    for _ in range(_LONGEST_CHAIN):
        known = keys[linked]
        wider = linked | np.isin(keys, known[known != 0]).any(axis=1)
        if (wider == linked).all():
            break
        linked = wider
    return np.extract(linked, numbers)


def conversations(library: Library) -> dict[int, int]:
    """Link all mail at once as `conversation_of` does. Messages of one conversation map to the same key."""
    numbers, all_keys = library.index.thread_keys()
    leaders: dict[int, int] = {}

    def leader_of(key: int) -> int:
        while (above := leaders.get(key, key)) != key:
            leaders[key] = leaders.get(above, above)  # this keeps the chains short
            key = above
        return key

    own_keys: dict[int, int] = {}
    for number, keys in zip(numbers.tolist(), all_keys.tolist(), strict=True):
        for key in filter(None, keys):
            leaders[leader_of(own_keys.setdefault(number, key))] = leader_of(key)
    return {number: leader_of(key) for number, key in own_keys.items()}


def _certainty_of_spam(snapshot: Snapshot) -> Floats:
    """Give each row the log-odds of its score, or an infinite value where the user has decided it."""
    decided = np.where(snapshot.verdicts == SPAM, np.inf, -np.inf)
    is_decided = np.isin(snapshot.decisions.reasons, BY_THE_USER)
    return np.where(is_decided, decided, np.nan_to_num(snapshot.scores.log_odds))


def _in_order(library: Library, snapshot: Snapshot, rows: Ints, order: Order) -> Ints:
    """Sort rows. Mail without a credible date comes last in either order of dates, and equal dates stay as they are."""
    if order.key == "date":
        dates = snapshot.catalog.credible_dates[rows]
        return rows[np.lexsort((-dates if order.descending else dates, dates == NO_DATE))]
    if order.key not in ("", "source"):
        rows = rows[np.argsort(_sort_keys(library, snapshot, order.key)[rows], kind="stable")]
    return rows[::-1] if order.descending else rows


def _sort_keys(library: Library, snapshot: Snapshot, column: str) -> Floats | Ints:
    catalog = snapshot.catalog
    if column == "size":
        return catalog.sizes
    if column == "category":
        numbers = np.array([*snapshot.definitions.categories, NO_CATEGORY], np.int64)
        order = np.argsort(numbers)
        return order[np.searchsorted(numbers, snapshot.categories, sorter=order)]
    if column == "score":
        return np.nan_to_num(snapshot.scores.log_odds)
    if column == "verdict":
        by_verdict: Floats = np.take([0, 4, 2], snapshot.verdicts) + np.nan_to_num(snapshot.probabilities)
        return by_verdict
    ranks = np.zeros(len(catalog) + 1, np.int64)
    if column == "marked":
        rows = catalog.rows_with(library.labels.ids_as_marked())
    else:
        rows = catalog.rows_of(library.index.numbers_by(column))
    ranks[rows] = 1 + np.arange(len(rows))
    return ranks[:-1]
