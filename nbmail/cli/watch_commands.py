"""The commands that stay running: they sync as mail arrives, and answer the filter."""

import os
import signal
import threading
from collections.abc import Callable

import click

from nbmail.cli.terminal import opened_library, tell
from nbmail.cli.tray_reporter import TrayReporter
from nbmail.cli.watch_printer import WatchPrinter
from nbmail.integrations.bogofilter.service import answering
from nbmail.library.accounts import accounts, memory
from nbmail.library.accounts.accounts import Account
from nbmail.library.accounts.watching import Watchers, WatchListener
from nbmail.library.library import Library
from nbmail.wording import tr

_SETTINGS_SECONDS = 5
"""How often to look whether the accounts have changed."""


@click.command()
@click.argument("name", required=False)
def watch(name: str | None) -> None:
    """Sync as mail arrives, and answer nbmail-filter, until stopped. It follows changes to the accounts."""
    with opened_library() as library:

        def wanted() -> list[Account]:
            return [one for one in accounts.all_accounts(library) if name in (None, one.name)]

        if name:
            accounts.named(library, name)
        elif not wanted():
            tell(tr("There is no account yet, so nbmail only answers the filter."))
        _watch(library, wanted, WatchPrinter(library), threading.Event())


@click.command("tray-worker", hidden=True)
@click.option("--paused", is_flag=True, help="Only answer the filter.")
def tray_worker(paused: bool) -> None:
    """Watch for the tray icon, and report to it, until the standard input is closed."""
    memory.use_one_heap()
    stopped = _set_at_end_of_input()
    with opened_library() as library:
        reporter = TrayReporter(library)

        def wanted() -> list[Account]:
            mirrored = [one for one in accounts.all_accounts(library) if accounts.has_mirror(library, one)]
            reporter.on_accounts(mirrored)
            return [] if paused else mirrored

        _watch(library, wanted, reporter, stopped)


def _watch(
    library: Library, wanted: Callable[[], list[Account]], listener: WatchListener, stopped: threading.Event
) -> None:
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    watchers = Watchers(library, listener)  # before any thread starts, so that all share one heap
    with answering(library):
        try:
            watchers.follow(wanted())
            while not stopped.wait(_SETTINGS_SECONDS):
                for database in library.databases:
                    database.notice_replacement()
                watchers.follow(wanted())
        finally:
            watchers.stop()


def _set_at_end_of_input() -> threading.Event:
    """Return an event that is set once the standard input is closed."""
    # On Windows, a waiting read blocks every library and child process that so much as looks at the same input.
    ended, private = threading.Event(), os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        while os.read(private, 1):
            pass
        ended.set()

    threading.Thread(target=wait, daemon=True).start()
    return ended


COMMANDS = (watch, tray_worker)
