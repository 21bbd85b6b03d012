"""Run functions in one spawned process. It ends when its pipe closes, so it never outlives its parent."""

import contextlib
import gc
import importlib
import math
import os
import signal
import sys
import threading
import time
import traceback
import zlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from nbmail.errors import NbmailError
from nbmail.library import error_log, heap
from nbmail.wording import language, tr, use_language

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_SECONDS_PER_CHECK = 0.05
_starting = threading.Lock()
_spares: list[tuple["BaseProcess", Any]] = []


class WorkerDied(NbmailError):
    def __init__(self) -> None:
        super().__init__(tr("A worker process keeps dying; the computer may be short of memory."))


class WorkerBug(Exception):
    """A bug in a worker. Its text is the worker's traceback."""


class Worker:
    """A process that starts at the first call, and again after it dies. Only `stop` is safe from another thread."""

    def __init__(self, timeout: float | None = None, most_bytes: int | None = None) -> None:
        """A call that takes more than `timeout` seconds ends the process, and so does using more than `most_bytes`."""
        self._timeout, self._most_bytes = timeout, most_bytes
        self._running: tuple[BaseProcess, Any] | None = None
        self._stopped = False

    def call(self, function: Callable[[Argument], Result], argument: Argument) -> Result:
        try:
            pipe = self._pipe()
            pipe.send((function, argument))
            deadline = time.monotonic() + (self._timeout or math.inf)
            while (self._timeout or self._most_bytes) and not pipe.poll(_SECONDS_PER_CHECK):
                if time.monotonic() > deadline or (self._most_bytes and self._bytes_used() > self._most_bytes):
                    raise TimeoutError
            result, error = pipe.recv()
        except (EOFError, OSError):
            self.reap()
            raise WorkerDied from None
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def stop(self) -> None:
        """Kill the process, and start no other."""
        self._stopped = True
        if running := self._running:
            running[0].kill()

    def reap(self) -> None:
        """Kill the process, wait for it to end, and close its pipe."""
        if running := self._running:
            self._running = None
            running[0].kill()
            running[0].join()
            running[1].close()

    def _bytes_used(self) -> int:
        """Measure the process's memory. It is watched from here, since macOS enforces no limit."""
        import psutil  # few jobs need it, and start-up time counts

        assert self._running
        try:
            return int(psutil.Process(self._running[0].pid).memory_info().rss)
        except psutil.NoSuchProcess:
            raise EOFError from None

    def _pipe(self) -> Any:
        if not self._running and not self._stopped:
            self._start()
        if self._stopped or not self._running:
            raise EOFError
        return self._running[1]

    def _start(self) -> None:
        from multiprocessing import connection  # small jobs need no process, and start-up time counts

        with _starting:
            process, pipe = self._running = _spares.pop() if _spares else _spawn()
        # On Windows, the pipe stays open if the process dies before it takes its end, and a send would never return.
        if pipe not in connection.wait([pipe, process.sentinel]):
            raise EOFError
        pipe.recv()
        pipe.send((error_log.log_file(), language()))


def start_spare(module: str) -> None:
    """Start a process that loads this module, for the next `Worker` to take over. It ends with this process."""
    with _starting, contextlib.suppress(OSError):  # that worker then tries again, and reports the failure
        _spares.append(_spawn(module))


def has_spare() -> bool:
    return bool(_spares)


def _spawn(*modules: str) -> tuple["BaseProcess", Any]:
    """Start a process, and return it with our end of its pipe."""
    from multiprocessing import get_context

    context = get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, modules), daemon=True)
    with theirs, _holding_ctrl_c():
        process.start()
    return process, ours


@contextlib.contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Hold Ctrl-C back, except on Windows. A process that starts meanwhile inherits that, and loads undisturbed."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # starting it lets Ctrl-C through again
            earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, earlier)
        yield


def end_tracker() -> None:
    """End the process that Python starts with the first worker, unless a worker runs. It would keep 10 MB for good."""
    if sys.platform != "win32" and (module := sys.modules.get("multiprocessing.resource_tracker")):
        from multiprocessing import active_children

        with _starting:
            if not active_children():
                module._resource_tracker._stop()


def _serve(pipe: Any, modules: tuple[str, ...]) -> None:
    """Run in the worker: signal that it has started, then answer each (function, argument) with (result, error)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _lower_priority()
    heap.keep_freed()
    gc.set_threshold(100_000)  # a batch makes many small objects and no cycles
    with contextlib.suppress(EOFError, OSError):
        pipe.send(None)
        for module in modules:
            importlib.import_module(module)
        log_file, language_code = pipe.recv()
        error_log.log_to(log_file)
        use_language(language_code)
        while True:
            function, argument = pipe.recv()
            reply: tuple[Any, Exception | None]
            try:
                reply = function(argument), None
            except (NbmailError, MemoryError, zlib.error) as error:  # the last is a damaged kept message
                reply = None, error
            except Exception:  # pickling drops a traceback, and some errors do not survive it at all
                reply = None, WorkerBug(traceback.format_exc())
            pipe.send(reply)


def _lower_priority() -> None:
    """Lower this process's priority, so that the window stays responsive."""
    if sys.platform == "win32":
        import ctypes

        this_process, below_normal = ctypes.c_void_p(-1), 0x4000
        ctypes.windll.kernel32.SetPriorityClass(this_process, below_normal)
    else:
        os.nice(10)
