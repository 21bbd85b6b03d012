"""Remember the window's size, panes and columns between runs."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtWidgets import QHeaderView, QSplitter, QWidget

_USUAL_SIZE, _FRAME = QSize(1360, 860), QSize(8, 36)
"""The first size of the window, and the room to leave on a small screen for its border and title bar."""


Parts = Mapping[str, QSplitter | QHeaderView]


def saved_layout(window: QWidget, parts: Parts) -> dict[str, str]:
    """Return Qt's saved state of the window and of each named part, in hex."""
    states = {name: part.saveState() for name, part in parts.items()} | {"window": window.saveGeometry()}
    return {name: bytes(state.data()).hex() for name, state in states.items()}


def restore_layout(window: QWidget, parts: Parts, states: Mapping[str, str]) -> None:
    """Apply what `saved_layout` returned. Without a saved size, the window gets one that fits the screen."""
    stored = {name: QByteArray(bytes.fromhex(state)) for name, state in states.items()}
    if "window" not in stored or not window.restoreGeometry(stored["window"]):
        window.resize(_USUAL_SIZE.boundedTo(window.screen().availableSize() - _FRAME))
    for name in parts.keys() & stored.keys():
        parts[name].restoreState(stored[name])
