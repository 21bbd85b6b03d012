"""Remember the window's size, panes and columns, and what is unfolded, between runs."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QHeaderView, QSplitter, QWidget

_USUAL_SIZE, _FRAME = QSize(1360, 860), QSize(8, 36)
"""The first size of the window, and the room to leave on a small screen for its border and title bar."""
_ON, _OFF = QByteArray(b"\1"), QByteArray(b"\0")

Part = QSplitter | QHeaderView | QAction | QAbstractButton
"""An action or a button is remembered as checked or not."""
Parts = Mapping[str, Part]


def saved_layout(window: QWidget, parts: Parts) -> dict[str, str]:
    """Return Qt's saved state of the window and of each named part, in hex."""
    states = {name: _state_of(part) for name, part in parts.items()} | {"window": window.saveGeometry()}
    return {name: bytes(state.data()).hex() for name, state in states.items()}


def restore_layout(window: QWidget, parts: Parts, states: Mapping[str, str]) -> None:
    """Apply what `saved_layout` returned. Without a saved size, the window gets one that fits the screen."""
    stored = {name: QByteArray(bytes.fromhex(state)) for name, state in states.items()}
    if "window" not in stored or not window.restoreGeometry(stored["window"]):
        window.resize(_USUAL_SIZE.boundedTo(window.screen().availableSize() - _FRAME))
    for name, part in parts.items():
        if isinstance(part, QAction | QAbstractButton):
            part.setChecked(stored.get(name) == _ON)
        elif name in stored:
            part.restoreState(stored[name])


def _state_of(part: Part) -> QByteArray:
    if isinstance(part, QAction | QAbstractButton):
        return _ON if part.isChecked() else _OFF
    return part.saveState()
