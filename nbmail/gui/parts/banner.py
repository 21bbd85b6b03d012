"""A banner across the top of the page, for a problem, an offer or a hint."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QProgressBar

from nbmail.gui.widgets import announce, button, label, named, row, show_or_hide
from nbmail.wording import tr

_MOST_CHOICES = 2
"""No banner needs more buttons than Yes and No."""


class Banner(QFrame):
    """Shows a text, with buttons and a progress bar where wanted. An alarm is red, and hides once it is acted on."""

    dismissed = Signal()

    def __init__(self, alarm: bool = False) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("alarm", alarm)
        self.setAccessibleName(tr("Problem") if alarm else tr("Hint"))
        self._acts: list[Callable[[], object]] = []
        self.bar = named(QProgressBar(textVisible=False), tr("Progress of the triage"))
        self.bar.setFixedWidth(90)
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = [button("", partial(self._run, number), flat=True) for number in range(_MOST_CHOICES)]
        self.dismiss_button = button(tr("Dismiss"), self._dismiss, flat=True)
        self.setLayout(
            row(self.bar, self.message, *self.buttons, self.dismiss_button, margins=(12, 3), grow=self.message)
        )
        self.setMinimumHeight(self.dismiss_button.sizeHint().height() + 6)
        self.hide()

    def tell(
        self, text: str, choices: Mapping[str, Callable[[], object]] | None = None, progress: float | None = None
    ) -> None:
        """Show `text` with a button for each choice, or hide if it is empty."""
        titles, self._acts = list(choices or {}), list((choices or {}).values())
        if text != self.message.text() and progress is None:  # progress changes with every mark
            announce(self.message, text)
        self.message.setText(text)
        for number, choice in enumerate(self.buttons):
            show_or_hide(choice, titles[number] if number < len(titles) else "")
        self.bar.setValue(int(100 * (progress or 0)))
        self.bar.setVisible(progress is not None)
        self.setVisible(bool(text))

    def _run(self, number: int) -> None:
        if self.property("alarm"):
            self.hide()
        self._acts[number]()

    def _dismiss(self) -> None:
        self.hide()
        self.dismissed.emit()
