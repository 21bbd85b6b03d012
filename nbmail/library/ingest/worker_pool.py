"""Run batches in worker processes, in order and with bounded memory."""

import contextlib
import logging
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
"""Makes the result of a batch whose worker died twice, from the batch and a function that runs items in a worker."""

MOST_WORKERS = 8
"""More would not help, since one process reads and records for all of them, and each takes memory."""
BATCH_ITEMS, BATCH_BYTES = 240, 4 << 20
"""Large enough to spread the cost of a commit and of NumPy's calls, and small enough to bound memory."""
FIRST_BATCH_ITEMS = 40
IN_PROCESS_BYTES = 512 << 10
"""This much mail is handled without a worker, because starting one would take longer."""
CONVERSION_TIMEOUT = 180
"""Seconds after which a worker that converts Outlook's files counts as hung. A batch usually takes under one."""


class WorkerPool:
    """A worker process for each core, each driven by a thread. Leaving the `with` block kills them, busy or not."""

    def __init__(self, task: Task, timeout: float | None = None) -> None:
        self._task = task
        self._workers = [Worker(timeout) for _ in range(min(os.cpu_count() or 1, MOST_WORKERS))]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()  # so that a process that already runs is used first
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()
        for worker in self._workers:
            worker.reap()

    def call(self, function: Callable[[list[Item]], Result], items: list[Item]) -> Result:
        """Run `function` on one batch in a worker, and wait for its result."""
        return self._wait_for(self._threads.submit(self._in_idle_worker, function, items))

    def run(
        self,
        function: Callable[[list[Item]], Result],
        jobs: Iterable[tuple[Tag, list[Item], int]],
        if_worker_dies: Callable[[list[Item]], Result | None],
        in_process_bytes: int = 0,
    ) -> Generator[tuple[Tag, Result | None], None, None]:
        """Run `function` on the items of each (tag, items, size), and yield each (tag, result) in order.

        A job without items gives None. The first jobs run in this process, until their sizes pass `in_process_bytes`.
        """
        pending: deque[tuple[Tag, list[Item], Future[Result] | None]] = deque()
        most_pending = 2 * len(self._workers)  # enough to keep every worker busy

        def oldest() -> tuple[Tag, Result | None]:
            tag, items, future = pending.popleft()
            try:
                return tag, self._wait_for(future) if future else None
            except WorkerDied:
                logging.getLogger(__name__).warning("A worker died or hung on a batch of %d", len(items))
                return tag, if_worker_dies(items)

        try:
            for tag, items, size in jobs:
                self._task.check()
                in_process_bytes -= size
                if in_process_bytes >= 0:
                    yield tag, function(items) if items else None
                    continue
                future = self._threads.submit(self._in_idle_worker, function, items) if items else None
                pending.append((tag, items, future))
                while pending and (len(pending) > most_pending or not pending[0][2] or pending[0][2].done()):
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            for _, _, future in pending:
                if future:
                    future.cancel()

    def convert(
        self, function: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
    ) -> Generator[tuple[list[Item], Result | None], None, None]:
        """Yield each batch with its result, for a `Walk`. No batch runs in this process, which it might crash.

        A batch that kills its worker comes back item by item, with None for an item that does so again.
        """
        jobs = ((batch, batch, 1) for batch in batches)
        with contextlib.closing(self.run(function, jobs, if_worker_dies=lambda _: None)) as results:
            for batch, result in results:
                if result is not None:
                    yield batch, result
                else:  # the items may share an output file, so each is yielded before the next one runs
                    singly = one_by_one(batch, partial(self.call, function), lambda _: None)
                    yield from zip(([item] for item in batch), singly, strict=True)

    def _in_idle_worker(self, function: Callable[[list[Item]], Result], items: list[Item]) -> Result:
        worker = self._idle.get()
        try:
            return worker.call(function, items)
        finally:
            self._idle.put(worker)

    def _wait_for(self, future: Future[Result]) -> Result:
        """Return a job's result, or raise as soon as the task is cancelled."""
        self._task.check()
        while not wait([future], timeout=0.05).done:
            self._task.check()
        return future.result()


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
    """Run the jobs in a pool of their own. A batch that kills its worker is tried once more, and then rescued."""

    def try_again(items: list[Item]) -> Result:
        try:
            return pool.call(function, items)
        except WorkerDied:
            if not rescue:
                raise
            return rescue(items, partial(pool.call, function))

    with WorkerPool(task) as pool:
        yield from pool.run(function, jobs, try_again, IN_PROCESS_BYTES)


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
    """Run each item alone in a worker, and use `instead` for one that kills its worker."""
    for item in batch:
        try:
            yield in_worker([item])
        except WorkerDied:
            in_worker([])  # raises if workers die whatever they are given
            yield instead(item)
