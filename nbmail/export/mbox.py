"""Write mboxrd, the one form of mbox whose quoting can always be undone."""

import itertools
import re
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from nbmail.export.folder_names import disk_names
from nbmail.export.item import Item
from nbmail.export.spans import FileDigests, Spans
from nbmail.mail.headers import OWN_PADDING, OWN_SEPARATOR
from nbmail.patterns import regex

_TAKEN_FOR_OTHER_FILES = regex(
    r"(?i)(?:~|\.(?:msf|sbd|mozmsgs|snm|toc|dat|html|log|js|json|rdf|bak|backup|corrupt|tmp|eml|emlx))\Z"
)
_FROM_LINE = regex(rb"\n(?=>*+From )")
_MAY_NEED_QUOTING = regex(rb"From (?<![^\n>]From )")
_TWO_HEADER_LINES = regex(rb"[!-9;-~]++:[^\n]*+\n(?:[ \t]|[!-9;-~]++:)")

Digests = dict[str, bytes]
"""For each file's path, the digest of what it must hold once its quoting is undone."""


def write_mbox(path: Path, items: Iterable[Item], folders: Collection[str]) -> Digests:
    """Write all the messages to one file."""
    path.touch()
    return _write(items, dict.fromkeys(folders, str(path)))


def write_mbox_per_folder(root: Path, items: Iterable[Item], folders: Collection[str]) -> Digests:
    """Write a file for each mail folder, as Thunderbird keeps them: NAME, and its subfolders in NAME.sbd."""
    root.mkdir(mode=0o700)
    paths = {}
    for folder, names in disk_names(folders, _safe_for_thunderbird).items():
        path = root / names[0]
        for name in names[1:]:
            path.touch()  # without its file, a folder's subfolders are not shown
            path = path.with_name(f"{path.name}.sbd") / name
            path.parent.mkdir(exist_ok=True)
        paths[folder] = str(path)
    return _write(items, paths)


def _safe_for_thunderbird(name: str, is_top: bool) -> str:
    """Change a name that Thunderbird would take for one of its own files, or replace by a code."""
    name = re.sub("[#;]", "_", name)
    return f"{name}_" if _TAKEN_FOR_OTHER_FILES.search(name) else name


def _write(items: Iterable[Item], paths: Mapping[str, str]) -> Digests:
    """Add each message to its folder's file, between a separator and a blank line."""
    digests = FileDigests()
    with Spans(_append) as stored, Spans(digests.update) as unquoted:
        for item in items:
            path, last, blocks = paths[item.folder], b"\n", iter(item.blocks())
            first = next(blocks, b"")
            stored.add(path, separator := _separator(item, first))
            unquoted.add(path, separator)
            for block in itertools.chain([first], blocks):
                stored.add(path, _quoted(block))
                unquoted.add(path, block)
                last = block[-1:] or last
            stored.add(path, blank_line := b"\n" if last == b"\n" else b"\n\n")
            unquoted.add(path, blank_line)
    return digests.by_path()


def _separator(item: Item, start: bytes) -> bytes:
    """Write what goes before a message that has this start."""
    is_padded = not _TWO_HEADER_LINES.match(start) or start.startswith(OWN_PADDING)  # a reader takes one padding off
    date = time.asctime(time.gmtime(max(item.date or 0, 0)))
    return b"%s%s\n%s" % (OWN_SEPARATOR, date.encode(), OWN_PADDING * is_padded)


def _quoted(block: bytes) -> bytes:
    return _FROM_LINE.sub(b"\n>", b"\n" + block)[1:] if _MAY_NEED_QUOTING.search(block) else block


def _append(path: str, data: bytes) -> None:
    with open(path, "ab") as file:
        file.write(data)
