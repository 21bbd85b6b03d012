"""The status line, which shows what just happened and what is running."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, ElidedLabel, announce, button, label, named, panel, row
from nbmail.mail.text import one_line
from nbmail.wording import tr

_QUIET_MS = 250
"""How long work runs before its progress shows, so that quick work does not flicker."""
_STEPS = 1000
"""The bar counts in thousandths, since a total in bytes could overflow Qt's integers."""


class StatusLine(QStatusBar):
    """Shows the latest sentence on the left, and the running work with Cancel on the right."""

    def __init__(self, session: Session, undo: Callable[[], object]) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.sentence = ElidedLabel()
        self.undo_button = button(tr("Undo"), undo, flat=True)
        self.activity = label(faint=True, wrap=False)
        self.bar = named(QProgressBar(textVisible=False), tr("Progress"))
        self.bar.setFixedWidth(140)
        self.cancel_button = button(tr("Cancel"), session.cancel_most_visible, flat=True)
        self._work = panel(row(self.activity, self.bar, self.cancel_button))
        layout = row(self.sentence, self.undo_button, STRETCH, self._work, margins=(8, 0))
        layout.setStretch(0, 100)
        line = panel(layout)
        line.setMinimumHeight(self.undo_button.sizeHint().height())
        self.addWidget(line, 1)
        self._work.hide()
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._timer.timeout.connect(self._show_work)
        session.activity_changed.connect(self._activity_changed)
        session.accounts.changed.connect(self._activity_changed)
        session.committer.announced.connect(self.say)
        self.say("")

    def say(self, text: str, can_undo: bool = False) -> None:
        """Show a sentence, followed by an Undo button if `can_undo`."""
        self.sentence.setText(one_line(text))
        # No wider than its text, so that Undo stands right after it.
        self.sentence.setMaximumWidth(self.sentence.fontMetrics().horizontalAdvance(text) + 6)
        self.undo_button.setVisible(can_undo)
        announce(self.sentence, text)

    def _activity_changed(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _show_work(self) -> None:
        progress = self._session.scheduler.progress or self._session.accounts.progress
        self._work.setVisible(bool(progress))
        if progress:
            self.activity.setText(one_line(progress.activity)[:70])
            self.bar.setMaximum(_STEPS if progress.total else 0)
            self.bar.setValue(_STEPS * progress.done // max(progress.total, 1))
