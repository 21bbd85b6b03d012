"""Make one pass over one source, and record it in the index."""

import contextlib
import itertools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from nbmail.library import settings
from nbmail.library.ingest import batch_jobs, ledger, mirror_files
from nbmail.library.ingest.scan import Scan
from nbmail.library.ingest.worker_pool import CONVERSION_TIMEOUT, WorkerPool, in_workers
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.sources import discover
from nbmail.sources.files.watch import Watch
from nbmail.sources.ledger import Cause, Findings, LedgerEntry
from nbmail.sources.walking.walk import Walk
from nbmail.store import message_facts, search_writer
from nbmail.store.index_rows import FileStatus
from nbmail.store.index_writer import KnownMessages, SourceWriter

Result = TypeVar("Result")

_MOST_BATCHES_PER_COMMIT = 24
"""Commits are costly, as each rewrites most of the index of ids. A kill loses this many batches: a few seconds."""


class SourcePass(NamedTuple):
    """What the passes of one import over one source have found."""

    copies_before: int
    writer: SourceWriter
    new_messages: int
    findings: Findings
    omissions: list[LedgerEntry]
    watch: Watch
    digest: int
    """A checksum of the paths and stamps of the files that the last pass saw."""
    is_repeat: bool
    """Whether it saw the same files as the pass before it. If so, whatever keeps changing is not mail."""

    def needs_another(self) -> bool:
        return not self.is_repeat and self.watch.has_changed()


def read_source(
    library: Library,
    source: Path,
    earlier: SourcePass | None,
    known: KnownMessages,
    task: Task,
    thorough: bool,
    on_mail: Callable[[], object],
    only: Sequence[str] | None = None,
) -> SourcePass:
    """Index what has changed in a source, or in `only` these packs of a mirror.

    `earlier` is this import's last pass over it, if there was one.
    """
    # These workers last for the whole pass, since a folder may hold thousands of files to convert between others.
    model, converters = library.model, WorkerPool(task, CONVERSION_TIMEOUT)
    walk = Walk(library.unpacked, task.check, library.owns, converters.convert)
    writer = SourceWriter(library.index, source, model.key, known, only)
    before = earlier.copies_before if earlier else writer.copy_count()
    scan = Scan(source, writer, walk.findings, task, thorough)
    parse = partial(batch_jobs.parse, model.name, search_writer.queue_folder(library.index))
    if not os.path.isdir(source):  # so that an archive that is replaced, or a source that comes back, is noticed
        walk.watch.add(source)
    files = (
        mirror_files.mail_files(source, walk, only) if library.is_mirror(source) else discover.mail_files(source, walk)
    )
    results = in_workers(parse, scan.jobs(files), task, rescue=lambda raw: parse([raw], bodies=False))
    with converters, contextlib.closing(results):
        without_bytes = ((batch, [parsed for _, parsed in pieces]) for batch, pieces in results)
        for group in _in_growing_groups(without_bytes):
            on_mail()
            with library.index.writing():
                while group:  # each batch is freed once it is written
                    writer.write(*group.pop(0))
            if only is None:  # now, while the workers keep the other cores busy
                message_facts.pack(library.index)

    findings, was_skipped = walk.findings, writer.skipped_paths()
    drives = walk.watch.drives | _record_unplugged(library, writer.drives, walk)
    by_status = ledger.entries_by_status(library, findings)
    is_repeat = bool(earlier and earlier.digest == scan.digest)
    # If the source itself is missing, keep all of its mail: a Takeout's other parts are not under its path.
    unknown = [entry.path for entry in by_status[FileStatus.OMITTED]]
    with library.index.writing():  # so that the tally stays true, since a pass over some packs builds on it
        writer.finish(
            spared=[""] if str(source) in unknown and not os.path.exists(source) else unknown,
            has_changed=walk.watch.has_changed(),
        )
        writer.write_ledger(by_status, {code.value: count for code, count in findings.left_out.items()}, drives)
    if mended := was_skipped - findings.omissions.keys():  # should it fail again, the user is asked again
        library.change_entries(settings.SKIPPED, dict.fromkeys(mended))
    new = writer.new_messages + (earlier.new_messages if earlier else 0)
    return SourcePass(before, writer, new, findings, by_status[FileStatus.OMITTED], walk.watch, scan.digest, is_repeat)


def _record_unplugged(library: Library, earlier: dict[str, bool], walk: Walk) -> dict[str, bool]:
    """Record the drives whose mail has vanished as omissions, and return them, to be watched for next time."""
    unplugged = {}
    for path in walk.watch.unplugged(earlier):
        if library.index.has_files_at(Path(path)) or path in library.setting(settings.SKIPPED):
            walk.findings.omit(LedgerEntry(path, Cause.UNPLUGGED))
            unplugged[path] = earlier[path]
    return unplugged


def _in_growing_groups(results: Iterator[Result]) -> Iterator[list[Result]]:
    """Group the batches for committing: one at a time at first, so that rows show at once, and more as the ids grow."""
    for number in itertools.count():
        if not (group := list(itertools.islice(results, min(1 + math.isqrt(2 * number), _MOST_BATCHES_PER_COMMIT)))):
            return
        yield group
