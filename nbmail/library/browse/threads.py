"""Spread the work on a snapshot over the cores, with threads."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from nbmail.library.ingest.worker_pool import usable_cores

Job = TypeVar("Job")
Result = TypeVar("Result")

# NumPy lets go of the interpreter while it gathers. The threads last, and so do their connections.
_THREADS = ThreadPoolExecutor(min(usable_cores(), 4))


@contextlib.contextmanager
def beside(function: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Call `function` on another thread while the block runs, and wait for it at the block's end."""
    future = _THREADS.submit(function)
    try:
        yield future
    finally:
        wait([future])


def in_threads(function: Callable[[Job], None], jobs: Sequence[Job]) -> Generator[Job, None, None]:
    """Call `function` on each job, and yield the job once that is done."""
    if not jobs:
        return
    function(jobs[0])  # alone, so that what is computed on first use is computed once
    yield jobs[0]
    futures = [_THREADS.submit(function, job) for job in jobs[1:]]
    try:
        for place, job in enumerate(jobs[1:]):
            futures[place].result()
            yield job
    finally:
        wait([future for future in futures if not future.cancel()])
        futures.clear()  # an error and its future refer to each other, and would keep a cancelled job's model alive
