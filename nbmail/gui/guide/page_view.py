"""Show one page of the guide, in the colours of the theme."""

from PySide6.QtCore import QEvent, QPoint, Qt, QUrl
from PySide6.QtGui import QColor, QImage, QResizeEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from nbmail.gui import theme
from nbmail.gui.guide.pages import folder, guide_pages
from nbmail.wording import tr

_MARGIN = 20
_STYLE = """
h2, h3 {{ margin-top: 22px; margin-bottom: 6px; }}
p, li {{ margin-top: 5px; margin-bottom: 5px; }}
a {{ color: {accent}; }}
code, pre, th {{ background-color: {window}; }}
pre {{ white-space: pre-wrap; margin-top: 8px; margin-bottom: 8px; }}
blockquote {{ color: {faint}; }}
table {{ border-collapse: collapse; margin-top: 8px; margin-bottom: 8px; }}
th, td {{ border: 1px solid {line}; padding: 5px 8px; }}
th {{ text-align: left; }}
"""


class GuideView(QTextBrowser):
    """Shows a page, and tints the text that is searched for. It loads nothing but the page's own pictures."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.page = self._searched = ""
        self._colours = theme.colours()
        self._pictures: dict[str, QImage] = {}
        self.setObjectName("guide")
        self.setAccessibleName(tr("Text of the guide"))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # the pictures' width depends on it
        self.setUndoRedoEnabled(False)
        self.document().setDocumentMargin(_MARGIN)

    @property
    def top(self) -> int:
        """The position in the text that is at the top of the view."""
        return self.cursorForPosition(QPoint(_MARGIN, 4)).position()

    def show_topic(self, topic: str) -> None:
        page, _, anchor = topic.partition("#")
        if page != self.page:
            self._show_page(page)
        self.verticalScrollBar().setValue(0)
        if topic != guide_pages()[page].sections[0].topic:
            self.scrollToAnchor(anchor)
        self.setTextCursor(self._cursor_at(self.top))  # so that the search goes on from here

    def scroll_to(self, position: int) -> None:
        """Bring a position in the text to the top."""
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.cursorRect(self._cursor_at(position)).top())

    def tint(self, text: str) -> None:
        """Tint each place that holds this text, here and on later pages."""
        self._searched, tints, cursor = text, [], self._cursor_at(0)
        while text and not (cursor := self.document().find(text, cursor)).isNull():
            tints.append(found := QTextEdit.ExtraSelection())
            found.cursor = cursor
            found.format.setBackground(QColor(self._colours.found))
        self.setExtraSelections(tints)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Let Tab start at the links in view, and Shift+Tab leave. Qt would jump to the page's first or last link."""
        if not self.textCursor().hasSelection():
            if not forwards:
                return self.window().focusNextPrevChild(False)
            start = self._cursor_at(self.top)
            start.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(start)
        return super().focusNextPrevChild(forwards)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        return self._fitted(QUrl(name).toString())

    def resizeEvent(self, event: QResizeEvent) -> None:
        top = self.top
        for name in self._pictures:
            self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), self._fitted(name))
        super().resizeEvent(event)
        if self.verticalScrollBar().value():
            self.scroll_to(top)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.page and self._colours is not theme.colours():
            top = self.top
            self._show_page(self.page)
            self.scroll_to(top)

    def _show_page(self, name: str) -> None:
        self.page, self._colours, page = name, theme.colours(), guide_pages()[name]
        self._pictures = {picture: QImage(str(folder() / picture)) for picture in page.pictures}
        self.document().clear()
        self.document().setDefaultStyleSheet(_STYLE.format(**self._colours._asdict()))
        self.setHtml(page.html)
        self.tint(self._searched)

    def _fitted(self, name: str) -> QImage:
        """Shrink a picture to the width of the text. Qt's own scaling would leave its words unreadable."""
        if (picture := self._pictures.get(name, QImage())).isNull():
            return QImage(1, 1, QImage.Format.Format_Mono)  # without one, Qt would look for the file by itself
        width, ratio = min(picture.width(), max(self.viewport().width() - 2 * _MARGIN, 1)), self.devicePixelRatio()
        fitted = picture.scaledToWidth(int(width * ratio), Qt.TransformationMode.SmoothTransformation)
        fitted.setDevicePixelRatio(ratio)
        return fitted

    def _cursor_at(self, position: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(position)
        return cursor
