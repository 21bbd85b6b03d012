"""A line across the top of the page: a problem, an offer or a hint."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from nbmail.gui.widgets import button, label, row


class Banner(QFrame):
    dismissed = Signal()

    def __init__(self, alarm: bool = False) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("alarm", alarm)
        self.setAccessibleName("Problem" if alarm else "Hint")
        self._act: Callable[[], object] | None = None
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action_button = button("", self._run, flat=True)
        self.dismiss_button = button("Dismiss", self._dismiss, flat=True)
        layout = row(self.message, self.action_button, self.dismiss_button, margins=(12, 3))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, text: str, verb: str = "", act: Callable[[], object] | None = None) -> None:
        self._act = act
        self.message.setText(text)
        self.action_button.setText(verb)
        self.action_button.setVisible(bool(act))
        self.setVisible(bool(text))

    def _run(self) -> None:
        if self.property("alarm"):
            self.hide()
        if self._act:
            self._act()

    def _dismiss(self) -> None:
        self.hide()
        self.dismissed.emit()
