"""Works the real window with keys and clicks, and reads what it shows."""

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel

from nbmail.gui.frame.sidebar import RARE
from nbmail.gui.frame.sidebar_delegate import COUNT
from nbmail.gui.mail.message_model import SENDER, SUBJECT, VERDICT
from nbmail.gui.parts.confirmation import Confirmation
from nbmail.library.scheduling.scheduler import Work

PATIENCE_MS = 120_000
_LAYOUT_DEPTH = 8
"""Qt lays out a changed widget later, and one parent at a time."""


def is_idle(session):
    """Tell whether no work of any kind is running or due."""
    scheduler = session.scheduler
    return scheduler.is_settled and not scheduler.is_busy(*Work) and not any(one.is_busy for one in session._queues)


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.mail, self.session = window.mail, window.session

    def until(self, holds):
        self.qtbot.waitUntil(lambda: bool(holds()), timeout=PATIENCE_MS)

    def settle(self):
        self.until(lambda: is_idle(self.session) and not self.window.navigation.is_typing)
        for _ in range(_LAYOUT_DEPTH):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def activate(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def press(self, *keys, wait=True):
        for key in keys:
            if self.dialogs:
                self.dialogs[-1].activateWindow()
                self.until(self.dialogs[-1].isActiveWindow)
            self.qtbot.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))
            if wait:
                self.settle()

    def type(self, text):
        self.qtbot.keyClicks(QApplication.focusWidget(), text)
        self.settle()

    def click(self, widget, wait=True):
        assert widget.isVisible()
        assert widget.isEnabled()
        point = widget.rect().center()
        point.setX(min(point.x(), 10))  # a check box reacts only on its mark and text
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point)
        if not self.dialogs:
            self.activate()
        if wait:
            self.settle()

    def click_button(self, text, wait=True):
        buttons = (self.dialogs[-1] if self.dialogs else self.window).findChildren(QAbstractButton)
        (found,) = (one for one in buttons if one.isVisible() and one.text().replace("&", "").startswith(text))
        self.click(found, wait)

    def click_in(self, view, point):
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)
        self.settle()

    def go_to(self, destination):
        sidebar = self.window.sidebar
        if sidebar.items[destination].isHidden() and destination in RARE:
            self.click_in(sidebar, sidebar.visualItemRect(sidebar.rare_heading).center())
        assert not sidebar.items[destination].isHidden()
        self.click_in(sidebar, sidebar.visualItemRect(sidebar.items[destination]).center())

    @property
    def dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    @property
    def question(self):
        (box,) = (dialog for dialog in self.dialogs if isinstance(dialog, Confirmation))
        return "\n".join(one.text().replace("\u200b", "") for one in box.findChildren(QLabel))

    def count_of(self, destination):
        return self.window.sidebar.items[destination].data(0, COUNT)

    def column(self, number):
        model = self.mail.messages
        return [model.index(row, number).data() for row in range(model.rowCount())]

    @property
    def verdicts(self):
        return self.column(VERDICT)

    @property
    def senders(self):
        return self.column(SENDER)

    @property
    def subjects(self):
        return self.column(SUBJECT)

    @property
    def status(self):
        return self.window.status.sentence.text()

    @property
    def hint(self):
        return _said(self.window.triage.progress)

    @property
    def note(self):
        return _said(self.window.notices.note)

    @property
    def asked(self):
        return _said(self.mail.question)

    def banner(self, name):
        return _said(getattr(self.window.triage, name))

    @property
    def problem(self):
        return _said(self.window.notices.problem)

    def close(self):
        self.window.quit()
        self.until(lambda: not self.window.isVisible())

    def leave(self):
        self.close()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _said(banner):
    return banner.message.text() if banner.isVisible() else ""
