"""Connect the widgets to the library and the scheduler, and turn the scheduler's callbacks into signals."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from nbmail.errors import NbmailError
from nbmail.gui.state.committer import Committer
from nbmail.gui.state.event_loop import QtEventLoop
from nbmail.gui.state.live_accounts import LiveAccounts
from nbmail.gui.state.marker import Marker
from nbmail.library import settings
from nbmail.library.accounts.accounts import Account
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.changes.commit import setting_change
from nbmail.library.library import Library
from nbmail.library.scheduling.job_queue import JobQueue
from nbmail.library.scheduling.scheduler import Scheduler, Work
from nbmail.library.scheduling.source_jobs import SourceJobs
from nbmail.library.settings import Setting, Value

if TYPE_CHECKING:
    from nbmail.library.accounts.syncing import Synced


class Session(QObject):
    """What the widgets of one window share: the library, the scheduler and the current snapshot."""

    changed = Signal()
    """Emitted when the snapshot is new."""
    scored = Signal()
    """Emitted after `changed`, unless only pending marks are new."""
    activity_changed = Signal(object)
    """Emitted with a kind of Work, when a job of that kind is added, makes progress or ends."""
    imported = Signal(object)
    exported = Signal(list, object)
    """Emitted with the report's paragraphs, the main one first, and the path."""
    failed = Signal(object)

    def __init__(self, library: Library, parent: QObject) -> None:
        super().__init__(parent)
        self.library = library
        self._loop = QtEventLoop(self)
        self._queues: list[JobQueue] = []
        self._reported_failures: set[str] = set()
        self.scheduler = Scheduler(library, self._loop, self)
        self.sources = SourceJobs(library, self.scheduler, self, self.imported.emit)
        self.committer = Committer(library, self.scheduler, self)
        self.marker = Marker(library, self.scheduler, self.committer)
        self.scored.connect(self.marker.report_effect)
        self.accounts = LiveAccounts(library, self._loop.post, self)
        self.accounts.synced.connect(self._note_sync)
        self.scheduler.start()  # the index is read while the window is built

    @property
    def snapshot(self) -> Snapshot:
        return self.scheduler.snapshot

    def new_queue(self, on_change: Callable[[], object] = lambda: None) -> JobQueue:
        """Make a job queue for one widget, for work that should not wait behind the scheduler's.

        It lasts as long as the session, so a widget that goes sooner must call `release_queue`.
        """
        self._queues.append(JobQueue(self._loop.post, self.fail, on_change))
        return self._queues[-1]

    def release_queue(self, queue: JobQueue) -> None:
        """Cancel a queue's jobs and end its thread, without waiting for a job that is still running."""

        def close(_: object = None) -> None:
            self._queues.remove(queue)
            queue.close()

        queue.cancel()
        if queue.is_busy:
            queue.run(lambda _: None, close, cancelled=close)
        else:
            close()

    def setting(self, setting: Setting[Value]) -> Value:
        return self.read_or(lambda: self.library.setting(setting), setting.default)

    def read_or(self, read: Callable[[], Value], default: Value) -> Value:
        """Return what `read` returns. If it fails, report that and return `default`, so that the window still opens."""
        try:
            return read()
        except NbmailError as error:
            if str(error) not in self._reported_failures:  # polling would repeat it every second
                self._reported_failures.add(str(error))
                self._loop.post(partial(self.fail, error))  # the banner may not exist yet
            return default

    def change_setting(self, setting: Setting[Value], value: Value, done: Callable[[], object] = lambda: None) -> None:
        kind = Work.QUICK_CHANGE if setting.changes_verdicts else Work.CHORE
        self.committer.commit(setting_change(setting, value), lambda _: done(), kind=kind)

    def close(self) -> None:
        """Cancel the background work, and wait for its threads."""
        self.accounts.close()
        for queue in self._queues:
            queue.cancel()
        self.scheduler.close()
        for queue in self._queues:
            queue.close()

    def say(self, text: str) -> None:
        """Show a sentence in the status line."""
        self.committer.say(text)

    def fail(self, error: BaseException) -> None:
        """Report an error to the user, unless it is about a damaged file that can be rebuilt."""
        if not self.sources.rebuilds_after(error):
            self.failed.emit(error)

    def on_snapshot(self, is_rescored: bool) -> None:
        self.changed.emit()
        if is_rescored:
            if trained := self.snapshot.trained:
                self.committer.notice_revision(trained.stamp.revision)
            self.scored.emit()

    def on_activity(self, work: Work) -> None:
        self.activity_changed.emit(work)

    def on_pass(self) -> None:
        self.sources.after_pass()
        self.follow_accounts()

    def follow_accounts(self) -> None:
        """Watch the accounts as they are stored now, by this window or another program."""
        self.accounts.follow(self.stored_accounts())

    def stored_accounts(self) -> list[Account]:
        return [Account(**stored) for stored in self.setting(settings.ACCOUNTS).values()]

    def cancel_most_visible(self) -> None:
        """Cancel the work whose progress the status line shows."""
        if self.accounts.progress and not self.scheduler.progress:
            self.accounts.pause()
        else:
            self.scheduler.cancel_most_visible()

    def _note_sync(self, synced: "Synced") -> None:
        if synced.is_news:
            self.say(synced.summary())
