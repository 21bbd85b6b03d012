"""Read files that hold one message: .eml files, and the entries of Maildir and MH folders."""

import os
from collections.abc import Iterator
from functools import partial
from typing import IO, ClassVar

from nbmail.mail.flags import Flag
from nbmail.mail.headers import BOM, has_wide_gap, head_of
from nbmail.mail.message import MOST_BYTES
from nbmail.patterns import regex
from nbmail.sources.files import compression
from nbmail.sources.files.damaged_start import is_damaged_archive
from nbmail.sources.files.sniff import has_mail_headers, has_other_signature, mbox_start
from nbmail.sources.folders import client_flags
from nbmail.sources.found import Found, MailFile, ReadAt, Storage, locate, reader_of, reader_of_bytes
from nbmail.sources.kinds.unopened import is_encrypted
from nbmail.sources.ledger import Cause, Findings, LeftOut, Omission, reading
from nbmail.sources.walking.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walking.walk import Walk

_ENVELOPE = regex(rb"(?:%s)?(?:From (?![ \t]*:)[^\n]*\n(?=[!-9;-~]+:))?" % BOM)
_LONGEST_LINE = 1000  # RFC 5322, section 2.1.1
_LONGEST_SIGNATURE = 32
# Saved web pages, calendars and address cards also open with headers.
_LOOKALIKES = (".mht", ".mhtml", ".ics", ".vcf")


@register_kind
class MessageKind(FileKind):
    """A file that is one message. It may be compressed, as Dovecot's are."""

    code = "message"
    suffixes: ClassVar[tuple[str, ...]] = (".eml", *(f".eml{suffix}" for suffix in compression.SUFFIXES))
    is_mail = is_unpacked = may_be_damaged_mbox = True

    def fit(self, name: str, opening: bytes) -> Fit:
        if name.endswith(_LOOKALIKES) or has_other_signature(opening):
            return Fit.NO
        text = opening[mbox_start(opening) :]
        head = head_of(text)
        fits = (
            ((head or has_wide_gap(text)) and name.endswith(".eml"))
            or head[:8].lower() == b"subject:"
            or has_mail_headers(text)
        )
        return Fit.POSSIBLE if fits else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        (size, stamp), stored = file.tree.state(file.path), str(file.tree.stored(file.path))
        context = file.folder, file.flags.value, *(file.tree.state(path).stamp for path in self.companions(file))
        yield MailFile(
            str(file.path), stored, size, f"{stamp} {context!a}", partial(self._read, file, stored, walk.findings)
        )

    def placed(self, file: SourceFile, walk: Walk, folders: tuple[str, ...], flags: Flag) -> Iterator[MailFile]:
        """Yield the file with these folders and flags, in place of those that the walk gave it."""
        (plain,) = MessageKind.mail_files(self, file._replace(flags=flags), walk)
        yield plain._replace(
            stamp=f"{plain.stamp} {folders!a}",
            messages=lambda: (found._replace(folders=folders) for found in plain.messages()),
        )

    def with_companions(self, file: SourceFile, found: Found, findings: Findings) -> Found:
        """Return the message with the attachments, folders or flags that its `companions` hold."""
        return found

    def span(self, read_at: ReadAt, size: int) -> tuple[int, int, Flag]:
        """Return where the message starts and ends in its file, and the flags that the rest of the file holds."""
        envelope = _ENVELOPE.match(read_at(0, _LONGEST_LINE))
        return envelope.end() if envelope else 0, size, Flag.NONE

    def _read(self, file: SourceFile, stored: str, findings: Findings) -> Iterator[Found]:
        with reading(file.path), open(stored, "rb", buffering=0) as opened:
            read_at, size, form = _content_of(opened, file)
            start, end, flags = self.span(read_at, size)
            location, raw = locate(stored, read_at, start, end, form)
        flags |= file.flags
        if file.has_mozilla_status:
            flags |= client_flags.of_thunderbird(b"\n" + head_of(raw))
        if Flag.DELETED in flags:
            findings.left_out[LeftOut.DELETED] += 1
        else:
            yield self.with_companions(file, Found(location, raw, (file.folder,), flags), findings)


def _content_of(opened: IO[bytes], file: SourceFile) -> tuple[ReadAt, int, Storage]:
    """Return a function that reads a file's content, the content's size, and how it is stored."""
    opening = opened.read(_LONGEST_SIGNATURE)
    if is_encrypted(opening):
        raise Omission(file.path, Cause.ENCRYPTED)
    if not compression.is_compressed(opening):
        if is_damaged_archive(file.path.name.lower(), opening):
            raise Omission(file.path, Cause.DAMAGED_START)
        return reader_of(opened.fileno()), os.fstat(opened.fileno()).st_size, Storage.PLAIN
    with compression.naming_damage(file.path), compression.decompressed(opened) as content:
        data = content.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise Omission(file.path, Cause.TOO_LARGE_A_MESSAGE, MOST_BYTES >> 20)
    return reader_of_bytes(data), len(data), Storage.COMPRESSED
