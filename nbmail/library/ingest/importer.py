"""Add, refresh and remove sources."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

from nbmail.errors import NbmailError
from nbmail.library import settings
from nbmail.library.ingest import ledger
from nbmail.library.ingest.acquainting import note_acquaintances
from nbmail.library.ingest.list_carriers import complete_allowed_lists
from nbmail.library.ingest.report import Report
from nbmail.library.ingest.source_pass import SourcePass, read_source
from nbmail.library.ingest.source_paths import as_source, real_path
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.sources.files.cache import remove_caches
from nbmail.sources.folders import takeout
from nbmail.sources.ledger import LedgerEntry
from nbmail.store import arrivals, forgetting, index_writer, message_facts, search_writer
from nbmail.store.index_writer import KnownMessages
from nbmail.wording import tr

__all__ = ["Report", "add", "as_source", "read_unindexed", "real_path", "rebuild", "refresh", "remove", "skip"]

MOST_PASSES = 5
"""How often a source is read if it keeps changing. One that never stops must not hold up the others."""


@rebuilds_if_damaged
def add(
    library: Library, paths: Sequence[Path], task: Task, thorough: bool = False, only: Sequence[str] | None = None
) -> Report:
    """Index what is new at each path. One that fails is reported, and stops none of the others.

    If an mbox has grown, only its new end is read, unless `thorough` asks for every byte to be checked.
    For a single mirror, `only` can give the paths of the packs that have changed since it was last added.
    """
    with library.lock("import", task):
        moved = _follow_moved_mirrors(library)
        paths = [*(path for path in paths if path not in moved), *moved.values()]
        can_read_part = only is not None and not moved and _is_wholly_indexed(library, paths[0])
        run = _Import(library, task, thorough, only if can_read_part else None)
        listed = {source: source for source in run.sources}  # on Windows, a path in another case finds this spelling
        for path in dict.fromkeys(path if path in listed else as_source(path) for path in paths):
            run.add(listed.get(path, path))
        report = run.finish()
        if report.is_settled:
            _tidy(library, task, run.only, run.suspects)
    return report


def _is_wholly_indexed(library: Library, mirror: Path) -> bool:
    """Tell whether the last pass over a mirror has read every pack, and has left nothing to clean up."""
    index = library.index
    is_complete = ledger.source_states(library, [mirror])[mirror].complete
    return is_complete and not (
        index.has_files_at(mirror / "packs", table="ledger") or forgetting.may_have_orphans(index)
    )


def _follow_moved_mirrors(library: Library) -> dict[Path, Path]:
    """List this data directory's mirrors in place of those of the one that it was copied or restored from.

    Return each new path by the old one. Read as plain files, the old packs would pass for single messages.
    """
    own = {mirror.parts[-3:]: mirror for mirror in map(library.mirror_of, library.setting(settings.ACCOUNTS))}
    moved = {}
    for source in library.sources():
        mirror = own.get(PureWindowsPath(source).parts[-3:])  # this splits the paths of either system
        if mirror and mirror != source:
            moved[source] = mirror
            library.choices.add_sources(mirror)
            _forget(library, source)
    return moved


def refresh(library: Library, task: Task, thorough: bool = False) -> Report:
    return add(library, library.sources(), task, thorough)


@rebuilds_if_damaged
def remove(library: Library, paths: Sequence[Path], task: Task) -> None:
    """Forget these sources, and erase their words. Their files and their messages' labels are not touched."""
    sources = [_added_source(library, path) for path in paths]
    with library.lock("import", task):
        if skipped := [entry for state in ledger.source_states(library, sources).values() for entry in state.skipped]:
            ledger.choose_to_skip(library, skipped, skip=False)
        forgetting.hasten_erasing(library.index)
        for source in sources:
            _forget(library, source)
        _tidy(library, task)


def _added_source(library: Library, path: Path) -> Path:
    for source in (path, as_source(path)):
        for listed in library.sources():
            if listed == source:
                return listed
    raise NbmailError(tr("{path} is not an added source.", path=path))


def skip(library: Library, entries: Sequence[LedgerEntry], task: Task, undo: bool = False) -> Report:
    """Record that the user goes on without these omissions, or take that back with `undo`. Then refresh."""
    ledger.choose_to_skip(library, entries, skip=not undo)
    return refresh(library, task)


def note_look(library: Library, seen_up_to: int) -> None:
    """Record that the user has seen the messages up to this number, so that they no longer count as new."""
    arrivals.note_look(library.index, seen_up_to)


def read_unindexed(library: Library, task: Task) -> None:
    """Read the sources that are not in the index yet, as happens after an upgrade."""
    indexed = library.index.source_passes()
    if missing := [source for source in library.sources() if source not in indexed]:
        add(library, missing, task)


def rebuild(library: Library, task: Task) -> Report:
    """Discard the index, and read every source again."""
    with library.lock("import", task):
        library.index.discard()
        remove_caches(library.unpacked, is_needed=lambda _: False)
    return refresh(library, task)


class _Import:
    """One import of some paths. The caller holds the import lock."""

    def __init__(self, library: Library, task: Task, thorough: bool, only: Sequence[str] | None) -> None:
        self._library, self._task, self._thorough, self.only = library, task, thorough, only
        self.sources = set(library.sources())
        self._known = KnownMessages(library.index, only)
        self.suspects = None if only is None else list(self._known.numbers.values())
        """The only messages that can lose a copy, or None if any can."""
        self._passes: dict[Path, SourcePass] = {}
        self._takeouts = {part: source for source in self.sources for part in takeout.parts_of(source)[1:]}

    def add(self, path: Path) -> None:
        """Read a path. If it lies in a source that lists its mail, read that source and add no second one."""
        holder = self._takeouts.get(path) or next((parent for parent in path.parents if parent in self.sources), None)
        if holder in self.sources and path not in self.sources:
            self._read_once(holder)
            if self._library.index.has_files_at(path):
                return
        self._read_once(path)
        if path in self.sources:
            self._forget_sources_in(path)

    def finish(self) -> Report:
        """Read the sources that changed during the import again, and report on the whole import.

        Mail that moved meanwhile may have been missed, so a message counts as gone only once no source is changing.
        """
        changed, passes_left = self._changed(), MOST_PASSES - 1
        while changed and passes_left:
            self._known, self.only, self.suspects = KnownMessages(self._library.index), None, None
            for source in changed:
                self._read(source, thorough=False)
            changed, passes_left = self._changed(), passes_left - 1
        report = Report(is_settled=not changed, watches={source: last.watch for source, last in self._passes.items()})
        for last in self._passes.values():
            last.writer.drop_missing(is_sure=not changed)
            report.add(last.copies_before, last.writer.copy_count(), last.new_messages, last.findings, last.omissions)
        if changed and forgetting.has_orphans(self._library.index):
            text = tr("{source} keeps changing, and some mail is missing; try again when it rests.", source=changed[0])
            report.problems.append(text)
        return report

    def _changed(self) -> list[Path]:
        return [source for source, last in self._passes.items() if source in self.sources and last.needs_another()]

    def _forget_sources_in(self, path: Path) -> None:
        """Forget the sources that lie inside this one, since their mail would be listed twice."""
        if path.is_dir():
            inner = [source for source in self.sources if source != path and source.is_relative_to(path)]
        else:
            inner = [part for part in takeout.parts_of(path)[1:] if part != path]
            self._takeouts.update(dict.fromkeys(inner, path))
        for source in inner:
            if source in self.sources and self._library.index.has_files_at(source, path):
                _forget(self._library, source)
                self.sources.remove(source)
                self._passes.pop(source, None)

    def _read_once(self, source: Path) -> None:
        """Read a source unless this import has already. A new one that gives only omissions is not listed."""
        if source in self._passes:
            return
        was_listed = source in self.sources
        last = self._read(source, self._thorough)
        if was_listed or last.writer.copy_count() or not last.omissions:
            self._add_to_list(source)
        else:
            _forget(self._library, source)
            self.sources.discard(source)

    def _read(self, source: Path, thorough: bool) -> SourcePass:
        earlier, on_mail = self._passes.get(source), partial(self._add_to_list, source)
        last_number, is_whole = arrivals.last_number(self._library.index), False
        try:
            last = read_source(self._library, source, earlier, self._known, self._task, thorough, on_mail, self.only)
            self._passes[source], is_whole = last, not last.omissions
        finally:
            arrivals.note_pass(self._library.index, source, last_number, is_whole)
        return last

    def _add_to_list(self, source: Path) -> None:
        if source not in self.sources:
            self._library.choices.add_sources(source)
            self.sources.add(source)


def _forget(library: Library, source: Path) -> None:
    index_writer.remove_source(library.index, source)
    arrivals.forget_source(library.index, source)
    library.choices.remove_source(source)


def _tidy(
    library: Library, task: Task, only: Sequence[str] | None = None, suspects: Sequence[int] | None = None
) -> None:
    """Drop the messages that have no copy left, and the texts and unpacked archives that nothing uses.

    After a pass over `only` some packs, only those and the `suspects` that were in them are looked at.
    """
    index = library.index
    forgetting.drop_orphans(index, suspects)
    note_acquaintances(library, only)
    complete_allowed_lists(library, only)
    if only is None:
        message_facts.pack(index)
        search_writer.remove_unqueued_files(index)
        remove_caches(library.unpacked, index.accounts_for)
    if forgetting.is_erasing_due(index):
        task.report(tr("Erasing what was removed"))
        forgetting.erase(index, lambda: task.is_cancelled)
