"""Tell a file's kind from its name and content."""

from collections.abc import Callable

from nbmail.mail.headers import head_of, header_start, parameters, split_headers
from nbmail.patterns import regex
from nbmail.sources.files.sniff import PEEK, has_mail_headers, has_other_signature, may_be_mail, with_lf_line_ends
from nbmail.sources.walking.registry import KINDS, FileKind, kind_by_suffix

LONGEST_DAMAGE = 64 << 20
"""How far a file with a damaged start is searched for an mbox. No server accepts a message this long."""

_SEPARATOR = regex(
    rb"From (?<=[\r\n\0]From )(?![^\r\n]{0,300}Sep 17 00:00:00 2001)(?:[^\r\n]{0,300}\d:\d\d[^\r\n]{0,60})?(?:\r*\n|\r)"
)
_SEPARATORS_AFTER_A_MESSAGE = 3
"""A message may quote one or two others whole. With more, it is the first of an mbox that lost its first line."""


def identify(name: str, read: Callable[[int], bytes]) -> tuple[FileKind, bytes]:
    """Return a file's kind, and the bytes that were taken from `read` to find it out."""
    data, lower_name = read(PEEK), name.lower()
    kind = max(KINDS.values(), key=lambda kind: kind.fit(lower_name, data))
    if kind.may_be_damaged_mbox and may_be_mail(name) and not kind_by_suffix(name) and not has_other_signature(data):
        data += read(LONGEST_DAMAGE) if len(data) == PEEK else b""
        if _SEPARATOR.search(data) and _is_damaged_mbox(data):
            kind = KINDS["mbox"]
    return kind, data


def _is_damaged_mbox(data: bytes) -> bool:
    """Tell whether these bytes are an mbox whose start was cut off or overwritten."""
    opening = with_lf_line_ends(data[:PEEK])
    head = head_of(opening)
    headers = split_headers(head, 0, len(head)).first_values()
    start, wanted = 0, 1
    if b"from" in headers and not header_start(opening):
        wanted = _SEPARATORS_AFTER_A_MESSAGE
    if boundary := parameters(headers.get(b"content-type", b"")).get(b"boundary"):  # an mbox may be attached
        start = max(data.find(b"--%s--" % boundary), 0)
    for separator in _SEPARATOR.finditer(data, start):
        wanted -= has_mail_headers(data[separator.end() : separator.end() + PEEK], stray_lines=False)
        if not wanted:
            return True
    return False
