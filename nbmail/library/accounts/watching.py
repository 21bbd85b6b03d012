"""Keep accounts in sync as mail arrives, each on a thread of its own."""

import contextlib
import logging
import threading
import time
from typing import Protocol

from nbmail.errors import NbmailError
from nbmail.imap.account import Account
from nbmail.imap.failures import AccountFailure
from nbmail.imap.folders import INBOX
from nbmail.imap.server import Server
from nbmail.library import heap
from nbmail.library.accounts import accounts, memory, syncing
from nbmail.library.accounts.logins import GetSecret, secret_of
from nbmail.library.accounts.marked_mail import MarkMonitor
from nbmail.library.accounts.syncing import Synced
from nbmail.library.library import Library
from nbmail.library.task import Cancelled, Progress, Task
from nbmail.store.mirror import Mirror

_log = logging.getLogger(__name__)
_INBOX_CHECK_SECONDS, _FULL_SYNC_SECONDS = 60, 300
"""How often the inbox is checked, and how often all folders are synced, if the server reports no change."""
_SHORTEST_WAIT_SECONDS = 1
"""Some servers answer every IDLE at once, and must not be asked in a tight loop."""
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 300


class WatchListener(Protocol):
    """Receives an account's progress, results and failures, on its watcher's thread."""

    def on_progress(self, account: str, progress: Progress | None) -> None:
        """Show the progress, which is None while there is nothing to do."""

    def on_synced(self, synced: Synced) -> None: ...

    def on_failure(self, account: str, error: Exception) -> None: ...


class Watcher:
    """Syncs one account whenever its inbox changes or its mail is marked. After each failure it waits longer."""

    def __init__(
        self, library: Library, account: Account, listener: WatchListener, get_secret: GetSecret = secret_of
    ) -> None:
        self._get_secret = get_secret
        self._library, self.account, self._listener = library, account, listener
        self._task = Task(lambda progress: listener.on_progress(account.name, progress))
        self._woken = threading.Event()
        self._marks: MarkMonitor | None = None
        self._pause: float = _FIRST_PAUSE
        self._thread = threading.Thread(target=self._run, daemon=True)  # a slow name lookup must not hold up an exit
        self._thread.start()

    def wake(self) -> None:
        """Sync now."""
        self._woken.set()

    def stop(self, patience: float = 0) -> None:
        self._task.cancel()
        self._woken.set()
        self._thread.join(patience)

    def _run(self) -> None:
        name = self.account.name
        with contextlib.suppress(Cancelled):
            while True:
                try:
                    with accounts.connected(self._library, self.account, self._task, None, self._get_secret) as server:
                        self._follow(server)
                except Exception as error:
                    self._task.check()
                    self._listener.on_failure(name, error)
                    self._pause = max(self._pause, error.least_pause if isinstance(error, AccountFailure) else 0)
                finally:
                    self._listener.on_progress(name, None)
                _log.info("%s: trying again in %d seconds", name, self._pause)
                self._woken.wait(self._pause)
                self._woken.clear()
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _follow(self, server: Server) -> None:
        server.is_watched = True
        while True:
            self._woken.clear()
            self._marks = MarkMonitor(self._library, self.account.name) if self.account.is_filing else None
            began = time.thread_time()
            self._listener.on_synced(syncing.sync(self._library, server, self._task, shows_early=True))
            self._listener.on_progress(self.account.name, None)
            memory.give_back(self._library, time.thread_time() - began)
            seen, next_sync = self._mirrored_inbox(), time.monotonic() + _FULL_SYNC_SECONDS
            while not self._is_woken() and time.monotonic() < next_sync:
                state = tuple(server.open(INBOX))
                if state != (seen := seen or state):
                    break
                earliest = time.monotonic() + _SHORTEST_WAIT_SECONDS
                server.wait(_INBOX_CHECK_SECONDS, self._is_woken)
                self._woken.wait(max(0, earliest - time.monotonic()))
                self._pause = _FIRST_PAUSE

    def _is_woken(self) -> bool:
        return self._woken.is_set() or bool(self._marks and self._marks.calls_for_sync())

    def _mirrored_inbox(self) -> tuple[int, ...] | None:
        """Get the inbox's state at the last sync. Comparing it with the server's finds mail that has come since."""
        try:
            with contextlib.closing(Mirror(self._library.mirror_of(self.account.name))) as mirror:
                inbox = mirror.folders().get(INBOX)
        except NbmailError as error:
            _log.warning("%s: mail that came during the sync may wait for the next one: %s", self.account.name, error)
            return None
        return (inbox.validity, inbox.next_uid, inbox.messages, inbox.modseq) if inbox and not inbox.problem else None


class Watchers:
    """Keeps one watcher running for each account that it is told to follow."""

    def __init__(self, library: Library, listener: WatchListener, get_secret: GetSecret = secret_of) -> None:
        self._library, self._listener, self._get_secret = library, listener, get_secret
        self._watchers: dict[str, Watcher] = {}
        heap.use_one_heap()

    def follow(self, wanted: list[Account]) -> None:
        for name, watcher in list(self._watchers.items()):
            if watcher.account not in wanted:
                self._watchers.pop(name).stop()
        for account in wanted:
            if account.name not in self._watchers:
                self._watchers[account.name] = Watcher(self._library, account, self._listener, self._get_secret)

    def wake(self) -> None:
        for watcher in self._watchers.values():
            watcher.wake()

    def stop(self, patience: float = 3) -> None:
        while self._watchers:
            self._watchers.popitem()[1].stop(patience)
