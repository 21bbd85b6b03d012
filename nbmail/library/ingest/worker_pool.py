"""Run batches in worker processes, in order and with bounded memory."""

import contextlib
import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Self, TypeVar

from nbmail.library.ingest.worker import Worker, WorkerDied
from nbmail.library.task import Task

Tag = TypeVar("Tag")
Item = TypeVar("Item")
Result = TypeVar("Result")

Rescue = Callable[[list[Item], Callable[[list[Item]], Result]], Result]
"""Takes a batch whose worker died twice, and the means to run parts of it."""

MOST_WORKERS = 8
"""One process reads and records for all of them, and each worker takes memory."""
BATCH_ITEMS, BATCH_BYTES = 240, 4 << 20
"""Large enough to spread the cost of a commit and of NumPy's calls, and small enough to bound memory."""
FIRST_BATCH_ITEMS = 40
IN_PROCESS_BYTES = 512 << 10
"""Starting a process takes longer than this much work."""


class WorkerPool:
    """A worker for each core, each driven by a thread. Leaving the block kills them, whatever they are doing."""

    def __init__(self, task: Task, patience: float | None = None) -> None:
        self._task = task
        self._workers = [Worker(patience) for _ in range(min(os.cpu_count() or 1, MOST_WORKERS))]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()  # one that is already running goes first
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers))
        self.most_pending = 2 * len(self._workers)
        """So many jobs keep all of them busy."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()
        for worker in self._workers:
            worker.reap()

    def start(self, job: Callable[[Worker], Result]) -> Future[Result]:
        def run() -> Result:
            worker = self._idle.get()
            try:
                return job(worker)
            finally:
                self._idle.put(worker)

        return self._threads.submit(run)

    def finished(self, future: Future[Result]) -> Future[Result]:
        """Wait for a job, unless the task is cancelled."""
        self._task.check()
        while not wait([future], timeout=0.05).done:
            self._task.check()
        return future


def batched(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group items into batches of bounded size. The first is small, so that something shows at once."""
    batch: list[Item] = []
    size, most = 0, FIRST_BATCH_ITEMS
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most or size >= (BATCH_BYTES if most == BATCH_ITEMS else IN_PROCESS_BYTES // 2):
            yield batch
            batch, size, most = [], 0, BATCH_ITEMS
    if batch:
        yield batch


def in_workers(
    function: Callable[[list[Item]], Result],
    jobs: Iterable[tuple[Tag, list[Item], int]],
    task: Task,
    rescue: Rescue[Item, Result] | None = None,
) -> Generator[tuple[Tag, Result | None], None, None]:
    """Run `function` on each (tag, items, size) in workers, and yield (tag, result or None for no items) in order."""

    def run(items: list[Item], worker: Worker) -> Result:
        with contextlib.suppress(WorkerDied):
            return worker.call(function, items)
        try:
            return worker.call(function, items)
        except WorkerDied:
            if not rescue:
                raise
            return rescue(items, partial(worker.call, function))

    def oldest() -> tuple[Tag, Result | None]:
        tag, future = pending.popleft()
        return tag, pool.finished(future).result() if future else None

    pending: deque[tuple[Tag, Future[Result] | None]] = deque()
    allowance = IN_PROCESS_BYTES
    with WorkerPool(task) as pool:
        for tag, items, size in jobs:
            task.check()
            allowance -= size
            if allowance >= 0:
                yield tag, function(items) if items else None
                continue
            pending.append((tag, pool.start(partial(run, items)) if items else None))
            while pending and (len(pending) > pool.most_pending or not pending[0][1] or pending[0][1].done()):
                yield oldest()
        while pending:
            yield oldest()


def map_batches(
    function: Callable[[list[Item]], Result],
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    task: Task,
    rescue: Rescue[Item, Result] | None = None,
) -> Iterator[tuple[list[Item], Result]]:
    """Run `function` on batches of the items in workers, and yield each batch with its result, in order."""
    jobs = ((batch, batch, sum(map(size_of, batch))) for batch in batched(items, size_of))
    with contextlib.closing(in_workers(function, jobs, task, rescue)) as results:
        for batch, result in results:
            assert result is not None
            yield batch, result


def one_by_one(
    batch: list[Item], in_worker: Callable[[list[Item]], Result], instead: Callable[[Item], Result]
) -> Iterator[Result]:
    """Run `function` on each item alone, and use `instead` for one that kills its worker."""
    for item in batch:
        try:
            yield in_worker([item])
        except WorkerDied:
            in_worker([])  # raises if workers die whatever they are given
            yield instead(item)
