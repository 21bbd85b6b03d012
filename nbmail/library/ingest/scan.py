"""Read what has changed in a source's files, and pick out the messages that need parsing."""

import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.report import reading_sentence
from nbmail.library.ingest.worker_pool import batched
from nbmail.library.task import Task
from nbmail.sources.files.tree import is_gone
from nbmail.sources.found import Location, MailFile
from nbmail.sources.ledger import Findings, LeftOut, Omission
from nbmail.sources.mbox.messages import add_head, has_only_grown
from nbmail.store.index_writer import Batch, Checkpoint, CopyRow, FileEnd, FileRecord, SourceWriter
from nbmail.wording import tr

_Item = tuple[CopyRow | FileEnd, Raw | None]
"""A row for the index, with the message's bytes if it has yet to be parsed."""

_MESSAGES_PER_REPORT = 100
_LARGE_FILE_BYTES = 50 << 20


class Scan:
    """Turns a source's files into batches for the index. It skips the files that have not changed."""

    def __init__(self, source: Path, writer: SourceWriter, findings: Findings, task: Task, thorough: bool) -> None:
        self._source, self._writer = source, writer
        self._findings, self._task, self._thorough = findings, task, thorough
        self._seen = 0
        self.digest = 0
        """A checksum of the paths and stamps of the files seen so far."""

    def jobs(self, files: Iterable[MailFile]) -> Iterator[tuple[Batch, list[Raw], int]]:
        """Yield the work for `in_workers`: what to record, the messages to parse for it, and their size."""
        for items in batched(self._items(files), lambda item: len(item[1].data) if item[1] else 0):
            raws = [raw for _, raw in items if raw]
            batch = Batch(
                copies=[row for row, _ in items if isinstance(row, CopyRow)],
                ends=[row for row, _ in items if isinstance(row, FileEnd)],
                parsed_checksums=[raw.checksum for raw in raws],
            )
            yield batch, raws, sum(len(raw.data) for raw in raws)

    def _items(self, files: Iterable[MailFile]) -> Iterator[_Item]:
        self._task.report(tr("Reading {name}", name=self._source.name))
        for file in files:
            self.digest = zlib.crc32(os.fsencode(file.path + file.stamp), self.digest)
            earlier = self._writer.visit(file.path, file.stored, file.position)
            if earlier and earlier.stamp == file.stamp and (earlier.read_whole or not self._thorough):
                self._count_left_out(earlier.left_out)
            else:
                yield from self._read(file, self._checkpoint_of(file, earlier))

    def _checkpoint_of(self, file: MailFile, earlier: FileRecord | None) -> Checkpoint | None:
        """Return the checkpoint from which reading can continue, if the file has only grown."""
        checkpoint = earlier.checkpoint if earlier and not self._thorough else None
        has_grown = checkpoint and file.size > checkpoint.size and file.context == checkpoint.context
        if not (checkpoint and has_grown and file.messages_after):
            return None
        last, spans = self._writer.copies_up_to(file.path, checkpoint.copies)
        return checkpoint if has_only_grown(Location(file.stored, *last), spans, checkpoint.heads) else None

    def _read(self, file: MailFile, start: Checkpoint | None) -> Iterator[_Item]:
        left_out, before = self._findings.left_out, self._findings.left_out.copy()
        count, offset, heads = (start.copies, start.offset, start.heads) if start else (0, 0, 0)
        self._count_left_out(start.left_out if start else {})
        # The last message may be half written, so the checkpoint lies after the one before it.
        latest, previous = (count, offset, heads, dict(left_out)), None
        try:
            for found in file.messages_after(offset) if start and file.messages_after else file.messages():
                location = found.location
                is_known = not start and self._writer.knows(location.checksum)
                raw = None if is_known else Raw(found.raw, location.length, location.checksum, found.separator)
                yield CopyRow(count, file.path, found.folders, found.flags, location), raw
                count, heads = count + 1, add_head(heads, found.raw)
                previous, latest = latest, (count, location.offset + location.length, heads, dict(left_out))
                self._seen += 1
                if self._seen % _MESSAGES_PER_REPORT == 0:
                    self._report(file, count, location.offset)
        except Omission as omission:
            self._writer.lose(file.path)
            if not is_gone(file.stored):  # otherwise it has moved, and is found again by this pass or the next
                self._findings.omit(omission.entry)
            return
        checkpoint = None
        if file.messages_after and previous and previous[0]:
            checkpoint = Checkpoint(*previous[:3], _codes(Counter(previous[3]) - before), file.size, file.context)
        yield FileEnd(file.path, count, FileRecord(file.stamp, _codes(left_out - before), not start, checkpoint)), None

    def _count_left_out(self, counts: dict[str, int]) -> None:
        self._findings.left_out.update({LeftOut(code): count for code, count in counts.items()})

    def _report(self, file: MailFile, count: int, offset: int) -> None:
        """Report progress. A bar can show only one file, so of several files only a large one gets it, by its name."""
        if file.path == str(self._source) or (file.size >= _LARGE_FILE_BYTES and count > 1):
            self._task.report(reading_sentence(os.path.basename(file.path), count), offset, max(file.size, offset))
        else:
            self._task.report(reading_sentence(self._source.name, self._seen))


def _codes(left_out: Counter[LeftOut]) -> dict[str, int]:
    return {reason.value: count for reason, count in left_out.items()}
