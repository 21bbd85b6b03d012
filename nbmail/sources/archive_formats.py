"""Read the members of zip and tar files, and name their damage."""

import contextlib
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.sources.archive import ArchiveMember
from nbmail.sources.found import BLOCK
from nbmail.sources.sniff import PEEK, is_tar
from nbmail.wording import tr

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, EOFError)
_ENCRYPTED = 1  # a bit of a zip entry's flags


def zip_members(path: Path) -> Iterator[ArchiveMember]:
    """Yield the members of a zip file."""
    with zipfile.ZipFile(path) as zipped:
        for entry in zipped.infolist():
            if entry.flag_bits & _ENCRYPTED:
                raise NbmailError(tr("{path} is protected by a password; unpack it first.", path=path))
            if entry.filename.endswith(("/", "\\")):
                yield ArchiveMember(entry.filename)
            else:
                with zipped.open(entry) as stream:
                    yield ArchiveMember(entry.filename, entry.file_size, stream)


def stream_members(data: io.BufferedIOBase, name: str) -> Iterator[ArchiveMember]:
    """Yield the members of a tar file, or else all of `data` as one member called `name`."""
    holds_tar = is_tar(data.read(PEEK))
    data.seek(0)
    if not holds_tar:
        yield ArchiveMember(name, 0, data)
        return
    with tarfile.open(fileobj=data, mode="r:") as tar:
        for item in tar:
            if item.isdir():
                yield ArchiveMember(item.name)
            elif item.islnk():
                yield ArchiveMember(item.name, link_to=item.linkname)
            elif item.isfile():
                yield ArchiveMember(item.name, item.size, tar.extractfile(item))
    while data.read(BLOCK):  # gzip verifies its checksum only at the end
        yield ArchiveMember("")  # names nothing, but lets the caller cancel


def ungzipped(member: ArchiveMember) -> ArchiveMember:
    """Decompress a member that is a .gz file, since mailing lists come as a zip of those."""
    if not member.stream or not member.name.lower().endswith(".gz"):
        return member
    try:
        gzip.GzipFile(fileobj=member.stream, mode="rb").read(PEEK)
    except _DAMAGE:
        return member  # it need not be mail, so it must not stop the rest
    finally:
        member.stream.seek(0)
    return ArchiveMember(member.name[:-3], 0, gzip.GzipFile(fileobj=member.stream, mode="rb"))


@contextlib.contextmanager
def naming_damage(archive: Path) -> Iterator[None]:
    """Turn a failure to read an archive inside the block into an NbmailError."""
    with failing_as("read", archive):
        try:
            yield
        except _DAMAGE as error:
            raise NbmailError(tr("{path} is damaged or incomplete ({cause}).", path=archive, cause=error)) from error
        except NotImplementedError as error:
            raise NbmailError(
                tr("{path} uses a compression that is not supported; unpack it first.", path=archive)
            ) from error
