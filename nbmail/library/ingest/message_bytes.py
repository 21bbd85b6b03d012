"""Read a message's bytes from its source again, and raise an error if they have changed."""

import itertools
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import TypeVar

from nbmail.errors import NbmailError
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.report import reading_sentence
from nbmail.library.ingest.source_paths import as_source
from nbmail.library.ingest.worker_pool import CONVERSION_TIMEOUT, WorkerPool
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.sources import discover
from nbmail.sources.files.cache import discard_if_cached
from nbmail.sources.found import Location, SourceChanged, held_bytes, read_blocks
from nbmail.sources.ledger import Cause, Omission
from nbmail.sources.walking.walk import Walk
from nbmail.wording import tr

__all__ = ["MessageFetcher", "SourceChanged", "read_unlisted"]

Result = TypeVar("Result")

_UNREAD_MAIL = {Cause.UNREADABLE, Cause.DAMAGED, Cause.LOST_MAIL, Cause.LOST_MESSAGE, Cause.NO_ROOM, Cause.NOT_UNPACKED}


class MessageFetcher:
    """Reads listed messages from their sources. With a task, it reads the sources again to find a moved message."""

    MOST_RESCANS = 5
    """How often the sources are read again for one message, which a client may keep moving."""

    def __init__(self, library: Library, task: Task | None = None) -> None:
        self._library, self._task = library, task

    def raw(self, number: int) -> Raw:
        return self.find(number, lambda location: Raw.at(location, held_bytes(read_blocks(location), location.length)))

    def find(self, number: int, read: Callable[[Location], Result], wanted: Location | None = None) -> Result:
        """Call `read` on a message's copies until one is unchanged. `wanted` is tried first, then those like it."""
        failure: NbmailError | None = None
        if wanted:
            try:
                return read(wanted)
            except SourceChanged as error:
                failure = error
        for rescans in itertools.count():
            copies = [Location(*place) for place in self._library.index.locations(number)]
            if wanted:
                copies.sort(key=lambda copy: (copy.checksum != wanted.checksum, copy.path != wanted.path))
            has_changed = False
            for location in copies:
                try:
                    return read(location)
                except SourceChanged as error:
                    failure, has_changed = error, True
                    discard_if_cached(Path(location.path), self._library.unpacked)
                except NbmailError as error:
                    failure = error
            if not self._task or not has_changed or rescans == self.MOST_RESCANS:
                break
            from nbmail.library.ingest import importer  # mail seldom moves, and start-up time counts

            importer.refresh(self._library, self._task, thorough=True)  # all sources: it may have moved to another
        raise failure or SourceChanged(tr("This message is no longer in its source."))


def read_unlisted(library: Library, paths: Sequence[Path], task: Task) -> Generator[tuple[str, Raw], None, None]:
    """Yield every message at these paths with its file's path, without adding them.

    Raises if mail cannot be read. A file in a format that nbmail does not read raises only if no mail is found.
    """
    count = 0
    with library.scratch_folder() as cache, WorkerPool(task, CONVERSION_TIMEOUT) as pool:
        for path in dict.fromkeys(map(as_source, paths)):
            walk, before = Walk(cache, task.check, library.owns, pool.convert), count
            for file in discover.mail_files(path, walk):
                for found in file.messages():
                    count += 1
                    if count % 100 == 0:
                        done = min(found.location.offset, file.size)
                        task.report(reading_sentence(path.name, count), done, file.size * bool(done))
                    yield file.path, Raw.at(found.location, found.raw)
            for entry in walk.findings.omissions.values():
                if count == before or entry.cause in _UNREAD_MAIL:
                    raise Omission(*entry)
