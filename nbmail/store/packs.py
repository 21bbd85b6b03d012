"""Write and read a mirror's packs, which are the files that hold its downloaded messages."""

import contextlib
import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

from nbmail.errors import NbmailError, failing_as
from nbmail.private_files import private_opener
from nbmail.store import pack_records
from nbmail.store.home import RANDOM_NAME
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import Stored
from nbmail.wording import tr

_log = logging.getLogger(__name__)
_BLOCK = 1 << 22
_SMALL_BYTES, _SMALL_MESSAGES = 2 << 20, 250
"""Packs below both limits are merged until they reach one. A larger pack would make each deletion cost more."""
_MANY_SMALL_PACKS = 20


class PackWriter:
    def __init__(self, name: str, file: BinaryIO) -> None:
        self._name, self._file, self._end = name, file, 0

    def add(self, pieces: Iterable[bytes]) -> Stored:
        start, digest = self._end, hashlib.sha256()
        for piece in pieces:
            self._end += self._file.write(piece)
            digest.update(piece)
        return Stored(self._name, start, self._end - start, digest.digest()[:16])


@contextlib.contextmanager
def new_pack(mirror: Mirror) -> Iterator[PackWriter]:
    """Write a pack, which is safely on disk when the block ends. If it is never recorded, `tidy` removes it."""
    name = os.urandom(8).hex()
    pack_records.note_changed(mirror, [name])
    with failing_as("write in", mirror.packs), open(mirror.packs / name, "xb", _BLOCK, opener=private_opener) as file:
        yield PackWriter(name, file)
        file.flush()
        os.fsync(file.fileno())


def _blocks_of(mirror: Mirror, stored: Stored) -> Iterator[bytes]:
    with failing_as("read", mirror.packs), open(mirror.packs / stored.pack, "rb") as file:
        file.seek(stored.offset)
        for start in range(0, stored.length, _BLOCK):
            yield file.read(min(_BLOCK, stored.length - start))


def start_of(mirror: Mirror, stored: Stored, most: int) -> bytes:
    return b"".join(_blocks_of(mirror, stored._replace(length=min(stored.length, most))))


def checked_blocks_of(mirror: Mirror, stored: Stored) -> Iterator[bytes]:
    """Yield a message's blocks. If they are damaged, mark their pack to be downloaded again, and raise."""
    digest = hashlib.sha256()
    for block in _blocks_of(mirror, stored):
        digest.update(block)
        yield block
    if not digest.digest().startswith(stored.checksum):
        pack_records.replace(mirror, stored.pack, {})
        raise NbmailError(tr("Some mail of {name} was damaged here; sync again to download it.", name=mirror.root.name))


def check_files(mirror: Mirror) -> None:
    """Forget the packs that are missing or cut short, so that they are downloaded again. Leave strays to `tidy`."""
    with failing_as("read", mirror.packs):
        sizes = {entry.name: entry.stat().st_size for entry in os.scandir(mirror.packs)}
    for pack, size in pack_records.sizes(mirror).items():
        if sizes.pop(pack, -1) < size:
            _log.warning("%s: pack %s is missing or cut short, so its mail is downloaded again", mirror.root.name, pack)
            pack_records.replace(mirror, pack, {})
    pack_records.note_changed(mirror, filter(RANDOM_NAME.fullmatch, sizes))


def tidy(mirror: Mirror) -> None:
    """Erase the mail that has left the server, by writing the rest of its packs again."""
    for pack in filter(partial(pack_records.has_removed_mail, mirror), pack_records.changed(mirror)):
        _rewrite(mirror, [pack])
    mirror.forget_old_departures()
    _remove_unused(mirror)


def merge_small(mirror: Mirror, check: Callable[[], object]) -> None:
    """Merge the small packs, if there are many. `check` may raise, to stop between two merges."""
    small = pack_records.small(mirror, _SMALL_BYTES, _SMALL_MESSAGES)
    if len(small) < _MANY_SMALL_PACKS:
        return
    group, size, messages = list[str](), 0, 0
    for pack, its_size, its_messages in small:
        group, size, messages = [*group, pack], size + its_size, messages + its_messages
        if size >= _SMALL_BYTES or messages >= _SMALL_MESSAGES or pack == small[-1][0]:
            check()
            _rewrite(mirror, group)
            group, size, messages = [], 0, 0
    _remove_unused(mirror)


def _rewrite(mirror: Mirror, packs: list[str]) -> None:
    """Move the mail of these packs that is still on the server into one new pack."""
    copies = [copy for pack in packs for copy in mirror.copies_in_pack(pack)]
    wanted = {copy.message: copy.stored for copy in copies if copy.message and copy.stored}
    with new_pack(mirror) as writer:
        kept = {number: writer.add(_blocks_of(mirror, stored)) for number, stored in wanted.items()}
    intact = {number: new for number, new in kept.items() if new.checksum == wanted[number].checksum}
    for pack in {wanted[number].pack for number in kept.keys() - intact.keys()}:
        _log.warning("%s: pack %s has damaged mail, which is downloaded again", mirror.root.name, pack)
    with mirror.writing():
        for pack in packs:
            own = {number: new for number, new in intact.items() if wanted[number].pack == pack}
            pack_records.replace(mirror, pack, own)


def _remove_unused(mirror: Mirror) -> None:
    for pack in pack_records.changed(mirror):
        if not pack_records.is_used(mirror, pack):
            try:
                (mirror.packs / pack).unlink(missing_ok=True)
            except OSError as error:  # Windows refuses while a reader has it open
                _log.info("%s: an unused pack stays until the next sync: %s", mirror.root.name, error)


def is_tidy(mirror: Mirror, pack: str) -> bool:
    """Tell whether `tidy` has nothing left to do for a pack."""
    if pack_records.is_used(mirror, pack):
        return not pack_records.has_removed_mail(mirror, pack)
    return not (mirror.packs / pack).exists()
