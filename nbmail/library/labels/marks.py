"""Set, remove, undo, back up and restore labels."""

import contextlib
import logging
import marshal
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nbmail.engine.arrays import Ints
from nbmail.errors import NbmailError, failing_as
from nbmail.library.browse.catalog import Catalog, number_named
from nbmail.library.ingest import batch_jobs
from nbmail.library.ingest.message_bytes import MessageFetcher, read_unlisted
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import LabelsDamaged, Library
from nbmail.library.task import Task
from nbmail.library.write_guard import writable_place
from nbmail.mail.text import one_line
from nbmail.store import backups
from nbmail.store.labels import History, KeptMessage, Mark, Step
from nbmail.wording import counted

__all__ = ["COMMAND", "WINDOW", "History", "Step", "Target"]

WINDOW, COMMAND = "window", "command"
"""Each has its own undo history, so that Ctrl+Z never takes back what a script did."""


class Target(NamedTuple):
    number: int
    id: bytes
    label: str | None


def targets(catalog: Catalog, numbers: Ints, label: str | None) -> list[Target]:
    """Those of the messages that are still listed."""
    rows = catalog.rows_of(numbers).tolist()
    return [
        Target(number, catalog.ids[row], label) for number, row in zip(numbers.tolist(), rows, strict=True) if row >= 0
    ]


def targets_named(library: Library, names: Iterable[str], label: str | None) -> list[Target]:
    """Find the listed messages whose ids start with these names. Raises unless each fits exactly one."""
    numbers = list(dict.fromkeys(number_named(library, name) for name in names))
    summaries = library.index.summaries(numbers)
    return [Target(number, summaries[number].id, label) for number in numbers]


def describe(count: int, label: str | None) -> str:
    messages = counted(count, "message")
    return f"Mark {messages} as {label}" if label else f"Remove the label from {messages}"


def mark(
    library: Library,
    targets: Sequence[Target],
    description: str,
    origin: str,
    task: Task,
    overruled: Container[bytes] = (),
) -> Step:
    """Label listed messages: all of them, or none if one cannot be read or the task is cancelled.

    `overruled` may grow meanwhile, with messages whose later marks must stand.
    """
    already_kept = library.labels.with_kept_messages([target.id for target in targets])
    labels = {target.id: target.label for target in targets if target.label and target.id not in already_kept}
    fetcher = MessageFetcher(library, task)

    def raws() -> Iterator[batch_jobs.Raw]:
        for done, target in enumerate(target for target in targets if target.id in labels):
            if done % 50 == 49:
                task.report("Marking", done, len(labels))
            yield fetcher.raw(target.number)

    def marks() -> Iterator[Mark]:
        yield from (Mark(target.id, target.label) for target in targets if target.id not in labels)
        yield from (Mark(kept.id, labels[kept.id], kept) for kept in _kept_messages_of(raws(), task))

    return _apply(library, marks(), description, origin, task, overruled)[0]


def train(library: Library, paths: Sequence[Path], label: str | None, task: Task) -> tuple[Step, int]:
    """Label every message at these paths, or none of them. Also returns how many there were."""
    names = one_line(", ".join(path.name for path in paths[:3]) + "…" * (len(paths) > 3))
    description = f"Mark {names} as {label}" if label else f"Remove the labels of {names}"
    with contextlib.closing(read_unlisted(library, paths, task)) as raws:
        marks = (Mark(kept.id, label, kept) for kept in _kept_messages_of(raws, task))
        return _apply(library, marks, description, COMMAND, task)


def count(library: Library) -> int:
    return library.labels.count()


def confirm(library: Library, targets: Sequence[Target]) -> None:
    """Note that the user has set these labels a second time, so that they are no longer doubted."""
    library.labels.confirm({target.id: target.label for target in targets})


def undo(library: Library, history: History, redo: bool = False) -> Step | None:
    return library.labels.undo(history, redo)


def next_steps(library: Library, history: History) -> tuple[str, str]:
    """Say what undo and redo would do; empty where there is nothing."""
    return library.labels.next_undo(history), library.labels.next_undo(history, redo=True)


class WindowHistory:
    """The marks that one window can undo: its own, and those that were made before it opened."""

    def __init__(self, library: Library) -> None:
        self._own: set[int | None] = set()
        self._inherited_up_to = 0
        with contextlib.suppress(NbmailError):  # the window meets it again, and says so
            self._inherited_up_to = library.labels.last_step_number()
        self.steps = History(WINDOW, lambda number: number <= self._inherited_up_to or number in self._own)

    def add(self, step: Step) -> None:
        self._own.add(step.number)


def back_up(library: Library, target: Path, overwrite: bool) -> int:
    target = writable_place(library, target)
    if target.exists() and not overwrite:
        raise NbmailError(f"{target} already exists; --force replaces it.")
    backups.back_up(library.labels, target)
    return library.labels.count()


def keep_safe(library: Library, now: bool = False) -> None:
    """The automatic backup. The labels are saved already, so its failure fails nothing else."""
    try:
        if now:
            library.labels.expire_history()
        backups.back_up_if_due(library.labels, now)
    except LabelsDamaged:
        raise
    except NbmailError:
        logging.getLogger(__name__).warning("No automatic backup was made", exc_info=True)


def automatic_backups(library: Library) -> list[Path]:
    return library.labels.backups()


def restore(library: Library, source: Path | None, origin: str) -> tuple[Step, int]:
    """From the newest automatic backup that is whole, unless a file is given. Also returns how many labels it held."""
    failure = NbmailError("There is no automatic backup yet.")
    for candidate in [source] if source else automatic_backups(library):
        try:
            return backups.restore(library.labels, candidate, origin)
        except backups.BadBackup as error:
            failure = error
    raise failure


def reset(library: Library, task: Task) -> None:
    """The models go too, since they were made from the labels' words."""
    backups.reset(library.labels)
    for name, store in library.model_stores.items():
        with library.lock(f"model-{name}", task):
            store.discard()


def _kept_messages_of(raws: Iterable[batch_jobs.Raw], task: Task) -> Iterator[KeptMessage]:
    for _, kept_messages in map_batches(batch_jobs.make_kept_messages, raws, lambda raw: len(raw.data) // 4, task):
        yield from kept_messages


def _apply(
    library: Library, marks: Iterable[Mark], description: str, origin: str, task: Task, overruled: Container[bytes] = ()
) -> tuple[Step, int]:
    """The marks wait in a file until all are ready, so that the store is locked only briefly."""
    with contextlib.ExitStack() as stack, failing_as("write in", library.home):
        spool = stack.enter_context(tempfile.SpooledTemporaryFile(8 << 20, dir=str(library.home)))
        sizes = [spool.write(marshal.dumps((key, label, kept and tuple(kept)))) for key, label, kept in marks]
        spool.seek(0)

        def spooled() -> Iterator[Mark]:
            for size in sizes:
                task.check()
                key, label, kept = marshal.loads(spool.read(size))
                if key not in overruled:
                    yield Mark(key, label, kept and KeptMessage(*kept))

        return library.labels.apply(spooled(), description, origin), len(sizes)
