"""Recognise zip, tar and gzip files, and send what they hold through the same walk as a folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from nbmail.sources.archive import ArchiveMember
from nbmail.sources.found import MailFile
from nbmail.sources.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.sniff import is_tar
from nbmail.sources.walk import Walk
from nbmail.wording import tr

_ZIPPED_DOCUMENTS = (".docx", ".xlsx", ".pptx", ".odt", ".xpi")


class ArchiveKind(FileKind):
    """A file that holds other files. The code that unpacks is imported late, since most runs meet no archive."""

    def members(self, path: Path) -> Iterator[ArchiveMember]:
        """Yield the archive's files and folders in its own order. Each stream is good until the next is asked for."""
        raise NotImplementedError

    def names(self, path: Path) -> list[str] | None:
        """List the members without unpacking them, folders with a final "/". Return None if the format cannot."""
        return None

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        if file.path.name.lower().endswith(_ZIPPED_DOCUMENTS):
            return ()
        if outer := file.tree.archive:
            walk.findings.note(
                tr("{path} holds other archives; unpack it to add any mail that is in them.", path=outer)
            )
            return ()
        from nbmail.sources.archive_walk import ArchiveWalk

        return ArchiveWalk(file, self, walk).mail_files()


@register_kind
class ZipKind(ArchiveKind):
    """A zip file."""

    code = "zip"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if opening.startswith(b"PK\x03\x04") else Fit.NO

    def names(self, path: Path) -> list[str] | None:
        import zipfile

        with zipfile.ZipFile(path) as zipped:
            return zipped.namelist()

    def members(self, path: Path) -> Iterator[ArchiveMember]:
        from nbmail.sources.archive_formats import zip_members

        return zip_members(path)


@register_kind
class TarKind(ArchiveKind):
    """A tar file that is not compressed."""

    code = "tar"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if is_tar(opening) else Fit.NO

    def members(self, path: Path) -> Iterator[ArchiveMember]:
        from nbmail.sources.archive_formats import stream_members

        with path.open("rb") as data:
            yield from stream_members(data, path.name)


@register_kind
class GzipKind(ArchiveKind):
    """A tar file, or any one file, compressed with gzip."""

    code = "gzip"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if opening.startswith(b"\x1f\x8b") else Fit.NO

    def names(self, path: Path) -> list[str] | None:
        import gzip

        with gzip.open(path) as data:
            return None if is_tar(data.read(512)) else [_without_gz(path.name)]

    def members(self, path: Path) -> Iterator[ArchiveMember]:
        import gzip

        from nbmail.sources.archive_formats import stream_members

        with gzip.open(path) as data:
            yield from stream_members(data, _without_gz(path.name))


def _without_gz(name: str) -> str:
    return name[:-3] if name.lower().endswith(".gz") else name
