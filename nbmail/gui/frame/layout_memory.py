"""Remember the window's size, panes and columns between runs."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtWidgets import QHeaderView, QSplitter, QWidget

_USUAL_SIZE, _FRAME = QSize(1360, 860), QSize(8, 36)


class LayoutMemory:
    def __init__(self, window: QWidget, parts: dict[str, QSplitter | QHeaderView]) -> None:
        self._window, self._parts = window, parts

    def restore(self, states: Mapping[str, str]) -> None:
        stored = {name: QByteArray(bytes.fromhex(state)) for name, state in states.items()}
        if "window" not in stored or not self._window.restoreGeometry(stored["window"]):
            room = self._window.screen().availableSize()
            self._window.resize(_USUAL_SIZE.boundedTo(room - _FRAME))
        for name in self._parts.keys() & stored.keys():
            self._parts[name].restoreState(stored[name])

    def state(self) -> dict[str, str]:
        states = {name: part.saveState() for name, part in self._parts.items()} | {
            "window": self._window.saveGeometry()
        }
        return {name: bytes(state.data()).hex() for name, state in states.items()}
