"""List an archive and write its mail to the cache, since compressed data has no random access."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

from nbmail.sources.archives.contents import NO_SIZE, ArchiveMember, ArchiveTree, ListedFile
from nbmail.sources.files.cache import MOST_EXPANSION, check_room, expansion_limit, writing_cache
from nbmail.sources.files.compression import naming_damage
from nbmail.sources.found import BLOCK, reader_of
from nbmail.sources.kinds.archives import ArchiveKind
from nbmail.sources.ledger import Cause, Omission
from nbmail.sources.walking import registry
from nbmail.sources.walking.identify import identify
from nbmail.sources.walking.walk import MOST_LEVELS, Walk

MOST_MEMBERS = 5_000_000
"""Far more than a mail store has. It bounds the time and memory that the listing takes."""

_USUAL_EXPANSION = 3  # for the progress bar, where the archive gives no size
_PIECE = 64 << 10  # bytes; damage loses the whole piece that it is in
_CHECKS_ROOM_FROM = 1 << 20  # bytes; checking the free space for each small message would be slow


class GrowingFile:
    """A member that is unpacked only as far as it has been read, so that its first messages show at once."""

    def __init__(
        self, path: Path, archive: Path, expected_size: int, output: IO[bytes], pull: Callable[[int], bytes]
    ) -> None:
        self.path, self._archive, self.expected_size = path, archive, expected_size
        self._output, self._pull = output, pull
        self._read_at = reader_of(output.fileno())
        self._size = 0
        self._failure: Omission | None = None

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
        if self._failure:  # a block was lost, so the file must never count as whole
            raise self._failure
        try:
            with writing_cache(self._archive):
                block = self._pull(BLOCK)
                self._output.seek(self._size)
                written = 0
                while written < len(block):  # a nearly full disk may take only a part
                    written += self._output.write(block[written:])
        except Omission as omission:
            self._failure = omission
            raise
        self._size += len(block)
        return bool(block)


class Unpacker:
    """Fills an `ArchiveTree` from the file `archive`, within the limits on files, levels and disk space."""

    def __init__(self, tree: ArchiveTree, archive: Path, kind: ArchiveKind, walk: Walk) -> None:
        self._tree, self._archive, self._kind, self._walk = tree, archive, kind, walk
        self._archive_size = archive.stat().st_size
        if tree.depth == 1:
            walk.allowance = expansion_limit(self._archive_size)
        self._side_files = tuple(name for layout in registry.LAYOUTS for name in layout.side_files)

    def is_side_file(self, path: Path) -> bool:
        return path.name.endswith(self._side_files)

    def list_ahead(self) -> bool:
        """List the members before any is unpacked, and return whether the archive's format allows that."""
        with naming_damage(self._tree.root):
            names = self._kind.names(self._archive, self._tree.root.name)
        for name in (names or [])[:MOST_MEMBERS]:
            self._walk.check_cancelled()
            parts = self._parts(name)
            if name.endswith(("/", "\\")):
                self._tree.add_folder(parts)
            elif not self._tree.exists(path := self._place(parts)):
                self._tree.set_file(path, ListedFile())
        return names is not None

    def unpack(self) -> Iterator[GrowingFile]:
        """List every member, and yield those that look like mail as they begin to be written.

        A wrong guess only costs a second pass: the walk decides what is mail, and can `fetch` any other file.
        """
        tree, paths = self._tree, dict[str, Path]()
        for number, member in self._members():
            parts = self._parts(member.name)
            if not (member.stream or member.failure or member.hard_link_to or member.link_to is not None):
                tree.add_folder(parts)
                continue
            path = self._free_path(parts)
            tree.set_file(
                path, ListedFile(number=number, content=number, link_to=member.link_to, failure=member.failure)
            )
            if member.stream:
                yield from self._add_file(path, member.size, member.stream)
                if (failure := tree.failure_of(path)) and not self._kind.outlasts_damage:
                    raise Omission(tree.root, failure.cause, failure.detail)
            elif member.hard_link_to:
                yield from self._add_hard_link(path, paths.get(member.hard_link_to), member.hard_link_to)
            paths[member.name] = path

    def fetch(self, paths: Iterable[Path]) -> None:
        """Unpack these listed files, in one more pass over the archive at most."""
        wanted: defaultdict[int | None, list[Path]] = defaultdict(list)
        for path in paths:
            wanted[self._tree.file(path).content].append(path)
        for number, member in self._members() if wanted else ():
            if number in wanted and member.stream:
                first, *links = wanted.pop(number)
                self._write_whole(first, member.stream)
                for path in links:
                    with self._tree.stored(first).open("rb") as stream:
                        self._write_whole(path, stream)
            if not wanted:
                return

    def _members(self) -> Iterator[tuple[int, ArchiveMember]]:
        with naming_damage(self._tree.root):
            for number, member in enumerate(self._kind.members(self._archive, self._tree.root.name)):
                self._walk.check_cancelled()
                if number >= MOST_MEMBERS:
                    raise Omission(self._tree.root, Cause.TOO_MANY_FILES, f"{MOST_MEMBERS:,}")
                yield number, member

    def _parts(self, name: str) -> list[str]:
        """Split a member's name into its parts, so that none leads upwards or, on Windows, to a drive."""
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
        if len(parts) > MOST_LEVELS:
            raise Omission(self._tree.root, Cause.TOO_MANY_FOLDERS, MOST_LEVELS)
        return [f"_{part}" if Path(part).drive else part for part in parts]

    def _place(self, parts: list[str]) -> Path:
        return self._tree.add_folder(parts[:-1]) / (parts[-1] if parts else "_")

    def _free_path(self, parts: list[str]) -> Path:
        """Choose a path that no other member has, since an archive may hold a name twice."""
        path = first = self._place(parts)
        count = 1
        while self._tree.is_dir(path) or self._tree.file(path).number is not None:
            count += 1
            path = first.with_name(f"{count}_{first.name}")
        return path

    def _add_file(self, path: Path, size: int, stream: IO[bytes]) -> Iterator[GrowingFile]:
        read = self._reader(path, stream)
        kind, opening = identify(path.name, read)
        self._tree.set_file(path, self._tree.file(path)._replace(kind=kind.code))
        if (registry.kind_by_suffix(path.name) or kind).is_unpacked or self.is_side_file(path):
            pending = [opening]
            with self._writing(path, size, lambda most: pending.pop() if pending else read(most)) as growing:
                yield growing

    def _add_hard_link(self, path: Path, target: Path | None, name: str) -> Iterator[GrowingFile]:
        """Take a hard link's bytes from the cache, since going back in a compressed archive starts it over."""
        tree, own = self._tree, self._tree.file(path)
        if not target:
            tree.set_file(path, own._replace(failure=(Cause.BROKEN_LINK, name)))
            return
        shared = tree.file(target)
        tree.set_file(path, shared._replace(number=own.number, size=NO_SIZE))
        if shared.size != NO_SIZE:
            with tree.stored(target).open("rb") as stream:
                yield from self._add_file(path, shared.size, stream)

    def _reader(self, path: Path, stream: IO[bytes]) -> Callable[[int], bytes]:
        """Return a function that reads a member. Damage is recorded in the listing, and ends the member."""

        def read(most: int) -> bytes:
            pieces: list[bytes] = []
            while most > 0 and not self._tree.file(path).failure:
                self._walk.check_cancelled()
                try:
                    with naming_damage(self._tree.root):
                        pieces.append(stream.read1(min(most, _PIECE)))  # type: ignore[attr-defined]
                except Omission as omission:
                    if omission.entry.cause is not Cause.DAMAGED:
                        raise
                    self._tree.set_file(path, self._tree.file(path)._replace(failure=omission.entry[1:]))
                    break
                if not pieces[-1]:
                    break
                most -= len(pieces[-1])
            return b"".join(pieces)

        return read

    def _write_whole(self, path: Path, stream: IO[bytes]) -> None:
        self._tree.set_file(path, self._tree.file(path)._replace(failure=None))
        with self._writing(path, 0, self._reader(path, stream)):
            pass

    @contextlib.contextmanager
    def _writing(self, path: Path, size: int, read: Callable[[int], bytes]) -> Iterator[GrowingFile]:
        """Open a file in the cache. When the block ends, write the rest of it and list it as unpacked."""

        def pull(most: int) -> bytes:
            block = read(most)
            self._check_room(len(block))
            self._walk.allowance -= len(block)
            return block

        self._check_room(size)
        tree, stored = self._tree, self._tree.stored(path)
        with writing_cache(tree.root):
            stored.parent.mkdir(parents=True, exist_ok=True)
            output = stored.open("w+b", buffering=0)
        with output:
            growing = GrowingFile(path, tree.root, size or _USUAL_EXPANSION * self._archive_size, output, pull)
            yield growing
            size = growing.finish()
        tree.set_file(path, tree.file(path)._replace(size=size, written=stored.stat().st_mtime_ns))

    def _check_room(self, size: int) -> None:
        if size > self._walk.allowance:
            raise Omission(self._tree.root, Cause.EXPANDS_TOO_FAR, MOST_EXPANSION)
        if size >= _CHECKS_ROOM_FROM:
            check_room(self._tree.root, self._tree.cache, size)
