"""Send a PDF to a printer, page by page. Qt cannot pass it on as it is."""

import contextlib
import io
from collections.abc import Callable

import pypdfium2
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtPrintSupport import QPrinter

from nbmail.errors import NbmailError
from nbmail.wording import tr

_DOTS_PER_POINT = 300 / 72


def print_pdf(data: bytes, printer: QPrinter, report: Callable[[int, int], object]) -> None:
    """Print the chosen pages. `report` is told how many are done of how many, and may raise to stop the printing."""
    with contextlib.closing(pypdfium2.PdfDocument(data)) as document:
        numbers = _chosen(printer, len(document))
        if printer.pageOrder() == QPrinter.PageOrder.LastPageFirst:
            numbers.reverse()
        copies = 1 if printer.supportsMultipleCopies() else printer.copyCount()
        numbers = numbers * copies if printer.collateCopies() else [one for one in numbers for _ in range(copies)]
        printer.setFullPage(True)  # the PDF has margins
        painter = QPainter()
        if not painter.begin(printer):
            raise NbmailError(tr("The printer did not take the message."))
        try:
            for done, number in enumerate(numbers):
                report(done, len(numbers))
                if done and not printer.newPage():
                    raise NbmailError(tr("The printer did not take the message."))
                with contextlib.closing(document[number]) as page:
                    _paint(page, painter, printer.paperRect(QPrinter.Unit.DevicePixel))
        except BaseException:
            printer.abort()
            raise
        finally:
            painter.end()


def chosen_pages(data: bytes, printer: QPrinter) -> bytes:
    """Return a PDF with only the pages that the user has chosen."""
    with contextlib.closing(pypdfium2.PdfDocument(data)) as document:
        if not (unwanted := set(range(len(document))).difference(_chosen(printer, len(document)))):
            return data
        with contextlib.closing(pypdfium2.PdfDocument.new()) as shorter:
            shorter.import_pages(document, [number for number in range(len(document)) if number not in unwanted])
            shorter.save(saved := io.BytesIO())
    return saved.getvalue()


def _chosen(printer: QPrinter, count: int) -> list[int]:
    ranges = printer.pageRanges()
    if numbers := [number for number in range(count) if ranges.isEmpty() or ranges.contains(number + 1)]:
        return numbers
    raise NbmailError(tr("The message has none of the chosen pages; its last is page {last}.", last=count))


def _paint(page: pypdfium2.PdfPage, painter: QPainter, paper: QRectF) -> None:
    bitmap = page.render(_DOTS_PER_POINT, prefer_bgrx=True)
    picture = QImage(bytes(bitmap.buffer), bitmap.width, bitmap.height, bitmap.stride, QImage.Format.Format_RGB32)
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    painter.drawImage(paper, picture)
