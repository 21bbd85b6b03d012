"""MH folders: numbered files, with their state in a file beside them."""

import struct
from pathlib import Path

from nbmail.sources.client_flags import letters

MARK_FILES = (".claws_mark", ".sylpheed_mark")
MARKERS = (*MARK_FILES, ".mh_sequences", ".claws_cache")

_MARK_VERSION = 2
_NEW_OR_UNREAD = 0x3
_BITS = {"F": 0x4, "T": 0x8, "R": 0x10, "J": 0x2000}


def flags_by_name(folder: Path) -> dict[str, str]:
    """Claws Mail and Sylpheed write a version, then each message's number and flags."""
    for marks in (folder / name for name in MARK_FILES):
        data = marks.read_bytes() if marks.is_file() else b""
        if data[:4] == struct.pack("<I", _MARK_VERSION):
            records = struct.iter_unpack("<II", data[4 : len(data) - (len(data) - 4) % 8])
            return {
                str(number): letters(bits, _BITS) + ("" if bits & _NEW_OR_UNREAD else "S") for number, bits in records
            }
    return {}
