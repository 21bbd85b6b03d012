"""Read an account's mirror as a source."""

import contextlib
import functools
import itertools
import json
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from nbmail.mail.flags import Flag, combined
from nbmail.sources.folders import client_flags, takeout
from nbmail.sources.found import Found, MailFile, locate, reader_of
from nbmail.sources.ledger import Cause, Findings, LedgerEntry, LeftOut, Omission, reading
from nbmail.sources.walking.walk import Walk
from nbmail.store import pack_records
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy, MirroredFolder

_FLAGS = {
    "\\seen": Flag.SEEN,
    "\\answered": Flag.ANSWERED,
    "\\flagged": Flag.STARRED,
    "\\draft": Flag.DRAFT,
    "$forwarded": Flag.FORWARDED,
}


def mail_files(source: Path, walk: Walk, only: Sequence[str] | None = None) -> Iterator[MailFile]:
    """Yield the mirror's packs, newest first, or `only` those at these paths.

    A folder that is not fully downloaded counts as an omission, so that exports warn of it.
    """
    with contextlib.closing(Mirror(source)) as mirror:
        walk.watch.add(mirror.packs)
        if not mirror.path.exists() or not mirror.meta("is_listed"):
            walk.findings.omit(LedgerEntry(str(source), Cause.NOT_SYNCED, source.name))
            return
        with mirror.reading():
            folders, packs = mirror.folders(), pack_records.states(mirror, only and [Path(path).name for path in only])
            for entry in _omissions(mirror, folders):
                walk.findings.omit(entry)
        for name in json.loads(mirror.meta("folders_without_mail", "[]")):
            walk.pass_over(source / "folders" / name, Cause.OUTLOOKS_ITEMS)
        for pack, size, newest_date, description in packs:
            path = str(mirror.packs / pack)
            stamp = f"{size} {len(description)} {zlib.crc32(description.encode())}"
            messages = partial(_messages, mirror, pack, folders, walk.findings)
            yield MailFile(path, path, size, stamp, messages, position=-newest_date)


def _omissions(mirror: Mirror, folders: Mapping[str, MirroredFolder]) -> Iterator[LedgerEntry]:
    """Name the mail that the server has and the mirror lacks. A single message is named by its UID and its date."""
    paths, waiting = (
        {name: mirror.root / "folders" / one.shown for name, one in folders.items()},
        mirror.counts_not_downloaded(),
    )
    for name, folder in folders.items():
        if folder.problem or name in waiting:
            yield LedgerEntry(str(paths[name]), Cause.NOT_SYNCED, f"{mirror.root.name}/{folder.shown}")
        elif count := mirror.count_unlisted(name):
            yield LedgerEntry(str(paths[name]), Cause.UNLISTED, str(count))
    for one in mirror.withheld():
        title = (
            f"UID {one.uid}, {time.strftime('%Y-%m-%d', time.localtime(one.date))}"
            if one.date > 0
            else f"UID {one.uid}"
        )
        yield LedgerEntry(str(paths[one.folder] / title), Cause.WITHHELD, one.reason)


def _messages(mirror: Mirror, pack: str, folders: Mapping[str, MirroredFolder], findings: Findings) -> Iterator[Found]:
    path = mirror.packs / pack
    with reading(path), open(path, "rb", buffering=0) as file:
        for stored, group in itertools.groupby(mirror.copies_in_pack(pack), lambda copy: copy.stored):
            assert stored
            copies = [copy for copy in group if not copy.is_deleted and copy.folder in folders]
            if not copies:
                findings.left_out[LeftOut.DELETED] += 1
                continue
            location, raw = locate(str(path), reader_of(file.fileno()), stored.offset, stored.offset + stored.length)
            if location.checksum != stored.checksum:
                pack_records.replace(mirror, pack, {})
                raise Omission(path, Cause.NOT_SYNCED, mirror.root.name)
            yield Found(location, raw, *_placement(copies, folders))


def _placement(copies: list[MirroredCopy], folders: Mapping[str, MirroredFolder]) -> tuple[tuple[str, ...], Flag]:
    """Return a message's folders and flags. It has several folders only where they are labels, as in Gmail."""
    places = [folders[copy.folder] for copy in copies]
    flags = combined(_flags(copy.flags, place.flags) for copy, place in zip(copies, places, strict=True))
    if copies[0].key is None:
        return (places[0].shown,), flags
    labels = tuple(place.shown for place in places if not place.holds_all)
    return takeout.folders_and_flags(labels, places[0].shown)[0], flags | Flag.FOLDERS_ARE_LABELS


@functools.lru_cache(maxsize=1024)
def _flags(text: str, of_folder: int) -> Flag:
    names = text.split()
    own = combined(_FLAGS[name] for name in names if name in _FLAGS)
    return own | client_flags.of_keywords(name.encode() for name in names) | Flag(of_folder)
