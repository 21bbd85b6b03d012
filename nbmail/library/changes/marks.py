"""Describe changes that set, remove or confirm labels."""

from __future__ import annotations

import contextlib
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nbmail.engine.arrays import NAMES, Ints
from nbmail.engine.groups import Group
from nbmail.library.changes.commit import Change, Draft, Stale
from nbmail.library.ingest import batch_jobs
from nbmail.library.ingest.message_bytes import MessageFetcher, read_unlisted
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.library.typed_ids import number_named
from nbmail.mail.text import one_line
from nbmail.store import review_notes
from nbmail.store.label_forms import Basis, answer_in, teaches
from nbmail.store.labels import KeptMessage
from nbmail.store.steps import Action, Verb
from nbmail.wording import tr

if TYPE_CHECKING:
    from nbmail.library.catalog import Catalog


class Target(NamedTuple):
    number: int
    id: bytes
    label: str | None
    """In its stored form."""


def targets(catalog: Catalog, numbers: Ints, label: str | None) -> list[Target]:
    """Pair these messages with a label, leaving out those that are no longer listed."""
    rows = catalog.rows_of(numbers).tolist()
    return [
        Target(number, catalog.ids[row], label) for number, row in zip(numbers.tolist(), rows, strict=True) if row >= 0
    ]


def targets_named(library: Library, names: Iterable[str], label: str | None) -> list[Target]:
    """Find the listed messages whose ids start with these names. Raises unless each fits exactly one."""
    numbers = list(dict.fromkeys(number_named(library, name) for name in names))
    summaries = library.index.summaries(numbers)
    return [Target(number, summaries[number].id, label) for number in numbers]


def with_offered_groups(library: Library, shown: Sequence[Target]) -> list[Target]:
    """Add the other members of the groups that `nbmail review` has offered with these messages."""
    found = {target.number: target for target in shown}
    for target in shown:
        if group := review_notes.offered_group(library.index, target.number):
            briefs = library.index.briefs(group.members.tolist())
            stored = library.labels.stored_labels([brief.id for brief in briefs.values()])
            members = [
                Target(number, brief.id, target.label)
                for number, brief in briefs.items()
                if stored.get(brief.id) not in NAMES
            ]
            found = {member.number: member for member in as_members(members, group)} | found
    return list(found.values())


def as_members(targets: Iterable[Target], group: Group) -> list[Target]:
    """Turn an answer into the labels of a group's members. Only the message that was shown gets a label of its own."""
    shown, teachers = int(group.members[0]), set(group.teachers.tolist())
    return [
        target._replace(label=(Basis.SAMPLE if target.number in teachers else Basis.GROUP).of(target.label))
        if target.label and target.number != shown
        else target
        for target in targets
    ]


def marking(
    targets: Sequence[Target],
    overruled: Container[bytes] = (),
    confirmed: Sequence[Target] = (),
    action: Action | None = None,
) -> Change:
    """Label listed messages, except those in `overruled`, which may grow until the change is saved.

    Each of the `confirmed` labels that is set already stops being doubted.
    """

    def edit(draft: Draft) -> Action:
        draft.labels = {target.id: target.label for target in targets if target.id not in overruled}
        if confirmed:
            draft.confirmed = {target.id: target.label for target in confirmed}
            draft.stale = Stale.VERDICTS
        return action or Action(Verb.MARK, answer_in(targets[0].label) if targets else None, len(targets))

    teaching = [target for target in targets if teaches(target.label)]
    return Change(edit, lambda library, task: missing_kept_messages(library, teaching, task))


class UnlistedMail:
    """Reads the messages at some paths for a change, without adding them. Afterwards, `ids` has one for each copy."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths, self.ids = paths, list[bytes]()

    def read(self, library: Library, task: Task) -> Iterator[KeptMessage]:
        with contextlib.closing(read_unlisted(library, self.paths, task)) as found:
            for kept in kept_messages_of((raw for _, raw in found), task):
                self.ids.append(kept.id)
                yield kept


def training(mail: UnlistedMail, label: str | None) -> Change:
    """Label every message of this mail, or remove the labels with None."""

    def edit(draft: Draft) -> Action:
        draft.labels = dict.fromkeys(mail.ids, label)
        names = ", ".join(path.name for path in mail.paths[:3]) + "…" * (len(mail.paths) > 3)
        return Action(Verb.TRAIN, label, name=one_line(names))

    return Change(edit, lambda library, task: (kept for kept in mail.read(library, task) if label))


def count(library: Library) -> int:
    return library.labels.count()


def missing_kept_messages(library: Library, targets: Sequence[Target], task: Task) -> Iterator[KeptMessage]:
    """Read those of these listed messages that the store does not keep yet."""
    already_kept = library.labels.with_kept_messages([target.id for target in targets])
    missing, fetcher = [target for target in targets if target.id not in already_kept], MessageFetcher(library, task)

    def raws() -> Iterator[batch_jobs.Raw]:
        for done, target in enumerate(missing):
            if done % 50 == 49:
                task.report(tr("Marking"), done, len(missing))
            yield fetcher.raw(target.number)

    return kept_messages_of(raws(), task)


def kept_messages_of(raws: Iterable[batch_jobs.Raw], task: Task) -> Iterator[KeptMessage]:
    for _, kept_messages in map_batches(batch_jobs.make_kept_messages, raws, lambda raw: len(raw.data) // 4, task):
        yield from kept_messages
