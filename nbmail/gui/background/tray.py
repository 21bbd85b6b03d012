"""The icon in the tray or the menu bar: its three looks, its menu, and its notifications."""

import enum
import sys
import textwrap
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from nbmail.gui.background.supervisor import Supervisor
from nbmail.gui.language import apply_language
from nbmail.integrations.work_report import WorkReport
from nbmail.library.resources import resource
from nbmail.wording import language, sentences, tr, tr_count

if TYPE_CHECKING:
    from nbmail.gui.parts.dialog import Dialog

_SECONDS_BETWEEN_LOOKS = 6 * 3600
"""The user is asked to look at filed mail no more often than this."""
_TRAY_CHECK_MS = 3000
_MENU_WIDTH = 70
"""The most characters of a sentence that the menu shows."""


class State(enum.Enum):
    """How the icon looks. The value is the name of its picture."""

    WORKING = "nbmail.svg"
    PAUSED = "tray-paused.svg"
    NEEDS_YOU = "tray-needs-you.svg"


class Tray(QObject):
    """Shows what the worker reports. It notifies only of a failed login, a stopped worker, or mail worth a look."""

    wants_window = Signal(bool)
    """Emitted with whether the window should open at the digest."""
    wants_to_quit = Signal()

    def __init__(self, is_paused: bool) -> None:
        super().__init__()
        self.supervisor = Supervisor(self, is_paused)
        self.supervisor.reported.connect(self._take_report)
        self.supervisor.failed.connect(self.show_failure)
        self._report: WorkReport | None = None
        self._failure = ""
        self._told_logins: set[str] = set()
        self._told_failures: set[str] = set()
        self._told_move, self._next_look = 0, 0.0
        self._click_opens_digest = False
        self.icon: QSystemTrayIcon | None = None
        self.notice: Dialog | None = None
        self.menu = menu = QMenu()
        self.headline = menu.addAction("", self._open_at_the_news)
        menu.addSeparator()
        self.open = menu.addAction("", lambda: self.wants_window.emit(False))
        self.digest = menu.addAction("", lambda: self.wants_window.emit(True))
        self.pause = menu.addAction("", self._toggle_pause)
        menu.addSeparator()
        self.quit = menu.addAction("", self.wants_to_quit.emit)
        menu.setDefaultAction(self.open)
        self._tray_check = QTimer(self, interval=_TRAY_CHECK_MS)
        self._tray_check.timeout.connect(self._enter_tray)
        self._tray_check.start()
        self._enter_tray()
        self._show_state()

    @property
    def state(self) -> State:
        report = self._report or WorkReport()
        if self.supervisor.is_paused:
            return State.PAUSED
        is_troubled = self._failure or any(one.needs_user for one in report.troubles)
        return State.NEEDS_YOU if is_troubled or report.advice or report.worth_a_look else State.WORKING

    def show_failure(self, sentence: str) -> None:
        """Say that nbmail is not working, until the worker reports again."""
        is_new, self._failure = sentence not in self._told_failures, sentence
        self._told_failures.add(sentence)
        self._show_state()
        if is_new:
            self._notify(tr("nbmail has stopped working"), sentence)

    def close(self) -> None:
        if self.icon:
            self.icon.hide()
        self.supervisor.stop()

    def _enter_tray(self) -> None:
        """Show the icon once there is a tray. At login it may come late, and an icon made before it can stay unseen."""
        if QSystemTrayIcon.isSystemTrayAvailable():
            self._tray_check.stop()
            self.icon = QSystemTrayIcon(self)
            self.icon.setContextMenu(self.menu)
            self.icon.activated.connect(self._open_on_click)
            self.icon.messageClicked.connect(lambda: self.wants_window.emit(self._click_opens_digest))
            self._show_state()
            self.icon.show()

    def _open_on_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger and sys.platform != "darwin":  # there it opens the menu
            self._open_at_the_news()

    def _open_at_the_news(self) -> None:
        self.wants_window.emit(bool(self._report and self._report.worth_a_look))

    def _toggle_pause(self) -> None:
        self.supervisor.set_paused(not self.supervisor.is_paused)
        self._show_state()

    def _take_report(self, report: WorkReport) -> None:
        if report.language != language():
            apply_language(None, report.language)
        if self._report is None:  # what was filed before this start is no news
            self._told_move = report.newest_worth_a_look
        self._report, self._failure = report, ""
        self._show_state()
        failed = {one.failed_login: one.sentence for one in report.troubles if one.failed_login}
        if untold := [sentence for name, sentence in failed.items() if name not in self._told_logins]:
            self._notify(tr("nbmail cannot log in"), sentences(*untold))
        elif report.newest_worth_a_look > self._told_move and time.time() >= self._next_look:
            self._told_move, self._next_look = report.newest_worth_a_look, time.time() + _SECONDS_BETWEEN_LOOKS
            self._notify(tr("Is this spam?"), _worth_a_look(report), opens_digest=True)
        self._told_logins = set(failed)

    def _show_state(self) -> None:
        report, news = self._report or WorkReport(), self._news()
        self.headline.setText(textwrap.wrap(news, _MENU_WIDTH, max_lines=1, placeholder="…")[0].replace("&", "&&"))
        self.open.setText(tr("&Open nbmail"))
        self.digest.setText(tr("&Look at what was filed ({count:,})", count=report.filed))
        self.digest.setVisible(report.filed > 0)
        self.pause.setText(tr("&Resume") if self.supervisor.is_paused else tr("&Pause"))
        self.quit.setText(tr("&Quit"))
        if self.icon:
            self.icon.setIcon(QIcon(str(resource("icons", self.state.value))))
            self.icon.setToolTip(_as_text(f"nbmail\n{textwrap.fill(news, _MENU_WIDTH)}"))

    def _news(self) -> str:
        """Say the one thing that matters most now."""
        if self.supervisor.is_paused:
            return tr("Paused. No mail is fetched or filed.")
        if self._failure or not (report := self._report):
            return self._failure or tr("Starting…")
        if report.troubles:
            return max(report.troubles, key=lambda one: one.needs_user).sentence
        if report.worth_a_look:
            return _worth_a_look(report)
        return report.advice or (tr("Keeping your inbox clean.") if report.is_filing else tr("Running. Filing is off."))

    def _notify(self, title: str, text: str, opens_digest: bool = False) -> None:
        self._click_opens_digest = opens_digest
        if self.icon and QSystemTrayIcon.isSystemTrayAvailable() and QSystemTrayIcon.supportsMessages():
            self.icon.showMessage(title, _as_text(text), QIcon(str(resource("icons", State.NEEDS_YOU.value))))
            return
        if self.notice and self.notice.is_open:
            self.notice.accept()
        self.notice = _notice(title, text, lambda: self.wants_window.emit(opens_digest))
        self.notice.show()


def _worth_a_look(report: WorkReport) -> str:
    return tr_count(
        "{count} message that was filed as spam is worth a look.",
        "{count} messages that were filed as spam are worth a look.",
        report.worth_a_look,
    )


def _as_text(text: str) -> str:
    """Keep a server's words from being taken for markup, as Linux desktops would. Escaping shows on some of them."""
    return text.replace("<", "‹").replace(">", "›")


def _notice(title: str, text: str, open_window: Callable[[], object]) -> "Dialog":
    """Make the small dialog that stands in for a notification where there is no tray."""
    from PySide6.QtCore import Qt  # these take 5 MB, and most desktops never need them

    from nbmail.gui.parts.dialog import Dialog
    from nbmail.gui.widgets import button, label

    dialog = Dialog("nbmail", None)
    dialog.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
    dialog.fill(label(title, scale=1.1, bold=True), label(text), buttons=[button(tr("Open nbmail"), open_window)])
    dialog.setMinimumWidth(400)
    return dialog
