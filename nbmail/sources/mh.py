"""MH folders: numbered files, with their state in a file beside them."""

import struct
from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.sources.client_flags import of_bits

MARK_FILES = (".claws_mark", ".sylpheed_mark")
MARKERS = (*MARK_FILES, ".mh_sequences", ".claws_cache")

_MARK_VERSION = 2
_NEW_OR_UNREAD = 0x3
_BITS = {Flag.STARRED: 0x4, Flag.DELETED: 0x8, Flag.ANSWERED: 0x10, Flag.JUNK: 0x2000}


def flags_by_name(folder: Path) -> dict[str, Flag]:
    """Claws Mail and Sylpheed write a version, then each message's number and flags."""
    for marks in (folder / name for name in MARK_FILES):
        data = marks.read_bytes() if marks.is_file() else b""
        if data[:4] == struct.pack("<I", _MARK_VERSION):
            records = struct.iter_unpack("<II", data[4 : len(data) - (len(data) - 4) % 8])
            return {
                str(number): of_bits(bits, _BITS) | (Flag.NONE if bits & _NEW_OR_UNREAD else Flag.SEEN)
                for number, bits in records
            }
    return {}
