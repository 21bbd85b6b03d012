"""List and convert Outlook's files in worker processes. A format's libraries are imported when needed."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from nbmail.mail.text import one_line
from nbmail.private_files import private_opener
from nbmail.sources.files.cache import check_expansion, check_room, writing_cache
from nbmail.sources.files.compression import naming_damage
from nbmail.sources.ledger import Cause, Omission, reading
from nbmail.sources.outlook.records import ConversionJob, ConvertedItem, Loss, OutlookFile, StoredItem, StoreListing

if TYPE_CHECKING:
    from nbmail.sources.outlook.opening import ItemReader, OpenedItem

_CHECKS_ROOM_EVERY = 1 << 20  # bytes
_LONGEST_NAME = 80  # characters of a subject or a file's name in the ledger


def list_stores(files: list[OutlookFile]) -> list[StoreListing]:
    """List the items of each .pst, .ost or .olm file."""
    listings = []
    for file in files:
        if file.kind == "olm":
            from nbmail.sources.outlook.olm import list_olm as list_store
        else:
            from nbmail.sources.outlook.pst import list_pst as list_store
        with naming_damage(file.path), file.stored.open("rb") as opened:
            listings.append(list_store(opened))
    return listings


def _reader_class(kind: str) -> "type[ItemReader]":
    if kind == "pst":
        from nbmail.sources.outlook.pst import PstReader

        return PstReader
    if kind == "msg":
        from nbmail.sources.outlook.msg import MsgReader

        return MsgReader
    from nbmail.sources.outlook.olm import OlmReader
    from nbmail.sources.outlook.opening import WinmailReader

    return OlmReader if kind == "olm" else WinmailReader


def convert(jobs: list[ConversionJob]) -> list[ConvertedItem]:
    """Write each job's message to its output file, and return the outcome of each job."""
    results: list[ConvertedItem] = []
    for _, sharing in itertools.groupby(jobs, key=lambda job: job.output):
        group = list(sharing)
        try:
            results += list(_converted(group))
        except Omission as omission:
            results += [ConvertedItem(failure=omission.entry[1:])] * len(group)
    return results


def _converted(jobs: list[ConversionJob]) -> Iterator[ConvertedItem]:
    from nbmail.mail.outlook.items import raise_unless_damage

    file, reader = jobs[0].file, None
    reader_class = _reader_class(file.kind)
    with reading(file.path), file.stored.open("rb") as opened, contextlib.closing(_GuardedOutput(jobs[0])) as output:
        for job in jobs:
            try:
                reader = reader or reader_class(opened)
                item = reader.open(job.item)
            except Exception as error:
                raise_unless_damage(error)
                yield ConvertedItem.lost(job.item)
            else:
                yield _written(item, job.item, output)


def _written(opened: "OpenedItem", item: StoredItem, output: "_GuardedOutput") -> ConvertedItem:
    from nbmail.mail.outlook.mime_writer import MimeWriter

    if not opened.message:
        return ConvertedItem(is_mail=False)
    start, writer = output.size, MimeWriter(output.write)
    writer.message(opened.message)
    names = (*item.folder, one_line(f"{item.name} {opened.subject}")[:_LONGEST_NAME]) if item.name else ()
    losses: list[Loss] = [(names, Cause.LOST_TEXT, "")] * opened.message.is_damaged
    for name in writer.damaged_attachments:
        losses.append(((*names, one_line(name)[:_LONGEST_NAME] or "_"), Cause.LOST_ATTACHMENT, ""))
    return ConvertedItem(output.size - start, opened.flags | item.flags, tuple(losses))


class _GuardedOutput:
    """An output file in the cache that raises before it fills the disk or passes the limit on expansion."""

    def __init__(self, job: ConversionJob) -> None:
        self._job, self.size, self._checked_to = job, 0, 0
        self._stored_size = job.file.stored.stat().st_size
        with writing_cache(job.file.path):
            self._file: IO[bytes] = open(job.output, "wb", opener=private_opener)  # noqa: SIM115

    def write(self, data: bytes) -> None:
        self.size += len(data)
        with writing_cache(self._job.file.path):
            if self.size > self._checked_to:
                self._checked_to = self.size + _CHECKS_ROOM_EVERY
                check_expansion(self._job.file.path, self._stored_size, self.size)
                check_room(self._job.file.path, self._job.output.parent, len(data) + _CHECKS_ROOM_EVERY)
            self._file.write(data)

    def close(self) -> None:
        with writing_cache(self._job.file.path):
            self._file.close()
