"""Convert .msg and winmail.dat files, many at a time, into one cache for their whole source."""

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from nbmail.sources.files.cache import cache_for, start_cache, writing_cache
from nbmail.sources.files.tree import is_gone
from nbmail.sources.found import Found, MailFile
from nbmail.sources.ledger import Omission
from nbmail.sources.outlook.converted_file import ConvertedFile, converted_name
from nbmail.sources.outlook.records import ConversionJob, ConvertedItem, OutlookFile, StoredItem
from nbmail.sources.walking.registry import SourceFile
from nbmail.sources.walking.walk import Walk
from nbmail.wording import tr

_FOLDER = "messages"
_FILES_PER_BATCH = 20


def conversion_note(walk: Walk) -> str:
    return tr(
        "Outlook's mail is converted into {folder}, so its exports are not byte for byte; "
        "removing the source frees that space.",
        folder=walk.cache_root,
    )


class UnconvertedMessage:
    """A placeholder for `MailFile.messages`, which `SingleFiles` replaces once the file is converted."""

    def __init__(self, file: SourceFile) -> None:
        self.file, self.name = file, converted_name(file)

    def __call__(self) -> Iterator[Found]:
        raise NotImplementedError


class SingleFiles:
    """Converts the files that a walk yields. It reads ahead of its caller, to keep the workers busy."""

    def __init__(self, source: Path, walk: Walk) -> None:
        self._source, self._walk = source, walk
        self._folder = cache_for(source, walk.cache_root) / _FOLDER
        self._needed: set[str] = set()

    def converted(self, files: Iterator[MailFile]) -> Iterator[MailFile]:
        """Yield the files in their order, converting those that need it on the way."""
        for is_waiting, run in itertools.groupby(map(self._looked_up, files), lambda one: type(one) is ConvertedFile):
            if is_waiting:
                yield from self._convert(cast(Iterator[ConvertedFile], run))
            else:
                yield from cast(Iterator[MailFile], run)
        if str(self._source) not in self._walk.findings.omissions:  # an unreadable source may only be unplugged
            with contextlib.suppress(OSError):  # what is left only takes space, and the next pass tries again
                for name in set(os.listdir(self._folder)) - self._needed:
                    (self._folder / name).unlink()

    def _looked_up(self, mail_file: MailFile) -> MailFile | ConvertedFile:
        if not isinstance(unconverted := mail_file.messages, UnconvertedMessage):
            return mail_file
        file = unconverted.file
        self._needed.add(unconverted.name)
        # What comes from an archive lies in the archive's cache, and goes with it.
        folder = file.tree.stored(file.path).parent if file.tree.depth else self._folder
        converted = ConvertedFile(file, folder / unconverted.name, file.folder)
        return converted.as_mail_file(self._walk.findings) if converted.load() else converted

    def _convert(self, files: Iterator[ConvertedFile]) -> Iterator[MailFile]:
        from nbmail.sources.outlook.jobs import convert

        waiting: deque[ConvertedFile] = deque()

        def batches() -> Iterator[list[ConversionJob]]:
            while batch := list(itertools.islice(files, _FILES_PER_BATCH)):
                waiting.extend(batch)
                yield [self._job(converted) for converted in batch]

        self._walk.findings.note(conversion_note(self._walk))
        with contextlib.closing(self._walk.run_batches(convert, batches())) as results:
            for batch, outcomes in results:
                for job, outcome in zip(batch, outcomes or [ConvertedItem.lost(StoredItem())], strict=True):
                    if self._complete(converted := waiting.popleft(), job, outcome):
                        yield converted.as_mail_file(self._walk.findings)

    def _job(self, converted: ConvertedFile) -> ConversionJob:
        file = converted.origin
        if not file.tree.depth and not self._folder.is_dir():
            try:
                with writing_cache(file.path):
                    start_cache(self._source, self._walk.cache_root)
                    self._folder.mkdir()
            except Omission as omission:  # the worker fails too, but can only say that the folder is missing
                self._walk.findings.omit(omission.entry)
        original = OutlookFile(file.kind.code, file.path, file.tree.stored(file.path))
        return ConversionJob(original, StoredItem(), converted.path)

    def _complete(self, converted: ConvertedFile, job: ConversionJob, outcome: ConvertedItem) -> bool:
        try:
            if outcome.failure:
                raise Omission(job.file.path, *outcome.failure)
            converted.add(job.item, outcome)
            with writing_cache(job.file.path):
                converted.complete()
        except Omission as omission:
            if not is_gone(job.file.stored):  # otherwise it has moved, and is found again by this pass or the next
                self._walk.findings.omit(omission.entry)
            with contextlib.suppress(OSError):  # an incomplete file is never read, so leaving it does no harm
                converted.path.unlink()
            return False
        return True
