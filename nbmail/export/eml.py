"""Write a folder of .eml files, named by date and subject."""

from collections.abc import Collection, Iterable
from pathlib import Path

from nbmail.export.folder_names import disk_names
from nbmail.export.item import Item, UniqueNames, give_date, safe_name
from nbmail.mail.dates import iso_date

_BUFFER_BYTES = 8192  # naming a size spares a system call for each file


class MessageFiles:
    """Names a file for each message, in a folder for each mail folder. It makes the folders."""

    def __init__(self, root: Path, folders: Collection[str], suffix: str) -> None:
        root.mkdir(mode=0o700)
        self._root, self._suffix = root, suffix
        self._places = disk_names(folders, self._safe_folder_name)
        self._made: dict[str, tuple[Path, UniqueNames]] = {}

    def claim(self, item: Item) -> Path:
        if item.folder not in self._made:
            folder = self._root.joinpath(*self._places[item.folder])
            folder.mkdir(parents=True, exist_ok=True)
            self._made[item.folder] = folder, UniqueNames()
        folder, names = self._made[item.folder]
        stem = safe_name(f"{(iso_date(item.date) or '')[:10]} {item.subject}", "no subject")
        return folder / names.claim(stem, self._suffix)

    def _safe_folder_name(self, name: str, is_top: bool) -> str:
        """Change a folder's name if it would pass for part of a client's store, or clash with a message's file."""
        reserved = (self._suffix, ".eml", ".mozmsgs", ".sbd", ".mbox")
        return f"{name}_" if name.lower() in ("cur", "new") or name.lower().endswith(reserved) else name


def write_eml_folder(root: Path, items: Iterable[Item], folders: Collection[str]) -> None:
    """Write each message to a file of its own."""
    files = MessageFiles(root, folders, ".eml")
    for item in items:
        write_message(files.claim(item), item)


def write_message(path: Path, item: Item) -> None:
    """Write one message to a new file, and give the file the message's date."""
    with open(path, "xb", _BUFFER_BYTES) as file:
        file.writelines(item.blocks())
    give_date(path, item)
