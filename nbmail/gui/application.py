"""Start Qt, for the window and for the tray icon."""

import ctypes
import os
import sys

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from nbmail.gui.language import apply_language
from nbmail.library.resources import resource


def start_qt() -> None:
    if not QApplication.instance():
        _reach_fcitx()
        if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
            QApplication.setDesktopSettingsAware(False)  # Qt crashes when it asks wine 8 for the system's colours
        application = QApplication(["nbmail"])
        application.setDesktopFileName("nbmail")
        application.setWindowIcon(QIcon(str(resource("icons", "nbmail.svg"))))
        apply_language(None)


def show_failure(text: str) -> None:
    """Show a failure in a dialog, when there is no window to show it in, and wait until the user closes it."""
    from nbmail.gui.parts.dialog import Dialog  # the tray would carry these for good
    from nbmail.gui.widgets import label

    start_qt()
    dialog = Dialog("nbmail", None)
    dialog.fill(label(text))
    dialog.setMinimumWidth(440)
    dialog.exec()


def _reach_fcitx() -> None:
    """Make Fcitx work, which many use to type Chinese on Linux. This Qt can reach it only through IBus."""
    if os.environ.get("QT_IM_MODULE", "").startswith("fcitx"):
        os.environ.setdefault("QT_IM_MODULES", "fcitx;ibus")
        os.environ.setdefault("IBUS_USE_PORTAL", "1")
