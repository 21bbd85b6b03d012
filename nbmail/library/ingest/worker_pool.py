"""Run batches in spawned processes. A worker ends when its pipe does, so none outlives its parent."""

import contextlib
import gc
import os
import queue
import signal
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from nbmail.errors import NbmailError
from nbmail.library import error_log
from nbmail.library.task import Task
from nbmail.wording import tr

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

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


class WorkerDied(NbmailError):
    def __init__(self) -> None:
        super().__init__(tr("A worker process keeps dying; the computer may be short of memory."))


class WorkerBug(Exception):
    """A bug in a worker. Its text is the worker's traceback."""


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
    count = min(os.cpu_count() or 1, MOST_WORKERS)
    workers = [Worker() for _ in range(count)]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(items: list[Item]) -> Result:
        worker = idle.get()
        try:
            with contextlib.suppress(WorkerDied):
                return worker.call(function, items)
            try:
                return worker.call(function, items)
            except WorkerDied:
                if not rescue:
                    raise
                return rescue(items, lambda some: worker.call(function, some))
        finally:
            idle.put(worker)

    pending: deque[tuple[Tag, Future[Result] | None]] = deque()

    def oldest() -> tuple[Tag, Result | None]:
        tag, future = pending.popleft()
        while future and not wait([future], timeout=0.05).done:
            task.check()
        return tag, future.result() if future else None

    allowance = IN_PROCESS_BYTES
    with ThreadPoolExecutor(count) as threads:
        try:
            for tag, items, size in jobs:
                task.check()
                allowance -= size
                if allowance >= 0:
                    yield tag, function(items) if items else None
                    continue
                pending.append((tag, threads.submit(run, items) if items else None))
                while pending and (len(pending) > 2 * count or not pending[0][1] or pending[0][1].done()):
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.stop()
            threads.shutdown()
            for worker in workers:
                worker.reap()


class Worker:
    def __init__(self, patience: float | None = None) -> None:
        """A call that takes more than `patience` seconds ends the process."""
        self._patience = patience
        self._running: tuple[BaseProcess, Connection] | None = None
        self._stopped = False

    def call(self, function: Callable[[Item], Result], argument: Item) -> Result:
        try:
            pipe = self._pipe()
            pipe.send((function, argument))
            if self._patience and not pipe.poll(self._patience):
                raise TimeoutError
            result, error = pipe.recv()
        except (EOFError, OSError):
            self.reap()
            raise WorkerDied from None
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def stop(self) -> None:
        self._stopped = True
        if running := self._running:
            running[0].kill()

    def reap(self) -> None:
        if running := self._running:
            self._running = None
            running[0].kill()
            running[0].join()
            running[1].close()

    def _pipe(self) -> "Connection":
        if not self._running and not self._stopped:
            import multiprocessing  # small jobs need none, and start-up time counts

            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, error_log.log_file()), daemon=True)
            with theirs:
                process.start()
            self._running = process, ours
        if self._stopped or not self._running:
            raise EOFError
        return self._running[1]


def _serve(pipe: "Connection", log_file: Path | None) -> None:
    """Be a worker: answer each (function, argument) with (result, error) until the pipe closes."""
    error_log.log_to(log_file)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)  # a key press comes first
    gc.set_threshold(100_000)  # a batch makes many small objects and no cycles
    with contextlib.suppress(EOFError, OSError):
        while True:
            function, argument = pipe.recv()
            reply: tuple[Any, Exception | None]
            try:
                reply = function(argument), None
            except Exception as error:
                # Pickling drops a traceback, and some errors do not survive it at all.
                reply = (
                    None,
                    error if isinstance(error, NbmailError | MemoryError) else WorkerBug(traceback.format_exc()),
                )
            pipe.send(reply)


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
