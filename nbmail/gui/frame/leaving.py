"""Decide what closing the window means: nbmail quits, or goes on in the background."""

from collections.abc import Callable

from PySide6.QtWidgets import QSystemTrayIcon, QWidget

from nbmail.gui.parts.autostart_box import AutostartBox
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import button, label
from nbmail.integrations import autostart
from nbmail.library import settings
from nbmail.wording import sentences, tr

Close = Callable[[bool], object]
"""Closes the window. It is told whether nbmail goes on in the background."""


def is_filing(session: Session) -> bool:
    return any(account.is_filing for account in session.stored_accounts())


def leave(session: Session, window: QWidget, close: Close) -> None:
    """Close the window for the user. The first time that nbmail would go on, or if no icon would show it, ask."""
    has_tray = QSystemTrayIcon.isSystemTrayAvailable()
    starts_at_login = autostart.applies_to(session.library.home) and session.read_or(autostart.is_on, False)
    if not (is_filing(session) or starts_at_login):
        close(False)
    elif has_tray and session.setting(settings.KNOWS_THE_TRAY):
        close(True)
    else:
        LeavingDialog(session, has_tray, close, window).open()


class LeavingDialog(Dialog):
    """Says that nbmail can go on without its window, and offers to start it at login."""

    help_topic = "accounts.md#in-the-background"

    def __init__(self, session: Session, has_tray: bool, close: Close, window: QWidget) -> None:
        super().__init__("nbmail", window)
        self._session, self._has_tray, self._close = session, has_tray, close
        if has_tray:
            heading = tr("nbmail keeps running when you close this window")
            detail = tr("Its icon in the tray or the menu bar opens, pauses and quits it.")
        else:
            heading = tr("Keep nbmail running without its window?")
            detail = tr("This desktop has no tray, so no icon will show it. Start nbmail again to get the window back.")
        purpose = tr("New mail is filed only while nbmail runs.") if is_filing(session) else ""
        self.at_login = AutostartBox(session.library.home)
        go_on = button(tr("&Keep running"), self._go_on, primary=True)
        choices = self.cancel_row(go_on, left=[button(tr("&Quit"), lambda: self._finish(goes_on=False))])
        self.stack(label(heading, scale=1.1, bold=True), label(sentences(purpose, detail)), self.at_login, choices)
        self.setMinimumWidth(460)
        go_on.setFocus()

    def _go_on(self) -> None:
        if self._has_tray:
            self._session.change_setting(settings.KNOWS_THE_TRAY, True)
        self._finish(goes_on=True)

    def _finish(self, goes_on: bool) -> None:
        self.accept()
        self._close(goes_on)
