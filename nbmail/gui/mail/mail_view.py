"""Show a message's cleaned HTML. Nothing is loaded except the pictures that are passed in."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QImage,
    QShowEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QTextBrowser, QToolTip

from nbmail.engine.explanation import Clue
from nbmail.gui.mail.link_question import ask_to_open, real_target
from nbmail.gui.mail.tints import clue_tints, search_tints
from nbmail.gui.widgets import as_tooltip
from nbmail.library.browse.searching import SearchedWords
from nbmail.mail.page.direction import runs_right_to_left
from nbmail.paper.document import MailDocument
from nbmail.wording import tr


class MailView(QTextBrowser):
    """Shows HTML or plain text, tints its clues, and asks before opening a link."""

    link_hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(tr("Message text"))
        self._document = MailDocument(self)
        self.setDocument(self._document)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(12)
        self.anchorClicked.connect(lambda url: ask_to_open(self, url))
        self.highlighted.connect(self._show_target)

    def show_html(self, html: str, pictures: dict[str, QImage]) -> None:
        """Show HTML that is already safe, with its pictures by name."""
        self._start(self.font())
        self._document.pictures = pictures
        self.setHtml(html)
        self.verticalScrollBar().setValue(0)  # Qt scrolls to the cursor, which is at the foot of a leading picture

    def show_text(self, text: str, monospace: bool = False) -> None:
        self._start(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont) if monospace else self.font())
        self.setPlainText(text)
        if not monospace and runs_right_to_left(text):
            cursor, direction = QTextCursor(self.document()), QTextBlockFormat()
            direction.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.mergeBlockFormat(direction)

    def showEvent(self, event: QShowEvent) -> None:
        """Keep the scroll position, which Qt would move to the cursor."""
        place = self.verticalScrollBar().value()
        super().showEvent(event)
        self.verticalScrollBar().setValue(place)

    def tint(self, clues: Sequence[Clue], searched: Sequence[SearchedWords]) -> None:
        """Colour the clues and the searched words in the text. A word that is both shows as searched."""
        self.setExtraSelections(clue_tints(self.document(), clues) + search_tints(self.document(), searched))

    def _start(self, font: QFont) -> None:
        """Clear the last message, and set the font for the next."""
        self.setExtraSelections([])
        self.clear()  # and with it the last message's pictures
        self.setCurrentCharFormat(QTextCharFormat())
        self.document().setDefaultFont(font)
        self._document.pictures = {}

    def _show_target(self, url: QUrl) -> None:
        target = real_target(url)
        self.link_hovered.emit(target)
        QToolTip.showText(self.cursor().pos(), as_tooltip(target), self)
