"""Turn what Qt paints of a page into a PDF's operators: backgrounds, lines and pictures, but no text."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPalette,
    QTextDocument,
)

from nbmail.paper.pdf_file import PdfFile


def backdrop(document: QTextDocument, area: QRectF, file: PdfFile) -> list[str]:
    """Return the operators that draw this area of the document, in its own coordinates."""
    canvas, context = _Canvas(_Recorder(file, area)), QAbstractTextDocumentLayout.PaintContext()
    context.clip, context.palette = area, QPalette(Qt.GlobalColor.white)  # whatever the desktop's theme is
    with QPainter(canvas) as painter:
        document.documentLayout().draw(painter, context)
    return canvas.recorder.operators


def colour_code(colour: QColor) -> str:
    return f"{colour.redF():.3g} {colour.greenF():.3g} {colour.blueF():.3g}"


def drawing(name: str, box: QRectF) -> str:
    """Return the operators that draw the picture of this name."""
    return f"q {box.width():.2f} 0 0 {-box.height():.2f} {box.left():.2f} {box.bottom():.2f} cm/{name} Do Q"


class _Recorder(QPaintEngine):
    def __init__(self, file: PdfFile, area: QRectF) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self._file, self._inside = file, area.adjusted(0, 1, 0, -1)
        self.operators: list[str] = []

    def begin(self, _: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, _: object) -> None:
        """Do nothing, since the painter is asked for its state when something is drawn."""

    def drawTextItem(self, *_: Any) -> None:
        """Do nothing, since Qt does not say here which glyphs it draws."""

    def drawPath(self, path: QPainterPath) -> None:
        """Fill a rectangle. A document has no other shapes."""
        brush, box = self.painter().brush(), self.painter().transform().mapRect(path.boundingRect())
        if brush.style() != Qt.BrushStyle.NoBrush and brush.color().alpha():
            place = f"{box.left():.2f} {box.top():.2f} {box.width():.2f} {box.height():.2f}"
            self.operators.append(f"{colour_code(brush.color())} rg {place} re f")

    def drawLines(self, lines: Any, *_: Any) -> None:
        pen = self.painter().pen()
        for line in lines if isinstance(lines, Sequence) else [lines]:  # PySide's versions differ
            line = self.painter().transform().map(QLineF(line))
            ends = f"{line.x1():.2f} {line.y1():.2f} m {line.x2():.2f} {line.y2():.2f} l"
            self.operators.append(f"{colour_code(pen.color())} RG {pen.widthF() or 1:.2f} w {ends} S")

    def drawPixmap(self, box: Any, picture: Any, _: Any) -> None:
        self.drawImage(box, picture.toImage())

    def drawImage(self, box: Any, picture: QImage, *_: Any) -> None:
        box = self.painter().transform().mapRect(QRectF(box))
        if box.intersects(self._inside):  # Qt also draws one that only touches the page's edge
            self.operators.append(drawing(self._file.name_of(picture), box))


class _Canvas(QPaintDevice):
    def __init__(self, recorder: _Recorder) -> None:
        super().__init__()
        self.recorder = recorder
        self._like = QImage(1, 1, QImage.Format.Format_RGB32)

    def paintEngine(self) -> QPaintEngine:
        return self.recorder

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._like.metric(metric)
