"""Print the open message. It looks as its PDF does, and is laid out in the background."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from nbmail.gui.mail.reader import Reader
from nbmail.gui.state.session import Session
from nbmail.library.browse.open_message import file_name_for
from nbmail.library.exports.message_pdf import pdf_to_print
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.task import Task
from nbmail.library.write_guard import writing_file
from nbmail.wording import tr

if TYPE_CHECKING:
    from PySide6.QtPrintSupport import QPrinter


def ask_to_print(session: Session, reader: Reader) -> None:
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter  # start-up time counts

    if reader.number is None or not reader.summary:
        return
    number, printer = reader.number, QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(file_name_for(reader.summary.subject))  # the dialog suggests it for a file
    if sys.platform == "linux" or printer.outputFormat() == QPrinter.OutputFormat.NativeFormat:
        dialog = QPrintDialog(printer, reader)
        if dialog.exec():
            _print(session, number, printer)
        dialog.deleteLater()
        return
    # The dialogs of Windows and macOS do not open without a printer.
    title, suggested = tr("No printer is set up: save as a PDF"), Path.home() / f"{printer.docName()}.pdf"
    if chosen := QFileDialog.getSaveFileName(reader, title, str(suggested))[0]:
        printer.setOutputFileName(chosen)
        printer.setOutputFormat(QPrinter.OutputFormat.PdfFormat)  # whatever the name's suffix
        _print(session, number, printer)


def _print(session: Session, number: int, printer: "QPrinter") -> None:
    catalog, paper = session.snapshot.catalog, printer.pageLayout().fullRectPoints()
    file = printer.outputFileName() if printer.outputFormat() == printer.OutputFormat.PdfFormat else ""

    def work(task: Task) -> None:
        from nbmail.paper.printer import chosen_pages, print_pdf

        task.report(tr("Printing"))
        pdf = pdf_to_print(session.library, catalog, number, (paper.width(), paper.height()), task)
        if file:
            with writing_file(session.library, Path(file), may_replace=lambda _: True) as path:  # the dialog has asked
                path.write_bytes(chosen_pages(pdf, printer))
        else:
            print_pdf(pdf, printer, lambda done, total: task.report(tr("Printing"), done, total))

    report = tr("Saved {path}.", path=file) if file else tr("The message was sent to the printer.")
    session.scheduler.run(Work.EXPORT, work, lambda _: session.say(report))
