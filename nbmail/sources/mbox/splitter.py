"""Find where the messages of an mbox begin and end, a block at a time."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from nbmail.mail.headers import BOM, OWN_PADDING, OWN_SEPARATOR, block_end, header_start
from nbmail.patterns import regex
from nbmail.sources.files.sniff import PEEK, has_cr_line_ends, has_mail_headers, mbox_start, with_lf_line_ends
from nbmail.sources.found import BLOCK, ReadAt, Storage
from nbmail.sources.mbox.block import Block

_DATED = regex(
    rb"From [^\n]{0,300}?\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d\d? +\d\d?:\d\d(?::\d\d)?"
    rb"(?: +[\w+:-]{1,9}){0,2}? +\d{4}(?: +[\w+:-]{1,9}| remote from \S+)? *\r?\n"
)
_NOT_PROSE = regex(rb"From +\S*\s*\Z|From [^\n]{0,300}?(?:@|\d:\d\d)")
_GIT_PATCH = b" Mon Sep 17 00:00:00 2001"
_CONTENT_LENGTH = regex(rb"\n[Cc]ontent-[Ll]ength:[ \t]*(\d{1,12})[ \t]*\r?\n")
_LONGEST_HEAD = 64 << 10
_LONGEST_LINE = 1000


class MboxEntry(NamedTuple):
    """Where one message lies in an mbox, with the "From " line before it."""

    separator: bytes
    start: int
    end: int
    form: Storage
    may_be_quoted: bool
    """False if it is known to hold no ">From ", which saves looking for one."""
    may_hold_state: bool
    """False if it is known to have no header with flags or Gmail's labels, other than Thunderbird's."""


class Splitter:
    """Splits an mbox into messages. Each may have its own line ends: LF, CRLF, or the CR of the classic Mac OS."""

    def __init__(self, read_at: ReadAt) -> None:
        self._read_at = read_at
        self._block = Block(b"", 0)
        self._last_line = -1, b"", False
        """The offset of the line that was read last, that line with LF, and whether it really ends in a CR alone."""
        opening = self.read(0, PEEK)
        zeros = 0
        while opening.startswith(b"\0"):  # a crash leaves whole blocks of them
            zeros += len(opening) - len(opening.lstrip(b"\0"))
            opening = self.read(zeros, PEEK)
        start = mbox_start(with_lf_line_ends(opening))
        self._first = zeros + start
        self.has_banner = bool(opening[:start].removeprefix(BOM).strip(b"\0 \t\r\n"))
        self.first_separator = self._line_at(self._first) if opening.startswith(b"From ", start) else b""

    def read(self, offset: int, size: int) -> bytes:
        block = self._block
        if block.start <= offset <= block.end - size:
            inside = offset - block.start
            return block.data[inside : inside + size]
        return self._read_at(offset, size)

    def entries(self, trust_length: bool = True, after: int = 0) -> Iterator[MboxEntry]:
        """Yield where each message lies, or each after the one that ends at the offset `after`.

        After any banner at the top, every byte is in an entry, except the separators and their blank lines.
        """
        position = self._next_separator(after, cr_ends_lines=True) if after else self._first
        separator = self._line_at(position) if after else self.first_separator
        while separator or self.read(position, 1):
            start, ends_in_cr = position + len(separator), self._line_and_ending(position)[1]
            is_own = separator.startswith(OWN_SEPARATOR)
            if is_own and self.read(start, len(OWN_PADDING)) == OWN_PADDING:
                separator, start = separator + OWN_PADDING, start + len(OWN_PADDING)
            # Elsewhere a CR is only text. No writer quotes a "From " after it, so a sender could forge a message.
            cr_ends_lines = not is_own and (ends_in_cr or has_cr_line_ends(self.read(start, _LONGEST_LINE)))
            declared = self._declared_end(start, cr_ends_lines) if trust_length and not is_own else None
            if declared:
                end, position = declared
            elif cr_ends_lines:
                position = self._next_separator(start, cr_ends_lines)
                end = self._end_of_cr_message(start, position)
            else:
                position = self._next_separator(start)
                tail = self.read(max(start, position - 3), min(3, position - start))
                end = position - (1 if tail.endswith(b"\n\n") or tail == b"\n" else 2 * (tail == b"\n\r\n"))
            # A program that writes Content-Length does not quote "From " lines.
            form = Storage.PLAIN if declared else Storage.QUOTED
            may_be_quoted = self._block.may_hold_quoted_from(start, end)
            yield MboxEntry(separator, start, end, form, may_be_quoted, self._block.may_hold_state(start, end))
            separator = self._line_at(position)

    def _line_at(self, offset: int) -> bytes:
        return self._line_and_ending(offset)[0]

    def _line_and_ending(self, offset: int) -> tuple[bytes, bool]:
        if offset != self._last_line[0]:
            text = self.read(offset, _LONGEST_LINE)
            ends_in_cr = has_cr_line_ends(text)
            end = text.find(b"\r" if ends_in_cr else b"\n")
            self._last_line = offset, text if end < 0 else text[:end] + b"\n", ends_in_cr
        return self._last_line[1:]

    def _read_with_lf(self, offset: int, size: int) -> bytes:
        return self.read(offset, size).replace(b"\r", b"\n")

    def _end_of_cr_message(self, start: int, following: int) -> int:
        """Find where a message with CR line ends stops, before the blank lines above the `following` separator."""
        size = min(following - start, _LONGEST_LINE)
        tail = self.read(following - size, size)
        line_ends = tail[len(tail.rstrip(b"\r\n")) :]
        if b"\n" in line_ends:  # with a second LF, its CRs would no longer be read as line ends
            return following - len(line_ends.partition(b"\n")[2])
        return following - (len(line_ends) > 1 or tail == b"\r")

    def _next_separator(self, start: int, cr_ends_lines: bool = False) -> int:
        """Find the offset of the next separator, or of the file's end."""
        position = max(start - 1, 0)
        while True:
            if not self._block.start <= position <= self._block.end - 6:
                self._block = Block(self._read_at(position, BLOCK), position)
                if len(self._block.data) < 6:
                    return self._block.end
            candidates = self._block.from_after_cr_or_lf if cr_ends_lines else self._block.from_after_lf
            if (following := bisect_right(candidates, position)) == len(candidates):
                position = self._block.end - 5
                continue
            position = candidates[following]
            if self._is_separator(position):
                return position

    def _is_separator(self, offset: int) -> bool:
        line = self._line_at(offset)
        is_patch = line.find(_GIT_PATCH) >= 0 and not line.startswith(OWN_SEPARATOR)
        if not line.endswith(b"\n") or (is_patch and _GIT_PATCH not in self.first_separator):
            return False
        if _DATED.match(line):
            if self.read(max(offset - 3, 0), min(3, offset)).endswith((b"\n\n", b"\n\r\n", b"\r\r", b"\n\r")):
                return True
        elif not _NOT_PROSE.match(line) and _NOT_PROSE.match(self.first_separator or b"From "):
            return False
        # Stray lines before the headers are allowed only after a line that is clearly a separator.
        stray = bool(_DATED.match(line)) or line == self.first_separator
        return has_mail_headers(self.read(offset + len(line), PEEK), stray)

    def _declared_end(self, start: int, cr_ends_lines: bool) -> tuple[int, int] | None:
        """Find a message's end and the next separator by Content-Length, if that points at one or the file's end."""
        if not self._block.may_hold_content_length(start, start + _LONGEST_HEAD):
            return None
        read = self._read_with_lf if cr_ends_lines else self.read
        head = read(start, PEEK)
        first = header_start(head)
        head_end, body_start = block_end(head, first, len(head))
        if head_end == PEEK:
            head = read(start, _LONGEST_HEAD)
            head_end, body_start = block_end(head, first, len(head))
        lengths = _CONTENT_LENGTH.findall(b"\n" + head[:head_end])
        if not lengths:
            return None
        end = start + body_start + int(lengths[-1])
        around = read(end - 1, 8)
        blank = next((blank for blank in (b"\n", b"\r\n") if around.startswith(blank, 1)), b"")
        following, at_line_start = around[1 + len(blank) :], bool(blank) or around.startswith(b"\n")
        if around and (
            not following or (at_line_start and following.startswith(b"From ") and self._is_separator(end + len(blank)))
        ):
            return end, end + len(blank)
        return None
