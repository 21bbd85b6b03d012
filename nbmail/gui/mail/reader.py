"""The reader, which shows the open message's heading, text and attachments."""

import enum
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QMenu, QToolButton, QWidget

from nbmail.engine.explanation import Clue
from nbmail.gui import theme
from nbmail.gui.mail.mail_view import MailView
from nbmail.gui.mail.reader_heading import ReaderHeading
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import Sheet, column, combo_box, label, panel, row
from nbmail.library.browse import open_message
from nbmail.library.browse.open_message import Opened
from nbmail.library.browse.searching import SearchedWords, searched_words
from nbmail.library.catalog import Summary
from nbmail.library.error_log import sentence_for
from nbmail.library.ingest.message_bytes import SourceChanged
from nbmail.library.library import is_rebuildable_damage
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.task import Task
from nbmail.mail.attachments import Attachment
from nbmail.mail.details import Details
from nbmail.paper.document import decode_picture
from nbmail.wording import file_size, tr, tr_count


class Form(enum.IntEnum):
    """A way to show the open message. The value is its place in the reader's list."""

    MESSAGE = 0
    PLAIN_TEXT = 1
    SOURCE = 2
    ROUTE = 3


_FLICKER_MS = 60
"""The last message's text stays this long while the next is read, so that a quick change does not flash blank."""


class Reader(Sheet):
    """Reads one message in the background, and shows it in the chosen form."""

    help_topic = "user-guide.md#the-reader"
    opened_changed = Signal()

    def __init__(self, session: Session, verdict: QWidget) -> None:
        super().__init__()
        self._session = session
        self._jobs, self._route_jobs = session.new_queue(), session.new_queue()
        self.number: int | None = None
        self.summary: Summary | None = None
        self.opened: Opened | None = None
        self._details: Details | None = None
        self._pictures: dict[str, QImage] = {}
        self._clues: list[Clue] = []
        self._searched: list[SearchedWords] = []
        self._is_unread = False
        self._clearing = QTimer(self, singleShot=True, interval=_FLICKER_MS)
        self._clearing.timeout.connect(self.show_body)

        self.remark = label(faint=True)
        self.reveal_button = QToolButton()
        self.reveal_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.reveal_button.clicked.connect(self.toggle_hidden_text)
        self.view = MailView()
        self.attachments = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.attachments.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.attachments.setMenu(QMenu(self.attachments))
        titles = tr("Message"), tr("Plain text"), tr("Source"), tr("Route")
        self.forms = combo_box(tr("How the message is shown"), dict(enumerate(titles)))
        self.forms.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.forms.currentIndexChanged.connect(self.show_body)
        self.forms.setObjectName("quiet")
        self.heading = ReaderHeading(panel(row(verdict, self.forms, spacing=0, grow=verdict)))
        parts = self.attachments, self.reveal_button, self.remark
        self._footer = panel(row(*parts, margins=(8, 4), spacing=2, grow=self.remark))
        self.setLayout(column(self.heading, self.view, self._footer, spacing=0, grow=self.view))
        self.open(None, None)

    @property
    def form(self) -> Form:
        return Form(self.forms.currentIndex())

    def open(self, number: int | None, summary: Summary | None, may_refresh: bool = True) -> None:
        """Start reading a message, or show none.

        The heading changes at once, so that it is always that of the row that a mark would go to. With `may_refresh`, a
        source that has changed is read again.
        """
        self.number, self.opened, self._details, self._clues = number, None, None, []
        self.summary, self._is_unread = summary, False
        self._route_jobs.cancel()
        folders = [] if number is None else open_message.folders_of(self._session.snapshot.catalog, number)
        self.heading.show_summary(summary, folders)
        self.remark.setText("")
        self.attachments.hide()
        self.reveal_button.hide()
        self._clearing.start()
        self.forms.setEnabled(number is not None)
        self.opened_changed.emit()
        if number is None:
            self._jobs.cancel()
        else:
            self._read(number, may_refresh, reveals=False)

    def _read(self, number: int, may_refresh: bool, reveals: bool) -> None:
        paper = theme.colours().paper()

        def work(_: Task) -> tuple[Opened, dict[str, QImage]]:
            opened = open_message.open_message(self._session.library, number, reveals)
            opened.page.html(paper)  # the page caches this, so the window need not wait for it
            return opened, {name: decode_picture(data) for name, data in opened.page.pictures.shown.items()}

        def failed(error: Exception) -> None:
            self._is_unread = True
            self._clearing.stop()
            self.view.show_text(sentence_for(error))
            if is_rebuildable_damage(error):
                self._session.fail(error)
            elif isinstance(error, SourceChanged) and may_refresh:
                self._session.sources.refresh(quietly=True, thorough=True)
                self._session.scheduler.when_settled(self.try_again)

        self._jobs.run_latest(work, self._show_opened, failed)

    def try_again(self) -> None:
        """Open the current message again, if it could not be read."""
        if self._is_unread:
            self.open(self.number, self.summary, may_refresh=False)

    def toggle_hidden_text(self) -> None:
        """Show the text that the open message hides, or hide it again."""
        if self.opened and self.opened.page.hides_text:
            self.forms.setCurrentIndex(Form.MESSAGE)
            self._read(self.opened.number, may_refresh=True, reveals=not self.opened.page.reveals)

    def tint(self, clues: list[Clue]) -> None:
        """Colour these clues, in the forms that show the message's words."""
        self._clues = clues
        self.view.tint(clues if self.form in (Form.MESSAGE, Form.PLAIN_TEXT) else [], self._searched)

    def tint_search(self, search: str) -> None:
        """Highlight the words of this search, in this message and the next ones."""
        self.heading.subject.tint(searched_words(search, "subject"))
        if (searched := searched_words(search)) != self._searched:
            self._searched = searched
            self.tint(self._clues)

    def next_form(self) -> None:
        if self.forms.isEnabled():
            self.forms.setCurrentIndex((self.form + 1) % len(Form))

    def show_attachments(self) -> None:
        if self.attachments.isVisible():
            self.attachments.showMenu()

    def _show_opened(self, result: tuple[Opened, dict[str, QImage]]) -> None:
        opened, self._pictures = result
        self.opened = opened
        self.heading.show_opened(opened)
        self.remark.setText(tr("Remote pictures are not loaded.") if opened.page.pictures.remote else "")
        self.reveal_button.setText(tr("Hide it again") if opened.page.reveals else tr("Show hidden text"))
        self.reveal_button.setVisible(opened.page.hides_text)
        self._list_attachments(opened.attachments)
        self.show_body()
        self.opened_changed.emit()

    def _show_route(self, details: Details) -> None:
        self._details = details
        if self.form is Form.ROUTE:
            self.show_body()

    def _list_attachments(self, attachments: list[Attachment]) -> None:
        menu = self.attachments.menu()
        menu.clear()
        for attachment in attachments:
            name = open_message.attachment_name(attachment).replace("&", "&&")
            title = tr("Save {name} ({size})…", name=name, size=file_size(len(attachment.data)))
            menu.addAction(title, partial(self._save, attachment))
        if attachments:
            only = open_message.attachment_name(attachments[0])[-30:].replace("&", "&&")
            count = tr_count("{count} attachment", "{count} attachments", len(attachments))
            self.attachments.setText(only if len(attachments) == 1 else count)
            self.attachments.setAccessibleName(count)
            self.attachments.setIcon(theme.icon("attachment", theme.colours().text))
            self.attachments.show()

    def show_body(self) -> None:
        """Draw the open message in the chosen form."""
        self._clearing.stop()
        form, opened = self.form, self.opened
        self._footer.setVisible(bool(opened and (opened.attachments or opened.page.hides_text or self.remark.text())))
        if not opened:
            self.view.show_text("")
        elif form is Form.MESSAGE:
            self.view.show_html(opened.page.html(theme.colours().paper()), self._pictures)
        elif form is Form.SOURCE:
            self.view.show_text(opened.source, monospace=True)
        elif form is Form.PLAIN_TEXT:
            self.view.show_text(opened.text)
        elif self._details:
            self.view.show_text(_route_text(opened, self._details))
        else:  # the route is slow to parse and seldom wanted, so it is read only now
            self.view.show_text("")
            self._route_jobs.run_latest(partial(open_message.details_of, opened), self._show_route)
        self.tint(self._clues)

    def _save(self, attachment: Attachment) -> None:
        suggested = Path.home() / open_message.attachment_name(attachment)
        if chosen := QFileDialog.getSaveFileName(self, tr("Save attachment"), str(suggested))[0]:
            self._session.scheduler.run(
                Work.EXPORT,
                lambda _: open_message.save_attachment(self._session.library, attachment, Path(chosen)),
                lambda _: self._session.say(tr("Saved {path}.", path=chosen)),
            )


def _route_text(opened: Opened, details: Details) -> str:
    """Write out the recipients, each hop of the delivery, and the message's defects."""
    lines = [
        f"{name}: {value}"
        for name in ("To", "Cc", "Reply-To")
        if (value := opened.message.header(name.lower().encode()))
    ]
    lines += ["", tr("Delivery, from the sender on. Only the last hops, which your provider wrote, can be trusted.")]
    for number, hop in enumerate(details.hops, 1):
        when = tr("{time} UTC", time=hop.time)
        if hop.delay:
            when = tr("{time} UTC, {delay:+,} s", time=hop.time, delay=hop.delay)
        parts = (
            hop.sender and tr("from {host}", host=hop.sender),
            hop.receiver and tr("by {host}", host=hop.receiver),
            when if hop.time else "",
        )
        lines.append(f"\n{number}.  " + "\n     ".join(filter(None, parts)))
    if not details.hops:
        lines[-1] = tr("It has no delivery headers.")
    return "\n".join([*lines, "", *details.defects]).strip()
