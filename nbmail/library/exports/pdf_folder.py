"""Export a PDF for each message, named as its .eml file would be."""

import contextlib
from collections import Counter
from functools import partial
from pathlib import Path

from nbmail.export.eml import MessageFiles, write_message
from nbmail.export.item import Item
from nbmail.library.exports.check import Manifest, check_same
from nbmail.library.exports.job import Job, Written, raw_of
from nbmail.library.exports.message_pdf import PdfOrder, pdfs_of
from nbmail.wording import tr_count


def write_pdfs(job: Job) -> Written:
    """Write the PDFs. A message that its PDF does not show whole is also written as an .eml file."""
    files, written, counts = MessageFiles(job.path, job.folders, ".pdf"), Manifest(), Counter[str]()
    orders = ((item, PdfOrder(raw_of(item), item.folder)) for item in job.items)
    with contextlib.closing(pdfs_of(orders, job.task)) as results:
        for item, pdf in results:
            path = files.claim(item)
            if pdf:
                write_message(path, written.watching(_holding(item, pdf.data)))
                counts.update(in_part=not pdf.is_whole, with_boxes=pdf.has_boxes)
            else:
                counts["failed"] += 1
            if not (pdf and pdf.is_whole):
                write_message(path.with_suffix(".eml"), written.watching(item))
    return Written(partial(_check, job, written), _remarks(counts))


def _holding(item: Item, data: bytes) -> Item:
    return item.with_blocks(lambda: [data])


def _check(job: Job, written: Manifest) -> None:
    """Raise unless the files hold the very bytes in which the workers found the messages' text."""
    found, messages = Manifest(), 0
    for path in filter(Path.is_file, job.path.rglob("*")):
        job.task.check()
        if path.suffix in (".pdf", ".eml"):
            found.add_file(path)
            messages += path.suffix == ".pdf" or not path.with_suffix(".pdf").exists()
    check_same(job, messages, found, written)


def _remarks(counts: Counter[str]) -> list[str]:
    sentences = {
        "failed": tr_count(
            "{count} message could not be made into a PDF, and was saved as an .eml file.",
            "{count} messages could not be made into PDFs, and were saved as .eml files.",
            counts["failed"],
        ),
        "in_part": tr_count(
            "{count} PDF does not show all of its message, so the original is beside it as an .eml file.",
            "{count} PDFs do not show all of their messages, so the originals are beside them as .eml files.",
            counts["in_part"],
        ),
        "with_boxes": tr_count(
            "In {count} PDF some characters show as boxes; install a font that has them, such as Noto.",
            "In {count} PDFs some characters show as boxes; install a font that has them, such as Noto.",
            counts["with_boxes"],
        ),
    }
    return [sentence for name, sentence in sentences.items() if counts[name]]
