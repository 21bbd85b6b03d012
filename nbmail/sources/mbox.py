"""An mbox file's messages, with what its writer says about each."""

import re
from collections.abc import Iterator

from nbmail.mail.flags import Flag
from nbmail.mail.headers import OWN_SEPARATOR, head_of
from nbmail.sources import client_flags, takeout
from nbmail.sources.found import Found, ReadAt, locate, reader_of
from nbmail.sources.ledger import Findings, LeftOut, reading
from nbmail.sources.mbox_splitter import Splitter

_THUNDERBIRD_SEPARATOR = re.compile(rb"From (?:- |\s*\Z)")
_TAKEOUT_SEPARATOR = re.compile(rb"From \d+@xxx ")


def read_mbox(
    shown: str, path: str, folder: str, findings: Findings, has_msf: bool = False, after: int = 0
) -> Iterator[Found]:
    with reading(shown), open(path, "rb", buffering=0) as file:
        yield from mbox_messages(reader_of(file.fileno()), path, folder, findings, has_msf, after)


def mbox_messages(
    read_at: ReadAt, path: str, folder: str, findings: Findings, has_msf: bool = False, after: int = 0
) -> Iterator[Found]:
    """Yield an mbox's messages, or only those after the one that ends at the offset `after`.

    A sender can forge any header, so each counts only in a store whose client writes it.
    """
    splitter = Splitter(read_at)
    thunderbird = has_msf or bool(_THUNDERBIRD_SEPARATOR.match(splitter.first_separator))
    gmail = bool(_TAKEOUT_SEPARATOR.match(splitter.first_separator))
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
            yield Found(location, raw, *takeout.folders_and_flags(labels, folder))
            continue
        if thunderbird:
            flags = client_flags.of_thunderbird(head)
        else:
            flags = Flag.NONE if gmail else client_flags.of_status_headers(head)
        if flags is Flag.NONE or Flag.DELETED not in flags:
            yield Found(location, raw, folders, flags)
        elif thunderbird or (imap_server and not is_own):
            findings.left_out[LeftOut.DELETED] += 1
        else:
            yield Found(location, raw, folders, flags & ~Flag.DELETED)
