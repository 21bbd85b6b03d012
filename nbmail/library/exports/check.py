"""Check that an export holds exactly the messages that were handed to its writer, byte for byte."""

import csv
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.export.item import Item
from nbmail.library.exports.job import Job
from nbmail.sources.found import reader_of, unquote, whole_lines
from nbmail.sources.mbox.splitter import Splitter
from nbmail.wording import tr, tr_count


@dataclass
class Manifest:
    """Counts messages and sums their digests, so that two sets can be compared whatever their order."""

    count: int = 0
    digest: int = 0

    def adding(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield a message's blocks and add it to the totals. A last line end is optional, since an mbox adds one."""
        digest, last = hashlib.sha256(), b"\n"
        for block in blocks:
            digest.update(block)
            last = block[-1:] or last
            yield block
        digest.update(b"" if last == b"\n" else b"\n")
        self.count += 1
        self.digest += int.from_bytes(digest.digest())

    def watching(self, item: Item) -> Item:
        """Return the item, changed so that reading its blocks adds it to the totals."""
        return item._replace(blocks=lambda: self.adding(item.blocks()))

    def add(self, blocks: Iterable[bytes]) -> None:
        for _ in self.adding(blocks):
            pass


def check_mail(job: Job, written: Manifest, is_mbox: bool) -> None:
    """Read the messages back, and raise unless they are the `written` ones."""
    found = Manifest()
    for blocks in _messages_at(job.path, is_mbox):
        job.task.check()
        found.add(blocks)
    check_same(job, found.count, found, written)


def check_same(job: Job, messages: int, found: Manifest, written: Manifest) -> None:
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


def _messages_at(path: Path, is_mbox: bool) -> Iterator[Iterable[bytes]]:
    for file in [path] if path.is_file() else filter(Path.is_file, path.rglob("*")):
        with file.open("rb") as opened, file.open("rb", buffering=0) as unbuffered:
            if is_mbox:
                for entry in Splitter(reader_of(unbuffered.fileno())).entries():
                    opened.seek(entry.start)
                    yield map(unquote, whole_lines(opened, entry.end - entry.start))
            elif file.parent.name == "cur" or file.suffix == ".eml":
                yield whole_lines(opened, file.stat().st_size)
