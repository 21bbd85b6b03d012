"""The output formats."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from nbmail.export.eml import write_eml_folder
from nbmail.export.item import Item
from nbmail.export.maildir import write_maildir
from nbmail.export.mbox import write_mbox, write_mbox_per_folder
from nbmail.export.report import write_csv


class Format(NamedTuple):
    title: str
    suffix: str
    write: Callable[[Path, Iterable[Item]], None]

    @property
    def is_folder(self) -> bool:
        return not self.suffix


FORMATS = {
    "mbox": Format("One mbox file", ".mbox", write_mbox),
    "mbox-folders": Format("An mbox file for each folder", "", write_mbox_per_folder),
    "maildir": Format("Maildir, with folders and flags", "", write_maildir),
    "eml": Format("A folder of .eml files", "", write_eml_folder),
    "csv": Format("A CSV report, without the messages", ".csv", write_csv),
}
