"""What the window knows, and the background work that keeps it current."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from nbmail.engine.arrays import Ints
from nbmail.gui.state.job_queue import Lane
from nbmail.library.browse.rescoring import tokenize_missing
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.snapshot_updater import Follower
from nbmail.library.ingest import importer
from nbmail.library.labels import marks, suggestions
from nbmail.library.labels.suggestions import Suggestion
from nbmail.library.library import Library, drop_damaged, is_rebuildable_damage
from nbmail.library.task import Cancelled, Task

POLL_MS = 1000
_FIRST_ROWS_MS = 20


class Session(QObject):
    scored = Signal()
    """`snapshot` is new. It is partial until `is_whole`."""
    imported = Signal(object)
    activity_changed = Signal()
    said = Signal(str)
    exported = Signal(str, object)
    failed = Signal(object)

    def __init__(self, library: Library, parent: QObject) -> None:
        super().__init__(parent)
        self.library = library
        self._follower = Follower(library)
        self.snapshot = self._follower.snapshot
        self.is_whole = False
        self.suggestion: Suggestion | None = None
        self.visible_numbers: Callable[[], Ints] = lambda: np.zeros(0, np.int64)
        self.lanes: list[Lane] = []
        self.importer, self.jobs, self.scorer = (self.new_lane() for _ in range(3))
        self.marker, self.checks, self._chores = (self.new_lane() for _ in range(3))
        self.bulk = self.new_lane()
        """Long changes to the labels or the sources. Scores are not settled until they end."""
        for lane in (self.importer, self.marker, self.bulk):
            lane.changed.connect(self.update)
        self._adding: list[Path] = []
        self._due = self._paused = False
        self._last_failure = ""
        self._mended: object = None
        self._dropped: list[object] = []
        self._waiting: list[Callable[[], object]] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: self._advance())
        self._rested_at = 0.0
        self._advance(rows_first=True)  # the index is read while the window is built

    def new_lane(self) -> Lane:
        lane = Lane(self, self.fail)
        lane.changed.connect(self.activity_changed)
        self.lanes.append(lane)
        return lane

    def fail(self, error: BaseException) -> None:
        if is_rebuildable_damage(error) and error.database not in self._dropped:
            self._dropped.append(error.database)  # once, in case the disk is failing
            self.importer.run(lambda _: drop_damaged(error))
            self.refresh(quietly=True)
            self.said.emit(f"{error} It is being rebuilt.")
        else:
            self.failed.emit(error)

    @property
    def is_settled(self) -> bool:
        """No import, mark or scoring is pending."""
        return not (self._due or any(lane.is_busy for lane in (self.importer, self.marker, self.bulk, self.scorer)))

    @property
    def is_current(self) -> bool:
        """Settled, and the last scoring ran to its end."""
        return self.is_settled and self.is_whole and not (self._paused or self._last_failure)

    @property
    def is_writing(self) -> bool:
        """Something that the user asked for is not yet on disk."""
        return any(lane.is_busy for lane in (self.marker, self.bulk, self.jobs))

    def when_settled(self, call: Callable[[], object]) -> None:
        self._waiting.append(call)
        self.resume()

    def add(self, paths: Sequence[Path], quietly: bool = False) -> None:
        self._adding = [*self._adding, *paths] if self.importer.is_busy else list(paths)
        self._import(lambda task: importer.add(self.library, paths, task), quietly)

    def refresh(self, quietly: bool = False) -> None:
        self._import(lambda task: importer.refresh(self.library, task), quietly)

    def rebuild(self) -> None:
        self._import(lambda task: importer.rebuild(self.library, task), quietly=False)

    def remove(self, source: Path) -> None:
        """Reading makes way for it, and then goes on with the rest."""
        interrupted = self._adding if self.importer.is_busy else None
        self.importer.cancel()

        def done(_: None) -> None:
            self.said.emit(f"Removed {source.name} from the list. Its files and your labels are untouched.")
            self._mended = None
            if interrupted is not None:
                self.add([path for path in interrupted if importer.as_source(path) != source], quietly=True)
                self.refresh(quietly=True)

        self.bulk.run(lambda task: importer.remove(self.library, source, task), done)
        self.resume()

    def change(self, work: Callable[[], object]) -> None:
        """Change a setting that scores depend on."""
        self.marker.run(lambda _: work(), lambda _: self.resume())

    def remember(self, **values: object) -> None:
        self._chores.run(lambda _: self.library.change_settings(**values))

    def cancel(self) -> None:
        """Stops the most visible work. Scoring goes on for the rows that an import leaves."""
        if busy := [lane for lane in (self.jobs, self.bulk, self.importer) if lane.is_busy]:
            busy[0].cancel()
        else:
            self._paused, self._due = True, False
            self.scorer.cancel()

    def resume(self) -> None:
        self._paused, self._last_failure = False, ""
        self.update()

    def update(self) -> None:
        """Requests that come while scoring runs are served by one more pass."""
        self._due = not self._paused
        if self._due and not self.scorer.is_busy:
            rest = self._rested_at - time.monotonic() if self.importer.is_busy else 0
            self._timer.start(max(int(1000 * rest), 0))

    def close(self) -> None:
        self._timer.stop()
        self._chores.drain()
        for lane in self.lanes:
            lane.cancel()
        for lane in self.lanes:
            lane.close()
        self._paused = True

    def _import(self, work: Callable[[Task], importer.Report], quietly: bool) -> None:
        def done(report: importer.Report) -> None:
            if not self.importer.is_busy:
                self._adding = []
            if report.problems or report.new or report.gone or not quietly:
                self.imported.emit(report)

        def failed(error: BaseException) -> None:
            self._mended = self._gaps()
            if isinstance(error, Cancelled):
                self.said.emit("Reading was stopped, so the list is partial. Refresh (F5) reads the rest.")
            else:
                self.fail(error)

        self._mended = None
        self.importer.run(work, done, failed)
        self.resume()

    def _advance(self, rows_first: bool = False) -> None:
        if self._paused or self.scorer.is_busy:
            return
        self._due, began = False, time.monotonic()
        visible, awaits_mail = self.visible_numbers(), rows_first or self.importer.is_busy

        def work(task: Task) -> tuple[Snapshot, Suggestion | None] | None:
            snapshot = self._follower.advance(
                visible, lambda part: self.scorer.post(partial(self._take, part, False)), awaits_mail, task
            )
            if not snapshot:
                return None
            is_partial = snapshot.catalog.unfinished_sources
            return snapshot, None if is_partial else suggestions.suggest(self.library, snapshot)

        def done(result: tuple[Snapshot, Suggestion | None] | None) -> None:
            # An import keeps most of the processor to itself.
            self._rested_at = time.monotonic() + max(3 * (time.monotonic() - began), 0.1) * bool(self.snapshot.catalog)
            if result:
                self.suggestion = result[1]
                self._take(result[0], True)
                if not self._chores.is_busy:
                    self._chores.run(lambda _: marks.keep_safe(self.library))
            self._last_failure = ""
            self._carry_on()

        def failed(error: BaseException) -> None:
            if isinstance(error, Cancelled):
                self.said.emit("Scoring was stopped, so some scores are old or missing. Refresh (F5) goes on.")
            elif str(error) != self._last_failure:
                self._last_failure = str(error)
                self.fail(error)
            self._carry_on()

        self.scorer.run(work, done, failed)

    def _take(self, snapshot: Snapshot, is_whole: bool) -> None:
        self.snapshot, self.is_whole = snapshot, is_whole
        self.scored.emit()

    def _carry_on(self) -> None:
        if self.is_whole and not (self.importer.is_busy or self.bulk.is_busy or self._due):
            self._mend_gaps()
        if self._due:
            self.update()
        else:
            self._timer.start(POLL_MS if self.snapshot.catalog or not self.importer.is_busy else _FIRST_ROWS_MS)
        if self.is_settled:
            waiting, self._waiting = self._waiting, []
            for call in waiting:
                call()

    def _gaps(self) -> object:
        trained = self.snapshot.trained
        return trained and trained.scorer.model, self._follower.index_rebuilds

    def _mend_gaps(self) -> None:
        """After a lost index or a change of model. It is tried once, since a source may be unplugged."""
        catalog = self.snapshot.catalog
        if self._mended == self._gaps() or (self.snapshot.scored.all() and not catalog.unfinished_sources):
            return

        def work(task: Task) -> importer.Report:
            report = importer.add(self.library, catalog.unfinished_sources, task)
            tokenize_missing(self.library, catalog, task)
            return report

        self._import(work, quietly=True)
        self._mended = self._gaps()
