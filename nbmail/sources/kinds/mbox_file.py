"""Recognise an mbox file, name its mail folder, and make its reader."""

import re
from collections.abc import Iterator
from functools import partial

from nbmail.sources.folder_names import folder_name
from nbmail.sources.found import MailFile, ReadAt, stamp_of
from nbmail.sources.mbox import mbox_messages, read_mbox
from nbmail.sources.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.sniff import DATED_SEPARATOR, has_mail_headers, mbox_start
from nbmail.sources.walk import Walk

MBOX_SUFFIXES = (".mbox", ".mbx")

_GMAIL_SEPARATOR = re.compile(rb"From \d+@xxx ")


@register_kind
class MboxKind(FileKind):
    """A file of many messages, each after a line that starts with "From "."""

    code = "mbox"
    is_mail = True

    def fit(self, name: str, opening: bytes) -> Fit:
        text = opening[mbox_start(opening) :]
        has_separator = text.startswith(b"From ") and not name.endswith(".eml")
        if name.endswith(MBOX_SUFFIXES):
            fits = has_separator or opening.startswith(b"\0\0") or has_mail_headers(text)  # a crash leaves zeros
        else:
            fits = has_separator and bool(DATED_SEPARATOR.match(text) or has_mail_headers(text.partition(b"\n")[2]))
        return Fit.LIKELY if fits else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        status, folder, has_msf = file.path.stat(), _folder_of(file), _has_msf(file)
        reader = partial(read_mbox, str(file.path), folder, walk.findings, has_msf)
        context = ascii((folder, has_msf))
        yield MailFile(str(file.path), status.st_size, stamp_of(status, context), reader, reader, context)

    def while_unpacking(
        self, file: SourceFile, walk: Walk, read_at: ReadAt, size: int, knows_neighbours: bool
    ) -> MailFile | None:
        # Gmail's messages carry their own folders and flags, so they need no neighbours.
        if not knows_neighbours and not _GMAIL_SEPARATOR.match(read_at(0, 100)):
            return None
        reader = partial(mbox_messages, str(file.path), read_at, _folder_of(file), walk.findings, _has_msf(file))
        return MailFile(str(file.path), size, "", reader)


def _has_msf(file: SourceFile) -> bool:
    return file.tree.exists(file.path.with_name(f"{file.path.name}.msf"))


def _folder_of(file: SourceFile) -> str:
    path = file.path
    # Apple Mail and readpst write a folder that holds a file called "mbox".
    if path.name == "mbox" and (file.parents or path.parent.suffix == ".mbox"):
        return folder_name(file.parents or [path.parent.name])
    return folder_name([*file.parents, path.name])
