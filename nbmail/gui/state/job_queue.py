"""Run work off the UI thread, and bring its progress, result or error back."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal

from nbmail.library.task import Cancelled, Progress, Task

Result = TypeVar("Result")


class Lane(QObject):
    """One thread, so its jobs run in order. Quick work has lanes of its own and never waits for bulk."""

    changed = Signal()
    _posted = Signal(object)

    def __init__(self, parent: QObject, on_error: Callable[[BaseException], None]) -> None:
        super().__init__(parent)
        self.progress: Progress | None = None
        self._on_error = on_error
        self._thread = ThreadPoolExecutor(1)
        self._tasks: list[Task] = []
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def run(
        self,
        work: Callable[[Task], Result],
        done: Callable[[Result], object] = lambda _: None,
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        """`failed` also hears of cancelling; without it, errors go to the lane's handler."""
        self._submit(work, lambda _, result: done(result), lambda _, error: (failed or self._report)(error))

    def run_latest(
        self,
        work: Callable[[Task], Result],
        done: Callable[[Result], object],
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        """Earlier jobs are cancelled, and nothing is heard from a cancelled one."""
        self.cancel()
        self._submit(
            work,
            lambda task, result: task.is_cancelled or done(result),
            lambda task, error: task.is_cancelled or (failed or self._report)(error),
        )

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: make this call on the UI thread."""
        self._posted.emit(call)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def drain(self) -> None:
        """Wait for the queued jobs, and hear their results."""
        self._thread.submit(lambda: None).result()
        QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._thread.shutdown()

    def _submit(
        self,
        work: Callable[[Task], Result],
        done: Callable[[Task, Result], object],
        failed: Callable[[Task, BaseException], object],
    ) -> None:
        if self._closed:
            return
        task = Task(lambda progress: self.post(partial(self._show, progress)))

        def job() -> None:
            try:
                task.check()
                outcome = partial(done, task, work(task))
            except (Exception, Cancelled) as error:
                outcome = partial(failed, task, error)
            self.post(partial(self._finish, task, outcome))

        self._tasks.append(task)
        self._thread.submit(job)
        self.changed.emit()

    def _deliver(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _show(self, progress: Progress) -> None:
        self.progress = progress
        self.changed.emit()

    def _finish(self, task: Task, outcome: Callable[[], object]) -> None:
        self._tasks.remove(task)
        self.progress = None
        outcome()
        self.changed.emit()

    def _report(self, error: BaseException) -> None:
        if not isinstance(error, Cancelled):
            self._on_error(error)
