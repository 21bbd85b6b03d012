"""Read MH folders, which hold numbered messages and a file with their flags."""

import struct

from nbmail.mail.flags import Flag
from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.folders.client_flags import of_bits
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.ledger import Cause
from nbmail.sources.walking.registry import KINDS, Claim, Fit, Layout, register_layout

_MARK_FILES = (".claws_mark", ".sylpheed_mark")
SIGNS = (*_MARK_FILES, ".mh_sequences", ".claws_cache")
_MARK_VERSION = 2
_NEW_OR_UNREAD = 0x3
_BITS = {Flag.STARRED: 0x4, Flag.DELETED: 0x8, Flag.ANSWERED: 0x10, Flag.JUNK: 0x2000}


@register_layout
class MhLayout(Layout):
    """Takes each numbered file for a message. MH deletes one by putting "," or "#" before its number."""

    side_files = _MARK_FILES

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.STRONG if any(name in folder.entries for name in SIGNS) else Fit.NO

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        flags, kind = _flags_by_name(folder), KINDS[MessageKind.code]
        return {
            name: Claim(kind, flags.get(name, Flag.NONE)) if name.isdigit() else Claim(kind, Flag.DELETED)
            for name in folder.entries
            if name.isdigit() or (name[0] in ",#" and name[1:].isdigit())
        }


def _flags_by_name(folder: SourceFolder) -> dict[str, Flag]:
    """Read the mark file of Claws Mail or Sylpheed: a version, then each message's number and flags."""
    for data in map(folder.side_file, _MARK_FILES):
        if data[:4] == struct.pack("<I", _MARK_VERSION):
            records = struct.iter_unpack("<II", data[4 : len(data) - (len(data) - 4) % 8])
            return {
                str(number): of_bits(bits, _BITS) | (Flag.NONE if bits & _NEW_OR_UNREAD else Flag.SEEN)
                for number, bits in records
            }
    return {}
