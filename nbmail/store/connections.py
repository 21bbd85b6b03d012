"""Lend each thread its own connection to a SQLite file, and keep all of them away while the file is replaced."""

import contextlib
import logging
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

_log = logging.getLogger(__name__)


class Connections:
    """The connections to one file in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._idle: dict[int, sqlite3.Connection] = {}
        self._lent: dict[int, sqlite3.Connection] = {}
        """Like `_idle`, they are listed by thread."""
        self._lock = threading.Condition()
        self._borrowers = self._closings = 0
        self._sole_user: int | None = None
        """The thread that is in `alone`."""

    @contextlib.contextmanager
    def lending(self, connect: Callable[[], sqlite3.Connection]) -> Iterator[sqlite3.Connection]:
        """Lend this thread its connection, which stays the same until the outermost use ends."""
        thread = threading.get_ident()
        if thread in self._lent:
            yield self._lent[thread]
            return
        with self._lock:
            self._borrowers += 1
            idle, closings = self._idle.pop(thread, None), self._closings
        try:
            self._lent[thread] = idle or connect()
            yield self._lent[thread]
        finally:
            self._take_back(thread, closings)

    def lent(self) -> sqlite3.Connection:
        """Get the connection that this thread has borrowed."""
        return self._lent[threading.get_ident()]

    def close_own(self) -> None:
        """Close this thread's connection, unless it is in use."""
        with self._lock:
            if idle := self._idle.pop(threading.get_ident(), None):
                self._disconnect(idle)

    def close(self) -> None:
        """Close the connections. One that is in use closes when its thread is done."""
        with self._lock:
            while self._idle:
                self._disconnect(self._idle.popitem()[1])
            self._closings += 1

    @contextlib.contextmanager
    def alone(self, patience: float) -> Iterator[None]:
        """Close the connections once their threads are done, or after `patience` seconds. Then keep others out."""
        with self._lock:
            self._lock.wait_for(lambda: not self._borrowers, patience)
            self.close()
            with self.locking_folder(is_exclusive=True):
                self._sole_user = threading.get_ident()
                try:
                    yield
                finally:
                    self._sole_user = None

    @contextlib.contextmanager
    def locking_folder(self, is_exclusive: bool = False) -> Iterator[None]:
        """Hold the lock between processes: shared to open or close a database, and exclusive in `alone`.

        Without it, a new database could be mixed with the old one's journal. Windows removes no open file anyway.
        """
        with contextlib.ExitStack() as stack:
            if sys.platform != "win32" and self._sole_user != threading.get_ident():
                import fcntl

                try:
                    descriptor = os.open(self._folder, os.O_RDONLY)
                    stack.callback(os.close, descriptor)
                    fcntl.flock(descriptor, fcntl.LOCK_EX if is_exclusive else fcntl.LOCK_SH)
                except OSError as error:  # some network drives have no locks
                    _log.debug("Going on without a lock on %s: %s", self._folder, error)
            yield

    def _take_back(self, thread: int, closings: int) -> None:
        """Keep a thread's connection for its next use, unless the file was closed since it was lent."""
        with self._lock:
            self._borrowers -= 1
            self._lock.notify_all()
            if connection := self._lent.pop(thread, None):
                if closings == self._closings:
                    self._idle[thread] = connection
                else:
                    self._disconnect(connection)

    def _disconnect(self, connection: sqlite3.Connection) -> None:
        with self.locking_folder():  # the last connection to close removes the journal, by its name
            connection.close()


def until_free(attempt: Callable[[], object], keep_waiting: Callable[[], bool]) -> None:
    """Repeat an attempt for as long as the file is locked and `keep_waiting` agrees."""
    while True:
        try:
            attempt()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not keep_waiting():
                raise
            time.sleep(0.01)
