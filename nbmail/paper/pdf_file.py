"""Put numbered objects together as a PDF file (ISO 32000)."""

import hashlib
import itertools
import zlib

from PySide6.QtCore import QBuffer, QIODevice
from PySide6.QtGui import QImage, QImageWriter

_SAMPLE_SIDE, _SMALL_BYTES = 64, 20_000
_JPEG_QUALITY = 80


def text_string(text: str) -> str:
    return f"<feff{text.encode('utf-16-be', 'replace').hex()}>"


class PdfFile:
    """Each method that adds an object returns the reference to it."""

    def __init__(self) -> None:
        self._objects: list[bytes] = []
        self.pictures: dict[str, str] = {}
        """The reference to each picture, by its name."""

    def add(self, content: str | bytes = "null") -> str:
        self._objects.append(content.encode() if isinstance(content, str) else content)
        return f"{len(self._objects)} 0 R"

    def replace(self, reference: str, content: str) -> None:
        self._objects[int(reference.split()[0]) - 1] = content.encode()

    def add_stream(self, data: bytes, entries: str = "", is_jpeg: bool = False) -> str:
        data, encoding = (data, "DCTDecode") if is_jpeg else (zlib.compress(data), "FlateDecode")
        head = f"<<{entries}/Filter/{encoding}/Length {len(data)}>>\nstream\n"
        return self.add(head.encode() + data + b"\nendstream")

    def name_of(self, picture: QImage) -> str:
        """Return the name by which a page draws a picture. Equal pictures are stored once."""
        picture = picture.convertToFormat(QImage.Format.Format_ARGB32)
        name = f"P{picture.width()}x{hashlib.sha256(picture.constBits()).hexdigest()[:16]}"
        if name not in self.pictures:
            self.pictures[name] = self._add_picture(picture)
        return name

    def _add_picture(self, picture: QImage) -> str:
        """Store a photograph as JPEG, and a drawing without loss."""
        entries = f"/Subtype/Image/Width {picture.width()}/Height {picture.height()}/BitsPerComponent 8"
        opacity = _rows(picture, QImage.Format.Format_Alpha8)
        if opacity.strip(b"\xff"):
            entries += f"/SMask {self.add_stream(opacity, f'{entries}/ColorSpace/DeviceGray')}"
        entries += "/ColorSpace/DeviceRGB"
        if _is_drawing(picture):
            return self.add_stream(_rows(picture, QImage.Format.Format_RGB888), entries)
        buffer = QBuffer()
        buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        writer = QImageWriter(buffer, b"jpeg")
        writer.setQuality(_JPEG_QUALITY)
        writer.write(picture.convertToFormat(QImage.Format.Format_RGB32))
        return self.add_stream(bytes(buffer.data().data()), entries, is_jpeg=True)

    def finished(self, catalog: str, information: str) -> bytes:
        pieces = [b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"]
        pieces += (b"%d 0 obj\n%b\nendobj\n" % numbered for numbered in enumerate(self._objects, 1))
        *offsets, end = itertools.accumulate(map(len, pieces))
        table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
        trailer = f"trailer\n<</Size {len(pieces)}/Root {catalog}/Info {information}>>\nstartxref\n{end}\n%%EOF\n"
        return b"".join([*pieces, f"xref\n0 {len(pieces)}\n0000000000 65535 f \n{table}{trailer}".encode()])


def _is_drawing(picture: QImage) -> bool:
    """Tell whether a picture is small, or has so many flat areas that it packs well without loss."""
    sample = _rows(picture.scaled(_SAMPLE_SIDE, _SAMPLE_SIDE), QImage.Format.Format_RGB888)
    return picture.sizeInBytes() < _SMALL_BYTES or len(zlib.compress(sample, 1)) < len(sample) / 8


def _rows(picture: QImage, form: QImage.Format) -> bytes:
    """Return a picture's pixels, without the padding that Qt puts after each row."""
    picture = picture.convertToFormat(form)
    pixels, length = bytes(picture.constBits()), picture.width() * picture.depth() // 8
    return b"".join(pixels[start : start + length] for start in range(0, len(pixels), picture.bytesPerLine()))
