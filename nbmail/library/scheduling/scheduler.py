"""Decide when background work runs, and hold the one current snapshot."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.library import heap
from nbmail.library.browse.snapshot import Priority, Snapshot
from nbmail.library.browse.snapshot_updater import updated
from nbmail.library.catalog import Catalog
from nbmail.library.judging.rules import AppliedDefinitions
from nbmail.library.library import Library
from nbmail.library.scheduling.import_pace import ImportPace
from nbmail.library.scheduling.job_queue import JobQueue, Result
from nbmail.library.task import Progress, Task
from nbmail.wording import tr

POLL_SECONDS = 1.0
"""How often an idle scheduler checks for changes that another program has made."""
_FIRST_ROWS_SECONDS = 0.02


class Work(enum.Enum):
    """The kinds of background work, the most visible first. Each has its own queue, so quick work never waits."""

    EXPORT = enum.auto()
    BULK_CHANGE = enum.auto()
    """A long change to the labels or the sources."""
    ACCOUNT = enum.auto()
    """A request to a mail server that the user has made."""
    IMPORT = enum.auto()
    SCORING = enum.auto()
    SEARCH_INDEX = enum.auto()
    QUICK_CHANGE = enum.auto()
    """A mark, an undo, or a setting that scores depend on."""
    CHORE = enum.auto()
    """A backup, or saving something that changes no score."""


_CHANGING_SCORES = (Work.BULK_CHANGE, Work.IMPORT, Work.QUICK_CHANGE)
_LONG = (Work.EXPORT, Work.BULK_CHANGE, Work.ACCOUNT, Work.IMPORT)
_WRITING = (Work.EXPORT, Work.BULK_CHANGE, Work.QUICK_CHANGE)


class Scoring(enum.Enum):
    """The states of scoring. A pass is one job that brings the snapshot up to date."""

    RESTING = enum.auto()
    """Nothing is known to have changed. A pass still runs now and then, to find other programs' changes."""
    DUE = enum.auto()
    RUNNING = enum.auto()
    OUTDATED = enum.auto()
    """A pass is running, and something has changed since it began. One more pass will follow."""
    STOPPED = enum.auto()
    """The user has stopped scoring. It stays stopped until `resume` is called."""


class EventLoop(Protocol):
    def post(self, call: Callable[[], object]) -> None:
        """Have a call made on the loop's thread. Any thread may ask."""

    def set_timer(self, seconds: float, call: Callable[[], object]) -> None:
        """Have a call made after a delay. It replaces any call that is still waiting."""


class Listener(Protocol):
    """What the scheduler tells its front end."""

    def on_snapshot(self, is_rescored: bool) -> None:
        """Called when there is a new snapshot. Without `is_rescored`, only unscored changes are new in it."""

    def on_activity(self, work: Work) -> None: ...

    def on_pass(self) -> None:
        """Called when a pass of scoring has ended, whether or not it changed anything."""

    def say(self, text: str) -> None: ...

    def fail(self, error: BaseException) -> None: ...


@dataclass(eq=False)
class PendingMark:
    """Labels that the window shows already, although the model has not learnt them yet."""

    labels: dict[bytes, str | None] = field(default_factory=dict)
    revision: int | None = None
    """The revision of the label store that has them. It is None until they are saved."""


class Scheduler:
    """Runs the queues and the scoring passes. All of its methods are called on the event loop's thread."""

    def __init__(self, library: Library, loop: EventLoop, listener: Listener) -> None:
        self._library, self._loop, self._listener = library, loop, listener
        self.snapshot = Snapshot.unscored(Catalog())
        self.scoring = Scoring.RESTING
        self.pending_marks: list[PendingMark] = []
        self._queues = {work: JobQueue(loop.post, listener.fail, partial(self._note_activity, work)) for work in Work}
        self._urgent: Ints = np.zeros(0, np.int64)
        self._last_failure = ""
        self._pace = ImportPace()
        self._has_worked = False
        """Whether the last pass made a snapshot."""
        self._learnt_before_pass = -1
        self._saved_definitions: AppliedDefinitions | None = None
        self._waiting: list[Callable[[], object]] = []

    def start(self) -> None:
        """Load the index now, so that rows show early. Scoring follows."""
        self._score(rows_first=True)

    def run(
        self,
        kind: Work,
        work: Callable[[Task], Result],
        done: Callable[[Result], object] = lambda _: None,
        failed: Callable[[Exception], object] | None = None,
        cancelled: Callable[[], object] = lambda: None,
    ) -> None:
        """Queue a job, as `JobQueue.run` does. An import or a bulk change is scored while it runs."""
        self._queues[kind].run(work, done, failed, cancelled)

    def is_busy(self, *kinds: Work) -> bool:
        return any(self._queues[kind].is_busy for kind in kinds)

    def progress_of(self, kind: Work) -> Progress | None:
        return self._queues[kind].progress

    @property
    def progress(self) -> Progress | None:
        """The progress of the most visible work."""
        return next(filter(None, map(self.progress_of, Work)), None)

    @property
    def is_settled(self) -> bool:
        """Whether no import, change or scoring is pending."""
        return self.scoring in (Scoring.RESTING, Scoring.STOPPED) and not self.is_busy(Work.SCORING, *_CHANGING_SCORES)

    @property
    def is_current(self) -> bool:
        """Whether no work is pending, and the last pass of scoring ran to its end."""
        return self.is_settled and self.snapshot.is_whole and self.scoring is Scoring.RESTING and not self._last_failure

    @property
    def is_writing(self) -> bool:
        """Whether something that the user asked for is not yet on disk."""
        return self.is_busy(*_WRITING)

    def when_settled(self, call: Callable[[], object]) -> None:
        """Resume scoring, and call `call` once no import, change or scoring is pending."""
        self._waiting.append(call)
        self.resume()

    def score_first(self, numbers: Ints) -> None:
        """Let these messages, which are on screen, get their scores before the rest."""
        self._urgent = numbers

    def show_pending_marks(self) -> None:
        """Put `pending_marks` into the snapshot. Call this after changing the list or a mark in it."""
        self._publish(self.snapshot, is_rescored=False)

    def show_definitions(self, applied: AppliedDefinitions) -> None:
        """Show categories and rules that have just been saved, without waiting for a pass that is under way."""
        self._saved_definitions = applied
        self._publish(self.snapshot, is_rescored=False)

    def cancel(self, *kinds: Work) -> None:
        for kind in kinds:
            self._queues[kind].cancel()

    def cancel_most_visible(self) -> None:
        """Cancel the work whose progress is shown. If that is an import, its rows are still scored."""
        candidates = [*filter(self.progress_of, Work), *filter(self.is_busy, _LONG), Work.SCORING]
        kind = candidates[0]
        if kind is Work.SCORING:
            self.scoring = Scoring.STOPPED
        self.cancel(kind)

    def resume(self) -> None:
        """Score again, even after the user has stopped it or it has failed."""
        if self.scoring is Scoring.STOPPED:
            self.scoring = Scoring.RESTING
        self._last_failure = ""
        self._pace.note_change()
        self._request_scoring()

    def close(self) -> None:
        """Cancel all work but the chores, and wait for the threads."""
        self.scoring = Scoring.STOPPED
        self.cancel(*(kind for kind in Work if kind is not Work.CHORE))
        for queue in self._queues.values():
            queue.close()

    def _note_activity(self, kind: Work) -> None:
        self._pace.note_import(self.is_busy(Work.IMPORT))
        if kind is Work.BULK_CHANGE:
            self._pace.note_change()
        if kind in (Work.BULK_CHANGE, Work.IMPORT):
            self._request_scoring()
        self._listener.on_activity(kind)

    def _request_scoring(self) -> None:
        if self.scoring is Scoring.STOPPED:
            return
        if self.is_busy(Work.SCORING):
            self.scoring = Scoring.OUTDATED
            return
        self.scoring = Scoring.DUE
        self._loop.set_timer(self._pace.rest(), self._score)

    def _score(self, rows_first: bool = False) -> None:
        if self.scoring is Scoring.STOPPED or self.is_busy(Work.SCORING):
            return
        self._pace.begin_pass()
        self._learnt_before_pass = _learnt_revision(self.snapshot)
        self.scoring, queue = Scoring.RUNNING, self._queues[Work.SCORING]
        priority = Priority(self._urgent, lambda part: queue.post(partial(self._publish, part)))

        start, awaits_mail = self.snapshot, rows_first or self.is_busy(Work.IMPORT)

        def work(task: Task) -> Snapshot | None:
            snapshot = updated(self._library, start, priority, awaits_mail, task)
            if self._has_worked and not snapshot:  # not sooner, since the next mark would ask for the memory again
                heap.trim()
            self._has_worked = snapshot is not None
            return snapshot

        def done(snapshot: Snapshot | None) -> None:
            self._pace.end_pass(has_rows=bool(self.snapshot.catalog))
            self._last_failure = ""
            if snapshot:
                self._publish(snapshot)
            if self.scoring is Scoring.RUNNING:  # this pass began after the last change, so it includes it
                self._saved_definitions = None
            self._end_pass()

        def failed(error: Exception) -> None:
            if str(error) != self._last_failure:  # polling would repeat it every second
                self._last_failure = str(error)
                self._listener.fail(error)
            self._end_pass()

        def cancelled() -> None:
            if self.scoring is Scoring.STOPPED:
                self._listener.say(tr("Scoring was stopped, so some scores are old or missing. Refresh (F5) goes on."))
            self._end_pass()

        queue.run(work, done, failed, cancelled)

    def _publish(self, snapshot: Snapshot, is_rescored: bool = True) -> None:
        """Make this snapshot the current one, with the changes added that it does not include yet."""
        learnt = _learnt_revision(snapshot)
        self.pending_marks = [mark for mark in self.pending_marks if mark.revision is None or mark.revision > learnt]
        if self._saved_definitions:
            snapshot = snapshot.with_definitions(self._saved_definitions)
        self.snapshot = snapshot.with_pending(
            {key: label for mark in self.pending_marks for key, label in mark.labels.items()}
        )
        if self._is_pass_overtaken():
            self.cancel(Work.SCORING)
        self._listener.on_snapshot(is_rescored)

    def _is_pass_overtaken(self) -> bool:
        """Tell whether the running pass has scored the visible rows, and a later mark will outdate all the rest."""
        has_scored_visible = _learnt_revision(self.snapshot) > self._learnt_before_pass and not self.snapshot.is_whole
        has_later_mark = any(mark.revision is not None for mark in self.pending_marks)
        return self.scoring is Scoring.OUTDATED and has_scored_visible and has_later_mark

    def _end_pass(self) -> None:
        if self.scoring is Scoring.RUNNING:
            self.scoring = Scoring.RESTING
        self._listener.on_pass()
        if self.scoring is Scoring.OUTDATED:
            self._request_scoring()
        elif self.scoring is Scoring.RESTING:
            awaits_rows = self.is_busy(Work.IMPORT) and not self.snapshot.catalog
            self._loop.set_timer(_FIRST_ROWS_SECONDS if awaits_rows else POLL_SECONDS, self._score)
        if self.is_settled:
            waiting, self._waiting = self._waiting, []
            for call in waiting:
                call()


def _learnt_revision(snapshot: Snapshot) -> int:
    return snapshot.trained.stamp.revision if snapshot.trained else -1
