"""Give the walk one way to look at files and folders, whether they are on a disk or in an archive."""

import logging
import os
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from nbmail.windows_files import reachable


class TreeEntry(Protocol):
    """A name in a folder. `os.DirEntry` is one."""

    @property
    def name(self) -> str: ...
    def is_dir(self) -> bool: ...
    def is_file(self) -> bool: ...


class FileState(NamedTuple):
    size: int
    stamp: str
    """A text that changes whenever the file's bytes may have changed."""


class FileTree:
    """The files and folders on disk. `ArchiveTree` overrides every method, to show the inside of an archive."""

    depth = 0
    """How many archives the files are inside."""
    outer: "FileTree | None" = None
    """The tree that holds the archive."""

    def entries(self, folder: Path) -> Iterable[TreeEntry]:
        """List a folder, in any order."""
        with os.scandir(reachable(folder)) as entries:
            return list(entries)

    def exists(self, path: Path) -> bool:
        return reachable(path).exists()

    def is_dir(self, path: Path) -> bool:
        return reachable(path).is_dir()

    def identity(self, folder: Path) -> Hashable:
        """Return a value that is equal for all paths that lead to the same folder."""
        status = reachable(folder).stat()
        # Some network and cloud drives have no inode numbers.
        return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)

    def known_kind(self, path: Path) -> str | None:
        """Return the code of a file's kind, if the tree knows it without opening the file."""
        return None

    def stored(self, path: Path) -> Path:
        """Return the path from which a file's bytes can be read."""
        return reachable(path)

    def state(self, path: Path) -> FileState:
        status = reachable(path).stat()
        return FileState(status.st_size, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")

    def lost_target(self, path: Path) -> Path | None:
        """If the path is a broken link, return where it points."""
        return None if os.path.exists(reachable(path)) else Path(os.path.realpath(path))


def is_gone(path: str | Path) -> bool:
    """Tell whether nothing is at a path any more. One that cannot be looked at is not gone."""
    try:
        os.lstat(reachable(Path(path)))
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


@dataclass
class SourceFolder:
    """A folder of a tree, as layouts see it."""

    tree: FileTree
    path: Path
    parent: "SourceFolder | None" = None
    """None for the folder at which the walk began."""

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        """Its files and folders by name, in natural order."""
        return {entry.name: entry for entry in sorted(self.tree.entries(self.path), key=_natural_order)}

    def child(self, name: str) -> "SourceFolder":
        return SourceFolder(self.tree, self.path / name, self)

    def holds(self, name: str) -> bool:
        """Tell whether it has a file or folder of this name, without listing it."""
        return self.tree.exists(self.path / name)

    def has_folder(self, name: str) -> bool:
        return self.tree.is_dir(self.path / name)

    def has_sibling(self, name: str) -> bool:
        return name in self.parent.entries if self.parent else self.tree.exists(self.path.parent / name)

    def side_file(self, name: str, beside: bool = False) -> bytes:
        """Read a file that a layout lists in its `side_files`, in the folder or beside it.

        A file that is missing or unreadable gives no bytes, so that the mail is still read, without its flags.
        """
        path = self.tree.stored((self.path.parent if beside else self.path) / name)
        try:
            return path.read_bytes() if path.is_file() else b""
        except OSError as error:
            logging.getLogger(__name__).warning("Reading the mail without the flags in %s: %s", path, error)
            return b""


def _natural_order(entry: TreeEntry) -> str:
    """Return a sort key that puts "2" before "10". 20 digits hold any 64-bit number."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), entry.name)
