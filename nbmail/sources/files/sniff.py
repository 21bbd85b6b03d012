"""Tests on a file's first bytes that several kinds of file share."""

import re

from nbmail.mail.headers import BOM, head_of, header_start, split_headers

PEEK = 8192
"""How much of a file is read to tell its kind: enough for a banner and the first headers."""
TAR_HEADER = 512

_COMMON_HEADERS = frozenset(
    b"from to cc subject date message-id received return-path delivered-to mime-version content-type sender "
    b"reply-to status x-mozilla-status x-gm-thrid x-account-key envelope-to x-original-to dkim-signature "
    b"authentication-results arc-seal".split()
)
_TAR_CHECKSUM = re.compile(rb" *([0-7]{4,7})[\0 ]")
DATED_SEPARATOR = re.compile(rb"^From .{0,300}\d:\d\d.{0,20} \d{4}", re.M)


def has_mail_headers(opening: bytes, stray_lines: bool = True) -> bool:
    """Tell whether the bytes open with two headers, one of them a common one."""
    if not stray_lines and header_start(opening):
        return False
    head = head_of(opening)
    names = [name for name, _ in split_headers(head, 0, len(head))]
    return len(names) >= 2 and not _COMMON_HEADERS.isdisjoint(names)


def mbox_start(opening: bytes) -> int:
    """Return where an mbox begins: past a BOM, blank lines, the zeros that a crash leaves, and a banner."""
    start = len(opening) - len(opening.removeprefix(BOM).lstrip(b"\0 \t\r\n"))
    above = opening[start : start + header_start(opening[start:])]
    separator = None if above.startswith(b"From ") else DATED_SEPARATOR.search(above)
    return start + (separator.start() if separator else 0)


def is_tar(opening: bytes) -> bool:
    """Tell whether these are the first bytes of a tar file."""
    if opening.startswith(b"ustar", 257):
        return True
    checksum = _TAR_CHECKSUM.match(opening, 148)  # the oldest form has no signature
    return bool(checksum and int(checksum[1], 8) == sum(opening[:148] + b" " * 8 + opening[156:TAR_HEADER]))
