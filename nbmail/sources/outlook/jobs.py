"""List and convert Outlook's files in worker processes. A format's libraries are imported when needed."""

import contextlib
import io
import itertools
import logging
from collections.abc import Iterator
from functools import partial
from typing import IO

from nbmail.mail.outlook.damage import is_damage
from nbmail.mail.outlook.mime_writer import MimeWriter
from nbmail.mail.text import one_line
from nbmail.private_files import private_opener
from nbmail.sources.files.cache import check_expansion, check_room, writing_cache
from nbmail.sources.ledger import Cause, Omission, reading
from nbmail.sources.outlook.opening import OpenedItem, OpenItem, open_winmail
from nbmail.sources.outlook.records import ConversionJob, ConvertedItem, Loss, OutlookFile, StoredItem, StoreListing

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
        with _opened(file) as opened:
            try:
                listings.append(list_store(opened))
            except Exception as error:
                failure = (Cause.DAMAGED, error) if is_damage(error) else _other_failure(error)
                raise Omission(file.path, *failure) from error
    return listings


def _item_opener(kind: str, file: IO[bytes]) -> OpenItem:
    if kind == "pst":
        from nbmail.sources.outlook.pst import open_pst_item
        from nbmail.sources.outlook.pst_index import PstIndex

        return partial(open_pst_item, PstIndex(file))
    if kind == "msg":
        from nbmail.sources.outlook.msg import MsgReader

        return MsgReader(file).open
    if kind == "olm":
        from nbmail.sources.outlook.olm import OlmReader

        return OlmReader(file).open
    return lambda _: open_winmail(file)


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
    """Convert the jobs that share one output file. A failure costs only its own item, unless it is the disk's."""
    file, open_item = jobs[0].file, None
    with _opened(file) as opened, contextlib.closing(_GuardedOutput(jobs[0])) as output:
        for job in jobs:
            start = output.size
            try:
                open_item = open_item or _item_opener(file.kind, opened)
                yield _written(open_item(job.item), job.item, output)
            except Omission:
                raise
            except Exception as error:
                output.cut_to(start)
                failure = (Cause.LOST_MESSAGE, "") if is_damage(error) else _other_failure(error)
                yield ConvertedItem.lost(job.item, *failure)


def _other_failure(error: Exception) -> tuple[Cause, str]:
    """Return the cause and detail of a failure that is not damage. A bug is logged, and the system's error raised."""
    if isinstance(error, OSError):
        raise error
    if isinstance(error, MemoryError):
        return Cause.UNREADABLE, "ENOMEM"
    logging.getLogger(__name__).error("Unexpected failure in reading an Outlook file", exc_info=error)
    return Cause.UNREADABLE, "BUG"


def _written(opened: OpenedItem, item: StoredItem, output: "_GuardedOutput") -> ConvertedItem:
    """Write an item's message, and return its size and flags with whatever was lost of it."""
    if not opened.message:
        return ConvertedItem(is_mail=False)
    start, writer = output.size, MimeWriter(output.write)
    writer.message(opened.message)
    names = (*item.folder, one_line(f"{item.name} {opened.subject}")[:_LONGEST_NAME]) if item.name else ()
    losses: list[Loss] = [(names, Cause.LOST_TEXT, "")] * opened.message.is_damaged
    for name in writer.damaged_attachments:
        losses.append(((*names, one_line(name)[:_LONGEST_NAME] or "_"), Cause.LOST_ATTACHMENT, ""))
    return ConvertedItem(output.size - start, opened.flags | item.flags, tuple(losses))


class _WatchedFile(io.BufferedReader):
    """A file that remembers an error of the disk, because libpff, olefile and zipfile report that as damage."""

    disk_error: OSError | None = None

    def read(self, size: int | None = -1) -> bytes:
        try:
            return super().read(size)
        except OSError as error:
            if not is_damage(error):
                self.disk_error = error
            raise


@contextlib.contextmanager
def _opened(file: OutlookFile) -> Iterator[IO[bytes]]:
    """Open a file. If the disk fails while it is read, raise an Omission that says so, whatever the block did."""
    with reading(file.path), _WatchedFile(io.FileIO(file.stored)) as opened:
        try:
            yield opened
        finally:
            if opened.disk_error:
                raise opened.disk_error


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

    def cut_to(self, size: int) -> None:
        """Take back what was written after the first `size` bytes."""
        with writing_cache(self._job.file.path):
            self.size = self._file.truncate(self._file.seek(size))

    def close(self) -> None:
        with writing_cache(self._job.file.path):
            self._file.close()
