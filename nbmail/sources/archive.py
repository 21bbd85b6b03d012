"""The inside of an archive as a tree of files, and where its mail is unpacked."""

import hashlib
import json
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from nbmail.sources.registry import KINDS
from nbmail.sources.tree import TreeEntry

NOT_UNPACKED = -1


def cache_for(archive: Path, cache_root: Path) -> Path:
    """Return the folder in which an archive's mail is unpacked."""
    return cache_root / hashlib.sha256(bytes(archive)).hexdigest()[:16]


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> object: ...


class ArchiveMember(NamedTuple):
    """A file, folder or hard link as an archive stores it. A folder has neither a stream nor a link."""

    name: str
    size: int = 0
    """0 where the archive does not say."""
    stream: Stream | None = None
    link_to: str | None = None
    """The name of the earlier member whose bytes it shares."""


class ListedFile(NamedTuple):
    """What is known about a file of an archive, whether or not it is unpacked."""

    kind: str = "unknown"
    number: int | None = None
    """Which member holds its bytes. None until the unpacking reaches it."""
    size: int = NOT_UNPACKED
    """Its size in the cache, once it is there whole."""


class _ListedEntry(NamedTuple):
    name: str
    file: ListedFile | None

    def is_dir(self) -> bool:
        return self.file is None

    def is_file(self) -> bool:
        return self.file is not None


class ArchiveTree:
    """Lists all of an archive's files and folders, as a `FileTree`, while only its mail is on disk."""

    def __init__(self, archive: Path, root: Path) -> None:
        self.archive, self.root = archive, root
        self._folders: dict[Path, dict[str, ListedFile | None]] = {root: {}}

    def entries(self, folder: Path) -> Iterable[TreeEntry]:
        return [_ListedEntry(*item) for item in self._folders[folder].items()]

    def exists(self, path: Path) -> bool:
        return path.name in self._folders.get(path.parent, ())

    def is_dir(self, path: Path) -> bool:
        return path in self._folders

    def identity(self, folder: Path) -> Hashable:
        return folder

    def known_kind(self, path: Path) -> str:
        return (self.file(path) or ListedFile()).kind

    def shown(self, path: Path) -> Path:
        return self.archive / path.relative_to(self.root)

    def file(self, path: Path) -> ListedFile | None:
        return self._folders.get(path.parent, {}).get(path.name)

    def is_unpacked(self, path: Path) -> bool:
        """Tell whether a file is in the cache, at its full size."""
        try:
            return path.stat().st_size == (self.file(path) or ListedFile()).size
        except OSError:
            return False

    def add_folder(self, parts: list[str]) -> Path:
        """List a folder and those above it, and return its path. One that is named like a file gets a prefix."""
        path = self.root
        for name in parts:
            siblings = self._folders[path]
            while siblings.setdefault(name, None) is not None:
                name = f"_{name}"
            path /= name
            self._folders.setdefault(path, {})
        return path

    def set_file(self, path: Path, file: ListedFile) -> None:
        self._folders[path.parent][path.name] = file

    def save(self, listing: Path, stamp: str) -> None:
        """Write the listing, so that the next walk of this archive need not open it."""
        folders = {path.relative_to(self.root).as_posix(): names for path, names in self._folders.items()}
        listing.write_text(json.dumps([stamp, sorted(KINDS), folders]))

    def load(self, listing: Path, stamp: str) -> bool:
        """Read a saved listing. Return False if it is damaged, or the archive or the known kinds have changed."""
        try:
            saved_stamp, kinds, folders = json.loads(listing.read_bytes())
        except (OSError, ValueError):
            return False
        if (saved_stamp, kinds) != (stamp, sorted(KINDS)):
            return False
        self._folders = {
            self.root / folder: {name: file and ListedFile(*file) for name, file in names.items()}
            for folder, names in folders.items()
        }
        return True
