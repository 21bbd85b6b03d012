"""Read the members of zip and tar files."""

import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from nbmail.sources.archives.contents import ArchiveMember
from nbmail.sources.archives.zip_directory import NAME_IS_UTF8, lists_every_member
from nbmail.sources.files.compression import naming_damage
from nbmail.sources.files.sniff import TAR_HEADER, is_tar
from nbmail.sources.ledger import Cause, Omission

_ENCRYPTED = 1  # a bit of a zip entry's flags
_UNICODE_NAME = 0x7075  # an extra field, which WinRAR and Info-ZIP write
_NAME_ENCODINGS = ["utf-8", "cp850", "cp852", "cp866", "gb18030", "cp932", "cp949", "big5hkscs"]
"""Without the flag, macOS and Linux write UTF-8, and Windows its console's code page."""
_ZIP_METHODS = {9: "Deflate64", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
_LONGEST_LINK = 4096
_END_OF_A_TAR = 2 * tarfile.BLOCKSIZE
_LONGEST_PADDING = 2 << 20  # more than a tape's record; an unfinished download may be zeros to its full size


def zip_names(zipped: zipfile.ZipFile) -> list[str]:
    """Return each entry's name. Those that declare no encoding are decoded together, since they share one."""
    entries = zipped.infolist()
    names = [entry.filename for entry in entries]
    undeclared = {}
    for number, entry in enumerate(entries):
        if not entry.flag_bits & NAME_IS_UTF8 and not entry.orig_filename.isascii():
            stored = entry.orig_filename.encode("cp437")
            if declared := _unicode_name(entry.extra, stored):
                names[number] = declared
            else:
                undeclared[number] = stored
    if undeclared:
        import chardet

        parts = sorted({part for stored in undeclared.values() for part in stored.split(b"/") if not part.isascii()})
        encoding = chardet.detect(b"\n".join(parts), include_encodings=_NAME_ENCODINGS, no_match_encoding="cp850")[
            "encoding"
        ]
        for number, stored in undeclared.items():
            names[number] = stored.decode(encoding or "cp850", "replace")
    return names


def _unicode_name(extra: bytes, stored: bytes) -> str | None:
    """Find the UTF-8 name among an entry's extra fields, if there is one and it belongs to the `stored` name."""
    while len(extra) >= 4:
        tag, size = struct.unpack_from("<HH", extra)
        if tag == _UNICODE_NAME and extra[5:9] == struct.pack("<I", zlib.crc32(stored)):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    return None


def zip_members(path: Path) -> Iterator[ArchiveMember]:
    """Yield the members of a zip file. One that cannot be opened stops none of the others."""
    with path.open("rb") as file, zipfile.ZipFile(file) as zipped:
        for entry, name in zip(zipped.infolist(), zip_names(zipped), strict=True):
            if name.endswith(("/", "\\")):
                yield ArchiveMember(name)
            elif entry.flag_bits & _ENCRYPTED:
                yield ArchiveMember(name, failure=(Cause.ENCRYPTED, ""))
            else:
                yield from _zip_file(zipped, entry, name)
        if not lists_every_member(zipped, file):
            raise zipfile.BadZipFile("its list of files does not match its content")


def _zip_file(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Iterator[ArchiveMember]:
    try:
        with naming_damage(name):
            link_to, stream = _link_target(zipped, entry), zipped.open(entry)
    except Omission as omission:
        if isinstance(omission.__cause__, NotImplementedError):
            method = _ZIP_METHODS.get(entry.compress_type, str(entry.compress_type))
            yield ArchiveMember(name, failure=(Cause.OTHER_ARCHIVE, method))
        else:
            yield ArchiveMember(name, failure=(Cause.DAMAGED, omission.entry.detail))
        return
    with stream:
        if link_to is None:
            yield ArchiveMember(name, entry.file_size, stream)
        else:
            yield ArchiveMember(name, link_to=link_to.decode(errors="replace"))


def _link_target(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes | None:
    """Return where an entry points, if it is a link. No checksum covers its type, so the content must fit too."""
    if not stat.S_ISLNK(entry.external_attr >> 16) or entry.file_size > _LONGEST_LINK:
        return None
    with zipped.open(entry) as stream:
        target = stream.read(_LONGEST_LINK)
    return None if re.search(rb"[\0\r\n]", target) else target


class _LastRead:
    """Wraps a file and remembers the bytes last read, because seeking back would decompress it all again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell, self.seekable = file, file.seek, file.tell, file.seekable
        self.last = b""

    def read(self, size: int) -> bytes:
        self.last = self._file.read(size)
        return self.last


def stream_members(data: IO[bytes], name: str) -> Iterator[ArchiveMember]:
    """Yield the members of one or more tar files in a row, or else all of `data` as one member called `name`."""
    holds_tar = is_tar(data.read(TAR_HEADER))
    data.seek(0)
    if not holds_tar:
        yield ArchiveMember(name, 0, data)
        return
    has_hole = False
    while True:
        start, watched = data.tell(), _LastRead(data)
        with tarfile.open(fileobj=cast(IO[bytes], watched), mode="r:") as tar:
            yield from filter(None, (_tar_member(tar, item) for item in tar))
        if watched.last != bytes(tarfile.BLOCKSIZE):  # tarfile also takes a cut or a damaged header for the end
            raise EOFError("it ends in the middle")
        end = data.tell() - tarfile.BLOCKSIZE
        while (block := data.read(tarfile.BLOCKSIZE)) and not block.strip(b"\0"):
            pass  # to the very end, where a compressed file has its checksum
        if not block:
            has_hole |= data.tell() - end > _LONGEST_PADDING
            break
        following = data.seek(data.tell() - len(block))
        has_hole |= not _is_end_of_tar(end - start, following - end)
    if has_hole:
        raise tarfile.ReadError("a part of it is overwritten with zeros")


def _is_end_of_tar(size: int, zeros: int) -> bool:
    """Tell whether the zeros after `size` bytes are a tar's end and its padding, rather than lost members."""
    return zeros == _END_OF_A_TAR or (zeros > _END_OF_A_TAR and (size + zeros) % tarfile.RECORDSIZE == 0)


def _tar_member(tar: tarfile.TarFile, item: tarfile.TarInfo) -> ArchiveMember | None:
    """Describe an item, or return None for a pipe or a device, which has no content."""
    if item.isdir():
        return ArchiveMember(item.name)
    if item.islnk():
        return ArchiveMember(item.name, hard_link_to=item.linkname)
    if item.issym():
        return ArchiveMember(item.name, link_to=item.linkname)
    stream = tar.extractfile(item)
    return ArchiveMember(item.name, item.size, stream) if stream else None
