"""Keep the process running that syncs the accounts and answers the filter for the tray.

It is apart from the tray so that its memory is given back when it ends, and so that no message can crash the icon.
"""

import time

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from nbmail.gui.parts.another_process import cannot_start, process_of
from nbmail.integrations.work_report import WorkReport
from nbmail.wording import language, tr

_LONGEST_PAUSE = 300
"""Seconds between two starts of a worker that keeps failing. One that has run for longer counts as healthy."""
_FAILURES_TO_TELL = 3
_STOP_PATIENCE_MS = 8000
_LONGEST_SILENCE_MS = 120_000
"""A worker prints at least an empty line every few seconds. One that is silent for this long hangs."""


class Supervisor(QObject):
    """Runs `nbmail tray-worker`, and starts it again whenever it ends or hangs. Closing its input ends it."""

    reported = Signal(object)
    failed = Signal(str)
    """Emitted with a sentence, when starting again has not helped."""

    def __init__(self, parent: QObject, is_paused: bool) -> None:
        super().__init__(parent)
        self.is_paused = is_paused
        self._failures, self._began, self._last_words = 0, 0.0, ""
        self._is_stopped = self._is_switching = False
        self._next_start = QTimer(self, singleShot=True)
        self._next_start.timeout.connect(self.start)
        self._killing = QTimer(self, singleShot=True, interval=_STOP_PATIENCE_MS)
        self._silence = QTimer(self, singleShot=True, interval=_LONGEST_SILENCE_MS)
        self._silence.timeout.connect(self._end_hung_worker)
        # A command does not see the desktop's language on every system.
        self.process = process = process_of("nbmail", LANGUAGE=language())
        self._killing.timeout.connect(process.kill)
        process.readyReadStandardOutput.connect(self._read_reports)
        process.readyReadStandardError.connect(self._read_last_words)
        process.finished.connect(self._start_again)
        process.errorOccurred.connect(self._note_failed_start)

    def start(self) -> None:
        self._began, self._last_words, self._is_switching = time.monotonic(), "", False
        self._silence.start()
        self.process.setArguments(["tray-worker", *(["--paused"] if self.is_paused else [])])
        self.process.start()

    def set_paused(self, is_paused: bool) -> None:
        """Stop or resume syncing. The filter is answered either way."""
        self.is_paused = is_paused
        if self.process.state() == QProcess.ProcessState.NotRunning:
            self._next_start.start(0)
        else:
            self._is_switching = True
            self._end_worker()

    def stop(self) -> None:
        """End the worker for good, and wait for it."""
        self._is_stopped = True
        self._next_start.stop()
        if self.process.state() != QProcess.ProcessState.NotRunning:
            self.process.closeWriteChannel()
            if not self.process.waitForFinished(_STOP_PATIENCE_MS):
                self.process.kill()
                self.process.waitForFinished()

    def _end_worker(self) -> None:
        self.process.closeWriteChannel()
        self._killing.start()

    def _end_hung_worker(self) -> None:
        self._last_words = tr("It keeps getting stuck.")
        self._end_worker()

    def _read_reports(self) -> None:
        self._silence.start()
        while self.process.canReadLine():
            if line := bytes(self.process.readLine().data()).strip():
                self.reported.emit(WorkReport.from_line(line))

    def _read_last_words(self) -> None:
        text = bytes(self.process.readAllStandardError().data()).decode(errors="replace")
        self._last_words = text.strip().rpartition("\n")[2].removeprefix("nbmail: ") or self._last_words

    def _note_failed_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._last_words = cannot_start(self.process)
            self._start_again()

    def _start_again(self) -> None:
        self._killing.stop()
        self._silence.stop()
        if self._is_stopped:
            return
        if self._is_switching:
            self._next_start.start(0)
            return
        self._failures = 1 + (self._failures if time.monotonic() - self._began < _LONGEST_PAUSE else 0)
        if self._failures >= _FAILURES_TO_TELL:
            self.failed.emit(self._last_words or tr("It keeps ending without a reason."))
        self._next_start.start(1000 * min(2 ** (self._failures - 1), _LONGEST_PAUSE))
