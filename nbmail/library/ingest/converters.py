"""Run the conversion of other programs' files in worker processes, where a library's crash or hang harms nothing."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

from nbmail.library.ingest.worker import WorkerDied
from nbmail.library.ingest.worker_pool import WorkerPool
from nbmail.library.task import Task

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = 180
"""Seconds after which a worker counts as hung. A batch usually takes a fraction of one."""


class Converters(WorkerPool):
    """Workers that last for a whole pass, since a folder may hold thousands of files to convert between others."""

    def __init__(self, task: Task) -> None:
        super().__init__(task, PATIENCE)

    def run(
        self, function: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
    ) -> Generator[tuple[list[Item], Result | None], None, None]:
        """Be a `BatchRunner`. A batch that kills its worker is run again item by item."""
        pending: deque[tuple[list[Item], Future[Result]]] = deque()
        try:
            for batch in batches:
                pending.append((batch, self._convert(function, batch)))
                while pending and (len(pending) > self.most_pending or pending[0][1].done()):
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
            if not self._has_died(alone := self._convert(function, [item])):
                yield [item], alone.result()
            elif self._has_died(self._convert(function, [])):  # workers die whatever they are given
                raise WorkerDied
            else:
                yield [item], None

    def _has_died(self, future: Future[Any]) -> bool:
        return isinstance(self.finished(future).exception(), WorkerDied)

    def _convert(self, function: Callable[[list[Item]], Result], batch: list[Item]) -> Future[Result]:
        return self.start(lambda worker: worker.call(function, batch))
