"""Run batches in worker processes, in order and with bounded memory."""

import contextlib
import logging
import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from nbmail.library.ingest.worker import Worker, WorkerDied, has_spare
from nbmail.library.task import Task

Tag = TypeVar("Tag")
Item = TypeVar("Item")
Result = TypeVar("Result")

Pieces = Iterable[tuple[list[Item], Result]]
"""A batch's items with their results: all in one piece, or one item to a piece if the batch killed its worker."""

MOST_WORKERS = 8
"""More would not help, since one process reads and records for all of them, and each takes memory."""
BATCH_ITEMS, BATCH_BYTES = 240, 4 << 20
"""Large enough to spread the cost of a commit and of NumPy's calls, and small enough to bound memory."""
FIRST_BATCH_ITEMS = 40
IN_PROCESS_BYTES = 512 << 10
"""This much mail is handled without a worker, because starting one would take longer."""
CONVERSION_TIMEOUT = 180
"""Seconds after which a worker that converts Outlook's files counts as hung. A batch usually takes under one."""


def usable_cores() -> int:
    """Count the cores that this process may run on. In a container, that can be few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerPool:
    """A worker process for each core, each driven by a thread. Leaving the `with` block kills them, busy or not."""

    def __init__(self, task: Task, timeout: float | None = None, most_bytes: int | None = None) -> None:
        self._task = task
        self._workers = [Worker(timeout, most_bytes) for _ in range(min(usable_cores(), MOST_WORKERS))]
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
        return self._task.wait_for(self._threads.submit(self._in_idle_worker, function, items))

    def run(
        self,
        function: Callable[[list[Item]], Result],
        jobs: Iterable[tuple[Tag, list[Item], int]],
        if_worker_dies: Callable[[list[Item]], Pieces[Item, Result]],
        in_process_bytes: int = 0,
    ) -> Generator[tuple[Tag, Pieces[Item, Result]], None, None]:
        """Run `function` on the items of each (tag, items, size), and yield each tag with its pieces, in order.

        A job without items has no pieces. The first jobs run in this process, up to `in_process_bytes` in all.
        """
        pending: deque[tuple[Tag, list[Item], Future[Result] | None]] = deque()
        most_pending = 2 * len(self._workers) + 2  # enough to keep every worker busy during a commit

        def oldest() -> tuple[Tag, Pieces[Item, Result]]:
            tag, items, future = pending.popleft()
            try:
                return tag, [(items, self._task.wait_for(future))] if future else []
            except WorkerDied:
                logging.getLogger(__name__).warning("A worker died or hung on a batch of %d", len(items))
                return tag, if_worker_dies(items)

        try:
            for tag, items, size in jobs:
                self._task.check()
                in_process_bytes -= size
                if in_process_bytes >= 0:
                    yield tag, [(items, function(items))] if items else []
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
        self, function: Callable[[list[Item]], Result | None], batches: Iterable[list[Item]]
    ) -> Generator[tuple[list[Item], Result | None], None, None]:
        """Yield each batch with its result, for a `Walk`. No batch runs in this process, which it might crash.

        A batch that kills its worker comes back item by item, with None for an item that does so again. The items may
        share an output file, so each is yielded before the next one runs.
        """
        jobs = ((None, batch, 1) for batch in batches)
        results = self.run(function, jobs, lambda batch: self.one_by_one(function, batch, lambda _: None))
        with contextlib.closing(results):
            for _, pieces in results:
                yield from pieces

    def one_by_one(
        self, function: Callable[[list[Item]], Result], batch: list[Item], rescue: Callable[[Item], Result]
    ) -> Pieces[Item, Result]:
        """Run each item alone in a worker. `rescue` makes the result of one that kills its worker."""
        for item in batch:
            try:
                result = self.call(function, [item])
            except WorkerDied:
                self.call(function, [])  # raises if workers die whatever they are given
                result = rescue(item)
            yield [item], result

    def _in_idle_worker(self, function: Callable[[list[Item]], Result], items: list[Item]) -> Result:
        worker = self._idle.get()
        try:
            return worker.call(function, items)
        finally:
            self._idle.put(worker)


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
    rescue: Callable[[Item], Result] | None = None,
) -> Generator[tuple[Tag, Pieces[Item, Result]], None, None]:
    """Run the jobs in a pool of their own. A batch that kills its worker is tried once more, and then item by item.

    `rescue` makes the result of the item that is to blame. Without it, the second death raises `WorkerDied`.
    """

    def try_again(items: list[Item]) -> Pieces[Item, Result]:
        try:
            return [(items, pool.call(function, items))]
        except WorkerDied:
            if not rescue:
                raise
            return list(pool.one_by_one(function, items, rescue))

    in_process_bytes = 0 if has_spare() else IN_PROCESS_BYTES  # a spare worker needs no time to start
    with WorkerPool(task) as pool:
        yield from pool.run(function, jobs, try_again, in_process_bytes)


def map_batches(
    function: Callable[[list[Item]], Result],
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    task: Task,
    rescue: Callable[[Item], Result] | None = None,
) -> Iterator[tuple[list[Item], Result]]:
    """Run `function` on batches of the items, as `in_workers` does, and yield each batch with its result, in order."""
    jobs = ((None, batch, sum(map(size_of, batch))) for batch in batched(items, size_of))
    with contextlib.closing(in_workers(function, jobs, task, rescue)) as results:
        for _, pieces in results:
            yield from pieces
