"""Let the scheduler, which knows no Qt, use Qt's event loop."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal


class QtEventLoop(QObject):
    """Implements the scheduler's `EventLoop` with a queued signal and a timer."""

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, singleShot=True)
        self._timed: Callable[[], object] = lambda: None
        self._timer.timeout.connect(lambda: self._timed())

    def post(self, call: Callable[[], object]) -> None:
        self._posted.emit(call)

    def set_timer(self, seconds: float, call: Callable[[], object]) -> None:
        self._timed = call
        self._timer.start(int(1000 * seconds))

    def _call(self, call: Callable[[], object]) -> None:
        call()
