"""Show the inside of an archive as a tree of files. Only the files that may be mail are unpacked to disk."""

import json
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import IO, NamedTuple

from nbmail.sources.files.tree import FileState, FileTree, TreeEntry
from nbmail.sources.ledger import Cause, LedgerEntry
from nbmail.sources.walking.registry import KINDS

NO_SIZE = -1

_LISTING = "listing"
"""This file is written last, so a cache that has it is complete."""
_LISTING_VERSION = 1
_FILES_PER_FOLDER = 1000


class ArchiveMember(NamedTuple):
    """A file, folder or link as an archive stores it. A folder has only a name."""

    name: str
    size: int = 0
    """It is 0 if the archive does not give the size."""
    stream: IO[bytes] | None = None
    hard_link_to: str | None = None
    """The name of the earlier member whose bytes it shares."""
    link_to: str | None = None
    failure: tuple[Cause, str] | None = None
    """Why it cannot be read, with the detail."""


class ListedFile(NamedTuple):
    """What is known about a file or link of an archive, whether or not it is unpacked."""

    kind: str = "unknown"
    number: int | None = None
    """Its position in the archive, which is also its name in the cache. None until the unpacking reaches it."""
    content: int | None = None
    """The position of the member that holds its bytes. It differs from `number` for a hard link."""
    size: int = NO_SIZE
    """Its size in the cache, once it is there."""
    written: int = 0
    """The cache file's time of change, in nanoseconds."""
    link_to: str | None = None
    failure: tuple[Cause, str] | None = None


class _ListedEntry(NamedTuple):
    name: str
    file: ListedFile | None

    def is_dir(self) -> bool:
        return self.file is None

    def is_file(self) -> bool:
        return self.file is not None and self.file.link_to is None


class ArchiveTree(FileTree):
    """Lists all of an archive's files and folders, as a `FileTree` whose top folder has the archive's path.

    In the cache, files are named by number, so no name in an archive can clash, be refused or lead elsewhere.
    """

    def __init__(self, root: Path, stamp: str, cache: Path, depth: int) -> None:
        self.root, self._stamp, self.cache, self.depth = root, stamp, cache, depth
        self._folders: dict[str, dict[str, ListedFile | None]] = {str(root): {}}
        """Each folder's files. The keys are strings, because on Windows a `Path` ignores case."""
        self.damage: str | None = None
        """The damage that ended the archive early, if there was any."""

    def entries(self, folder: Path) -> Iterable[TreeEntry]:
        return [_ListedEntry(*item) for item in self._folders[str(folder)].items()]

    def exists(self, path: Path) -> bool:
        return path.name in self._folders.get(str(path.parent), ())

    def is_dir(self, path: Path) -> bool:
        return str(path) in self._folders

    def identity(self, folder: Path) -> Hashable:
        return str(folder)

    def known_kind(self, path: Path) -> str | None:
        return self.file(path).kind if not self.is_dir(path) else None

    def stored(self, path: Path) -> Path:
        number = self.file(path).number
        return self.cache / ("absent" if number is None else f"{number // _FILES_PER_FOLDER}/{number}")

    def state(self, path: Path) -> FileState:
        file = self.file(path)
        return FileState(file.size, f"{self._stamp} {file.number}")

    def lost_target(self, path: Path) -> Path | None:
        return Path(os.path.normpath(path.parent / (self.file(path).link_to or "")))

    def file(self, path: Path) -> ListedFile:
        return self._folders.get(str(path.parent), {}).get(path.name) or ListedFile()

    def paths(self) -> list[Path]:
        return [Path(folder, name) for folder, names in self._folders.items() for name, file in names.items() if file]

    def failure_of(self, path: Path) -> LedgerEntry | None:
        failure = self.file(path).failure
        return LedgerEntry(str(path), Cause(failure[0]), failure[1]) if failure else None

    def is_unpacked(self, path: Path) -> bool:
        """Tell whether a file is in the cache, and unchanged since it was written."""
        try:
            status, file = self.stored(path).stat(), self.file(path)
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (file.size, file.written)

    def add_folder(self, parts: list[str]) -> Path:
        """List a folder and those above it, and return its path. One that is named like a file gets a prefix."""
        path = self.root
        for name in parts:
            siblings = self._folders[str(path)]
            while siblings.setdefault(name, None) is not None:
                name = f"_{name}"
            path /= name
            self._folders.setdefault(str(path), {})
        return path

    def set_file(self, path: Path, file: ListedFile) -> None:
        self._folders[str(path.parent)][path.name] = file

    def save(self) -> None:
        """Write the listing, so that the next walk of this archive need not open it."""
        folders = {Path(path).relative_to(self.root).as_posix(): names for path, names in self._folders.items()}
        (self.cache / _LISTING).write_text(json.dumps([self._key(), self.damage, folders]))

    def load(self) -> bool:
        """Read a saved listing. Return False if it is damaged, or the archive or the known kinds have changed."""
        try:
            key, damage, folders = json.loads((self.cache / _LISTING).read_bytes())
        except (OSError, ValueError, TypeError):
            return False
        if key != self._key():
            return False
        self.damage = damage
        self._folders = {
            str(self.root / folder): {name: file and ListedFile(*file) for name, file in names.items()}
            for folder, names in folders.items()
        }
        return True

    def _key(self) -> list[object]:
        return [_LISTING_VERSION, self._stamp, *sorted(KINDS)]
