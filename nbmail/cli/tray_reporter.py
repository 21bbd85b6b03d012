"""Tell the tray how the accounts stand, with a line on the standard output whenever that changes.

An empty line tells the tray only that this process is alive.
"""

import math
import threading
from collections.abc import Sequence
from time import monotonic

from nbmail.integrations.work_report import Trouble, WorkReport
from nbmail.library import settings
from nbmail.library.accounts.accounts import Account
from nbmail.library.accounts.logins import AccountFailure, LoginProblem, SecretUnavailable
from nbmail.library.accounts.syncing import Synced
from nbmail.library.backups import keep_safe
from nbmail.library.browse import digest
from nbmail.library.error_log import sentence_for
from nbmail.library.library import Library
from nbmail.library.task import Progress
from nbmail.mail.text import one_line
from nbmail.wording import language, tr

_KEYRING_GRACE, _OTHER_GRACE = 60, 600
"""Seconds for which a failure may pass by itself. A keyring opens late at login, and a network comes and goes."""
_LONGEST_SILENCE = 900
"""Seconds after which a watcher counts as stuck. One that works syncs every five minutes."""


class TrayReporter:
    """Gathers what the watchers say, on their threads, and decides which of it needs the user."""

    def __init__(self, library: Library) -> None:
        self._library, self._lock = library, threading.Lock()
        self._accounts: Sequence[Account] = ()
        self._last_seen: object = None
        self._troubles: dict[str, list[Trouble]] = {}
        self._failing_since: dict[str, float] = {}
        self._news_due: dict[str, float] = {}
        self._stuck: list[str] = []
        self._advice = self._last_line = ""

    def on_accounts(self, accounts: Sequence[Account]) -> None:
        """Report if the accounts have changed, one is stuck, or another program has looked at the digest."""
        with self._lock:
            print(flush=True)
        self._stuck = [one.name for one in accounts if monotonic() > self._news_due.get(one.name, math.inf)]
        if (seen := (accounts, self._stuck, self._library.setting(settings.SEEN_MOVE))) != self._last_seen:
            self._accounts, self._last_seen = accounts, seen
            self._report()

    def on_progress(self, account: str, progress: Progress | None) -> None:
        """Note that the watcher is alive. The icon shows no progress, since flickering would draw the eye."""
        self._news_due[account] = max(self._news_due.get(account, 0), monotonic() + _LONGEST_SILENCE)

    def on_synced(self, synced: Synced) -> None:
        self._failing_since.pop(synced.account, None)
        self._news_due[synced.account] = monotonic() + _LONGEST_SILENCE
        if any(one.files_spam and one.name == synced.account for one in self._accounts):
            self._advice = synced.advice
        problems = [*synced.problems, *synced.alerts, *filter(None, [keep_safe(self._library)])]
        self._troubles[synced.account] = [Trouble(_about(synced.account, one), needs_user=True) for one in problems]
        self._report()

    def on_failure(self, account: str, error: Exception) -> None:
        pause = error.least_pause if isinstance(error, AccountFailure) else 0
        self._news_due[account] = monotonic() + pause + _LONGEST_SILENCE
        is_first = account not in self._failing_since
        lasted = monotonic() - self._failing_since.setdefault(account, monotonic())
        is_login = isinstance(error, LoginProblem) or (isinstance(error, SecretUnavailable) and lasted > _KEYRING_GRACE)
        sentence = _about(account, sentence_for(error))
        if is_login or not is_first:  # servers drop idle connections all the time
            needs_user = is_login or lasted > _OTHER_GRACE
            self._troubles[account] = [Trouble(sentence, needs_user, account if is_login else "")]
            self._report()

    def _report(self) -> None:
        with self._lock:
            accounts, stuck = self._accounts, tr("Syncing is stuck. If the keyring asks for a password, answer it.")
            troubles = [trouble for one in accounts for trouble in self._troubles.get(one.name, ())]
            line = WorkReport(
                language(),
                any(one.is_filing for one in accounts),
                troubles + [Trouble(_about(name, stuck), needs_user=True) for name in self._stuck],
                self._advice if any(one.files_spam for one in accounts) else "",
                *digest.unseen(self._library),
            ).as_line()
            if line != self._last_line:
                self._last_line = line
                print(line, flush=True)


def _about(account: str, news: str) -> str:
    return one_line(tr("{account}: {news}", account=account, news=news))
