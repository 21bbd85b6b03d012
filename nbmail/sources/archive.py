"""Unpack the mail in a zip, tar or gzip file, since compressed data has no random access."""

import contextlib
import gzip
import hashlib
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Protocol

from nbmail.errors import NbmailError, failing_as
from nbmail.sources import mh
from nbmail.sources.found import BLOCK, reader_of
from nbmail.sources.sniff import ARCHIVES, PEEK, ZIPPED_DOCUMENTS, Kind, outlook_advice, sniff

MOST_EXPANSION = 200
FREE_EXPANSION = 512 << 20
MOST_MEMBERS = 5_000_000
SPARE_SPACE = 200 << 20

_SIDE_FILES = ("dovecot-keywords", "subscriptions", *mh.MARKERS)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, EOFError)


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> object: ...


def cache_for(archive: Path, cache_root: Path) -> Path:
    return cache_root / hashlib.sha256(bytes(archive)).hexdigest()[:16]


class Member:
    """A file that is unpacked as far as it is read, so that its first rows show at once."""

    def __init__(self, path: Path, kind: Kind, output: IO[bytes], pull: Callable[[], bytes]) -> None:
        self.path, self.kind = path, kind
        self._output, self._pull = output, pull
        self._read_at = reader_of(output.fileno())
        self._size = 0

    def read_at(self, offset: int, size: int) -> bytes:
        while self._size < offset + size and self._grow():
            pass
        return self._read_at(offset, size)

    def finish(self) -> None:
        while self._grow():
            pass

    def _grow(self) -> bool:
        block = self._pull()
        with failing_as("write", self.path):
            self._output.seek(self._size)
            written = self._output.write(block)  # a full disk may take part of it; the rest is pulled no more
            while written < len(block):
                written += self._output.write(block[written:])
        self._size += len(block)
        return bool(block)


class Unpacker:
    def __init__(
        self, archive: Path, kind: Kind, cache: Path, note: Callable[[str], None], check_cancelled: Callable[[], None]
    ) -> None:
        self._archive, self._kind, self._cache = archive, kind, cache
        self._note, self._check_cancelled = note, check_cancelled
        self._allowance = FREE_EXPANSION + MOST_EXPANSION * archive.stat().st_size
        self.expected_size = 0
        """Of the member last yielded: exact where the archive says, else a guess."""

    def members(self) -> Iterator[Member]:
        """The members that are mail, or tell about it. Each is whole once the next is asked for."""
        with self._naming_damage():
            for number, (name, size, stream) in enumerate(map(_ungzipped, self._streams())):
                self._check_cancelled()
                if number >= MOST_MEMBERS:
                    raise NbmailError(f"{self._archive} holds more than {MOST_MEMBERS:,} files.")
                # Its names are the sender's: none may lead out of the cache.
                parts = [re.sub(r'[\x00-\x1f<>"|?*]', "_", part) for part in re.split(r"[/\\]", name)]
                parts = [part.replace(":", ";") for part in parts if part.strip(". ") and part != "__MACOSX"]
                if not parts or parts[-1].startswith("._"):
                    continue
                opening = stream.read(PEEK)
                kind = sniff(parts[-1], opening)
                if _is_wanted(parts, kind):
                    self.expected_size = size or 3 * self._archive.stat().st_size
                    yield from self._unpack(self._cache.joinpath(*parts), kind, size, opening, stream)
                elif kind is Kind.OUTLOOK:
                    self._note(outlook_advice(f"{parts[-1]} in {self._archive}"))
                elif kind in ARCHIVES and not name.lower().endswith(ZIPPED_DOCUMENTS):
                    self._note(f"{self._archive} holds other archives; unpack it to add any mail that is in them.")

    def _unpack(self, path: Path, kind: Kind, size: int, opening: bytes, stream: Stream) -> Iterator[Member]:
        pending = [opening]

        def pull() -> bytes:
            self._check_cancelled()
            with self._naming_damage():
                block = pending.pop() if pending else stream.read(BLOCK)
            self._check_room(len(block))
            self._allowance -= len(block)
            return block

        self._check_room(size)
        with failing_as("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            while path.exists():  # an archive may hold a name twice
                path = path.with_name(f"_{path.name}")
            output = path.open("x+b", buffering=0)
        with output:
            member = Member(path, kind, output, pull)
            yield member
            member.finish()

    def _check_room(self, size: int) -> None:
        if size > self._allowance:
            raise NbmailError(
                f"{self._archive} expands to more than {MOST_EXPANSION} times its size; unpack it yourself "
                "if you trust it."
            )
        if size >= BLOCK and (free := shutil.disk_usage(self._cache).free) < size + SPARE_SPACE:
            raise NbmailError(
                f"Unpacking {self._archive} needs {(size + SPARE_SPACE - free >> 20) + 1:,} MB more free space "
                f"in {self._cache.parent}."
            )

    def _streams(self) -> Iterator[tuple[str, int, Stream]]:
        if self._kind is Kind.ZIP:
            with zipfile.ZipFile(self._archive) as zipped:
                for entry in zipped.infolist():
                    if entry.flag_bits & 1:
                        raise NbmailError(f"{self._archive} is protected by a password; unpack it first.")
                    if not entry.is_dir():
                        with zipped.open(entry) as stream:
                            yield entry.filename, entry.file_size, stream
            return
        with gzip.open(self._archive) if self._kind is Kind.GZIP else self._archive.open("rb") as data:
            is_tar = sniff("", data.read(PEEK)) is Kind.TAR
            data.seek(0)
            if not is_tar:
                yield re.sub(r"(?i)\.gz$", "", self._archive.name), 0, data
                return
            with tarfile.open(fileobj=data, mode="r:") as tar:
                for item in tar:
                    if item.isfile() and (content := tar.extractfile(item)):
                        yield item.name, item.size, content
            while data.read(BLOCK):  # gzip verifies its checksum only at the end
                self._check_cancelled()

    @contextlib.contextmanager
    def _naming_damage(self) -> Iterator[None]:
        with failing_as("read", self._archive):
            try:
                yield
            except _DAMAGE as error:
                raise NbmailError(f"{self._archive} is damaged or incomplete ({error}).") from error
            except NotImplementedError as error:
                raise NbmailError(
                    f"{self._archive} uses a compression that is not supported; unpack it first."
                ) from error


def _ungzipped(member: tuple[str, int, Stream]) -> tuple[str, int, Stream]:
    """List archives come as a zip of .gz files."""
    name, _, stream = member
    if not name.lower().endswith(".gz"):
        return member
    try:
        gzip.GzipFile(fileobj=stream, mode="rb").read(PEEK)
    except _DAMAGE:
        return member  # it need not be mail, so it must not stop the rest
    finally:
        stream.seek(0)
    return name[:-3], 0, gzip.GzipFile(fileobj=stream, mode="rb")


def _is_wanted(parts: list[str], kind: Kind) -> bool:
    name = parts[-1].lower()
    return (
        kind in (Kind.MBOX, Kind.MESSAGE, Kind.EMLX)
        or name.endswith((".eml", ".emlx", ".msf"))
        or name in _SIDE_FILES
        or (len(parts) > 1 and parts[-2] in ("cur", "new"))
    )
