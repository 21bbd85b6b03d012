"""Find and read the members of an .olm, which is a zip file, even if its end is lost."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from nbmail.sources.archives.zip_directory import lists_every_member
from nbmail.sources.found import BLOCK

_LOCAL_HEADER = struct.Struct("<4s2xHH4xII4xHH")
_SIGNATURE = b"PK\x03\x04"
_SIZES_FOLLOW = 1 << 3  # a bit of a member's flags
_SEE_ZIP64, _ZIP64_FIELD = 0xFFFFFFFF, b"\x01\x00\x10\x00"


class OlmMember(NamedTuple):
    header_offset: int
    stored_size: int
    checksum: int


def members_of(file: IO[bytes]) -> tuple[dict[str, OlmMember], bool]:
    """Return the members by name, and whether those are all. Outlook for Mac writes their names in UTF-8."""
    try:
        with zipfile.ZipFile(file, metadata_encoding="utf-8") as zipped:
            entries, is_whole = zipped.infolist(), lists_every_member(zipped, file, "utf-8")
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return dict(_members_from_the_start(file)), False
    listed = {entry.filename: OlmMember(entry.header_offset, entry.compress_size, entry.CRC) for entry in entries}
    return listed if is_whole else listed | dict(_members_from_the_start(file)), is_whole


def _members_from_the_start(file: IO[bytes]) -> Iterator[tuple[str, OlmMember]]:
    offset = file.seek(0)
    while len(header := file.read(_LOCAL_HEADER.size)) == _LOCAL_HEADER.size and header.startswith(_SIGNATURE):
        _, flags, _, checksum, size, name_size, extra_size = _LOCAL_HEADER.unpack(header)
        name, extra = file.read(name_size), file.read(extra_size)
        if size == _SEE_ZIP64:
            size = int.from_bytes(extra.partition(_ZIP64_FIELD)[2][8:14], "little")
        if flags & _SIZES_FOLLOW:
            return
        yield name.decode(errors="replace"), OlmMember(offset, size, checksum)
        offset = file.seek(file.tell() + size)


def member_blocks(file: IO[bytes], member: OlmMember) -> Iterator[bytes]:
    """Yield a member piece by piece, and raise at its end if it is damaged."""
    file.seek(member.header_offset)
    _, _, method, _, _, name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    start = member.header_offset + _LOCAL_HEADER.size + name_size + extra_size
    inflater, checksum = zlib.decompressobj(-zlib.MAX_WBITS), 0
    step = BLOCK if method == zipfile.ZIP_STORED else BLOCK // 64  # it can expand a thousandfold
    for offset in range(0, member.stored_size, step):
        file.seek(start + offset)
        if not (stored := file.read(min(step, member.stored_size - offset))):
            break
        block = stored if method == zipfile.ZIP_STORED else inflater.decompress(stored)
        checksum = zlib.crc32(block, checksum)
        yield block
    if checksum != member.checksum:
        raise ValueError("a member is damaged")
