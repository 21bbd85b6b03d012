"""Remember the window's size, panes and columns between runs."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtWidgets import QHeaderView, QSplitter, QWidget

_USUAL_SIZE, _FRAME = QSize(1360, 860), QSize(8, 36)
"""The first size of the window, and the room to leave on a small screen for its border and title bar."""


class LayoutMemory:
    """Turns the state of a window and its named parts into text for a setting, and back."""

    def __init__(self, window: QWidget, parts: dict[str, QSplitter | QHeaderView]) -> None:
        self._window, self._parts = window, parts

    def restore(self, states: Mapping[str, str]) -> None:
        """Apply what `state` returned. Without a saved size, the window gets one that fits the screen."""
        stored = {name: QByteArray(bytes.fromhex(state)) for name, state in states.items()}
        if "window" not in stored or not self._window.restoreGeometry(stored["window"]):
            room = self._window.screen().availableSize()
            self._window.resize(_USUAL_SIZE.boundedTo(room - _FRAME))
        for name in self._parts.keys() & stored.keys():
            self._parts[name].restoreState(stored[name])

    def state(self) -> dict[str, str]:
        """Return Qt's saved state of the window and of each part, in hex."""
        states = {name: part.saveState() for name, part in self._parts.items()} | {
            "window": self._window.saveGeometry()
        }
        return {name: bytes(state.data()).hex() for name, state in states.items()}
