"""The commands that stay running: they sync as mail arrives, and answer the filter."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator

import click

from nbmail.cli.terminal import opened_library, tell
from nbmail.cli.tray_reporter import TrayReporter
from nbmail.cli.watch_printer import WatchPrinter
from nbmail.integrations.bogofilter.service import answering
from nbmail.library import heap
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
    stopped = _set_on_termination()
    with opened_library(stays=True) as library:

        def wanted() -> list[Account]:
            return [one for one in accounts.all_accounts(library) if name in (None, one.name)]

        if name:
            accounts.named(library, name)
        elif not wanted():
            tell(tr("There is no account yet, so nbmail only answers the filter."))
        _watch(library, wanted, WatchPrinter(library), stopped)


@click.command("tray-worker")
@click.option("--paused", is_flag=True, help="Only answer the filter.")
def tray_worker(paused: bool) -> None:
    """The tray icon starts this itself. It watches and reports until its input is closed."""
    heap.use_one_heap()
    stopped = _set_on_termination()
    _set_at_end_of_input(stopped)
    with opened_library(stays=True) as library:
        reporter = TrayReporter(library)

        def wanted() -> list[Account]:
            mirrored = [one for one in accounts.all_accounts(library) if accounts.has_mirror(library, one)]
            reporter.on_accounts(mirrored)
            return [] if paused else mirrored

        _watch(library, wanted, reporter, stopped)


def _watch(
    library: Library, wanted: Callable[[], list[Account]], listener: WatchListener, stopped: threading.Event
) -> None:
    watchers = Watchers(library, listener, memory.secret_apart)  # before any thread starts, so that all share one heap
    with _failing_with_any_thread(stopped), answering(library):
        try:
            watchers.follow(wanted())
            while not stopped.wait(_SETTINGS_SECONDS):
                for database in library.databases:
                    database.notice_replacement()
                watchers.follow(wanted())
        finally:
            watchers.stop()


@contextlib.contextmanager
def _failing_with_any_thread(stopped: threading.Event) -> Iterator[None]:
    """Set `stopped` if a thread dies, and raise its error after the block. Going on would only look like work."""
    errors: list[BaseException] = []

    def note(death: threading.ExceptHookArgs) -> None:
        errors.append(death.exc_value or death.exc_type())
        stopped.set()

    usual, threading.excepthook = threading.excepthook, note
    try:
        yield
    finally:
        threading.excepthook = usual
    if errors:
        raise errors[0]


def _set_on_termination() -> threading.Event:
    """Return an event that SIGTERM sets."""
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    return stopped


def _set_at_end_of_input(ended: threading.Event) -> None:
    """Set the event once the standard input is closed."""
    # On Windows, a waiting read blocks every library and child process that so much as looks at the same input.
    private = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        while os.read(private, 1):
            pass
        ended.set()

    threading.Thread(target=wait, daemon=True).start()


COMMANDS = (watch, tray_worker)
