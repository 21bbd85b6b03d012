"""Run nbmail in the background, until the user quits it or a window takes over."""

import os
import signal
import sys
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from nbmail.data_directory import data_directory
from nbmail.gui.application import start_qt
from nbmail.gui.background.tray import Tray
from nbmail.gui.instance import Instance, Reply
from nbmail.gui.parts.another_process import start_another

_STARTING_SECONDS = 5
"""A window that was asked for is taken to be on its way for this long, so that a double click starts only one."""


class Background:
    """Starts the window for the tray, and makes the tray leave when a window calls."""

    def __init__(self, instance: Instance, is_paused: bool) -> None:
        self._wants_digest, self._next_start = False, 0.0
        self.tray = Tray(is_paused)
        self.tray.wants_window.connect(self._start_window)
        self.tray.wants_to_quit.connect(QApplication.exit)
        instance.reply = lambda: Reply(False, self.tray.supervisor.is_paused, self._wants_digest)
        instance.called.connect(QApplication.exit)

    def show_error(self, error: BaseException) -> None:
        """Show an error that nothing has caught. There is no terminal to print it on."""
        from nbmail.library.error_log import log_to, sentence_for  # only a failure needs it

        log_to(Path(data_directory(), "nbmail.log"))
        self.tray.show_failure(sentence_for(error))

    def _start_window(self, wants_digest: bool) -> None:
        self._wants_digest = wants_digest
        if time.monotonic() >= self._next_start:
            self._next_start = time.monotonic() + _STARTING_SECONDS
            start_another()


def run(is_paused: bool) -> None:
    """Show the icon and start the worker. If nbmail is running already, do nothing."""
    os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"  # no icon in the Dock
    start_qt()
    del os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"]
    QApplication.setQuitOnLastWindowClosed(False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the worker ends with this process, however that ends
    with Instance(Path(data_directory()).resolve()) as instance:
        instance.reply = lambda: Reply(is_paused=is_paused)
        if not instance.take_if_free():
            return
        background = Background(instance, is_paused)
        sys.excepthook = lambda _kind, error, _traceback: background.show_error(error)
        background.tray.supervisor.start()
        QApplication.exec()
    background.tray.close()  # only now, so that a window need not wait for the worker to end
