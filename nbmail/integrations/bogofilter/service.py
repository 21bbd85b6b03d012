"""Judge messages for `nbmail-filter` while nbmail is running.

Whatever is slow or goes wrong is declined. The filter then does it alone, and reports any failure itself.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from nbmail.channel.server import listening
from nbmail.errors import NbmailError
from nbmail.integrations.bogofilter.asking import CHANNEL, DECLINED, GREETING, encoded
from nbmail.library.library import Library

_log = logging.getLogger(__name__)
_RETRY_SECONDS = 2.0
"""How often to look whether the process that answers the filter has gone."""
_PATIENCE = 0.5
"""Seconds to wait for a locked file. The filter, working alone, waits longer."""
_MOST_BYTES_BETWEEN_TIDYING = 100_000
"""Each time that this much mail has been judged, the memory that it took is given back to the system."""


@contextlib.contextmanager
def answering(library: Library) -> Iterator[threading.Event]:
    """Answer the filter during the block, as soon as no other process does. The event is set from then on."""
    has_begun, stopped = threading.Event(), threading.Event()

    def serve() -> None:
        while not stopped.is_set():
            with listening(library.home, CHANNEL, _Service(library.home).reply) as has_name:
                if has_name:
                    has_begun.set()
                stopped.wait(None if has_name else _RETRY_SECONDS)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield has_begun
    finally:
        stopped.set()
        thread.join()


class _Service:
    """Judges one message at a time, so that a burst of deliveries does not multiply the memory."""

    def __init__(self, home: Path) -> None:
        self._home, self._lock, self._bytes_judged = home, threading.Lock(), 0

    def reply(self, request: bytes) -> bytes:
        if not request.startswith(GREETING):
            return DECLINED
        # The files are opened anew, as the filter alone does, so that a restored or rebuilt one counts at once.
        try:
            with self._lock, Library(self._home, patience=_PATIENCE) as library:
                return self._judge(library, request.removeprefix(GREETING))
        except NbmailError as error:
            _log.debug("The filter is left to work alone: %s", error)
            return DECLINED

    def _judge(self, library: Library, message: bytes) -> bytes:
        from nbmail.integrations.bogofilter.work import FilterWork  # most users never ask, and so never load it
        from nbmail.library.accounts import memory

        work = FilterWork(library, on_failure=_give_up)
        if work.must_learn_first():
            return DECLINED
        began = time.thread_time()
        answer = work.judge_message(message)
        self._bytes_judged += len(message)
        if self._bytes_judged > _MOST_BYTES_BETWEEN_TIDYING:
            self._bytes_judged = 0
            memory.give_back(library, time.thread_time() - began)
        return encoded(answer)


def _give_up(error: NbmailError) -> None:
    raise error
