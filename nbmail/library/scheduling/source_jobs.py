"""Start the jobs that read sources, and those that follow scoring: backups, the search index and repairs."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.library import backups
from nbmail.library.browse.chunks import tokenize_missing
from nbmail.library.browse.searching import index_everything
from nbmail.library.ingest import importer
from nbmail.library.ingest.importer import Report
from nbmail.library.ingest.ledger import LedgerEntry
from nbmail.library.library import Library, drop_damaged, is_rebuildable_damage
from nbmail.library.scheduling.scheduler import Listener, Scheduler, Scoring, Work
from nbmail.library.scheduling.source_monitor import SourceMonitor
from nbmail.library.task import Task
from nbmail.wording import sentences, tr


class SourceJobs:
    """Queues the window's imports, and the upkeep that is due after a pass of scoring."""

    def __init__(
        self, library: Library, scheduler: Scheduler, listener: Listener, on_report: Callable[[Report], object]
    ) -> None:
        self._library, self._scheduler, self._listener, self._on_report = library, scheduler, listener, on_report
        self._adding: list[Path] = []
        self._gaps_tried_for: object = None
        self._dropped: dict[object, int] = {}
        self._backup_checked_for: object = None
        self._indexed_catalog: object = None
        self._backup_failure = ""
        self._monitor = SourceMonitor(library)

    @property
    def unread_paths(self) -> list[Path]:
        """The paths that were added and are still being read."""
        return self._adding if self._scheduler.is_busy(Work.IMPORT) else []

    def add(self, paths: Sequence[Path], quietly: bool = False) -> None:
        """Read these sources. With `quietly`, it is reported only if something changed or failed."""
        self._adding = [*self.unread_paths, *paths]
        self._pause_search_index()
        self._import(lambda task: importer.add(self._library, paths, task), quietly)

    def refresh(self, quietly: bool = False, thorough: bool = False) -> None:
        self._import(lambda task: importer.refresh(self._library, task, thorough), quietly)

    def skip(self, entries: Sequence[LedgerEntry], undo: bool = False) -> None:
        """Go on without these unreadable files, or with `undo` stop skipping them."""
        self._import(lambda task: importer.skip(self._library, entries, task, undo), quietly=True)

    def rebuild(self) -> None:
        self._pause_search_index()
        self._import(lambda task: importer.rebuild(self._library, task), quietly=False)

    def remove(self, source: Path) -> None:
        """Take a source off the list. Any import is cancelled first, and then resumed for the other sources."""
        interrupted = self._adding if self._scheduler.is_busy(Work.IMPORT) else None
        self._scheduler.cancel(Work.IMPORT)
        self._pause_search_index()

        def done(_: None) -> None:
            self._listener.say(
                tr("Removed {name} from the list. Its files and your labels are untouched.", name=source.name)
            )
            self._gaps_tried_for = None
            if interrupted is not None:
                self.add([path for path in interrupted if importer.as_source(path) != source], quietly=True)
                self.refresh(quietly=True)

        self._scheduler.run(Work.BULK_CHANGE, lambda task: importer.remove(self._library, [source], task), done)
        self._scheduler.resume()

    def rebuilds_after(self, error: BaseException) -> bool:
        """Rebuild the damaged file that this error names, if any, and return whether that deals with the error.

        Each file is rebuilt only once, since the disk may be failing.
        """
        if not is_rebuildable_damage(error):
            return False
        if error.database in self._dropped:
            return error.discards <= self._dropped[error.database]  # several jobs may meet the same damage
        self._dropped[error.database] = error.discards
        self._scheduler.run(Work.IMPORT, lambda _: drop_damaged(error))
        self.refresh(quietly=True)
        self._listener.say(sentences(str(error), tr("It is being rebuilt.")))
        return True

    def after_pass(self) -> None:
        """Start a backup, a repair, a check of the sources or the indexing of words, if any of them is due."""
        scheduler, snapshot = self._scheduler, self._scheduler.snapshot
        if not snapshot.is_whole or scheduler.scoring is not Scoring.RESTING:
            return
        state = (
            snapshot.index_version,
            snapshot.trained,
            snapshot.confirmed,
            snapshot.thresholds,
            snapshot.definitions,
        )
        if state != self._backup_checked_for and not scheduler.is_busy(Work.CHORE):
            self._backup_checked_for = state
            scheduler.run(Work.CHORE, lambda _: backups.keep_safe(self._library), self._report_backup_failure)
        if not scheduler.is_busy(Work.IMPORT, Work.BULK_CHANGE):
            self._read_what_is_missing()
        if self._monitor.is_due and not scheduler.is_busy(Work.IMPORT, Work.BULK_CHANGE, Work.EXPORT, Work.CHORE):
            scheduler.run(Work.CHORE, lambda _: self._monitor.changed(snapshot.catalog), self._read_changed)
        is_free = not scheduler.is_busy(Work.IMPORT, Work.BULK_CHANGE, Work.SEARCH_INDEX)
        if snapshot.catalog is not self._indexed_catalog and is_free:
            self._indexed_catalog = snapshot.catalog
            scheduler.run(Work.SEARCH_INDEX, partial(index_everything, self._library), cancelled=self._note_stop)

    def _read_changed(self, sources: list[Path]) -> None:
        def work(task: Task) -> Report:
            return importer.add(self._library, [one for one in sources if self._library.choices.has_source(one)], task)

        if sources and not self._scheduler.is_busy(Work.IMPORT, Work.BULK_CHANGE, Work.EXPORT):
            self._import(work, quietly=True, is_unasked=True)

    def _report_backup_failure(self, failure: str) -> None:
        if failure and failure != self._backup_failure:  # each mark would repeat it
            self._listener.fail(NbmailError(failure))
        self._backup_failure = failure

    def _note_stop(self) -> None:
        if self._indexed_catalog is not None:  # it was the user who stopped it
            self._listener.say(tr("Preparing the search was stopped. Refresh (F5) goes on."))

    def _pause_search_index(self) -> None:
        """Leave the processor and the index to other work. Indexing goes on after that."""
        self._indexed_catalog = None
        self._scheduler.cancel(Work.SEARCH_INDEX)

    def _import(self, work: Callable[[Task], Report], quietly: bool, is_unasked: bool = False) -> None:
        began = time.monotonic()

        def done(report: Report) -> None:
            self._monitor.note(report, time.monotonic() - began)
            if not self._scheduler.is_busy(Work.IMPORT):
                self._adding = []
            if (report.problems and not is_unasked) or report.new or report.gone or not quietly:
                self._on_report(report)

        def stopped(error: Exception | None = None) -> None:
            self._monitor.pause()
            self._gaps_tried_for = self._cause_of_gaps()
            if error:
                self._listener.fail(error)
            else:
                self._listener.say(tr("Reading was stopped, so the list is partial. Refresh (F5) reads the rest."))

        self._gaps_tried_for = None
        if not self._scheduler.is_busy(Work.SEARCH_INDEX):
            self._indexed_catalog = None  # indexing may have been stopped, or a source may be back
        self._scheduler.run(Work.IMPORT, work, done, failed=stopped, cancelled=stopped)
        self._scheduler.resume()

    def _cause_of_gaps(self) -> object:
        """Return a value that changes whenever messages may have lost their tokens: with the model or the index."""
        trained = self._scheduler.snapshot.trained
        return trained and trained.scorer.model, self._library.index.discards

    def _read_what_is_missing(self) -> None:
        """Read mail again after a lost index or a new model. Try only once, since a source may be unplugged."""
        snapshot, library = self._scheduler.snapshot, self._library
        unfinished = snapshot.catalog.unfinished_sources
        if self._gaps_tried_for == (None, library.index.discards):  # a first model is no change of model
            self._gaps_tried_for = self._cause_of_gaps()
        if self._gaps_tried_for == self._cause_of_gaps() or (snapshot.scored.all() and not unfinished):
            return

        def work(task: Task) -> Report:
            report = importer.add(library, unfinished, task)
            tokenize_missing(library, snapshot.catalog, task)
            return report

        self._import(work, quietly=True)
        self._gaps_tried_for = self._cause_of_gaps()
