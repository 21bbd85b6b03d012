"""Check the directory at the end of a zip file against the rest of it, which the zipfile module does not do."""

import struct
import zipfile
from typing import IO

NAME_IS_UTF8 = 1 << 11  # a bit of an entry's flags

_SIGNATURE = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the sizes of the name and the extra field
_LONGEST_DESCRIPTOR = 24  # the sizes and the checksum that may follow a member's data


def lists_every_member(zipped: zipfile.ZipFile, file: IO[bytes], name_encoding: str = "cp437") -> bool:
    """Tell whether the directory has each member of the file, under its right name.

    A directory has no checksum, so damage can drop or rename entries. In a cut file, the directory that is found may
    even be that of a zip inside it.
    """
    end = 0
    for entry in sorted(zipped.infolist(), key=lambda entry: entry.header_offset):
        if not 0 <= entry.header_offset < zipped.start_dir or _has_member_between(file, end, entry.header_offset):
            return False
        name = entry.orig_filename.encode("utf-8" if entry.flag_bits & NAME_IS_UTF8 else name_encoding)
        file.seek(entry.header_offset)
        name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
        if file.read(name_size) != name:
            return False
        end = file.tell() + extra_size + entry.compress_size
    return not _has_member_between(file, end, zipped.start_dir)


def _has_member_between(file: IO[bytes], start: int, end: int) -> bool:
    if end - start < _LOCAL_HEADER.size:
        return False
    file.seek(start)
    return _SIGNATURE in file.read(_LONGEST_DESCRIPTOR + len(_SIGNATURE))
