"""Files that hold one message: .eml, Maildir and MH entries, and Apple Mail's .emlx."""

import os
import re
from collections.abc import Iterator

from nbmail.errors import failing_as
from nbmail.mail.flags import Flag
from nbmail.mail.headers import BOM, head_of
from nbmail.sources import client_flags
from nbmail.sources.found import Findings, Found, LeftOut, ReadAt, locate, reader_of
from nbmail.sources.sniff import EMLX_BYTE_COUNT

_ENVELOPE = re.compile(rb"(?:%s)?(?:From (?![ \t]*:)[^\n]*\n(?=[!-9;-~]+:))?" % BOM)
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*+<integer>(\d{1,20})</integer>")
_EMLX_BITS = {
    Flag.SEEN: 1,
    Flag.DELETED: 1 << 1,
    Flag.ANSWERED: 1 << 2,
    Flag.STARRED: 1 << 4,
    Flag.DRAFT: 1 << 6,
    Flag.JUNK: 1 << 24,
}
_EMLX_NOT_JUNK = 1 << 25


def read_single(
    path: str, folder: str, findings: Findings, flags: Flag = Flag.NONE, thunderbird: bool = False
) -> Iterator[Found]:
    with failing_as("read", path), open(path, "rb", buffering=0) as file:
        read_at, size = reader_of(file.fileno()), os.fstat(file.fileno()).st_size
        if path.lower().endswith(".emlx"):
            start, end, flags = emlx_layout(read_at, size)
        else:
            envelope = _ENVELOPE.match(read_at(0, 1000))
            start, end = envelope.end() if envelope else 0, size
        location, raw = locate(path, read_at, start, end)
    if thunderbird:
        flags |= client_flags.of_thunderbird(b"\n" + head_of(raw))
    if Flag.DELETED in flags:
        findings.left_out[LeftOut.DELETED] += 1
    else:
        yield Found(location, raw, (folder,), flags)


def emlx_layout(read_at: ReadAt, size: int) -> tuple[int, int, Flag]:
    """(start, end, flags) of the message between the byte count and the property list."""
    count = EMLX_BYTE_COUNT.match(read_at(0, 100))
    if not count:
        return 0, size, Flag.NONE
    end = min(count.end() + int(count[1]), size)
    trailer = read_at(end, 1 << 16)
    if trailer.strip() and not trailer.lstrip().startswith(b"<?xml"):
        # The count is wrong, as after a change of line ends: cut nothing but the list itself.
        tail_start = max(count.end(), size - (1 << 16))
        tail = read_at(tail_start, 1 << 16)
        cut = tail.rfind(b"<?xml") if tail.rstrip().endswith(b"</plist>") else -1
        end, trailer = (tail_start + cut, tail[cut:]) if cut >= 0 else (size, b"")
    stored = _EMLX_FLAGS.search(trailer)
    bits = int(stored[1]) if stored else 0
    if bits & _EMLX_NOT_JUNK:
        bits &= ~_EMLX_BITS[Flag.JUNK]
    return count.end(), end, client_flags.of_bits(bits, _EMLX_BITS)
