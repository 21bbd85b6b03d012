"""Get a message's bytes back: the right ones, or an error that names the source."""

from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import TypeVar

from nbmail.errors import NbmailError
from nbmail.library.ingest import importer
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.report import reading_sentence
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.sources.discover import Discovery
from nbmail.sources.found import Findings, Location, SourceChanged, read_message
from nbmail.wording import tr

__all__ = ["MessageFetcher", "SourceChanged", "read_unlisted"]

Result = TypeVar("Result")


class MessageFetcher:
    """Reads listed messages from their sources. With a task, it rescans a source to find a moved message."""

    MOST_RESCANS = 3

    def __init__(self, library: Library, task: Task | None = None) -> None:
        self._library, self._task = library, task
        self._rescans: list[Path] = []

    def raw(self, number: int) -> Raw:
        return self.find(number, lambda location: Raw.at(location, read_message(location)))

    def find(self, number: int, read: Callable[[Location], Result], wanted: Location | None = None) -> Result:
        """Call `read` on the copy most like `wanted` that is still as it was indexed."""
        failure: NbmailError = SourceChanged(tr("This message is no longer in its source."))
        if wanted:
            try:
                return read(wanted)
            except SourceChanged as error:
                failure = error
        while True:
            copies = [(source, Location(*place)) for source, *place in self._library.index.locations(number)]
            if wanted:
                copies.sort(key=lambda copy: (copy[1].checksum != wanted.checksum, copy[1].path != wanted.path))
            changed = []
            for source, location in copies:
                try:
                    return read(location)
                except NbmailError as error:
                    failure = error
                    if isinstance(error, SourceChanged) and self._rescans.count(source) < self.MOST_RESCANS:
                        changed.append(source)
            if not self._task or not changed:
                raise failure
            self._rescans += set(changed)
            importer.add(self._library, changed, self._task, thorough=True)


def read_unlisted(library: Library, paths: Sequence[Path], task: Task) -> Generator[Raw, None, None]:
    """Yield every message at these paths, without adding them. Raises on the first that cannot be read."""
    count, findings = 0, Findings()
    with library.scratch_folder() as cache:
        for path in dict.fromkeys(map(importer.as_source, paths)):
            for file in Discovery(cache, findings, task.check).mail_files(path):
                for found in file.messages():
                    count += 1
                    if count % 100 == 0:
                        done = min(found.location.offset, file.size)
                        task.report(reading_sentence(path.name, count), done, file.size * bool(done))
                    yield Raw.at(found.location, found.raw)
            if findings.problems:
                raise NbmailError(findings.problems[0])
