"""Hold a message's cleaned HTML for Qt. Nothing is loaded except the pictures that are passed in."""

from PySide6.QtCore import QBuffer, QByteArray, QObject, QSize, Qt, QUrl
from PySide6.QtGui import QImage, QImageIOHandler, QImageReader, QTextDocument

_LARGEST_SHOWN = QSize(560, 800)
"""Larger pictures are scaled down, to fit the reader's usual width and a sheet of paper."""
_MOST_PIXELS = 40_000_000
"""Admits a camera's photograph, and keeps a small hostile file from decoding to over 160 MB."""
# Not SVG, which can name other files.
_PICTURE_FORMATS = {b"\x89PNG": b"png", b"\xff\xd8\xff": b"jpeg", b"GIF8": b"gif", b"RIFF": b"webp", b"BM": b"bmp"}


def decode_picture(data: bytes, detail: int = 1) -> QImage:
    """Decode a picture at the size to show it, or return a null image. It may be called off the UI thread.

    A picture that is scaled down keeps up to `detail` of its pixels for each one that it takes on the page.
    """
    kind = next((name for magic, name in _PICTURE_FORMATS.items() if data.startswith(magic)), None)
    if not kind:
        return QImage()
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer, QByteArray(kind))
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    size = reader.size()
    if size.isEmpty() or size.width() * size.height() > _MOST_PIXELS:
        return QImage()
    is_on_its_side = reader.transformation() & QImageIOHandler.Transformation.TransformationRotate90
    largest = _LARGEST_SHOWN.transposed() if is_on_its_side else _LARGEST_SHOWN
    kept = _within(size, largest * detail)
    if kept != size:
        reader.setScaledSize(kept)
    picture = reader.read()
    picture.setDevicePixelRatio(max(kept.width() / largest.width(), kept.height() / largest.height(), 1))
    return picture


def _within(size: QSize, largest: QSize) -> QSize:
    if size == size.boundedTo(largest):
        return size
    return size.scaled(largest, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))


class MailDocument(QTextDocument):
    """A document that reads no file. `detail` is that of `decode_picture`."""

    def __init__(self, parent: QObject | None = None, detail: int = 1) -> None:
        super().__init__(parent)
        self.pictures: dict[str, QImage] = {}
        self._detail = detail
        self._blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        self._blank.fill(Qt.GlobalColor.transparent)
        self.setUndoRedoEnabled(False)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Return one of the message's pictures, or a blank one. A number in the URL's query limits its width.

        Given None or a null image, Qt would read the named file itself.
        """
        url = QUrl(name)
        picture = self.pictures.get(url.path()) if url.scheme() == "cid" else None
        if picture is None or picture.isNull():
            return self._blank
        width = int(url.query()) if url.query().isdecimal() else 0
        if 0 < width < picture.deviceIndependentSize().width():
            kept = min(width * self._detail, picture.width())
            picture = picture.scaledToWidth(kept, Qt.TransformationMode.SmoothTransformation).copy()
            picture.setDevicePixelRatio(kept / width)
        self.addResource(kind, url, picture)  # or it would be scaled again each time that it is drawn
        return picture
