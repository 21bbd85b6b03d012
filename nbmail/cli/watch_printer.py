"""Print what `nbmail watch` does, a line at a time."""

import sys

from nbmail.cli.login_options import failure_sentence
from nbmail.cli.terminal import say, tell
from nbmail.library.accounts.syncing import Synced
from nbmail.library.backups import keep_safe
from nbmail.library.library import Library
from nbmail.library.task import Progress


class WatchPrinter:
    """Prints what each sync has done. A problem is printed once, and again only if it went away in between."""

    def __init__(self, library: Library) -> None:
        self._library, self._told = library, dict[str, list[str]]()
        self._has_advised = False

    def on_progress(self, account: str, progress: Progress | None) -> None:
        """Ignore progress, since the output usually goes to a file."""

    def on_synced(self, synced: Synced) -> None:
        if synced.is_news or (self._told.get(synced.account) != [] and not synced.problems):
            say(synced.summary())
        if synced.advice and not self._has_advised:
            self._has_advised = True
            say(synced.advice)
        self._tell(synced.account, [*synced.problems, *synced.alerts, *filter(None, [keep_safe(self._library)])])

    def on_failure(self, account: str, error: Exception) -> None:
        self._tell(account, [failure_sentence(account, error)])

    def _tell(self, account: str, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._told.get(account, ()):
                tell(f"nbmail: {account}: {problem}")
        self._told[account] = problems
        sys.stdout.flush()
