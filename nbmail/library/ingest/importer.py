"""Add, refresh and remove sources."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from nbmail.errors import NbmailError
from nbmail.library.ingest import batch_jobs
from nbmail.library.ingest.report import Report
from nbmail.library.ingest.scan import Scan
from nbmail.library.ingest.worker_pool import in_workers
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.sources import takeout
from nbmail.sources.archive import cache_for
from nbmail.sources.discover import Discovery
from nbmail.sources.found import Findings
from nbmail.store import index_writer, search_writer
from nbmail.store.index_writer import KnownMessages, SourceWriter
from nbmail.wording import tr

__all__ = ["Report"]

Result = TypeVar("Result")

_MOST_BATCHES_PER_COMMIT = 6
"""Each commit rewrites most pages of the index of ids. This many take under a second, all that a kill loses."""


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path.expanduser()))


def as_source(path: Path) -> Path:
    """Find the path under which a source is listed: its real one, and for a Takeout that of the first part."""
    return takeout.parts_of(real_path(path))[0]


@rebuilds_if_damaged
def add(library: Library, paths: Sequence[Path], task: Task, thorough: bool = False) -> Report:
    """Index what is new at each path. One that fails is reported, and stops none of the others.

    Of an mbox that has grown, only the end is read, unless `thorough` asks for every byte to be checked.
    """
    with library.lock("import", task):
        run = _Import(library, task, thorough)
        for path in dict.fromkeys(path if path in run.sources else as_source(path) for path in paths):
            run.add(path)
        _tidy(library)
    return run.report


def refresh(library: Library, task: Task, thorough: bool = False) -> Report:
    return add(library, library.sources(), task, thorough)


@rebuilds_if_damaged
def remove(library: Library, path: Path, task: Task) -> None:
    """Forget a source. Its files and its messages' labels are not touched."""
    source = next((one for one in (path, as_source(path)) if library.choices.has_source(one)), None)
    if not source:
        raise NbmailError(tr("{path} is not an added source.", path=path))
    with library.lock("import", task):
        _forget(library, source)
        _tidy(library)


def read_unindexed(library: Library, task: Task) -> None:
    """Read the sources of which the index knows nothing, as after an upgrade."""
    indexed = library.index.source_states()
    if missing := [source for source in library.sources() if source not in indexed]:
        add(library, missing, task)


def rebuild(library: Library, task: Task) -> Report:
    """Make the index again from nothing."""
    with library.lock("import", task):
        library.index.discard()
    return refresh(library, task)


class _Import:
    """One run over some paths, under the import lock."""

    def __init__(self, library: Library, task: Task, thorough: bool) -> None:
        self._library, self._task, self._thorough = library, task, thorough
        self.sources = set(library.sources())
        self.report = Report()
        self._known = KnownMessages(library.index)
        self._scanned: set[Path] = set()

    def add(self, path: Path) -> None:
        holder = next((parent for parent in path.parents if parent in self.sources), None)
        if holder and path not in self.sources:
            self._scan(holder)
            if self._is_indexed(path):
                return
        self._scan(path)
        if path in self.sources and path.is_dir():
            # The sources inside it would be listed twice.
            for source in [source for source in self.sources if source != path and source.is_relative_to(path)]:
                if self._is_indexed(source, within=path):
                    _forget(self._library, source)
                    self.sources.remove(source)

    def _is_indexed(self, path: Path, within: Path | None = None) -> bool:
        places = path, cache_for(path, self._library.unpacked)
        return any(self._library.index.has_files_at(place, within) for place in places)

    def _scan(self, source: Path) -> None:
        if source in self._scanned:
            return
        self._scanned.add(source)
        library, task, findings, model = self._library, self._task, Findings(), self._library.model
        was_listed = source in self.sources
        writer = SourceWriter(library.index, source, model.key, self._known)
        before = writer.copy_count()
        files = Discovery(library.unpacked, findings, task.check).mail_files(source)
        jobs = Scan(source, writer, self._known, findings, task, self._thorough).jobs(files)
        given = model.name, search_writer.queue_folder(library.index)
        parse, rescue = partial(batch_jobs.parse, *given), partial(batch_jobs.parse_one_by_one, *given)
        with contextlib.closing(in_workers(parse, jobs, task, rescue)) as results:
            for group in _in_growing_groups(results):
                self._list(source)
                with library.index.writing():
                    for batch, parsed in group:
                        writer.write(batch, parsed)
        writer.finish(findings.unreadable, findings.problems)
        after = writer.copy_count()
        if was_listed or after or not findings.problems:
            self._list(source)
        else:
            _forget(library, source)
            self.sources.discard(source)
        self.report.add(before, after, writer.new_messages, findings)

    def _list(self, source: Path) -> None:
        if source not in self.sources:
            self._library.choices.add_sources(source)
            self.sources.add(source)


def _in_growing_groups(results: Iterator[Result]) -> Iterator[list[Result]]:
    """Group the batches for committing: one at a time at first, so that rows show at once, and later several."""
    for number in itertools.count():
        if not (group := list(itertools.islice(results, min(1 + number // 4, _MOST_BATCHES_PER_COMMIT)))):
            return
        yield group


def _forget(library: Library, source: Path) -> None:
    index_writer.remove_source(library.index, source)
    library.choices.remove_source(source)


def _tidy(library: Library) -> None:
    """Drop the messages that have no copy left, and the texts and unpacked archives that nothing uses."""
    index_writer.drop_orphans(library.index)
    search_writer.remove_unqueued_files(library.index)
    for cache in library.unpacked.glob("*"):
        if not library.index.has_files_at(cache):
            shutil.rmtree(cache, ignore_errors=True)
