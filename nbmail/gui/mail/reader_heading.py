"""The lines above the open message: nbmail's warnings, then the subject, the sender and the recipients."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QTextCharFormat, QTextLayout
from PySide6.QtWidgets import QFrame, QWidget

from nbmail.gui import theme
from nbmail.gui.language import in_its_direction, local_time
from nbmail.gui.mail.tints import searched_spans
from nbmail.gui.widgets import ElidedLabel, column, label, row, styled
from nbmail.library.browse.open_message import Opened
from nbmail.library.browse.searching import SearchedWords
from nbmail.library.catalog import Summary
from nbmail.wording import tr


class ReaderNotice(QFrame):
    """Shows warnings or remarks about the open message. It is hidden while there are none."""

    def __init__(self, alarm: bool) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("alarm", alarm)
        self.message = label()
        self.message.setMinimumWidth(1)  # or a long host name would widen the reader
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row(self.message, margins=(12, 4)))
        self.hide()

    def tell(self, sentences: list[str]) -> None:
        self.message.setText("\n".join(sentences))
        self.setVisible(bool(sentences))


class SubjectLine(ElidedLabel):
    """The subject, with the searched words tinted."""

    def __init__(self) -> None:
        super().__init__()
        styled(self, scale=1.2, bold=True)
        self._searched: Sequence[SearchedWords] = ()

    def tint(self, searched: Sequence[SearchedWords]) -> None:
        self._searched = searched
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, look = self.contentsRect(), QTextCharFormat()
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        look.setBackground(QColor(theme.colours().found))
        tints = []
        for start, end in searched_spans(shown, self._searched):
            tints.append(tint := QTextLayout.FormatRange())
            tint.start, tint.length, tint.format = start, end - start, look
        layout = QTextLayout(shown, self.font())
        layout.setFormats(tints)
        layout.beginLayout()
        line = layout.createLine()
        layout.endLayout()
        with QPainter(self) as painter:
            layout.draw(painter, QPointF(area.left(), area.top() + (area.height() - line.height()) / 2))


class ReaderHeading(QWidget):
    """Shows the subject, sender, recipients and verdict. Warnings go above them, where no mail can imitate one."""

    def __init__(self, verdict: QWidget) -> None:
        super().__init__()
        self._verdict = verdict
        self.warnings, self.notices = ReaderNotice(alarm=True), ReaderNotice(alarm=False)
        self.subject = SubjectLine()
        self.origin, self.to, self.cc = (styled(ElidedLabel(), faint=True) for _ in range(3))
        self.date = label(faint=True, wrap=False)
        self._line = QFrame()
        self._line.setObjectName("line")
        self._line.setFixedHeight(1)
        names = column(self.subject, self.origin, row(self.to, self.cc, self.date), verdict, margins=(12, 6), spacing=1)
        self.setLayout(column(self.warnings, self.notices, names, self._line, spacing=0))

    def show_summary(self, summary: Summary | None, folders: list[str]) -> None:
        """Show the subject, sender and date, which are known before the message is read. Clear the rest."""
        subject = (summary.subject or tr("(no subject)")) if summary else ""
        self.subject.setText(in_its_direction(subject))
        self.origin.setText(_origin(summary, folders) if summary else "")
        self.date.setText(local_time(summary.date) if summary else "")
        for part in (self._line, self._verdict):
            part.setVisible(summary is not None)
        self.show_opened(None)

    def show_opened(self, opened: Opened | None) -> None:
        """Show the recipients and warnings, which are known only once the message is read."""
        to, cc = (opened.message.header(b"to"), opened.message.header(b"cc")) if opened else ("", "")
        self.to.setText(tr("To: {recipients}", recipients=to) if to else "")
        self.cc.setText(tr("Cc: {recipients}", recipients=cc) if cc else "")
        self.to.setVisible(bool(to) or not cc)
        self.cc.setVisible(bool(cc))
        self.warnings.tell([f"⚠ {warning}" for warning in opened.warnings] if opened else [])
        self.notices.tell(opened.notices if opened else [])


def _origin(summary: Summary, folders: list[str]) -> str:
    """Write the line with the sender and the folders."""
    name, address = summary.sender_name, summary.sender
    name = in_its_direction(name[:60])
    sender = f"{name} <{address}>" if name and address and name != address else address or name
    place = tr("in {folders}", folders=", ".join(folders)) if folders else ""
    return "  ·  ".join(filter(None, (sender, place)))
