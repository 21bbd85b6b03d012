"""Find a part in a message as it is stored. A part's own offsets count in the message with Unix line ends."""

import re
from collections.abc import Collection

from nbmail.mail.large_data import blocks_in

Span = tuple[int, int]
"""From the start of a line to the end of one, without its line end, or to the end of the message."""


def spans_in_original(raw: bytes, original: bytes, spans: Collection[Span]) -> dict[Span, Span]:
    """Map each span of `raw` to the same lines of `original`. Some lines may have been taken off the start."""
    if b"\r\n" not in original:
        shift = len(original) - len(raw)
        return {(start, end): (start + shift, end + shift) for start, end in spans}
    lines_after, count, later = dict[int, int](), 0, len(raw)
    for at in sorted({at for span in spans for at in span}, reverse=True):
        count += raw.count(b"\n", at, later)
        lines_after[at], later = count, at
    lines = original.count(b"\n")
    line_ends = _line_ends(original, {lines - after - back for after in lines_after.values() for back in (0, 1)})
    found = {}
    for span in spans:
        start = line_ends.get(lines - lines_after[span[0]] - 1, -1) + 1
        end = line_ends.get(lines - lines_after[span[1]], len(original))
        is_crlf = lines_after[span[1]] and original.endswith(b"\r\n", 0, start)
        found[span] = start, end - bool(is_crlf and original.endswith(b"\r", start, end))
    return found


def _line_ends(data: bytes, wanted: set[int]) -> dict[int, int]:
    """Find the offset of each wanted line end. They are numbered from 0."""
    found, first, offset = dict[int, int](), 0, 0
    for block in blocks_in(data, cuts_lines=True):
        count = block.count(b"\n")
        if any(first <= number < first + count for number in wanted):
            ends = enumerate(re.finditer(b"\n", block), first)
            found |= {number: offset + end.start() for number, end in ends if number in wanted}
        first, offset = first + count, offset + len(block)
    return found
