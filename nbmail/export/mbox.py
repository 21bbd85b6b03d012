"""Write mboxrd, the one form of mbox whose quoting can always be undone."""

import itertools
import re
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import BinaryIO

from nbmail.export.folder_names import disk_names
from nbmail.export.item import Item
from nbmail.mail.headers import OWN_PADDING, OWN_SEPARATOR

_TAKEN_FOR_OTHER_FILES = re.compile(
    r"(?i)(?:~|\.(?:msf|sbd|mozmsgs|snm|toc|dat|html|log|js|json|rdf|bak|backup|corrupt|tmp|eml|emlx))\Z"
)
_FROM_LINE = re.compile(rb"\n(?=>*+From )")
_TWO_HEADER_LINES = re.compile(rb"[!-9;-~]++:[^\n]*+\n(?:[ \t]|[!-9;-~]++:)")


def write_mbox(path: Path, items: Iterable[Item], folders: Collection[str]) -> None:
    """Write all the messages to one file."""
    with path.open("wb", buffering=1 << 20) as file:
        for item in items:
            _append(file, item)


def write_mbox_per_folder(root: Path, items: Iterable[Item], folders: Collection[str]) -> None:
    """Write a file for each mail folder, as Thunderbird keeps them: NAME, and its subfolders in NAME.sbd."""
    root.mkdir(mode=0o700)
    paths = {}
    for folder, names in disk_names(folders, _safe_for_thunderbird).items():
        path = root / names[0]
        for name in names[1:]:
            path.touch()  # without its file, a folder's subfolders are not shown
            path = path.with_name(f"{path.name}.sbd") / name
            path.parent.mkdir(exist_ok=True)
        paths[folder] = path
    for folder, together in itertools.groupby(items, lambda item: item.folder):
        with paths[folder].open("ab") as file:
            for item in together:
                _append(file, item)


def _safe_for_thunderbird(name: str, is_top: bool) -> str:
    """Change a name that Thunderbird would take for one of its own files, or replace by a code."""
    name = re.sub("[#;]", "_", name)
    return f"{name}_" if _TAKEN_FOR_OTHER_FILES.search(name) else name


def _append(file: BinaryIO, item: Item) -> None:
    """Write a separator, the quoted message and a blank line."""
    file.write(OWN_SEPARATOR + f"{time.asctime(time.gmtime(max(item.date or 0, 0)))}\n".encode())
    last, blocks = b"\n", iter(item.blocks())
    first = next(blocks, b"")
    if not _TWO_HEADER_LINES.match(first) or first.startswith(OWN_PADDING):  # a reader takes one padding off
        file.write(OWN_PADDING)
    for block in itertools.chain([first], blocks):
        needs_quoting = b"From " in block and (b"\nFrom " in block or b">From " in block or block.startswith(b"From "))
        file.write(_FROM_LINE.sub(b"\n>", b"\n" + block)[1:] if needs_quoting else block)
        last = block[-1:] or last
    file.write(b"\n" if last == b"\n" else b"\n\n")
