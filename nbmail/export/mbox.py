"""Write mboxrd, the one form of mbox whose quoting can always be undone."""

import itertools
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from nbmail.export.item import Item, folder_parts
from nbmail.mail.headers import OWN_SEPARATOR

_FROM_LINE = re.compile(rb"\n(?=>*+From )")


def write_mbox(path: Path, items: Iterable[Item]) -> None:
    """Write all the messages to one file."""
    with path.open("wb") as file:
        for item in items:
            _append(file, item)


def write_mbox_per_folder(root: Path, items: Iterable[Item]) -> None:
    """Write a file for each mail folder."""
    root.mkdir(mode=0o700)
    for folder, together in itertools.groupby(items, lambda item: item.folder):
        *parents, name = folder_parts(folder)
        # Thunderbird's suffix keeps a folder's children apart from any file.
        path = root.joinpath(*(f"{parent}.sbd" for parent in parents), f"{name}.mbox")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            for item in together:
                _append(file, item)


def _append(file: BinaryIO, item: Item) -> None:
    """Write a separator, the quoted message and a blank line."""
    file.write(OWN_SEPARATOR + f"{time.asctime(time.gmtime(max(item.date or 0, 0)))}\n".encode())
    last = b"\n"
    for block in item.blocks():
        file.write(_FROM_LINE.sub(b"\n>", b"\n" + block)[1:] if b"From " in block else block)
        last = block[-1:] or last
    file.write(b"\n" if last == b"\n" else b"\n\n")
