"""An mbox file's messages, with what its writer says about each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.mail.headers import OWN_SEPARATOR, head_of
from nbmail.sources.folders import client_flags, takeout
from nbmail.sources.found import Found, ReadAt, locate, reader_of
from nbmail.sources.ledger import Findings, LeftOut, reading
from nbmail.sources.mbox.splitter import Splitter
from nbmail.sources.mbox.thunderbird_index import ThunderbirdIndex, read_index
from nbmail.wording import tr

_THUNDERBIRD_SEPARATOR = re.compile(rb"From (?:- |\s*\Z)")


def read_mbox(
    shown: str, path: str, folder: str, findings: Findings, msf: Path | None = None, after: int = 0
) -> Iterator[Found]:
    """Yield the messages of the mbox that is stored at `path`. `msf` is Thunderbird's index of it, if there is one."""
    with reading(shown), open(path, "rb", buffering=0) as file:
        read_at = reader_of(file.fileno())
        if msf and (index := read_index(msf.read_bytes() if os.access(msf, os.R_OK) else b"")):
            yield from _as_thunderbird_shows(read_at, path, folder, findings, index)
        else:
            yield from mbox_messages(read_at, path, folder, findings, bool(msf), after)


def _as_thunderbird_shows(
    read_at: ReadAt, path: str, folder: str, findings: Findings, index: ThunderbirdIndex
) -> Iterator[Found]:
    """Yield what the index lists as it comes, and at the end whatever else cannot be proved deleted."""
    splitter, stored, waiting = Splitter(read_at), {}, {}
    findings.left_out[LeftOut.BANNER] += splitter.has_banner
    for entry in splitter.entries(trust_length=False):
        offset = entry.start - len(entry.separator)
        location, raw = locate(path, splitter.read_stored, entry.start, entry.end, entry.form)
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
            found = Found(
                *locate(path, splitter.read_stored, entry.start, entry.end, entry.form),
                (folder,),
                flags,
                entry.separator,
            )
            yield _with_gmail_labels(found)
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
    """Give a message of a Takeout that was copied into Thunderbird its labels as folders."""
    if found.raw.startswith(b"X-GM-THRID:") and (labels := takeout.labels(b"\n" + head_of(found.raw))):
        return Found(found.location, found.raw, *takeout.folders_and_flags(labels, found.folders[0]), found.separator)
    return found


def mbox_messages(
    read_at: ReadAt, path: str, folder: str, findings: Findings, has_msf: bool = False, after: int = 0
) -> Iterator[Found]:
    """Yield an mbox's messages, or only those after the one that ends at the offset `after`.

    A sender can forge any header, so each counts only in a store whose client writes it.
    """
    splitter = Splitter(read_at)
    thunderbird = has_msf or bool(_THUNDERBIRD_SEPARATOR.match(splitter.first_separator))
    gmail = bool(takeout.SEPARATOR.match(splitter.first_separator))
    imap_server = False
    if splitter.has_banner and not after:
        findings.left_out[LeftOut.BANNER] += 1
    for number, entry in enumerate(splitter.entries(not (thunderbird or gmail), after)):
        location, raw = locate(path, splitter.read_stored, entry.start, entry.end, entry.form)
        head = b"\n" + head_of(raw)
        is_own = entry.separator.startswith(OWN_SEPARATOR)
        if number == 0 and not (after or thunderbird or gmail or is_own):
            imap_server = b"\nX-IMAP:" in head or b"\nX-IMAPbase:" in head
            if b"\nX-IMAP:" in head and b"\nreceived:" not in head.lower() and b"INTERNAL DATA" in head.upper():
                findings.left_out[LeftOut.BOOKKEEPING] += 1
                continue

        folders = (folder,)
        if (gmail or head.startswith(b"\nX-GM-THRID:")) and (labels := takeout.labels(head)):
            yield Found(location, raw, *takeout.folders_and_flags(labels, folder), entry.separator)
            continue
        if thunderbird:
            flags = client_flags.of_thunderbird(head)
        else:
            flags = Flag.NONE if gmail else client_flags.of_status_headers(head)
        if flags is Flag.NONE or Flag.DELETED not in flags:
            yield Found(location, raw, folders, flags, entry.separator)
        elif thunderbird or (imap_server and not is_own):
            findings.left_out[LeftOut.DELETED] += 1
        else:
            yield Found(location, raw, folders, flags & ~Flag.DELETED, entry.separator)
