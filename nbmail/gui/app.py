"""Start the window."""

import contextlib
import gc
import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from nbmail.gui.application import show_failure, start_qt
from nbmail.gui.frame.sidebar import FIXED
from nbmail.gui.frame.window import Window
from nbmail.gui.language import apply_language
from nbmail.library.demo import demo_library
from nbmail.library.library import Library
from nbmail.mail.text import printable

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_is_stopped_by_signal = False


def run(paths: Sequence[Path], demo: bool, model: str | None) -> None:
    """Open the window, and return once it is closed. A change of language replaces it with a new one."""
    with opened(paths, demo, model) as window:
        QApplication.exec()
        while reopening := window.reopening:
            window.deleteLater()
            gc.unfreeze()
            window = _shown(window.session.library, reopening.unread_paths, demo)
            if reopening.destination in FIXED:
                window.navigation.go_to(reopening.destination)
            QApplication.exec()
    if window.backup_failure:
        _report_backup_failure(window.backup_failure)


@contextlib.contextmanager
def opened(paths: Sequence[Path], demo: bool, model: str | None) -> Iterator[Window]:
    """Set up Qt and the library, and show the window. The caller runs the event loop."""
    # Painting calls into Python often, and each call may wait this long for a background thread.
    sys.setswitchinterval(0.0005)
    start_qt()
    with contextlib.ExitStack() as stack:
        if demo:
            library, mailbox = stack.enter_context(demo_library())
            paths = [mailbox, *paths]
        else:
            library = stack.enter_context(Library())
        if model:
            library.override_model(model)
        yield _shown(library, paths, demo)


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
