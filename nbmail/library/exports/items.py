"""Describe the copies of an export for its format, and read their bytes when the format asks for them."""

import contextlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

from nbmail.engine.arrays import Ints
from nbmail.export.item import Item
from nbmail.library.browse import listing
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.exports.places import ExportPlace
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.headers import without_queue_headers
from nbmail.sources.found import BLOCK, Location, Storage, checksum_of, read_blocks, unquote
from nbmail.wording import tr

_ITEMS_PER_REPORT = 50
_READ_AHEAD_BYTES = 64 << 10


@contextlib.contextmanager
def items_of(
    library: Library, snapshot: Snapshot, copies: Ints, places: Iterable[ExportPlace], task: Task
) -> Iterator[Iterator[Item]]:
    """Give an item for each copy, with the folder and flags of its place. Their bytes can be read during the block."""
    fetcher, reader = MessageFetcher(library, task), CopyReader()

    def blocks(number: int, location: tuple[Any, ...] | None) -> Iterable[bytes]:
        wanted = Location._make(location) if location else None
        return without_queue_headers(fetcher.find(number, reader.verified_blocks, wanted))

    def items() -> Iterator[Item]:
        locations = library.index.copy_locations(snapshot.catalog.copies[copies])
        listed = zip(listing.listed_copies(library, snapshot, copies), locations, places, strict=True)
        for done, ((brief, score, situation, file), location, (folder, flags)) in enumerate(listed):
            if done % _ITEMS_PER_REPORT == 0:
                reader.close()  # so that a source that was replaced or removed is noticed
                task.report(tr("Exporting"), done, len(copies))
            yield Item(
                partial(blocks, brief.number, location),
                brief.id.hex(),
                brief.subject,
                brief.sender,
                brief.date,
                folder,
                flags,
                situation.verdict,
                score,
                situation.label,
                situation.rule or situation.reason.code,
                brief.header_id,
                brief.recipients,
                file,
                situation.category,
                situation.is_category_own,
                brief.size,
                bool(brief.has_attachment),
                bool(brief.fault),
            )

    with contextlib.closing(reader):
        yield items()


class CopyReader:
    """Reads one copy after another. It keeps the last file open, since the next copy mostly lies in it too."""

    def __init__(self) -> None:
        self._path = ""
        self._file: IO[bytes] | None = None

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._path, self._file = "", None

    def verified_blocks(self, location: Location) -> Iterable[bytes]:
        """Return a copy's blocks after checking them all, so that another one can be tried before any is written."""
        path, offset, length, form, checksum, recipe = location
        if length <= BLOCK and form != Storage.COMPRESSED and not recipe:
            try:
                stored = self._read(path, offset, length)
            except OSError:  # `read_blocks` meets this too, and says what it means
                stored = None
            if stored is not None and checksum_of(stored) == checksum:
                return [unquote(stored) if form == Storage.QUOTED else stored]
        self.close()  # a file that has changed may have to be removed, which Windows refuses while it is open
        if length <= 32 * BLOCK:
            return list(read_blocks(location))
        for _ in read_blocks(location):
            pass
        return read_blocks(location)

    def _read(self, path: str, offset: int, length: int) -> bytes:
        if path != self._path or not self._file:
            self.close()
            self._path, self._file = path, open(path, "rb", _READ_AHEAD_BYTES)  # noqa: SIM115
        self._file.seek(offset)
        return self._file.read(length)
