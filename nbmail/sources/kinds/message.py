"""Read files that hold one message: .eml files, and the entries of Maildir and MH folders."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from nbmail.errors import failing_as
from nbmail.mail.flags import Flag
from nbmail.mail.headers import BOM, head_of
from nbmail.sources import client_flags
from nbmail.sources.found import Findings, Found, LeftOut, MailFile, ReadAt, locate, reader_of, stamp_of
from nbmail.sources.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.sniff import has_mail_headers, mbox_start
from nbmail.sources.walk import Walk

_ENVELOPE = re.compile(rb"(?:%s)?(?:From (?![ \t]*:)[^\n]*\n(?=[!-9;-~]+:))?" % BOM)
_LONGEST_LINE = 1000  # RFC 5322, section 2.1.1
# Saved web pages, calendars and address cards also open with headers.
_LOOKALIKES = (".mht", ".mhtml", ".ics", ".vcf")


@register_kind
class MessageKind(FileKind):
    """A file that is one message."""

    code = "message"
    suffixes: ClassVar[tuple[str, ...]] = (".eml",)
    is_mail = True

    def fit(self, name: str, opening: bytes) -> Fit:
        if name.endswith(_LOOKALIKES):
            return Fit.NO
        text = opening[mbox_start(opening) :]
        head = head_of(text)
        fits = (head and name.endswith(".eml")) or head[:8].lower() == b"subject:" or has_mail_headers(text)
        return Fit.POSSIBLE if fits else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        reader = partial(self._read, file, walk.findings)
        try:
            status = file.path.stat()
        except FileNotFoundError:  # renamed by a sync just now; reading it will say so
            yield MailFile(str(file.path), 0, "", reader)
        else:
            yield MailFile(str(file.path), status.st_size, stamp_of(status, (file.folder, file.flags.value)), reader)

    def span(self, read_at: ReadAt, size: int) -> tuple[int, int, Flag]:
        """Return where the message starts and ends in its file, and the flags that the rest of the file holds."""
        envelope = _ENVELOPE.match(read_at(0, _LONGEST_LINE))
        return envelope.end() if envelope else 0, size, Flag.NONE

    def _read(self, file: SourceFile, findings: Findings) -> Iterator[Found]:
        path = str(file.path)
        with failing_as("read", path), open(path, "rb", buffering=0) as opened:
            read_at = reader_of(opened.fileno())
            start, end, flags = self.span(read_at, os.fstat(opened.fileno()).st_size)
            location, raw = locate(path, read_at, start, end)
        flags |= file.flags
        if file.has_mozilla_status:
            flags |= client_flags.of_thunderbird(b"\n" + head_of(raw))
        if Flag.DELETED in flags:
            findings.left_out[LeftOut.DELETED] += 1
        else:
            yield Found(location, raw, (file.folder,), flags)
