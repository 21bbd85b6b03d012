"""Show a message's cleaned HTML. Nothing is loaded except the pictures that are passed in."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt, QUrl, Signal
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QImage,
    QImageReader,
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
from nbmail.wording import tr

_LARGEST_SHOWN = QSize(560, 800)
"""Larger pictures are scaled down, to fit the reader's usual width."""
_MOST_PIXELS = 40_000_000
"""Admits a camera's photograph, and keeps a small hostile file from decoding to over 160 MB."""
# Not SVG, which can name other files.
_PICTURE_FORMATS = {b"\x89PNG": b"png", b"\xff\xd8\xff": b"jpeg", b"GIF8": b"gif", b"RIFF": b"webp", b"BM": b"bmp"}


def decode_picture(data: bytes) -> QImage:
    """Decode a picture at the size to show it, or return a null image. It may be called off the UI thread."""
    kind = next((name for magic, name in _PICTURE_FORMATS.items() if data.startswith(magic)), None)
    if not kind:
        return QImage()
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer, QByteArray(kind))
    reader.setAutoDetectImageFormat(False)
    size = reader.size()
    if size.isEmpty() or size.width() * size.height() > _MOST_PIXELS:
        return QImage()
    if size != size.boundedTo(_LARGEST_SHOWN):
        reader.setScaledSize(size.scaled(_LARGEST_SHOWN, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1)))
    return reader.read()


class MailView(QTextBrowser):
    """Shows HTML or plain text, tints its clues, and asks before opening a link."""

    link_hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(tr("Message text"))
        self._pictures: dict[str, QImage] = {}
        self._blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        self._blank.fill(Qt.GlobalColor.transparent)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setUndoRedoEnabled(False)
        self.document().setDocumentMargin(12)
        self.anchorClicked.connect(lambda url: ask_to_open(self, url))
        self.highlighted.connect(self._show_target)

    def show_html(self, html: str, pictures: dict[str, QImage]) -> None:
        """Show HTML that is already safe, with its pictures by name."""
        self._start(self.font())
        self._pictures = pictures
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

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Return one of the message's pictures, or a blank one. A number in the URL's query limits its width.

        Given None or a null image, Qt would read the named file itself.
        """
        url = QUrl(name)
        picture = self._pictures.get(url.path()) if url.scheme() == "cid" else None
        if picture is None or picture.isNull():
            return self._blank
        if 0 < (width := int(url.query()) if url.query().isdecimal() else 0) < picture.width():
            return picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        return picture

    def tint(self, clues: Sequence[Clue], searched: Sequence[SearchedWords]) -> None:
        """Colour the clues and the searched words in the text. A word that is both shows as searched."""
        self.setExtraSelections(clue_tints(self.document(), clues) + search_tints(self.document(), searched))

    def _start(self, font: QFont) -> None:
        """Clear the last message, and set the font for the next."""
        self.setExtraSelections([])
        self.clear()  # and with it the last message's pictures
        self.setCurrentCharFormat(QTextCharFormat())
        self.document().setDefaultFont(font)
        self._pictures = {}

    def _show_target(self, url: QUrl) -> None:
        target = real_target(url)
        self.link_hovered.emit(target)
        QToolTip.showText(self.cursor().pos(), as_tooltip(target), self)
