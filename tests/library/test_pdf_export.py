import base64
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pypdfium2
import pytest

from nbmail.library.exports import message_pdf, pdf_folder
from nbmail.library.exports.message_pdf import MessagePdf, PdfOrder, _pdf_in_worker, pdfs_of
from nbmail.library.ingest import worker
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.task import Task
from nbmail.mail.documents.pdf import text_on_pages
from tests.support import message, nbmail, write_mbox

HTML = "Content-Type: text/html; charset=utf-8\n"
TEXT = "Content-Type: text/plain; charset=utf-8\n"
SCRIPTS = ["office affluent", "一人大文 会议", "😀🧪", "שלום", "السلام", "cafe\u0301"]
NOISE = random.Random(1).randbytes(1500 * 1000 * 3)
BITMAP = b"BM" + b"".join(n.to_bytes(4, "little") for n in (0, 0, 54, 40, 1500, 1000, 1 | 24 << 16, *[0] * 6)) + NOISE


def with_picture(data):
    picture = "Content-Type: image/bmp; name=roof.bmp\nContent-Transfer-Encoding: base64\n\n"
    picture += base64.encodebytes(data).decode()
    return message(headers="Content-Type: multipart/mixed; boundary=b\n", body=f"--b\n\nSee.\n--b\n{picture}--b--\n")


def row_of(count):
    return "<table><tr>" + "".join(f"<td>column{number}</td>" for number in range(count)) + "</table>"


SAMPLES = {
    "scripts": message("会议纪要", "\n".join(SCRIPTS).encode(), headers=TEXT),
    "wide": message(body=row_of(16), headers=HTML),
    "very wide": message(body=row_of(60), headers=HTML),
    "long": message(body="x" * 3000 + "\n" + "".join(f"line{number} of many\n" for number in range(2500))),
    "recipients": message(headers="Cc: " + ",\n ".join(f"person{number}@example.org" for number in range(300)) + "\n"),
    "link": message(body='<a href="https://example.org/é">here</a><img src="https://example.org/a.png">', headers=HTML),
    "picture": with_picture(BITMAP),
    "broken picture": with_picture(b"BM is no picture"),
    "no font": message(body="\U00016fe1\U0001b170".encode(), headers=TEXT),
}


@pytest.fixture(scope="module")
def made():
    return dict(pdfs_of(((name, PdfOrder(Raw.whole(raw), "Inbox")) for name, raw in SAMPLES.items()), Task()))


def text_of(data):
    return "\n".join(text_on_pages(data))


def test_every_sample_is_laid_out_whole(made):
    assert [name for name, pdf in made.items() if not pdf.is_whole] == ["broken picture"]
    assert "Some pictures could not be drawn." in text_of(made["broken picture"].data)


def test_copied_text_has_the_characters_of_the_mail(made):
    text = text_of(made["scripts"].data)
    assert [words for words in SCRIPTS if words not in text] == []
    with pypdfium2.PdfDocument(made["scripts"].data) as document:
        assert document.get_metadata_value("Title") == "会议纪要"


def test_letters_are_drawn(made):
    with pypdfium2.PdfDocument(made["long"].data) as document:
        assert min(bytes(document[1].render(grayscale=True).buffer)) < 100


def test_a_wide_table_keeps_its_words_whole(made):
    assert {f"column{number}" for number in range(16)} <= set(text_of(made["wide"].data).split())


def test_long_mail_is_whole_on_numbered_pages(made):
    pages = list(text_on_pages(made["long"].data))
    assert "line2499 of many" in pages[-1]
    assert f"Page 2 of {len(pages)}" in pages[1]
    assert "person299@example.org" in text_of(made["recipients"].data)


def test_a_picture_is_scaled_down_and_named(made):
    with pypdfium2.PdfDocument(made["picture"].data) as document:
        page = document[0]
        (picture,) = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        assert picture.get_px_size()[0] < 1500
        assert picture.get_bounds()[2] < page.get_width()
    assert "roof.bmp" in text_of(made["picture"].data)


def test_links_work_and_remote_pictures_stay_out(made):
    assert b"https://example.org/%C3%A9".hex().encode() in made["link"].data
    assert "Remote pictures are not loaded." in text_of(made["link"].data)


def test_a_missing_font_is_named_on_the_page(made):
    assert not made["long"].has_boxes
    assert made["no font"].has_boxes == ("No font was installed" in text_of(made["no font"].data))
    assert "\U0001b170" in text_of(made["no font"].data)


def crashing(orders):
    for order in orders:
        if b"always" in order.raw.data or (b"layout" in order.raw.data and not order.is_plain):
            os._exit(1)
        if b"blank" in order.raw.data and not order.is_plain:
            with mock.patch("nbmail.paper.sheets.pieces_of", return_value=[]):
                return _pdf_in_worker(orders)
    return _pdf_in_worker(orders)


def test_a_message_that_crashes_the_layout_or_loses_its_text_is_kept_and_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(message_pdf, "_pdf_in_worker", crashing)
    monkeypatch.setenv("DISPLAY", ":4242")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")
    messages = [message(name, "Slate\n") for name in ("always", "layout", "blank", "good")]
    nbmail("add", write_mbox(tmp_path / "Inbox.mbox", messages))
    said = nbmail("export", tmp_path / "out", "--format", "pdf").out
    files = {path.name.split()[-1]: path for path in (tmp_path / "out").rglob("*.*")}
    assert sorted(files) == ["always.eml", "blank.eml", "blank.pdf", "good.pdf", "layout.eml", "layout.pdf"]
    assert "1 message could not be made into a PDF" in said
    assert "2 PDFs do not show all" in said
    assert all("Slate" in text_of(files[name].read_bytes()) for name in ("layout.pdf", "blank.pdf"))
    assert files["good.pdf"].stat().st_mtime == files["always.eml"].stat().st_mtime
    with pypdfium2.PdfDocument(files["good.pdf"].read_bytes()) as document:
        assert document.get_page_size(0) == (612, 792)


def hanging(orders):
    (order,) = orders
    if not order.is_plain:
        Path(order.folder).touch()
        time.sleep(600)
    return MessagePdf(b"plain" if order.is_plain else b"late", False, False)


def test_a_message_that_hangs_the_layout_gets_a_pdf_of_its_text(tmp_path, monkeypatch):
    hung = tmp_path / "hung"
    monkeypatch.setattr(message_pdf, "_pdf_in_worker", hanging)
    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: hung.exists() * (message_pdf.TIMEOUT + 1)))
    ((_, pdf),) = pdfs_of([(None, PdfOrder(Raw.whole(message()), str(hung)))], Task())
    assert pdf.data == b"plain"


def test_a_pdf_that_reads_back_changed_stops_the_export(tmp_path, monkeypatch, made):
    def write_short(path, item):
        Path(path).write_bytes(b"".join(item.blocks())[:-100])

    monkeypatch.setattr(pdf_folder, "pdfs_of", lambda orders, _: ((item, made["wide"]) for item, _ in orders))
    monkeypatch.setattr(pdf_folder, "write_message", write_short)
    nbmail("add", write_mbox(tmp_path / "Inbox.mbox", [message()]))
    nbmail("export", tmp_path / "out", "--format", "pdf", code=1)
    assert not (tmp_path / "out").exists()


def test_the_export_command_loads_no_qt():
    script = "import sys, nbmail.cli.export_commands; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
