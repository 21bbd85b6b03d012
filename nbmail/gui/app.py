"""Start the window."""

import contextlib
import gc
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from nbmail.gui.frame.window import Window
from nbmail.library.library import Library
from nbmail.library.resources import demo_library, resource


def run(paths: Sequence[Path], demo: bool, model: str | None) -> None:
    """Open the window, and return once it is closed."""
    with opened(paths, demo, model):
        QApplication.exec()


@contextlib.contextmanager
def opened(paths: Sequence[Path], demo: bool, model: str | None) -> Iterator[Window]:
    """Set up Qt and the library, and show the window. The caller runs the event loop."""
    # Painting calls into Python often, and each call may wait this long for a background thread.
    sys.setswitchinterval(0.0005)
    application = QApplication(["nbmail"])
    application.setDesktopFileName("nbmail")
    application.setWindowIcon(QIcon(str(resource("icons", "nbmail.svg"))))
    with contextlib.ExitStack() as stack:
        if demo:
            library, mailbox = stack.enter_context(demo_library())
            paths = [mailbox, *paths]
        else:
            library = stack.enter_context(Library())
        if model:
            library.override_model(model)
        window = Window(library, paths, is_demo=demo)
        sys.excepthook = lambda _kind, error, _traceback: window.session.fail(error)
        for name in (signal.SIGINT, signal.SIGTERM):
            signal.signal(name, lambda *_: QTimer.singleShot(0, window.quit))
        window.show()
        gc.freeze()  # collections need not walk Qt's thousands of objects
        yield window
