"""Make a PDF of a message's HTML, with numbered pages, links, and text that can be selected and copied."""

import html
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSizeF, QUrl
from PySide6.QtGui import QTransform

from nbmail.paper import headless
from nbmail.paper.canvas import backdrop, colour_code, drawing
from nbmail.paper.font import Font
from nbmail.paper.glyphs import EM, PICTURE_BOX, picture_of
from nbmail.paper.layout import paginated
from nbmail.paper.letters import LinePiece, pieces_of
from nbmail.paper.pdf_file import PdfFile, text_string
from nbmail.wording import tr

_MARGINS = QMarginsF(48, 44, 48, 56)
_POINTS_PER_PIXEL = 0.75
_ABOVE_THE_FOOTER = 14
_UNNOTICED_SHIFT = 0.03
"""A letter that is off by less than this many pixels needs no correction."""


class Pdf(NamedTuple):
    data: bytes
    text: str
    """All the text that the HTML holds, whether or not it has reached the pages."""
    has_boxes: bool
    """Whether the system had no font for some characters."""
    lacks_pictures: bool


def pdf_of(
    source: str, pictures: Mapping[str, bytes], facts: Mapping[str, str], paper: tuple[float, float] | None = None
) -> Pdf:
    """Make a PDF of safe HTML, once Qt has started. `facts` are its title and the like; `paper` is in points."""
    sheet = QRectF(QPointF(), QSizeF(*paper) if paper else headless.usual_paper())
    room = sheet.marginsRemoved(_MARGINS)
    document = paginated(source, pictures, room.size() / _POINTS_PER_PIXEL)
    size, count = document.pageSize(), document.pageCount()
    file, font = PdfFile(), Font()
    lacks_pictures = any(picture.isNull() for picture in document.pictures.values())
    texts, links = defaultdict[int, list[str]](list), defaultdict[int, list[LinePiece]](list)
    for piece in pieces_of(document):
        number = min(int(piece.box.center().y() // size.height()), count - 1)
        texts[number] += _writing(piece, font, file)
        links[number] += [piece._replace(letters=[])] if piece.link else []

    remarks = [tr("No font was installed for the characters that show as boxes. They can still be copied.")]
    remarks = remarks * font.has_boxes + [tr("Some pictures could not be drawn.")] * lacks_pictures
    tree, resources, pages = file.add(), file.add(), []
    scale = room.width() / size.width()
    for number in range(count):
        area = QRectF(QPointF(0, number * size.height()), size)
        onto_sheet = QTransform(scale, 0, 0, -scale, room.left(), sheet.height() - room.top() + area.top() * scale)
        clip = f"-8 {area.top():.2f} {size.width() + 16:.2f} {size.height():.2f} re W n"
        body = ["q", clip, *backdrop(document, area, file), "Q", *texts.pop(number, [])]
        place = tr("Page {number} of {count}", number=number + 1, count=count)
        operators = _transformed(body, onto_sheet) + _footer([place, *remarks], room, font, file)
        content = file.add_stream("\n".join(operators).encode())
        notes = " ".join(file.add(_link(piece.link, onto_sheet.mapRect(piece.box))) for piece in links[number])
        pages.append(file.add(f"<</Type/Page/Parent {tree}/Resources {resources}/Contents {content}/Annots[{notes}]>>"))

    edges = f"0 0 {sheet.width():.2f} {sheet.height():.2f}"
    file.replace(tree, f"<</Type/Pages/MediaBox[{edges}]/Count {count}/Kids[{' '.join(pages)}]>>")
    named = "".join(f"/{name} {reference}" for name, reference in file.pictures.items())
    file.replace(resources, f"<</Font<</F {font.add_to(file)}>>/XObject<<{named}>>>>")
    information = "".join(f"/{name}{text_string(value)}" for name, value in facts.items())
    data = file.finished(file.add(f"<</Type/Catalog/Pages {tree}>>"), file.add(f"<<{information}>>"))
    return Pdf(data, document.toPlainText(), font.has_boxes, lacks_pictures)


def _transformed(operators: Iterable[str], by: QTransform) -> list[str]:
    return [f"q {by.m11():.8f} 0 0 {by.m22():.8f} {by.dx():.2f} {by.dy():.2f} cm", *operators, "Q"]


def _writing(piece: LinePiece, font: Font, file: PdfFile) -> list[str]:
    """Return the operators that draw a piece's letters."""
    left, top = piece.origin.x(), piece.origin.y()
    codes, pictures = [f"{colour_code(piece.colour)} rg BT [<"], []
    pen = pen_baseline = pen_size = 0.0
    for x, baseline, size, letter in piece.letters:
        if size != pen_size or baseline != pen_baseline:
            codes.append(f">]TJ/F {size:.2f} Tf 1 0 0 -1 {left + x:.2f} {top + baseline:.2f} Tm[<")
            pen, pen_baseline, pen_size = x, baseline, size
        elif abs(pen - x) > _UNNOTICED_SHIFT:
            codes.append(f">{round((pen - x) * EM / size)}<")
            pen = x
        codes.append(font[letter])
        pen += letter[2] * size / EM
        if font.without_outline and letter in font.without_outline and (picture := picture_of(letter[1])):
            box = QTransform(size, 0, 0, size, left + x, top + baseline).mapRect(PICTURE_BOX)
            pictures.append(drawing(file.name_of(picture), box))
    return ["".join(codes).replace("[<>]TJ", "", 1) + ">]TJ ET", *pictures]


def _footer(lines: list[str], room: QRectF, font: Font, file: PdfFile) -> list[str]:
    source = f'<p align="center" style="font-size:10px;color:#666">{"<br>".join(map(html.escape, lines))}</p>'
    document = paginated(source, {}, room.size() / _POINTS_PER_PIXEL)
    top = _MARGINS.bottom() - _ABOVE_THE_FOOTER
    operators = [operator for piece in pieces_of(document) for operator in _writing(piece, font, file)]
    return _transformed(operators, QTransform(_POINTS_PER_PIXEL, 0, 0, -_POINTS_PER_PIXEL, room.left(), top))


def _link(target: str, box: QRectF) -> str:
    edges = f"{box.left():.1f} {box.top():.1f} {box.right():.1f} {box.bottom():.1f}"
    address = bytes(QUrl(target).toEncoded().data()).hex()
    return f"<</Subtype/Link/Rect[{edges}]/Border[0 0 0]/A<</S/URI/URI<{address}>>>>>"
