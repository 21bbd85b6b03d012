"""List the output formats by the names that the commands use."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from nbmail.export.eml import write_eml_folder
from nbmail.export.item import Item
from nbmail.export.maildir import write_maildir
from nbmail.export.mbox import Digests, write_mbox, write_mbox_per_folder
from nbmail.export.report import RowState, write_csv
from nbmail.library.exports.attached_files import write_attachments
from nbmail.library.exports.check import Manifest, check_mboxes, check_message_files, check_rows
from nbmail.library.exports.job import Job, Written
from nbmail.library.library import Library
from nbmail.store import csv_values
from nbmail.store.csv_values import CsvUse, CsvValue
from nbmail.wording import tr

Result = TypeVar("Result")

_MailWriter = Callable[[Path, Iterable[Item], Collection[str]], Result]


class Format(NamedTuple):
    """An output format: its title, its file suffix (none for a folder), and the function that writes it."""

    title: Callable[[], str]
    suffix: str
    write: Callable[[Job], Written]
    holds_mail: bool = False
    """Whether a mail program can read the messages back from it."""
    is_flat: bool = False
    """Whether it is a folder with no folders inside."""

    @property
    def is_folder(self) -> bool:
        return not self.suffix

    @property
    def has_folders(self) -> bool:
        return self.is_folder and not self.is_flat


def _mbox_format(title: Callable[[], str], suffix: str, write: _MailWriter[Digests]) -> Format:
    def write_mail(job: Job) -> Written:
        return Written(partial(check_mboxes, job, write(job.path, job.items, job.folders)))

    return Format(title, suffix, write_mail, holds_mail=True)


def _file_per_message_format(title: Callable[[], str], write: _MailWriter[None]) -> Format:
    def write_mail(job: Job) -> Written:
        written = Manifest()
        write(job.path, map(written.watching, job.items), job.folders)
        return Written(partial(check_message_files, job, written))

    return Format(title, "", write_mail, holds_mail=True)


def _write_site(job: Job) -> Written:
    from nbmail.library.exports.site.writing import write_site  # the other formats start sooner without it

    return write_site(job)


def _write_pdfs(job: Job) -> Written:
    from nbmail.library.exports.pdf_folder import write_pdfs  # the other formats start sooner without it

    return write_pdfs(job)


def _write_report(job: Job) -> Written:
    write_csv(job.path, _remembering_values(job.library, job.items))
    return Written(partial(check_rows, job))


def _remembering_values(library: Library, items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items, and then store their labels and categories, by which an import knows an old row."""
    ids, values = [], []
    for item in items:
        key, state = bytes.fromhex(item.id), RowState.of_item(item)
        category_use = CsvUse.EXPORTED_GUESS if state.is_guess else CsvUse.EXPORTED_CATEGORY
        ids.append(key)
        values += [CsvValue(key, CsvUse.EXPORTED_LABEL, state.label)] if state.label else []
        values += [CsvValue(key, category_use, state.category)] if state.category else []
        yield item
    with library.labels.writing():
        csv_values.forget_imports(library.labels, ids)
        csv_values.record(library.labels, values)


FORMATS = {
    "mbox": _mbox_format(lambda: tr("One mbox file"), ".mbox", write_mbox),
    "mbox-folders": _mbox_format(lambda: tr("An mbox file for each folder"), "", write_mbox_per_folder),
    "maildir": _file_per_message_format(lambda: tr("Maildir, with folders and flags"), write_maildir),
    "maildir-utf8": _file_per_message_format(
        lambda: tr("Maildir, with folder names in UTF-8"), partial(write_maildir, in_utf7=False)
    ),
    "eml": _file_per_message_format(lambda: tr("A folder of .eml files"), write_eml_folder),
    "html": Format(lambda: tr("Web pages, for a browser"), "", _write_site),
    "pdf": Format(lambda: tr("A PDF for each message"), "", _write_pdfs),
    "attachments": Format(lambda: tr("Only the attached files, in one folder"), "", write_attachments, is_flat=True),
    "csv": Format(lambda: tr("A CSV report, without the messages"), ".csv", _write_report),
}
