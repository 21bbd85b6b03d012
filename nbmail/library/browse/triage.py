"""Choose the next messages to ask about, for spam and for categories."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from nbmail.engine import review
from nbmail.engine.arrays import UNLABELLED, Bools, Ints
from nbmail.engine.estimate import SKIPS_ALLOWED
from nbmail.engine.groups import Group, Tie
from nbmail.errors import NbmailError
from nbmail.library import heap
from nbmail.library.browse.chunks import StoredTokens
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.definitions import NO_CATEGORY
from nbmail.library.library import Library
from nbmail.library.typed_ids import number_named
from nbmail.store import review_notes
from nbmail.wording import tr


class OfferedGroup(NamedTuple):
    """A group together with the name that the user is shown."""

    group: Group
    """The group, with messages' numbers as its members."""
    name: str
    """The list's id, the sender's address or the shown message's subject."""

    @property
    def size(self) -> int:
        return len(self.group.members)

    @property
    def title(self) -> str:
        return {
            Tie.LIST: tr("{count:,} posts on the list {name}", count=self.size, name=self.name),
            Tie.SENDER: tr("{count:,} messages from {name}", count=self.size, name=self.name),
            Tie.WORDING: tr("{count:,} messages with nearly the same text", count=self.size),
        }[self.group.tie]


def review_batch(
    library: Library, snapshot: Snapshot, among: Bools, skipped: Collection[int]
) -> dict[int, OfferedGroup | None]:
    """Choose the numbers that Review asks about next, each with its group. The `skipped` come last."""
    catalog = snapshot.catalog
    rows = snapshot.shuffled[(among & (snapshot.labels == UNLABELLED))[snapshot.shuffled]]
    is_fresh = ~np.isin(catalog.numbers, list(skipped))
    if snapshot.estimate.awaits_draws and is_fresh[rows].any():
        # The triage cannot end without the random draws that were skipped.
        is_fresh[rows[SKIPS_ALLOWED : is_fresh[rows].argmax()]] = True
    is_open = among & is_fresh if is_fresh[rows].any() or (is_fresh & snapshot.doubted).any() else among
    tokens = StoredTokens(library, catalog, library.model)
    heap.trim()  # comparing the candidates takes large blocks, which do not fit into the heap's gaps
    questions = review.next_batch(snapshot.mailbox, is_open, snapshot.estimate.next_draws, tokens.of_rows)
    return {
        int(catalog.numbers[row]): group and _offered(library, group._replace(members=catalog.numbers[group.members]))
        for row, group in questions
    }


def remember_offer(library: Library, numbers: Ints, groups: Mapping[int, OfferedGroup]) -> None:
    """Store a batch's groups, so that a later command answers for exactly the messages that were offered."""
    offered = {number: groups[number].group if number in groups else None for number in numbers.tolist()}
    review_notes.note_groups(library.index, offered)


def group_offered_with(library: Library, name: str) -> OfferedGroup:
    """Find the stored group of the message whose id starts with `name`. Raises if there is none."""
    group = review_notes.offered_group(library.index, number_named(library, name))
    if offered := group and _offered(library, group):
        return offered
    raise NbmailError(tr("Review has offered no group with {name}.", name=name))


def _offered(library: Library, group: Group) -> OfferedGroup | None:
    for shown in library.index.summaries([int(group.members[0])]).values():
        names = {Tie.LIST: shown.envelope.list_id, Tie.SENDER: shown.sender, Tie.WORDING: shown.subject}
        return OfferedGroup(group, names[group.tie])
    return None  # the message has just left its source


def category_batch(snapshot: Snapshot, among: Bools, skipped: Collection[int]) -> Ints:
    """Choose the rows whose categories would teach most: one each from the senders and lists with most mail to sort."""
    catalog = snapshot.catalog
    rows = catalog.shuffled[among[catalog.shuffled]]
    origins = np.where(
        catalog.lists == catalog.list_ids.get(""), catalog.senders, len(catalog.addresses) + catalog.lists
    )
    # A skip says that a sender's mail belongs in no category, and each answer makes the next from there worth less.
    passed = catalog.rows_of(np.array(list(skipped), np.int64))
    is_fresh = ~np.isin(origins[rows], origins[passed[passed >= 0]])
    rows = rows[is_fresh] if is_fresh.any() else rows
    size = len(catalog.addresses) + len(catalog.list_ids)
    answered = np.bincount(origins[snapshot.applied.assigned != NO_CATEGORY], minlength=size)
    worths = np.bincount(origins[rows], minlength=size) / (1 + answered) ** 2
    _, firsts = np.unique(origins[rows], return_index=True)
    best = firsts[np.argsort(-worths[origins[rows[firsts]]], kind="stable")][: review.BATCH]
    return np.append(rows[best], np.delete(rows, best)[: review.BATCH - len(best)])
