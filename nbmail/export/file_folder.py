"""Fill one flat folder with attached files, each once, and list where they came from."""

import csv
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from nbmail.export.item import Item, UniqueNames, give_date, safe_stem_and_suffix
from nbmail.export.report import as_text
from nbmail.export.staging import files_in
from nbmail.mail.dates import iso_date
from nbmail.windows_files import move

INDEX = "index.csv"
_COLUMNS = ("file", "original_name", "size", "date", "from", "subject", "folder", "id", "damaged")
_TAKEN = (("index", ".csv"), ("desktop", ".ini"), ("autorun", ".inf"), ("Thumbs", ".db"))
"""Besides the index, these are names that Windows acts on."""


class Decoded(NamedTuple):
    """An attached file that waits on disk for its name."""

    path: Path
    name: str
    size: int
    digest: bytes
    is_damaged: bool


def write_decoded(waiting_room: Path, name: str, blocks: Iterable[bytes], is_damaged: bool) -> Decoded:
    """Write a file that only its owner can read, and nobody can run. Several processes may do this at once."""
    descriptor, path = tempfile.mkstemp(dir=waiting_room)
    digest, size = hashlib.sha256(), 0
    with open(descriptor, "wb") as file:
        for block in blocks:
            digest.update(block)
            size += file.write(block)
    return Decoded(Path(path), name, size, digest.digest(), is_damaged)


class FreeNames:
    """Hands out the names for attached files in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._unique = folder, UniqueNames()
        for stem, suffix in _TAKEN:
            self._unique.claim(stem, suffix)

    def claim(self, stem: str, suffix: str) -> str:
        # A file system may have more names for one file than we know of, such as Windows' "REPORT~1.DOC".
        while os.path.lexists(self._folder / (name := self._unique.claim(stem, suffix))):
            pass
        return name


class FileFolder:
    """A new folder of files. Their names depend only on the order in which they are added."""

    def __init__(self, root: Path) -> None:
        """`root` lies in an export's stage, which is removed afterwards with the waiting room."""
        self._root, self.waiting_room = root, root.with_name("waiting")
        root.mkdir(mode=0o700)
        self.waiting_room.mkdir(mode=0o700)
        self._free, self._names = FreeNames(root), dict[bytes, str]()
        self._rows: dict[tuple[str, str, str], tuple[object, ...]] = {}
        self.size = 0

    @property
    def file_count(self) -> int:
        return len(self._names)

    def add(self, item: Item, file: Decoded) -> str:
        """Take in one of a message's files, unless an equal one is there. Return the name that it is saved under."""
        if name := self._names.get(file.digest):
            file.path.unlink()
        else:
            name = self._names[file.digest] = self._free_name(file.name)
            give_date(file.path, item)
            move(file.path, self._root / name)
            self.size += file.size
        date, texts = iso_date(item.date) or "", map(as_text, (item.sender, item.subject, item.folder))
        row = name, as_text(file.name), file.size, date, *texts, item.id, "yes" * file.is_damaged
        self._rows.setdefault((item.id, file.name, name), row)  # a second copy of the message adds no row
        return name

    def write_index(self) -> None:
        # Excel takes a file for UTF-8 only if it starts with a BOM.
        with (self._root / INDEX).open("x", encoding="utf-8-sig", errors="replace", newline="") as file:
            csv.writer(file).writerows([_COLUMNS, *self._rows.values()])

    def reads_back(self, check_cancelled: Callable[[], object]) -> bool:
        """Tell whether the index names exactly the files that were added, and each has the bytes that it was given."""
        with (self._root / INDEX).open(encoding="utf-8-sig", newline="") as index:
            listed = [row["file"] for row in csv.DictReader(index)]
        for digest, name in self._names.items():
            check_cancelled()
            if _digest_of(self._root / name) != digest:
                return False
        return listed == [name for _, _, name in self._rows]

    def first_missing_of(self, earlier: Path, check_cancelled: Callable[[], object]) -> str | None:
        """Name a file of an earlier folder whose bytes are not in this one, if there is any."""
        for path in sorted(map(Path, files_in(earlier))):
            check_cancelled()
            if path.name != INDEX and _digest_of(path) not in self._names:
                return path.name
        return None

    def _free_name(self, wanted: str) -> str:
        stem, suffix = safe_stem_and_suffix(wanted)
        if as_text(stem) != stem:  # in the index, an apostrophe would spoil the path
            stem = as_text(stem).replace("'", "_")
        return self._free.claim(stem, suffix)


def _digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
