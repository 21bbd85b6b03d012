"""Recognise an mbox file, name its mail folder, and make its reader."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from nbmail.sources.folder_names import folder_name
from nbmail.sources.found import Found, MailFile, ReadAt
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
    is_mail = is_unpacked = is_useful_in_part = True

    def fit(self, name: str, opening: bytes) -> Fit:
        text = opening[mbox_start(opening) :]
        has_separator = text.startswith(b"From ") and not name.endswith(".eml")
        if name.endswith(MBOX_SUFFIXES):
            fits = has_separator or opening.startswith(b"\0\0") or has_mail_headers(text)  # a crash leaves zeros
        else:
            fits = has_separator and bool(DATED_SEPARATOR.match(text) or has_mail_headers(text.partition(b"\n")[2]))
        return Fit.LIKELY if fits else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        if not file.tree.depth:
            walk.watch.add(file.path)
        mail_file = _mail_file(file, walk, partial(read_mbox, str(file.path)), file.tree.state(file.path).size)
        yield mail_file._replace(messages_after=mail_file.messages)  # type: ignore[arg-type]

    def while_unpacking(
        self, file: SourceFile, walk: Walk, read_at: ReadAt, size: int, knows_neighbours: bool
    ) -> MailFile | None:
        # Gmail's messages carry their own folders and flags, so they need no neighbours.
        if not knows_neighbours and not _GMAIL_SEPARATOR.match(read_at(0, 100)):
            return None
        return _mail_file(file, walk, partial(mbox_messages, read_at), size)


def _mail_file(file: SourceFile, walk: Walk, read: Callable[..., Iterator[Found]], size: int) -> MailFile:
    stored, folder, has_msf = str(file.tree.stored(file.path)), _folder_of(file), _has_msf(file)
    context, reader = ascii((folder, has_msf)), partial(read, stored, folder, walk.findings, has_msf)
    return MailFile(
        str(file.path), stored, size, f"{file.tree.state(file.path).stamp} {context}", reader, None, context
    )


def _has_msf(file: SourceFile) -> bool:
    return file.tree.exists(file.path.with_name(f"{file.path.name}.msf"))


def _folder_of(file: SourceFile) -> str:
    path = file.path
    # Apple Mail and readpst write a folder that holds a file called "mbox".
    if path.name == "mbox" and (file.parents or path.parent.suffix == ".mbox"):
        return folder_name(file.parents or [path.parent.name])
    return folder_name([*file.parents, path.name])
