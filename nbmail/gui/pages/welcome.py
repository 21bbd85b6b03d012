"""The welcome page, which invites the user to add mail or to try the demo."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QFrame, QLabel

from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, Sheet, button, column, label, row
from nbmail.library.ingest.installed_mail import InstalledMail, find_installed_mail
from nbmail.library.resources import resource
from nbmail.mail.text import one_line
from nbmail.wording import tr

_MOST_OFFERED = 4
"""More buttons would not fit on a small screen."""


class Welcome(Sheet):
    """The page that shows until some mail is added."""

    def __init__(
        self, session: Session, add_files: QAction, add_folder: QAction, add_account: QAction, demo: QAction
    ) -> None:
        super().__init__()
        self._session, self._jobs = session, session.new_queue()
        self._has_looked = False
        logo = QLabel()
        logo.setPixmap(QIcon(str(resource("icons", "nbmail.svg"))).pixmap(64, 64))
        texts = (
            logo,
            label(tr("Drop your mail here"), scale=1.7, bold=True),
            label(tr("An mbox, a Maildir, a Thunderbird profile, a Gmail Takeout, or Outlook's or Apple's files.")),
            label(tr("nbmail only reads it, and nothing leaves this computer."), faint=True),
        )
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.choices = [
            button(tr("Choose files…"), add_files.trigger, primary=True),
            button(tr("Choose a folder…"), add_folder.trigger),
            button(tr("Add an account…"), add_account.trigger),
            button(tr("Try the demo"), demo.trigger),
        ]
        self._found = column(spacing=4)
        zone = QFrame()
        zone.setObjectName("dropzone")
        zone.setLayout(
            column(*texts, row(STRETCH, *self.choices, STRETCH, margins=(0, 10)), self._found, margins=(48, 36))
        )
        zone.setFixedWidth(640)
        self.setLayout(column(STRETCH, row(STRETCH, zone, STRETCH), STRETCH))

    def look_for_installed_mail(self) -> None:
        """Search once, in the background, for mail programs' stores, and offer to add them."""
        if not self._has_looked:
            self._has_looked = True
            self._jobs.run(lambda _: find_installed_mail(), self._offer)

    def _offer(self, places: list[InstalledMail]) -> None:
        if places:
            self._found.addWidget(label(tr("Found on this computer"), faint=True))
        for kind, path in places[:_MOST_OFFERED]:
            where = one_line(str(path.relative_to(Path.home())))[-55:].replace("&", "&&")
            title = tr("{program}:  {path}", program=kind, path=where)
            self._found.addWidget(button(title, partial(self._session.sources.add, [path])))
