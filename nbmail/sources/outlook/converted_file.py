"""Write and read the cache file for one Outlook file: its messages end to end, their list, and a summary."""

import hashlib
import json
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.sources.found import Found, MailFile, ReadAt, locate, reader_of
from nbmail.sources.ledger import Cause, Findings, LedgerEntry, LeftOut, reading
from nbmail.sources.outlook.records import ConvertedItem, Loss, StoredItem
from nbmail.sources.walking.registry import SourceFile

VERSION = 1
"""The version of the conversion. Raising it has every file converted again."""

_SIZES = struct.Struct("<QQ")  # of the list and the summary, at the very end
_COMPLETE = 1_000_000_000
"""A complete file is given this modification time, so that any later write shows."""


def converted_name(file: SourceFile) -> str:
    """Return the cache file's name. It depends on the original's state, so a changed original is converted again."""
    return hashlib.sha256(os.fsencode(f"{VERSION} {file.tree.state(file.path).stamp} {file.path}")).hexdigest()[:32]


@dataclass
class ConvertedFile:
    """One Outlook file's converted mail, complete or still being written."""

    origin: SourceFile
    path: Path
    folder: str
    """The mail folder that the original itself stands for."""
    run: str = field(default_factory=lambda: os.urandom(8).hex())
    """A random id for this conversion, so that the index reads a file again if it was converted again."""
    not_mail: int = 0
    losses: list[Loss] = field(default_factory=list)
    _entries: list[tuple[int, tuple[str, ...], int]] = field(default_factory=list)
    size: int = 0
    """How many bytes of messages have been added."""

    @property
    def stamp(self) -> str:
        return f"{self.run} {(self.folder, self.origin.flags.value)!a}"

    def add(self, item: StoredItem, result: ConvertedItem) -> None:
        """Record the next item. Its message must already follow the last one in the file."""
        self.not_mail += not result.is_mail
        self.losses += result.losses
        if result.size:
            self._entries.append((result.size, item.folder, result.flags.value))
            self.size += result.size

    def last_message(self, read_at: ReadAt) -> Found:
        """Read the message that was added last."""
        return self._found(read_at, self.size - self._entries[-1][0], *self._entries[-1])

    def complete(self) -> None:
        """Write the list and the summary after the messages."""
        entries, summary = json.dumps(self._entries), json.dumps([self.run, self.not_mail, self.losses])
        with self.path.open("ab") as file:
            file.truncate(self.size)
            file.write((entries + summary).encode() + _SIZES.pack(len(entries), len(summary)))
        if all(cause is not Cause.UNREADABLE for _, cause, _ in self.losses):  # otherwise the next pass tries again
            os.utime(self.path, (_COMPLETE, _COMPLETE))

    def load(self) -> bool:
        """Read the summary, and return whether the file is there as it was completed."""
        try:
            with open(self.path, "rb", buffering=0) as file:
                status = os.fstat(file.fileno())
                if status.st_mtime != _COMPLETE:
                    return False
                self.run, self.not_mail, self.losses = json.loads(_tail(reader_of(file.fileno()), status.st_size))
        except (OSError, ValueError, TypeError, struct.error):
            return False
        return True

    def as_mail_file(self, findings: Findings, size: int = 0) -> MailFile:
        """Offer a complete file for reading, and record what its conversion lost."""
        self.record_losses(findings)
        return MailFile(str(self.origin.path), str(self.path), size, self.stamp, partial(self._messages, findings))

    def _messages(self, findings: Findings) -> Iterator[Found]:
        with reading(self.origin.path), open(self.path, "rb", buffering=0) as file:
            read_at, offset = reader_of(file.fileno()), 0
            for size, names, flags in json.loads(_tail(read_at, os.fstat(file.fileno()).st_size, is_list=True)):
                yield self._found(read_at, offset, size, names, flags)
                offset += size
        self.count_not_mail(findings)

    def count_not_mail(self, findings: Findings) -> None:
        if self.not_mail:
            findings.left_out[LeftOut.NOT_MAIL] += self.not_mail

    def record_losses(self, findings: Findings) -> None:
        """Record each item that could not be read as an omission, under the original's path."""
        for names, cause, detail in self.losses:
            path = os.sep.join([str(self.origin.path), *map(_one_level, filter(None, names))])
            findings.omit(LedgerEntry(path, Cause(cause), detail))

    def _found(self, read_at: ReadAt, offset: int, size: int, names: tuple[str, ...], flags: int) -> Found:
        folder = "/".join([self.folder, *map(_one_level, names)])
        return Found(
            *locate(str(self.path), read_at, offset, offset + size), (folder,), Flag(flags) | self.origin.flags
        )


def _one_level(name: str) -> str:
    """Replace the slashes in a name, so that it is not taken for two folders."""
    return name.replace("/", "∕")


def _tail(read_at: ReadAt, size: int, is_list: bool = False) -> bytes:
    """Read the summary, or the list before it."""
    end = size - _SIZES.size
    list_size, summary_size = _SIZES.unpack(read_at(end, _SIZES.size))
    if list_size + summary_size > end:
        raise ValueError("its end is damaged")
    return read_at(end - summary_size - list_size, list_size) if is_list else read_at(end - summary_size, summary_size)
