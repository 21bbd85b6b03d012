"""Keep the accounts in sync while the window is open, and emit signals about how that goes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from nbmail.library.accounts import accounts
from nbmail.library.accounts.accounts import Account
from nbmail.library.accounts.logins import AccountFailure
from nbmail.library.error_log import sentence_for
from nbmail.library.library import Library
from nbmail.library.scheduling.job_queue import Post
from nbmail.library.task import Progress

if TYPE_CHECKING:
    from nbmail.library.accounts.syncing import Synced
    from nbmail.library.accounts.watching import Watchers


class LiveAccounts(QObject):
    """Runs a watcher for each account. Its `on_` methods are called on their threads, and the rest on the window's."""

    synced = Signal(object)
    pause_changed = Signal()
    changed = Signal()
    """Emitted when `progress` or `problems` may be new."""

    def __init__(self, library: Library, post: Post, parent: QObject) -> None:
        super().__init__(parent)
        self._library, self._post_to_window = library, post
        self._watchers: Watchers | None = None
        self._progress: dict[str, Progress | None] = {}
        self._failing: set[str] = set()
        self.is_paused = self._is_held = self._is_closed = False
        self.accounts: list[Account] = []
        self.problems: dict[str, list[str]] = {}
        """What went wrong in each account's last try."""

    @property
    def progress(self) -> Progress | None:
        return next(filter(None, self._progress.values()), None)

    @property
    def follows_all(self) -> bool:
        """Whether no account waits for the user to save it."""
        return all(accounts.has_mirror(self._library, one) for one in self.accounts)

    def follow(self, stored: list[Account]) -> None:
        """Watch these accounts. One without a mirror, as from a restored backup, waits until the user saves it."""
        self.accounts = stored
        is_resting = self.is_paused or self._is_held
        wanted = [one for one in stored if accounts.has_mirror(self._library, one) and not is_resting]
        if wanted and not self._watchers and not self._is_closed:
            from nbmail.library.accounts.watching import Watchers  # slow to load, and many users have no account

            self._watchers = Watchers(self._library, self)
        if self._watchers:
            self._watchers.follow(wanted)
        if gone := self.problems.keys() - {one.name for one in stored}:
            self.problems = {name: texts for name, texts in self.problems.items() if name not in gone}
            self.changed.emit()

    def sync_now(self) -> None:
        self.is_paused = False
        self.pause_changed.emit()
        if self._watchers:
            self._watchers.wake()
        self.follow(self.accounts)

    def pause(self) -> None:
        """Stop syncing until `sync_now` is called."""
        self.is_paused = True
        self.pause_changed.emit()
        self.follow(self.accounts)

    def hold(self) -> None:
        """Stop syncing while an account is saved or removed. It is no pause of the user's, and does not end one."""
        self._is_held = True
        self.follow(self.accounts)

    def release(self) -> None:
        self._is_held = False
        self.follow(self.accounts)

    def close(self) -> None:
        self._is_closed = True
        if self._watchers:
            self._watchers.stop()
            self._watchers = None

    def on_progress(self, account: str, progress: Progress | None) -> None:
        self._post(lambda: self._progress.update({account: progress}))

    def on_synced(self, synced: "Synced") -> None:
        self._failing.discard(synced.account)
        self._post(lambda: self.problems.update({synced.account: synced.problems + synced.alerts}))
        self._post(lambda: self.synced.emit(synced))

    def on_failure(self, account: str, error: Exception) -> None:
        sentence, is_first = sentence_for(error), account not in self._failing
        self._failing.add(account)
        will_last = isinstance(error, AccountFailure) and error.least_pause
        if will_last or not is_first:  # servers drop idle connections all the time
            self._post(lambda: self.problems.update({account: [sentence]}))

    def _post(self, call: Callable[[], object]) -> None:
        if not self._is_closed:
            self._post_to_window(lambda: self._call(call))

    def _call(self, call: Callable[[], object]) -> None:
        if not self._is_closed:
            call()
            self.changed.emit()
