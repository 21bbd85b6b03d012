"""Invented documents, and mail that has them attached."""

import base64
import io
import struct
import zipfile

from tests.outlook.builders import compound_file
from tests.support import message


def with_files(subject, files):
    """A message whose files all have the type that says nothing."""
    head = b'--cut\nContent-Type: application/octet-stream; name="%s"\nContent-Transfer-Encoding: base64\n\n'
    parts = b"".join(head % name.encode() + base64.encodebytes(data) for name, data in files.items())
    body = b"--cut\n\nIt is enclosed.\n" + parts + b"--cut--\n"
    return message(subject, body, headers="Content-Type: multipart/mixed; boundary=cut\n")


def pdf(*lines):
    text = b"BT /F 12 Tf 14 TL 72 760 Td %s ET" % " ".join(f"({line}) '" for line in lines).encode()
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        b"<</Length %d>>stream\n%s\nendstream" % (len(text), text),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R/Size 6>>\n%%EOF\n"


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def docx(*paragraphs):
    """A "|" in a paragraph starts a new run."""
    runs = ("".join(f"<w:r><w:t>{run}</w:t></w:r>" for run in paragraph.split("|")) for paragraph in paragraphs)
    return zipped("word/document.xml", f"<w:document><w:p>{'</w:p><w:p>'.join(runs)}</w:p></w:document>")


def doc(western, other):
    """A Word 97 file with a piece of one-byte characters, and one of UTF-16."""
    head = bytearray(1024)
    struct.pack_into("<HH6xH", head, 0, 0xA5EC, 0xC1, 0x200)
    positions = struct.pack("<3I", 0, len(western), len(western) + len(other))
    pieces = positions + struct.pack("<2xI2x2xI2x", 2 * len(head) | 1 << 30, len(head) + len(western))
    table = b"\x01\x02\x00\x00\x00\x02" + struct.pack("<I", len(pieces)) + pieces
    stream = bytes(head) + western.encode("cp1252") + other.encode("utf-16-le")
    return compound_file({"WordDocument": stream, "1Table": table})
