"""Run jobs in order on a background thread, and report their progress and results to the front end."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from nbmail.library.task import Cancelled, Progress, Task
from nbmail.patterns import regex

Result = TypeVar("Result")

Post = Callable[[Callable[[], object]], object]
"""A function that any thread may use to have a call made on the front end's thread."""

_SECONDS_PER_COUNT = 0.2
_NUMBER = regex(r"\d(?:\W?\d)*")


class _SparingProgress:
    """Passes a job's progress on. If only its numbers change, a few times a second is enough, and saves drawing."""

    def __init__(self, show: Callable[[Progress], object]) -> None:
        self._show, self._words, self._shown_at = show, "", -math.inf

    def report(self, progress: Progress) -> None:
        words, now = _NUMBER.sub("", progress.activity), time.monotonic()
        if words != self._words or now >= self._shown_at + _SECONDS_PER_COUNT:
            self._words, self._shown_at = words, now
            self._show(progress)


class JobQueue:
    """A thread that runs jobs in order. Its methods and all callbacks run on the front end's thread."""

    def __init__(self, post: Post, on_error: Callable[[Exception], object], on_change: Callable[[], object]) -> None:
        """Make an idle queue. `on_change` is called whenever a job is added, reports progress or ends."""
        self.progress: Progress | None = None
        self._post, self._on_error, self._on_change = post, on_error, on_change
        self._thread = ThreadPoolExecutor(1)
        self._tasks: list[Task] = []
        self._is_closed = False

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def run(
        self,
        work: Callable[[Task], Result],
        done: Callable[[Result], object] = lambda _: None,
        failed: Callable[[Exception], object] | None = None,
        cancelled: Callable[[], object] = lambda: None,
    ) -> Task:
        """Queue a job. Exactly one of the three callbacks is called when it ends. `failed` defaults to `on_error`."""
        task = Task(_SparingProgress(lambda progress: self.post(partial(self._show, progress))).report)

        def job() -> None:
            outcome: Callable[[], object]
            try:
                task.check()
                outcome = partial(done, work(task))
            except Cancelled:
                outcome = cancelled
            except Exception as error:
                outcome = partial(failed or self._on_error, error)
            self.post(partial(self._finish, task, outcome))

        if not self._is_closed:
            self._tasks.append(task)
            self._thread.submit(job)
            self._on_change()
        return task

    def run_latest(
        self,
        work: Callable[[Task], Result],
        done: Callable[[Result], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Cancel the earlier jobs and queue this one. A cancelled job calls no callback, even if it finished."""
        self.cancel()
        task: Task = self.run(
            work,
            lambda result: task.is_cancelled or done(result),
            lambda error: task.is_cancelled or (failed or self._on_error)(error),
        )

    def post(self, call: Callable[[], object]) -> None:
        """Have a call made on the front end's thread, unless the queue is closed by then. Any thread may ask."""
        self._post(lambda: self._is_closed or call())

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def close(self) -> None:
        """Wait for the jobs that are not cancelled. Their callbacks are not called."""
        self._is_closed = True
        self._thread.shutdown()

    def _show(self, progress: Progress) -> None:
        self.progress = progress
        self._on_change()

    def _finish(self, task: Task, outcome: Callable[[], object]) -> None:
        self._tasks.remove(task)
        self.progress = None
        outcome()
        self._on_change()
