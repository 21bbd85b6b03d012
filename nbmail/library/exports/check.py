"""Check that an export holds exactly the messages that were handed to its writer, byte for byte."""

import csv
import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from nbmail.errors import NbmailError
from nbmail.export.item import Item
from nbmail.export.mbox import Digests
from nbmail.export.spans import FileDigests, Spans
from nbmail.library.exports.job import Job
from nbmail.sources.found import unquote, whole_lines
from nbmail.sources.mbox.block import Block
from nbmail.wording import tr, tr_count

Summary = TypeVar("Summary")

_FILE_BLOCK = 64 << 10


@dataclass
class Manifest:
    """Counts files and sums their digests, so that two sets can be compared whatever their order."""

    count: int = 0
    digest: int = 0

    def adding(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield a file's blocks and add it to the totals."""
        digest = hashlib.sha256()
        for block in blocks:
            digest.update(block)
            yield block
        self.count += 1
        self.digest += int.from_bytes(digest.digest())

    def watching(self, item: Item) -> Item:
        """Return the item, changed so that reading its blocks adds it to the totals."""
        return item.with_blocks(lambda: self.adding(item.blocks()))

    def add(self, blocks: Iterable[bytes]) -> None:
        for _ in self.adding(blocks):
            pass

    def add_file(self, path: str | Path) -> None:
        with open(path, "rb", buffering=0) as file:
            self.add(iter(partial(file.read, _FILE_BLOCK), b""))


def check_message_files(job: Job, written: Manifest) -> None:
    """Read back a folder with a file for each message, and raise unless they are the `written` ones."""
    found = Manifest()
    for folder, _, names in os.walk(job.path):
        is_of_maildir = os.path.basename(folder) == "cur"
        for name in names:
            job.task.check()
            if is_of_maildir or name.endswith(".eml"):
                found.add_file(os.path.join(folder, name))
    check_same(job, found.count, found, written)


def check_mboxes(job: Job, written: Digests) -> None:
    """Read mboxes back as any program does, for which each line that begins with "From " starts a message.

    Raise unless that gives all of the job's messages, and each file's `written` digest once the quoting is undone.
    """
    found, messages = FileDigests(), 0
    with Spans(found.update) as unquoted:
        for path in written:
            with open(path, "rb") as file:
                for lines in whole_lines(file, os.path.getsize(path)):
                    job.task.check()
                    block = Block(lines, 0)
                    messages += lines.startswith(b"From ") + len(block.from_after_lf)
                    unquoted.add(path, _unquoted(block))
    check_same(job, messages, found.by_path(), written)


def _unquoted(block: Block) -> bytes:
    """Undo the quoting in some whole lines. Only the few messages that may have any are looked through."""
    view, bounds = memoryview(block.data), itertools.pairwise([0, *block.from_after_lf, block.end])
    return b"".join(
        unquote(block.data[start:end]) if block.may_hold_quoted_from(start, end) else view[start:end]
        for start, end in bounds
    )


def check_same(job: Job, messages: int, found: Summary, written: Summary) -> None:
    """Raise unless all of the job's messages were read back, and what was `found` is what was `written`."""
    check_count(job, messages)
    if found != written:
        raise NbmailError(tr("{place} was not written: a message read back with other bytes.", place=job.target))


def check_rows(job: Job) -> None:
    """Read a report back, and raise unless it has a row for each message."""
    with job.path.open(encoding="utf-8-sig", newline="") as report:
        check_count(job, sum(1 for _ in csv.reader(report)) - 1)


def check_count(job: Job, found: int) -> None:
    """Raise unless as many messages were read back as the job has."""
    if found != len(job.copies):
        raise NbmailError(
            tr_count(
                "{place} was not written: it read back as {count} message, not {wanted:,}.",
                "{place} was not written: it read back as {count} messages, not {wanted:,}.",
                found,
                place=job.target,
                wanted=len(job.copies),
            )
        )
