"""Bring a mirror up to date. Nothing here changes the server."""

import logging
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence

from nbmail.errors import NbmailError
from nbmail.imap.account import Account
from nbmail.imap.connection import Refused
from nbmail.imap.folders import INBOX, SPAM_FOLDER, Folder
from nbmail.imap.server import Server
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.sources.found import held_bytes
from nbmail.store import packs
from nbmail.store.mirror import Mirror, MirroredCopy, MirroredFolder, MovedCopy, Stored
from nbmail.wording import file_size, sentences, tr

_log = logging.getLogger(__name__)
_PACK_BYTES, _PACK_MESSAGES = 8 << 20, 1000
"""The limits of a pack. A cut connection loses at most one pack, and removing a message rewrites one."""
_FIRST_PACK_MESSAGES = 100
_ROOM_FOR_THE_INDEX, _SPARE_BYTES = 1.7, 100 << 20


def is_mirrored(account: Account, folder: Folder, has_labels: bool) -> bool:
    """Tell whether a folder is mirrored. One that only shows other folders' mail is not, unless the user chose it."""
    if account.is_filing and (folder.name == INBOX or folder.is_for_filed_spam):
        return True
    return account.folders.get(folder.name, not folder.is_view and (has_labels or not folder.holds_all))


def update(
    mirror: Mirror, server: Server, task: Task, on_pack: Callable[[], object], moved: Sequence[MovedCopy] = ()
) -> list[str]:
    """Record what has changed on the server, and download the new mail apart from what was just `moved`.

    Return a sentence for each folder in which the server refused something.
    """
    packs.drop_lost(mirror)
    wanted = [folder for folder in server.folders() if is_mirrored(server.account, folder, server.has_labels)]
    known, problems = mirror.folders(), []
    for name in known.keys() - {folder.name for folder in wanted}:
        mirror.drop_folder(name)
    for folder in sorted(wanted, key=lambda folder: folder.name not in known):
        task.report(tr("Looking at {name}", name=folder.shown))
        described = MirroredFolder(folder.name, folder.shown, folder.flags.value, folder.holds_all)
        is_new = folder.name not in known and folder.name not in server.account.folders
        is_just_made = is_new and _has_same_spam_folder(mirror, known)
        try:
            _update_folder(mirror, server, described, known.get(folder.name), is_just_made, task)
        except Refused as error:
            problems.append(sentences(tr("The folder {name} cannot be read.", name=folder.shown), str(error)))
            mirror.put_folder(known.get(folder.name, described)._replace(problem=str(error)))
    if not mirror.meta("is_listed"):
        mirror.set_meta(is_listed=True, is_indexed=False)
    mirror.reuse_downloads(moved)
    return problems + _download(mirror, server, task, on_pack)


def message_of(mirror: Mirror, copy: MirroredCopy) -> Message:
    """Read and parse a downloaded message. As in any source, only the start of an oversized one is read."""
    assert copy.stored
    data = held_bytes(packs.checked_blocks_of(mirror, copy.stored), copy.stored.length)
    return Raw(data, copy.stored.length, copy.stored.checksum, b"").message()


def with_ids(mirror: Mirror, copies: Sequence[MirroredCopy], task: Task) -> list[tuple[bytes, MirroredCopy]]:
    """Pair the downloaded copies with their messages' ids."""
    pairs = []
    for copy in copies:
        if copy.stored:
            task.check()
            pairs.append((copy.id or message_of(mirror, copy).id, copy))
    mirror.set_ids((key, copy) for key, copy in pairs if not copy.id)
    return pairs


def _has_same_spam_folder(mirror: Mirror, known: Mapping[str, MirroredFolder]) -> bool:
    """Tell whether the spam folder is still the one in `known`. If not, a new folder may be the renamed old one."""
    return any(
        folder.shown == SPAM_FOLDER and not folder.problem and name in known and folder.validity == known[name].validity
        for name, folder in mirror.folders().items()
    )


def _update_folder(
    mirror: Mirror, server: Server, folder: MirroredFolder, last: MirroredFolder | None, is_just_made: bool, task: Task
) -> None:
    state = server.open(folder.name)
    folder = folder._replace(**state._asdict())
    if folder == last and state.modseq:
        return
    if last and last.validity != state.validity:
        mirror.drop_folder(folder.name)
        last = None
    held, uids = mirror.flags_in(folder.name), server.uids() if state.messages else []
    has_change_counter = bool(last and 0 < last.modseq <= state.modseq and uids)
    changed = server.uids(changed_after=last.modseq) if last and has_change_counter else uids
    flags = {
        uid: text for uid, text in server.flags([uid for uid in changed if uid in held]).items() if text != held[uid]
    }
    task.check()
    are_arrivals = last is not None or is_just_made
    new = [(*listed, are_arrivals) for listed in server.describe([uid for uid in uids if uid not in held])]
    gone = held.keys() - set(uids)
    if folder != last or gone or flags or new:
        counts = len(new), len(gone), len(flags)
        _log.debug("%s: %s has %d new, %d gone and %d with other flags", server.account.name, folder.shown, *counts)
        mirror.put_folder(folder, gone, flags, new)


def _download(mirror: Mirror, server: Server, task: Task, on_pack: Callable[[], object]) -> list[str]:
    by_message: dict[object, list[MirroredCopy]] = {}
    for copy in mirror.not_downloaded():
        by_message.setdefault(copy.key or copy[:2], []).append(copy)
    if not by_message:
        return []
    _log.info("%s: messages to download: %d", server.account.name, len(by_message))
    _check_room(mirror, server.account, sum(copies[0].size for copies in by_message.values()))
    folders, done, problems = mirror.folders(), 0, dict[str, str]()
    for batch in _batches(list(by_message.values())):
        task.report(tr("Downloading {name}", name=server.account.name), done, len(by_message))
        downloaded = []
        with packs.new_pack(mirror) as pack:
            for name in dict.fromkeys(copies[0].folder for copies in batch):
                wanted = {copies[0].uid: copies for copies in batch if copies[0].folder == name}
                try:
                    server.open(name, folders[name].validity)
                    for uid, stored in _fetch_into(pack, server, [copies[0] for copies in wanted.values()]):
                        downloaded.append((wanted[uid], stored))
                except Refused as error:
                    lead = tr("Some mail in {name} cannot be downloaded.", name=folders[name].shown)
                    problems[name] = sentences(lead, str(error))
        mirror.add_messages(downloaded)
        done += len(batch)
        on_pack()
    return list(problems.values())


def _fetch_into(pack: packs.PackWriter, server: Server, copies: list[MirroredCopy]) -> Iterator[tuple[int, Stored]]:
    """Download messages of the open folder. One that the server refuses does not hold up the others."""
    if len(copies) == 1 and copies[0].size > _PACK_BYTES:
        yield copies[0].uid, pack.add(_pieces(server, copies[0]))
        return
    try:
        bodies = server.bodies([copy.uid for copy in copies])
    except Refused:
        if len(copies) == 1:
            raise
        try:
            yield from _fetch_into(pack, server, copies[: len(copies) // 2])
        finally:
            yield from _fetch_into(pack, server, copies[len(copies) // 2 :])
    else:
        # Some servers answer with nothing for a message that they cannot read.
        given = {one.uid for one in copies if one.uid in bodies and (bodies[one.uid] or not one.size)}
        yield from ((one.uid, pack.add([bodies[one.uid]])) for one in copies if one.uid in given)
        if server.flags([one.uid for one in copies if one.uid not in given]):  # no flags come for removed mail
            raise _withheld()


def _pieces(server: Server, copy: MirroredCopy) -> Iterator[bytes]:
    """Download a large message in pieces. Its stated size is not trusted, since some servers only estimate it."""
    start = 0
    while piece := server.piece(copy.uid, start, _PACK_BYTES):
        yield piece
        start += len(piece)
    # A message below its stated size is complete only if its last piece was short and it is still on the server.
    if start < copy.size and (start % _PACK_BYTES == 0 or not server.flags([copy.uid])):
        raise _withheld()


def _withheld() -> Refused:
    return Refused(tr("The server lists it, but does not give it."))


def _batches(messages: list[list[MirroredCopy]]) -> Iterator[list[list[MirroredCopy]]]:
    """Group the messages into packs. The first is small, so that the newest mail shows at once."""
    batch, size, most = list[list[MirroredCopy]](), 0, _FIRST_PACK_MESSAGES
    for copies in messages:
        if batch and (size + copies[0].size > _PACK_BYTES or len(batch) == most):
            yield batch
            batch, size, most = [], 0, _PACK_MESSAGES
        batch.append(copies)
        size += copies[0].size
    yield batch


def _check_room(mirror: Mirror, account: Account, size: int) -> None:
    needed, free = int(size * _ROOM_FOR_THE_INDEX) + _SPARE_BYTES, shutil.disk_usage(mirror.packs).free
    if needed > free:
        raise NbmailError(
            tr(
                "The mail of {name} needs {needed} in the data directory, and {free} is free; choose fewer folders.",
                name=account.name,
                needed=file_size(needed),
                free=file_size(free),
            )
        )
