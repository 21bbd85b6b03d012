"""Download the mail that a mirror lists and does not hold yet, newest first."""

import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator

from nbmail.errors import NbmailError
from nbmail.imap.account import Account
from nbmail.imap.failures import AccountFailure, Refused
from nbmail.imap.fetching import Withheld
from nbmail.imap.server import Server
from nbmail.library.accounts.allowance import DailyAllowance
from nbmail.library.task import Task
from nbmail.store import packs
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy, Stored, WithheldCopy
from nbmail.wording import file_size, sentences, tr

_log = logging.getLogger(__name__)
_PACK_BYTES, _PACK_MESSAGES = 8 << 20, 1000
"""The limits of a pack. A crash loses at most one pack, and removing a message rewrites one."""
_FIRST_PACK_MESSAGES = 100
_ROOM_FOR_THE_INDEX, _SPARE_BYTES = 1.7, 100 << 20
_REST_SECONDS = 1800
"""How long a connection that stays open waits before it asks for a withheld message again."""

Copies = list[MirroredCopy]
"""The copies that share one download. There are several only on Gmail, one for each label."""


def is_due(withheld: WithheldCopy, server: Server) -> bool:
    return server.is_fresh or not 0 <= time.time() - withheld.asked_at < _REST_SECONDS


def download(mirror: Mirror, server: Server, task: Task, on_pack: Callable[[], object]) -> list[str]:
    """Download what the server gives, and return a sentence for each reason why a folder's mail must wait."""
    wanted, size = _count_and_size(_wanted(mirror, server))
    if not wanted:
        return []
    _check_room(mirror, server.account, size)
    allowance = DailyAllowance(mirror) if server.has_labels else None
    allowed = _count_and_size(_allowed(mirror, server))[0] if allowance else wanted
    _log.info("%s: messages to download: %d of %d", server.account.name, allowed, wanted)
    problems, done = dict[str, str](), 0
    for batch in _batches(_allowed(mirror, server)):
        task.report(tr("Downloading {name}", name=server.account.name), done, allowed)
        if batch_left := [copies for copies in batch if copies[0].folder not in problems]:
            problems |= _download_pack(mirror, server, batch_left, allowance)
        done += len(batch)
        on_pack()
    return [*problems.values(), *([allowance.sentence()] if allowance and allowed < wanted else [])]


def _count_and_size(messages: Iterable[Copies]) -> tuple[int, int]:
    count = size = 0
    for copies in messages:
        count, size = count + 1, size + copies[0].size
    return count, size


def _wanted(mirror: Mirror, server: Server) -> Iterator[Copies]:
    """Yield the messages to download. Those that were withheld before come last, so that they hold up no others."""
    withheld, asked_before = {one[:2]: one for one in mirror.withheld()}, []
    for copies in mirror.not_downloaded():
        if due := [copy for copy in copies if copy[:2] not in withheld or is_due(withheld[copy[:2]], server)]:
            if due[0][:2] in withheld:
                asked_before.append(due)
            else:
                yield due
    yield from sorted(asked_before, key=lambda copies: withheld[copies[0][:2]].asked_at)


def _allowed(mirror: Mirror, server: Server) -> Iterator[Copies]:
    wanted = _wanted(mirror, server)
    return _within(DailyAllowance(mirror), wanted) if server.has_labels else wanted


def _within(allowance: DailyAllowance, messages: Iterable[Copies]) -> Iterator[Copies]:
    planned = 0
    for copies in messages:
        if allowance.covers(copies[0], planned):
            planned += copies[0].size
            yield copies


def _download_pack(
    mirror: Mirror, server: Server, batch: list[Copies], allowance: DailyAllowance | None
) -> dict[str, str]:
    """Download messages into a new pack, and return a sentence for each folder that gives nothing more."""
    folders, problems, failure = mirror.folders(), {}, None
    downloaded, withheld = list[tuple[Copies, Stored]](), list[WithheldCopy]()
    with packs.new_pack(mirror) as pack:
        for name in dict.fromkeys(copies[0].folder for copies in batch):
            by_uid = {copies[0].uid: copies for copies in batch if copies[0].folder == name}
            try:
                server.open(name, folders[name].validity)
                for uid, result in _fetch_into(pack, server, [copies[0] for copies in by_uid.values()]):
                    if isinstance(result, Withheld):
                        withheld += [
                            WithheldCopy(*one[:2], one.date, result.reason, time.time()) for one in by_uid[uid]
                        ]
                    else:
                        downloaded.append((by_uid[uid], result))
            except Refused as error:
                lead = tr("Some mail in {name} cannot be downloaded.", name=folders[name].shown)
                problems[name] = sentences(lead, str(error))
            except AccountFailure as error:  # it is raised below, once what has come is safe
                failure = error
                break
    with mirror.writing():
        mirror.add_messages(downloaded)
        mirror.add_withheld(withheld)
        if allowance:
            allowance.spend(sum(stored.length for _, stored in downloaded))
    if failure:
        raise failure
    return problems


def _fetch_into(pack: packs.PackWriter, server: Server, copies: Copies) -> Iterator[tuple[int, Stored | Withheld]]:
    """Download messages of the open folder. One that has left it meanwhile is left out."""
    missing = {copy.uid: copy for copy in copies}
    if len(copies) == 1 and copies[0].size > _PACK_BYTES:
        if result := _in_pieces(pack, server, copies[0]):
            yield missing.popitem()[0], result
    else:
        for uid, body in server.bodies(list(missing)):
            if body or not missing[uid].size:
                yield missing.pop(uid).uid, body if isinstance(body, Withheld) else pack.add([body])
    # Some servers send nothing for a message that they cannot read. They do send its flags, unlike for removed mail.
    yield from ((uid, Withheld("")) for uid in server.flags(list(missing)))


def _in_pieces(pack: packs.PackWriter, server: Server, copy: MirroredCopy) -> Stored | Withheld | None:
    """Download a large message, or return None if it stops short. Its stated size may be only an estimate."""
    refusals: list[Withheld] = []

    def pieces() -> Iterator[bytes]:
        start = 0
        while piece := server.piece(copy.uid, start, _PACK_BYTES):
            if isinstance(piece, Withheld):
                refusals.append(piece)
                return
            yield piece
            start += len(piece)

    stored = pack.add(pieces())
    # A message below its stated size is complete only if its last piece was short and it is still on the server.
    is_short = stored.length < copy.size and (stored.length % _PACK_BYTES == 0 or not server.flags([copy.uid]))
    if refusals:
        return refusals[0]
    return None if is_short else stored


def _batches(messages: Iterable[Copies]) -> Iterator[list[Copies]]:
    """Group the messages into packs. The first is small, so that the newest mail shows at once."""
    batch, size, most = list[Copies](), 0, _FIRST_PACK_MESSAGES
    for copies in messages:
        if batch and (size + copies[0].size > _PACK_BYTES or len(batch) == most):
            yield batch
            batch, size, most = [], 0, _PACK_MESSAGES
        batch.append(copies)
        size += copies[0].size
    if batch:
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
