"""List an archive and write its mail to the cache, since compressed data has no random access."""

import contextlib
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from nbmail.errors import NbmailError, failing_as
from nbmail.sources import registry
from nbmail.sources.archive import NOT_UNPACKED, ArchiveMember, ArchiveTree, ListedFile, Stream
from nbmail.sources.archive_formats import naming_damage, ungzipped
from nbmail.sources.found import BLOCK, reader_of
from nbmail.sources.kinds.archives import ArchiveKind
from nbmail.sources.kinds.not_mail import EmptyKind
from nbmail.sources.sniff import PEEK
from nbmail.wording import tr

MOST_EXPANSION = 200
"""Mail shrinks to a tenth at best, and a zip bomb to a thousandth."""
FREE_EXPANSION = 512 << 20
"""This much harms no disk, so a small archive of very repetitive mail is not refused."""
MOST_MEMBERS = 5_000_000
"""Far more than a mail store has. It bounds the time and memory that the listing takes."""
MOST_LEVELS = 200
"""The walk recurses for each level, and must stay within Python's limit."""
SPARE_SPACE = 200 << 20
"""Left free on the disk, so that the index and the labels can still be written."""

_USUAL_EXPANSION = 3  # for the progress bar, where the archive gives no size


class GrowingFile:
    """A file that is unpacked as far as it is read, so that its first rows show at once."""

    def __init__(self, path: Path, expected_size: int, output: IO[bytes], pull: Callable[[], bytes]) -> None:
        self.path, self.expected_size = path, expected_size
        self._output, self._pull = output, pull
        self._read_at = reader_of(output.fileno())
        self._size = 0
        self._failure: NbmailError | None = None

    def read_at(self, offset: int, size: int) -> bytes:
        while self._size < offset + size and self._grow():
            pass
        return self._read_at(offset, size)

    def finish(self) -> int:
        """Unpack the rest, and return the file's size."""
        while self._grow():
            pass
        return self._size

    def _grow(self) -> bool:
        if self._failure:  # a block is lost, so the file must never count as whole
            raise self._failure
        try:
            block = self._pull()
            with failing_as("write", self.path):
                self._output.seek(self._size)
                written = 0
                while written < len(block):  # a nearly full disk may take only a part
                    written += self._output.write(block[written:])
        except NbmailError as error:
            self._failure = error
            raise
        self._size += len(block)
        return bool(block)


class Unpacker:
    """Fills an `ArchiveTree` from its archive, within the limits above."""

    def __init__(self, tree: ArchiveTree, kind: ArchiveKind, check_cancelled: Callable[[], None]) -> None:
        self._tree, self._archive, self._kind, self._check_cancelled = tree, tree.archive, kind, check_cancelled
        self._archive_size = self._archive.stat().st_size
        self._allowance = FREE_EXPANSION + MOST_EXPANSION * self._archive_size
        self._side_files = {name for layout in registry.LAYOUTS for name in layout.side_files}
        self._linked_side_files: list[Path] = []

    def list_ahead(self) -> bool:
        """List the members before any is unpacked, and return whether the archive's format allows that."""
        with naming_damage(self._archive):
            names = self._kind.names(self._archive)
        for name in (names or [])[:MOST_MEMBERS]:
            self._check_cancelled()
            parts = self._safe_parts(name)
            if name.endswith(("/", "\\")):
                self._tree.add_folder(parts)
            elif parts:
                path = self._tree.add_folder(parts[:-1]) / parts[-1]
                if not self._tree.exists(path) and not name.lower().endswith(".gz"):  # that name may yet change
                    self._tree.set_file(path, ListedFile())
        return names is not None

    def unpack(self) -> Iterator[GrowingFile]:
        """List every member, and yield those that look like mail as they begin to be written.

        This only saves a second pass: the walk decides what is mail, and can `fetch` any other file.
        """
        paths: dict[str, Path] = {}
        with naming_damage(self._archive):
            for number, stored in self._members():
                member = ungzipped(stored)
                parts = self._safe_parts(member.name)
                if not member.stream and not member.link_to:
                    self._tree.add_folder(parts)
                elif parts and member.stream:
                    path = paths[stored.name] = self._free_path(parts)
                    yield from self._add_file(path, number, member.size, member.stream)
                elif parts and (target := paths.get(member.link_to or "")):
                    yield from self._add_link(self._free_path(parts), target)
        self.fetch(self._linked_side_files)

    def fetch(self, paths: Iterable[Path]) -> None:
        """Unpack these listed files, in one more pass over the archive at most."""
        wanted: defaultdict[int | None, list[tuple[Path, ListedFile]]] = defaultdict(list)
        for path in paths:
            file = self._tree.file(path) or ListedFile()
            if file.size != NOT_UNPACKED:
                path.unlink(missing_ok=True)
            if file.kind == EmptyKind.code:
                self._write_whole(path, file, lambda _: b"")
            else:
                wanted[file.number].append((path, file))
        if not wanted:
            return
        with naming_damage(self._archive):
            for number, stored in self._members():
                if number in wanted and (stream := ungzipped(stored).stream):
                    for path, file in wanted.pop(number):
                        stream.seek(0)
                        self._write_whole(path, file, stream.read)
                if not wanted:
                    return

    def _members(self) -> Iterator[tuple[int, ArchiveMember]]:
        for number, member in enumerate(self._kind.members(self._archive)):
            self._check_cancelled()
            if number >= MOST_MEMBERS:
                raise NbmailError(tr("{path} holds more than {most:,} files.", path=self._archive, most=MOST_MEMBERS))
            yield number, member

    def _safe_parts(self, name: str) -> list[str]:
        """Split a member's name into parts that every system accepts, and that cannot lead out of the cache."""
        parts = re.split(r"[/\\]", re.sub(r'[\x00-\x1f<>"|?*]', "_", name).replace(":", ";"))
        parts = [part for part in parts if part.strip(". ") and part != "__MACOSX"]
        if len(parts) > MOST_LEVELS:
            raise NbmailError(
                tr("{path} has more than {most} levels of folders.", path=self._archive, most=MOST_LEVELS)
            )
        return [] if parts and parts[-1].startswith("._") else parts  # macOS's notes about the file beside it

    def _free_path(self, parts: list[str]) -> Path:
        """Choose a file's path. An archive may hold a name twice, or twice for a disk that ignores case."""
        tree = self._tree
        path = tree.add_folder(parts[:-1]) / parts[-1]
        while tree.is_dir(path) or (tree.file(path) or ListedFile()).number is not None or os.path.lexists(path):
            path = path.with_name(f"_{path.name}")
        return path

    def _add_file(self, path: Path, number: int | None, size: int, stream: Stream) -> Iterator[GrowingFile]:
        opening = stream.read(PEEK)
        kind = registry.kind_by_content(path.name, opening)
        file = ListedFile(kind.code, number)
        self._tree.set_file(path, file)
        if (registry.kind_by_suffix(path.name) or kind).is_mail or path.name in self._side_files:
            pending = [opening]
            with self._writing(path, file, size, lambda most: pending.pop() if pending else stream.read(most)) as new:
                yield new

    def _add_link(self, path: Path, target: Path) -> Iterator[GrowingFile]:
        """Take a hard link's bytes from the cache, since going back in a compressed archive starts it over."""
        file = self._tree.file(target) or ListedFile()
        if file.size != NOT_UNPACKED:
            with target.open("rb") as stream:
                yield from self._add_file(path, file.number, file.size, stream)
            return
        self._tree.set_file(path, file)
        if path.name in self._side_files:
            self._linked_side_files.append(path)

    def _write_whole(self, path: Path, file: ListedFile, read: Callable[[int], bytes]) -> None:
        with self._writing(path, file, 0, read):
            pass

    @contextlib.contextmanager
    def _writing(self, path: Path, file: ListedFile, size: int, read: Callable[[int], bytes]) -> Iterator[GrowingFile]:
        """Open a file in the cache. When the block ends, write the rest of it and list it as unpacked."""

        def pull() -> bytes:
            self._check_cancelled()
            with naming_damage(self._archive):
                block = read(BLOCK)
            self._check_room(len(block))
            self._allowance -= len(block)
            return block

        self._check_room(size)
        with failing_as("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            output = path.open("x+b", buffering=0)
        with output:
            growing = GrowingFile(path, size or _USUAL_EXPANSION * self._archive_size, output, pull)
            yield growing
            self._tree.set_file(path, file._replace(size=growing.finish()))

    def _check_room(self, size: int) -> None:
        if size > self._allowance:
            raise NbmailError(
                tr(
                    "{path} expands to more than {most} times its size; unpack it yourself if you trust it.",
                    path=self._archive,
                    most=MOST_EXPANSION,
                )
            )
        if size >= BLOCK and (free := shutil.disk_usage(self._tree.root).free) < size + SPARE_SPACE:
            raise NbmailError(
                tr(
                    "Unpacking {path} needs {size:,} MB more free space in {folder}.",
                    path=self._archive,
                    size=(size + SPARE_SPACE - free >> 20) + 1,
                    folder=self._tree.root.parent,
                )
            )
