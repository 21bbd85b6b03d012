"""Set, remove and confirm labels."""

import contextlib
import marshal
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nbmail.engine.arrays import NAMES, Ints
from nbmail.engine.groups import Group
from nbmail.errors import failing_as
from nbmail.library.browse.catalog import Catalog, number_named
from nbmail.library.ingest import batch_jobs
from nbmail.library.ingest.message_bytes import MessageFetcher, read_unlisted
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.labels.history import command_history
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.text import one_line
from nbmail.store import review_notes
from nbmail.store.label_forms import Basis, answer_in, teaches
from nbmail.store.labels import KeptMessage, Mark
from nbmail.store.steps import Action, History, Step, Verb
from nbmail.wording import tr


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


def mark(
    library: Library,
    targets: Sequence[Target],
    history: History,
    task: Task,
    overruled: Container[bytes] = (),
    action: Action | None = None,
) -> Step:
    """Label listed messages: all of them, or none if one cannot be read or the task is cancelled.

    `overruled` may grow meanwhile, with messages whose later marks must stand.
    """
    to_keep = [target for target in targets if teaches(target.label)]
    labels = {target.id: target.label for target in to_keep}

    def marks() -> Iterator[Mark]:
        yield from (Mark(kept.id, labels[kept.id], kept) for kept in missing_kept_messages(library, to_keep, task))
        yield from (Mark(target.id, target.label) for target in targets)

    action = action or Action(Verb.MARK, answer_in(targets[0].label) if targets else None, len(targets))
    return _apply(library, marks(), action, history, task, overruled)[0]


def train(library: Library, paths: Sequence[Path], label: str | None, task: Task) -> tuple[Step, int]:
    """Label every message at these paths, or none of them. Also returns how many there were."""
    names = one_line(", ".join(path.name for path in paths[:3]) + "…" * (len(paths) > 3))
    with contextlib.closing(read_unlisted(library, paths, task)) as found:
        marks = (Mark(kept.id, label, kept) for kept in kept_messages_of((raw for _, raw in found), task))
        return _apply(library, marks, Action(Verb.TRAIN, label, name=names), command_history(), task)


def count(library: Library) -> int:
    return library.labels.count()


def confirm(library: Library, targets: Sequence[Target]) -> None:
    """Note that the user has set these labels a second time, so that they are no longer doubted."""
    library.labels.confirm((target.id, target.label) for target in targets)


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


@contextlib.contextmanager
def spooled(library: Library, marks: Iterable[Mark], task: Task) -> Iterator[tuple[Iterator[Mark], int]]:
    """Let marks wait in a file until all are ready, so that the store is locked only briefly. Also counts them."""
    with contextlib.ExitStack() as stack, failing_as("write in", library.home):
        spool = stack.enter_context(tempfile.SpooledTemporaryFile(8 << 20, dir=str(library.home)))
        sizes = [spool.write(marshal.dumps((key, label, kept and tuple(kept)))) for key, label, kept in marks]
        spool.seek(0)

        def read_back() -> Iterator[Mark]:
            for size in sizes:
                task.check()
                key, label, kept = marshal.loads(spool.read(size))
                yield Mark(key, label, kept and KeptMessage(*kept))

        yield read_back(), len(sizes)


def _apply(
    library: Library,
    marks: Iterable[Mark],
    action: Action,
    history: History,
    task: Task,
    overruled: Container[bytes] = (),
) -> tuple[Step, int]:
    with spooled(library, marks, task) as (ready, count):
        return library.labels.apply((mark for mark in ready if mark.id not in overruled), action, history), count
