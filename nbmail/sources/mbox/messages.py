"""Read an mbox file's messages with their folders and flags, and tell whether the file has only grown since."""

import logging
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.mail.flags import Flag
from nbmail.mail.headers import MOST_HEAD_BYTES, OWN_SEPARATOR, head_of
from nbmail.patterns import regex
from nbmail.sources.files.sniff import with_lf_line_ends
from nbmail.sources.folders import client_flags, takeout
from nbmail.sources.found import Found, Location, ReadAt, locate, read_blocks, reader_of
from nbmail.sources.ledger import Findings, LeftOut, reading
from nbmail.sources.mbox.splitter import Splitter
from nbmail.sources.mbox.thunderbird_index import ThunderbirdIndex, read_index
from nbmail.wording import tr

_THUNDERBIRD_SEPARATOR = regex(rb"From (?:- |\s*\Z)")
_HEAD_BYTES = 256
"""Thunderbird rewrites its status lines in place, and they lie within this much of a message's start."""
_ROOM_FOR_QUOTING = 64
_OPENING_BYTES = 64 << 10


def read_mbox(
    shown: str, path: str, folder: str, findings: Findings, msf: Path | None = None, after: int = 0
) -> Iterator[Found]:
    """Yield the messages of the mbox that is stored at `path`. `msf` is Thunderbird's index of it, if there is one."""
    with reading(shown), open(path, "rb", buffering=0) as file:
        read_at = reader_of(file.fileno())
        if msf and not os.access(msf, os.R_OK):
            logging.getLogger(__name__).warning("Reading %s without its index, which cannot be opened", shown)
        elif msf and (index := read_index(msf.read_bytes(), msf)):
            yield from _messages_by_index(read_at, path, folder, findings, index)
            return
        yield from mbox_messages(read_at, path, folder, findings, bool(msf), after)


def _messages_by_index(
    read_at: ReadAt, path: str, folder: str, findings: Findings, index: ThunderbirdIndex
) -> Iterator[Found]:
    """Yield the messages that Thunderbird's index lists, and then all others that cannot be proved deleted."""
    splitter, stored, waiting = Splitter(read_at), {}, {}
    findings.left_out[LeftOut.BANNER] += splitter.has_banner
    for entry in splitter.entries(trust_length=False):
        offset = entry.start - len(entry.separator)
        location, raw = locate(path, splitter.read, entry.start, entry.end, entry.form, entry.may_be_quoted)
        message = stored[offset] = index.summary(raw)
        if Flag.DELETED in message.header_flags:
            findings.left_out[LeftOut.DELETED] += 1
        elif (flags := index.flags_if_shown(offset, message)) is None:
            waiting[offset] = entry
        else:
            yield _with_gmail_labels(
                Found(location, raw, (folder,), flags | message.header_flags & Flag.JUNK, entry.separator)
            )
    view = index.view_of_mbox(stored)
    for offset, entry in waiting.items():
        if Flag.DELETED in (flags := view.flags.get(offset, Flag.DELETED)):
            findings.left_out[LeftOut.REPEATED if offset in view.repeated else LeftOut.DELETED] += 1
        else:
            location, raw = locate(path, splitter.read, entry.start, entry.end, entry.form, entry.may_be_quoted)
            yield _with_gmail_labels(Found(location, raw, (folder,), flags, entry.separator))
    findings.left_out[LeftOut.NOT_DOWNLOADED] += view.not_downloaded if index.is_imap else 0
    if view.in_doubt and index.is_imap:
        findings.note(
            tr(
                "Thunderbird's index of {folder} lacks some of its stored mail, which may have been deleted. "
                "It is listed; to settle it, compact that folder and close Thunderbird.",
                folder=folder,
            )
        )


def _with_gmail_labels(found: Found) -> Found:
    """Use Gmail's labels as the folders of a message that was copied from a Takeout into Thunderbird."""
    if found.raw.startswith(b"X-GM-THRID:") and (labels := takeout.labels(b"\n" + head_of(found.raw))):
        return Found(found.location, found.raw, *takeout.folders_and_flags(labels, found.folders[0]), found.separator)
    return found


def mbox_messages(
    read_at: ReadAt, path: str, folder: str, findings: Findings, has_msf: bool = False, after: int = 0
) -> Iterator[Found]:
    """Yield an mbox's messages, or only those after the one that ends at the offset `after`.

    A sender can forge any header, so a status header counts only in the files of the client that writes it.
    """
    splitter = Splitter(read_at)
    thunderbird = has_msf or bool(_THUNDERBIRD_SEPARATOR.match(splitter.first_separator))
    gmail = bool(takeout.SEPARATOR.match(splitter.first_separator))
    imap_server = False
    if splitter.has_banner and not after:
        findings.left_out[LeftOut.BANNER] += 1
    for number, entry in enumerate(splitter.entries(not (thunderbird or gmail), after)):
        location, raw = locate(path, splitter.read, entry.start, entry.end, entry.form, entry.may_be_quoted)
        if number and not (entry.may_hold_state or thunderbird or gmail):
            yield Found(location, raw, (folder,), Flag.NONE, entry.separator)
            continue
        head = b"\n" + head_of(with_lf_line_ends(raw[:MOST_HEAD_BYTES]))
        is_own = entry.separator.startswith(OWN_SEPARATOR)
        if number == 0 and not (after or thunderbird or gmail or is_own):
            imap_server = b"\nX-IMAP:" in head or b"\nX-IMAPbase:" in head
            if b"\nX-IMAP:" in head and b"\nreceived:" not in head.lower() and b"INTERNAL DATA" in head.upper():
                findings.left_out[LeftOut.BOOKKEEPING] += 1
                continue

        if (gmail or head.startswith(b"\nX-GM-THRID:")) and (labels := takeout.labels(head)):
            yield Found(location, raw, *takeout.folders_and_flags(labels, folder), entry.separator)
            continue
        if thunderbird:
            flags = client_flags.of_thunderbird(head)
        else:
            flags = Flag.NONE if gmail else client_flags.of_status_headers(head)
        if flags is not Flag.NONE and Flag.DELETED in flags:
            if thunderbird or (imap_server and not is_own):
                findings.left_out[LeftOut.DELETED] += 1
                continue
            flags &= ~Flag.DELETED
        yield Found(location, raw, (folder,), flags, entry.separator)


def add_head(digest: int, message: bytes) -> int:
    """Extend a running digest of the messages' first bytes. It is the same with and without an mbox's ">" quoting."""
    return zlib.crc32(message[: _HEAD_BYTES + _ROOM_FOR_QUOTING].replace(b">", b"")[:_HEAD_BYTES], digest)


def has_only_grown(last: Location, spans: Iterable[tuple[int, int]], digest: int) -> bool:
    """Tell whether the `last` message read is unchanged, and the first bytes of all at `spans` still give `digest`.

    Any edit that changes a length moves the last message. `spans` are the (offset, length) of it and all before it.
    """
    try:
        for _ in read_blocks(last):
            pass
        with failing_as("read", last.path), open(last.path, "rb", buffering=0) as file:
            read_at, found = reader_of(file.fileno()), 0
            if b"\nX-IMAP" in read_at(0, _OPENING_BYTES):  # an IMAP server rewrites flags in place, deep in the headers
                return False
            for offset, length in spans:
                found = add_head(found, read_at(offset, min(length, _HEAD_BYTES + _ROOM_FOR_QUOTING)))
    except NbmailError:  # the whole file is then read again, which reports any failure that lasts
        return False
    return found == digest
