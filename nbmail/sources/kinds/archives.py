"""Recognise zip, tar and compressed files, and send what they hold through the same walk as a folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from nbmail.sources.archives.contents import ArchiveMember
from nbmail.sources.files import compression
from nbmail.sources.files.sniff import TAR_HEADER, is_tar, may_be_mail
from nbmail.sources.found import MailFile
from nbmail.sources.walking.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walking.walk import Walk


class ArchiveKind(FileKind):
    """A file that holds other files. The code that unpacks is imported late, since most runs meet no archive."""

    is_unpacked = has_signature = True
    outlasts_damage: ClassVar[bool] = False
    """Whether the members after a damaged one can still be read."""

    def members(self, path: Path, name: str) -> Iterator[ArchiveMember]:
        """Yield the members of the archive called `name`. A member's stream is valid only until the next one."""
        raise NotImplementedError

    def names(self, path: Path, name: str) -> list[str] | None:
        """List the members without unpacking them, folders with a final "/". Return None if the format cannot."""
        return None

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        from nbmail.sources.archives.visit import ArchiveWalk

        return ArchiveWalk(file, self, walk).mail_files()


@register_kind
class ZipKind(ArchiveKind):
    """A zip file, unless it is a document or a program in that form."""

    code = "zip"
    outlasts_damage = True

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if opening.startswith((b"PK\x03\x04", b"PK\x05\x06")) and may_be_mail(name) else Fit.NO

    def names(self, path: Path, name: str) -> list[str] | None:
        import zipfile

        from nbmail.sources.archives.formats import zip_names

        with zipfile.ZipFile(path) as zipped:
            return zip_names(zipped)

    def members(self, path: Path, name: str) -> Iterator[ArchiveMember]:
        from nbmail.sources.archives.formats import zip_members

        return zip_members(path)


@register_kind
class StreamKind(ArchiveKind):
    """A tar file, compressed or not, or any one file that is compressed."""

    code = "stream"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if is_tar(opening) or compression.is_compressed(opening) else Fit.NO

    def names(self, path: Path, name: str) -> list[str] | None:
        with path.open("rb") as file, compression.decompressed(file) as data:
            return None if is_tar(data.read(TAR_HEADER)) else [_content_name(name)]

    def members(self, path: Path, name: str) -> Iterator[ArchiveMember]:
        from nbmail.sources.archives.formats import stream_members

        with path.open("rb") as file, compression.decompressed(file) as data:
            yield from stream_members(data, _content_name(name))


def _content_name(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(compression.SUFFIXES) else name
