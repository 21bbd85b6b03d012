"""Check that an export holds exactly the messages that were handed to its writer, byte for byte."""

import csv
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.library.task import Task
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

    def add(self, blocks: Iterable[bytes]) -> None:
        for _ in self.adding(blocks):
            pass


def verify(path: Path, format_name: str, place: Path, count: int, written: Manifest, task: Task) -> None:
    """Read back the export at `path`, and raise unless it holds the `written` messages. Errors name `place`."""
    found = Manifest()
    if format_name == "csv":
        with path.open(encoding="utf-8-sig", newline="") as report:
            found.count = sum(1 for _ in csv.reader(report)) - 1
    else:
        for blocks in _messages_at(path, is_mbox=format_name.startswith("mbox")):
            task.check()
            found.add(blocks)
    if found.count != count:
        raise NbmailError(
            tr_count(
                "{place} was not written: it read back as {count} message, not {wanted:,}.",
                "{place} was not written: it read back as {count} messages, not {wanted:,}.",
                found.count,
                place=place,
                wanted=count,
            )
        )
    if found.digest != written.digest:
        raise NbmailError(tr("{place} was not written: a message read back with other bytes.", place=place))


def _messages_at(path: Path, is_mbox: bool) -> Iterator[Iterable[bytes]]:
    for file in [path] if path.is_file() else filter(Path.is_file, path.rglob("*")):
        with file.open("rb") as opened, file.open("rb", buffering=0) as unbuffered:
            if is_mbox:
                for entry in Splitter(reader_of(unbuffered.fileno())).entries():
                    opened.seek(entry.start)
                    yield map(unquote, whole_lines(opened, entry.end - entry.start))
            elif file.parent.name == "cur" or file.suffix == ".eml":
                yield whole_lines(opened, file.stat().st_size)
