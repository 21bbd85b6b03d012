"""Start the window."""

import contextlib
import ctypes
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from nbmail.gui.frame.sidebar import FIXED
from nbmail.gui.frame.window import Window
from nbmail.gui.language import apply_language
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.widgets import label
from nbmail.library.library import Library
from nbmail.library.resources import demo_library, resource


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


@contextlib.contextmanager
def opened(paths: Sequence[Path], demo: bool, model: str | None) -> Iterator[Window]:
    """Set up Qt and the library, and show the window. The caller runs the event loop."""
    # Painting calls into Python often, and each call may wait this long for a background thread.
    sys.setswitchinterval(0.0005)
    _start_qt()
    with contextlib.ExitStack() as stack:
        if demo:
            library, mailbox = stack.enter_context(demo_library())
            paths = [mailbox, *paths]
        else:
            library = stack.enter_context(Library())
        if model:
            library.override_model(model)
        yield _shown(library, paths, demo)


def show_failure(text: str) -> None:
    """Show in a dialog why the window cannot open. This is for a start without a terminal."""
    _start_qt()
    dialog = Dialog("nbmail", None)
    dialog.fill(label(text))
    dialog.setMinimumWidth(440)
    dialog.exec()


def _start_qt() -> None:
    if not QApplication.instance():
        _reach_fcitx()
        if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
            QApplication.setDesktopSettingsAware(False)  # Qt crashes when it asks wine 8 for the system's colours
        application = QApplication(["nbmail"])
        application.setDesktopFileName("nbmail")
        application.setWindowIcon(QIcon(str(resource("icons", "nbmail.svg"))))
        apply_language(None)


def _reach_fcitx() -> None:
    """Make Fcitx work, which many use to type Chinese on Linux. This Qt can reach it only through IBus."""
    if os.environ.get("QT_IM_MODULE", "").startswith("fcitx"):
        os.environ.setdefault("QT_IM_MODULES", "fcitx;ibus")
        os.environ.setdefault("IBUS_USE_PORTAL", "1")


def _shown(library: Library, paths: Sequence[Path], demo: bool) -> Window:
    apply_language(library)
    window = Window(library, paths, is_demo=demo)
    sys.excepthook = lambda _kind, error, _traceback: window.session.fail(error)
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: QTimer.singleShot(0, window.quit))
    window.show()
    gc.freeze()  # collections need not walk Qt's thousands of objects
    return window
