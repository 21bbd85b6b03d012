"""Progress and cancelling, for work that a front end waits on."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

Result = TypeVar("Result")


class Cancelled(BaseException):
    """Ends work that the user has cancelled. It is no error, so no handler of errors catches it."""


class Progress(NamedTuple):
    activity: str
    done: int = 0
    total: int = 0
    """How much there is to do, or 0 while that is unknown."""


class Task:
    def __init__(self, on_progress: Callable[[Progress], None] = lambda _: None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()
        self._interruptions: list[Callable[[], object]] = []

    def cancel(self) -> None:
        self._cancelled.set()
        for interrupt in list(self._interruptions):
            interrupt()

    @contextlib.contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Call `interrupt` if the task is cancelled during the block. It must end any wait that cannot check."""
        self._interruptions.append(interrupt)
        try:
            self.check()
            yield
        finally:
            self._interruptions.remove(interrupt)

    def abandoning(self, work: Callable[[], Result]) -> Result:
        """Return the result of work that cannot be interrupted. If the task is cancelled, it is left to end alone."""
        from concurrent.futures import Future  # the filter's start-up time counts

        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return self.wait_for(future)

    def wait_for(self, future: "Future[Result]") -> Result:
        """Return a future's result, or raise as soon as the task is cancelled."""
        from concurrent.futures import wait

        self.check()
        while not wait([future], timeout=0.05).done:
            self.check()
        return future.result()

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        self.check()
        self._on_progress(Progress(activity, done, total))
