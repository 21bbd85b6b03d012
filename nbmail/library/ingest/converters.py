"""Run the conversion of other programs' files in worker processes, where a library's crash or hang harms nothing."""

import os
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from nbmail.library.ingest.worker_pool import MOST_WORKERS, Worker, WorkerDied
from nbmail.library.task import Task

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = 180
"""Seconds after which a worker counts as hung. A batch usually takes a fraction of one."""


class Converters:
    """Workers that last for a whole pass, since a folder may hold thousands of files to convert between others."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._workers = [Worker(PATIENCE) for _ in range(min(os.cpu_count() or 1, MOST_WORKERS))]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()  # one that is already running goes first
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

    def run(
        self, function: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
    ) -> Generator[tuple[list[Item], Result | None], None, None]:
        """Be a `BatchRunner`. A batch that kills its worker is run again item by item."""
        pending: deque[tuple[list[Item], Future[Result]]] = deque()
        try:
            for batch in batches:
                pending.append((batch, self._start(function, batch)))
                while pending and (len(pending) > 2 * len(self._workers) or pending[0][1].done()):
                    yield from self._results(function, *pending.popleft())
            while pending:
                yield from self._results(function, *pending.popleft())
        finally:
            for _, future in pending:
                future.cancel()

    def _results(
        self, function: Callable[[list[Item]], Result], batch: list[Item], future: Future[Result]
    ) -> Generator[tuple[list[Item], Result | None], None, None]:
        if not self._has_died(future):
            yield batch, future.result()
            return
        for item in batch:
            if not self._has_died(alone := self._start(function, [item])):
                yield [item], alone.result()
            elif self._has_died(self._start(function, [])):  # workers die whatever they are given
                raise WorkerDied
            else:
                yield [item], None

    def _has_died(self, future: Future[Any]) -> bool:
        self._task.check()
        while not wait([future], timeout=0.05).done:
            self._task.check()
        return isinstance(future.exception(), WorkerDied)

    def _start(self, function: Callable[[list[Item]], Result], batch: list[Item]) -> Future[Result]:
        def call() -> Result:
            worker = self._idle.get()
            try:
                return worker.call(function, batch)
            finally:
                self._idle.put(worker)

        return self._threads.submit(call)
