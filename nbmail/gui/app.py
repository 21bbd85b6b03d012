"""Start the window."""

import contextlib
import gc
import itertools
import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from nbmail.gui.application import show_failure, start_qt
from nbmail.gui.frame.sidebar import FIXED
from nbmail.gui.frame.window import Reopening, Window
from nbmail.gui.instance import Instance, Reply
from nbmail.gui.language import apply_language
from nbmail.gui.parts.another_process import start_another
from nbmail.gui.titles import Destination
from nbmail.integrations.bogofilter.service import answering
from nbmail.library import heap
from nbmail.library.browse.views import View
from nbmail.library.demo import demo_library
from nbmail.library.library import Library
from nbmail.mail.text import printable

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_is_stopped_by_signal = False


def run(paths: Sequence[Path], demo: bool, model: str | None) -> None:
    """Open the window, and return once it is closed. If one is open already, bring that to the front instead."""
    with _opened_library(paths, demo, model) as (library, paths), Instance(library.home) as instance:
        # A window with a model of its own is for comparing, and so opens beside any other.
        handed = Reply() if model else instance.take_over(paths)
        if handed.stays:
            return
        with answering(library):
            window = _run_windows(library, paths, demo, instance, handed)
    if window.goes_on and not _is_stopped_by_signal:
        start_another("--background", *(["--paused"] if window.session.accounts.is_paused else []))
    if window.backup_failure:
        _report_backup_failure(window.backup_failure)


@contextlib.contextmanager
def opened(paths: Sequence[Path], demo: bool, model: str | None) -> Iterator[Window]:
    """Show a window, for a program that drives it. The caller runs the event loop."""
    with _opened_library(paths, demo, model) as (library, paths):
        yield _shown(library, paths, demo)


@contextlib.contextmanager
def _opened_library(paths: Sequence[Path], demo: bool, model: str | None) -> Iterator[tuple[Library, Sequence[Path]]]:
    """Set up Qt and the library. Also yield the paths to add, which for the demo include its mailbox."""
    # Painting calls into Python often, and each call may wait this long for a background thread.
    sys.setswitchinterval(0.0005)
    heap.use_one_heap()
    start_qt()
    with contextlib.ExitStack() as stack:
        if demo:
            library, mailbox = stack.enter_context(demo_library())
            paths = [mailbox, *paths]
        else:
            library = stack.enter_context(Library())
        if model:
            library.override_model(model)
        yield library, paths


def _run_windows(library: Library, paths: Sequence[Path], demo: bool, instance: Instance, handed: Reply) -> Window:
    """Run a window until it is closed, and return it.

    A new one replaces it after a change of language, and for a second start that came just as it closed.
    """

    def reply() -> Reply:
        stays = not window.is_closed or window.reopening is not None
        return Reply(stays, is_paused=window.goes_on and window.session.accounts.is_paused)

    def serve_calls() -> None:
        if not window.is_closed:
            for named in instance.take_calls():
                window.come_to_front(named)

    destination: Destination | None = View.FILED if handed.wants_digest else None
    is_paused = handed.is_paused
    window = _shown(library, paths, demo)
    instance.reply = reply
    instance.called.connect(serve_calls)
    while True:
        if is_paused:
            window.session.accounts.pause()
        if destination and destination in FIXED:
            window.navigation.go_to(destination)
        QApplication.exec()
        calls = instance.take_calls()
        if _is_stopped_by_signal or not (window.reopening or calls):
            return window
        reopening = window.reopening or Reopening([], None)
        destination, is_paused = reopening.destination, window.session.accounts.is_paused
        window.deleteLater()
        gc.unfreeze()
        window = _shown(library, [*reopening.unread_paths, *itertools.chain(*calls)], demo)


def _report_backup_failure(text: str) -> None:
    """Tell the user why the last backup failed: in a dialog, or after a signal on standard error."""
    logging.getLogger(__name__).warning("No backup was made at closing: %s", text)
    if _is_stopped_by_signal:  # a dialog would hold up a shutdown
        print(printable(text), file=sys.stderr)
        return
    for name in _STOP_SIGNALS:
        signal.signal(name, signal.SIG_DFL)
    show_failure(text)


def _stop(window: Window) -> None:
    global _is_stopped_by_signal
    _is_stopped_by_signal = True
    QTimer.singleShot(0, window.quit)


def _shown(library: Library, paths: Sequence[Path], demo: bool) -> Window:
    apply_language(library)
    window = Window(library, paths, is_demo=demo)
    sys.excepthook = lambda _kind, error, _traceback: window.session.fail(error)
    for name in _STOP_SIGNALS:
        signal.signal(name, lambda *_: _stop(window))
    window.show()
    gc.freeze()  # collections need not walk Qt's thousands of objects
    return window
