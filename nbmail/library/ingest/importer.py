"""Add, refresh and remove sources."""

import contextlib
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.library.ingest import batch_jobs
from nbmail.library.ingest.worker_pool import batched, in_workers
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.sources import takeout
from nbmail.sources.archive import cache_for
from nbmail.sources.discover import Discovery
from nbmail.sources.found import Findings, LeftOut, MailFile
from nbmail.store import index_writer
from nbmail.store.index_writer import CopyRow, FileEnd, SourceWriter
from nbmail.wording import sentences, tr_count


@dataclass
class Report:
    copies: int = 0
    new: int = 0
    gone: int = 0
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def summary(self) -> str:
        """Say in whole sentences what was found."""
        copies, left_out = self.copies, self.left_out
        if self.new == copies:
            found = tr_count("{count} message.", "{count} messages.", copies)
        else:
            found = tr_count("{count} message, {new:,} new.", "{count} messages, {new:,} new.", copies, new=self.new)
        others = [
            (self.gone, tr_count("{count} is no longer there.", "{count} are no longer there.", self.gone)),
            (
                count := left_out[LeftOut.DELETED],
                tr_count(
                    "{count} is left out as deleted by the mail client.",
                    "{count} are left out as deleted by the mail client.",
                    count,
                ),
            ),
            (
                count := left_out[LeftOut.BANNER],
                tr_count(
                    "{count} banner above a first message is left out.",
                    "{count} banners above first messages are left out.",
                    count,
                ),
            ),
            (
                count := left_out[LeftOut.BOOKKEEPING],
                tr_count(
                    "{count} of a mail server's bookkeeping entries is left out.",
                    "{count} of a mail server's bookkeeping entries are left out.",
                    count,
                ),
            ),
        ]
        return sentences(found, *(sentence for count, sentence in others if count))


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path.expanduser()))


def as_source(path: Path) -> Path:
    return takeout.parts_of(real_path(path))[0]


@rebuilds_if_damaged
def add(library: Library, paths: Sequence[Path], task: Task) -> Report:
    """Index what is new at each path. One that fails is reported, and stops none of the others."""
    report = Report()
    with library.lock("import", task):
        given = library.sources()
        for path in dict.fromkeys(path if path in given else as_source(path) for path in paths):
            known = library.sources()
            holder = next((source for source in known if source in path.parents), None)
            if holder and path not in known:
                _scan(library, holder, task, report)
                if _is_indexed(library, path):
                    continue
            _scan(library, path, task, report)
            if path in library.sources():
                _absorb_sources_inside(library, path)
        _drop_unused_caches(library)
    return report


def refresh(library: Library, task: Task) -> Report:
    return add(library, library.sources(), task)


@rebuilds_if_damaged
def remove(library: Library, path: Path, task: Task) -> None:
    """Forget a source. Its files and its messages' labels are not touched."""
    source = path if path in library.sources() else as_source(path)
    if source not in library.sources():
        raise NbmailError(f"{path} is not an added source.")
    with library.lock("import", task):
        _forget(library, source)
        _drop_unused_caches(library)


def read_unindexed(library: Library, task: Task) -> None:
    """Read the sources of which the index knows nothing, as after an upgrade."""
    indexed = library.index.source_states()
    if missing := [source for source in library.sources() if source not in indexed]:
        add(library, missing, task)


def rebuild(library: Library, task: Task) -> Report:
    with library.lock("import", task):
        library.index.discard()
    return refresh(library, task)


def _forget(library: Library, source: Path) -> None:
    index_writer.remove_source(library.index, source)
    library.choices.remove_source(source)


def _is_indexed(library: Library, path: Path, source: Path | None = None) -> bool:
    return any(library.index.has_files_at(place, source) for place in (path, cache_for(path, library.unpacked)))


def _absorb_sources_inside(library: Library, holder: Path) -> None:
    """Otherwise their mail would be listed twice."""
    for source in library.sources():
        if holder in source.parents and _is_indexed(library, source, holder):
            _forget(library, source)


def _drop_unused_caches(library: Library) -> None:
    for cache in library.unpacked.glob("*"):
        if not library.index.has_files_at(cache):
            shutil.rmtree(cache, ignore_errors=True)


def _scan(library: Library, source: Path, task: Task, report: Report) -> None:
    findings, model = Findings(), library.model
    was_known = source in library.sources()
    writer = SourceWriter(library.index, source, model.key)
    before = writer.copy_count()
    files = Discovery(library.unpacked, findings, task.check).mail_files(source)
    scan = _Scan(source, writer, findings, task)
    parse, rescue = partial(batch_jobs.parse, model.name), partial(batch_jobs.parse_one_by_one, model.name)
    remembered = was_known
    with contextlib.closing(in_workers(parse, scan.jobs(files), task, rescue)) as results:
        for (batch, new), parsed in results:
            if not remembered:
                library.choices.add_sources(source)
                remembered = True
            copies = [item for item in batch if isinstance(item, CopyRow)]
            writer.write(copies, new, parsed, [item for item in batch if isinstance(item, FileEnd)])
    writer.finish(findings.unreadable, findings.problems)
    after = writer.copy_count()
    if not was_known:
        if findings.problems and not after:
            _forget(library, source)
        else:
            library.choices.add_sources(source)
    new_copies = min(max(writer.new_messages, after - before), after)
    report.copies += after
    report.new += new_copies
    report.gone += max(before + new_copies - after, 0)
    report.left_out += findings.left_out
    report.notes += findings.notes
    report.problems += findings.problems


_Item = tuple[CopyRow | FileEnd, batch_jobs.Raw | None]


class _Scan:
    """Reads a source's changed files, and picks out the messages that are not yet known."""

    def __init__(self, source: Path, writer: SourceWriter, findings: Findings, task: Task) -> None:
        self._source, self._writer, self._findings, self._task = source, writer, findings, task
        self._activity = f"Reading {source.name}"
        self._seen = 0

    def jobs(
        self, files: Iterable[MailFile]
    ) -> Iterator[tuple[tuple[list[CopyRow | FileEnd], list[bytes]], list[batch_jobs.Raw], int]]:
        for batch in batched(self._items(files), lambda item: len(item[1].data) if item[1] else 0):
            raws = [raw for _, raw in batch if raw]
            yield (
                ([row for row, _ in batch], [raw.checksum for raw in raws]),
                raws,
                sum(len(raw.data) for raw in raws),
            )

    def _items(self, files: Iterable[MailFile]) -> Iterator[_Item]:
        self._task.report(self._activity)
        try:
            for file in files:
                left_out = self._writer.visit(file.path, file.stamp)
                if left_out is None:
                    yield from self._read(file)
                else:
                    self._findings.left_out.update({LeftOut(code): count for code, count in left_out.items()})
        except NbmailError as error:
            # Nothing is known about any of it, so nothing counts as gone.
            self._findings.failed("", error)

    def _read(self, file: MailFile) -> Iterator[_Item]:
        earlier, count = self._findings.left_out.copy(), 0
        try:
            for count, found in enumerate(file.messages(), 1):
                location = found.location
                raw = None if self._writer.knows(location.checksum) else batch_jobs.Raw.at(location, found.raw)
                yield CopyRow(file.path, count - 1, *location[1:], found.folders, found.flags), raw
                self._seen += 1
                if self._seen % 100 == 0:
                    done = (location.offset, max(file.size, location.offset)) if count > 1 else (0, 0)
                    self._task.report(f"{self._activity}: {self._seen:,} messages", *done)
        except NbmailError as error:
            self._findings.failed(file.path, error)
        else:
            yield (
                FileEnd(
                    file.path,
                    count,
                    file.stamp,
                    {str(code): count for code, count in (self._findings.left_out - earlier).items()},
                ),
                None,
            )
