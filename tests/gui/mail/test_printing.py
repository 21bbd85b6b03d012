import pypdfium2
import pytest
from PySide6.QtGui import QPageRanges
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QFileDialog

from nbmail.errors import NbmailError
from nbmail.mail.documents.pdf import text_on_pages
from nbmail.paper.printer import chosen_pages, print_pdf
from tests.support import message, write_mbox


def test_the_open_message_is_printed_or_saved_but_never_over_its_source(start, tmp_path, monkeypatch):
    box = write_mbox(tmp_path / "Inbox.pdf", [message("Roof", "Slate and gutters\n" * 70)])
    before, user, targets = box.read_bytes(), start(box), [box, tmp_path / "saved.pdf"]

    def choose_file(dialog):
        dialog.printer().setOutputFileName(str(targets.pop()))
        return 1

    monkeypatch.setattr(QPrintDialog, "exec", choose_file)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(targets.pop()), ""))
    for _ in range(2):
        user.window.commands.print.trigger()
        user.settle()
    saved = (tmp_path / "saved.pdf").read_bytes()
    assert "Slate and gutters" in next(text_on_pages(saved))
    assert (targets, box.read_bytes()) == ([], before)

    printer = QPrinter()
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    printer.setPageRanges(QPageRanges.fromString("2"))
    assert ["Page 2 of 2" in page for page in text_on_pages(chosen_pages(saved, printer))] == [True]
    print_pdf(saved, printer, lambda *_: None)
    with pypdfium2.PdfDocument((tmp_path / "printed.pdf").read_bytes()) as printed:
        (page,) = printed
        assert min(bytes(page.render(grayscale=True).buffer)) < 200
    printer.setPageRanges(QPageRanges.fromString("3"))
    with pytest.raises(NbmailError, match="its last is page 2"):
        print_pdf(saved, printer, lambda *_: None)
