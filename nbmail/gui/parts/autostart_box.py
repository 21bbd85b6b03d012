"""The tick that starts nbmail at login."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from nbmail.errors import NbmailError
from nbmail.gui.widgets import column, problem_label, show_or_hide
from nbmail.integrations import autostart
from nbmail.wording import tr


class AutostartBox(QWidget):
    """Shows whether nbmail starts at login, and changes that at once. A failure appears below the tick."""

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.tick, self.problem = QCheckBox(tr("Start nbmail in the background when I log in")), problem_label()
        self.setLayout(column(self.tick, self.problem))
        self.problem.hide()
        self.tick.clicked.connect(self._switch)
        self.tick.setEnabled(autostart.applies_to(home))
        try:
            self.tick.setChecked(self.tick.isEnabled() and autostart.is_on())
        except NbmailError as error:
            show_or_hide(self.problem, str(error))

    def _switch(self, is_wanted: bool) -> None:
        try:
            autostart.switch_on() if is_wanted else autostart.switch_off()
        except NbmailError as error:
            self.tick.setChecked(not is_wanted)
            show_or_hide(self.problem, str(error))
        else:
            self.problem.hide()
