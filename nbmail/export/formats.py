"""List the output formats by the names that the commands use."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nbmail.export.eml import write_eml_folder
from nbmail.export.item import Item
from nbmail.export.maildir import write_maildir
from nbmail.export.mbox import write_mbox, write_mbox_per_folder
from nbmail.export.report import write_csv
from nbmail.wording import tr


class Format(NamedTuple):
    """An output format: its title, its file suffix (none for a folder), and the function that writes it."""

    title: Callable[[], str]
    suffix: str
    write: Callable[[Path, Iterable[Item], Collection[str]], None]
    """It takes the path to write, the messages, and the names of all their folders."""

    @property
    def is_folder(self) -> bool:
        return not self.suffix


FORMATS = {
    "mbox": Format(lambda: tr("One mbox file"), ".mbox", write_mbox),
    "mbox-folders": Format(lambda: tr("An mbox file for each folder"), "", write_mbox_per_folder),
    "maildir": Format(lambda: tr("Maildir, with folders and flags"), "", write_maildir),
    "maildir-utf8": Format(
        lambda: tr("Maildir, with folder names in UTF-8"), "", partial(write_maildir, in_utf7=False)
    ),
    "eml": Format(lambda: tr("A folder of .eml files"), "", write_eml_folder),
    "csv": Format(lambda: tr("A CSV report, without the messages"), ".csv", write_csv),
}
