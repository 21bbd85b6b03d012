"""Write a folder of .eml files, named by date and subject."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from nbmail.export.folder_names import disk_names
from nbmail.export.item import Item, UniqueNames, give_date, safe_name
from nbmail.mail.dates import iso_date


def write_eml_folder(root: Path, items: Iterable[Item], folders: Collection[str]) -> None:
    """Write each message to a file of its own, in a folder for each mail folder."""
    root.mkdir(mode=0o700)
    places = disk_names(folders, _safe_folder_name)
    names: defaultdict[str, UniqueNames] = defaultdict(UniqueNames)
    for item in items:
        folder = root.joinpath(*places[item.folder])
        folder.mkdir(parents=True, exist_ok=True)
        stem = safe_name(f"{(iso_date(item.date) or '')[:10]} {item.subject}", "no subject")
        write_message(folder / f"{names[item.folder].claim(stem)}.eml", item)


def write_message(path: Path, item: Item) -> None:
    """Write one message to a new file, and give the file the message's date."""
    with path.open("xb") as file:
        file.writelines(item.blocks())
    give_date(path, item)


def _safe_folder_name(name: str, is_top: bool) -> str:
    """Change a folder's name if it would pass for part of a client's store, or clash with a message's file."""
    is_reserved = name.lower() in ("cur", "new") or name.lower().endswith((".eml", ".mozmsgs", ".sbd", ".mbox"))
    return f"{name}_" if is_reserved else name
