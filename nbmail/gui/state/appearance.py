"""Keep the window in the theme that the user chose."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from nbmail.gui import theme
from nbmail.gui.state.session import Session
from nbmail.library import settings


class Appearance(QObject):
    """Applies the chosen theme: at the start, after a new choice, and when the system turns light or dark."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.choice = session.setting(settings.THEME)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def choose(self, name: str) -> None:
        """Apply and remember one of `theme.CHOICES`."""
        self.choice = name
        self._session.change_setting(settings.THEME, name)
        self._apply()

    def _apply(self) -> None:
        theme.apply_theme(self.choice)
        self.changed.emit()
