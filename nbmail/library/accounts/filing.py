"""Decide which of the inbox's mail is filed, and where."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from nbmail.engine.verdicts import Reason
from nbmail.imap.account import Account
from nbmail.imap.folders import INBOX, SPAM_FOLDER, Folder
from nbmail.imap.server import FILED, Server
from nbmail.library.accounts import moving
from nbmail.library.accounts.mirroring import is_mirrored, message_of
from nbmail.library.accounts.moving import MoveOutcome, PlannedMove
from nbmail.library.definitions import folded, load_definitions
from nbmail.library.ingest.worker_pool import batched
from nbmail.library.judging.arriving import NotReady, judge_messages
from nbmail.library.library import Library
from nbmail.library.model import category_model, training
from nbmail.library.task import Task
from nbmail.mail.flags import Flag
from nbmail.sources.folders.names import Role
from nbmail.sources.folders.roles import own_folder, role_of_copy
from nbmail.store.mirror import Mirror, MirroredCopy
from nbmail.store.moves import Purpose
from nbmail.wording import tr

_CLOCK_SLACK = 86400
"""The server's clock and this computer's may differ."""


class _Place(NamedTuple):
    """How far filing has come in the inbox."""

    validity: int = 0
    next_uid: int = 0
    since: int = 0
    """No later delivery has an earlier date."""
    waiting: Sequence[int] = ()
    """New mail below `next_uid` that is still to be downloaded, judged or moved."""
    first_uids: Mapping[str, int] = MappingProxyType({})
    """Where the inbox ended when a second switch was put on, by its purpose."""


def _place_in(mirror: Mirror) -> _Place:
    return _Place(*json.loads(mirror.meta("filing_from", "[]")))


def _store(mirror: Mirror, place: _Place) -> None:
    mirror.set_meta(filing_from=json.dumps(place._replace(first_uids=dict(place.first_uids))))


def start_from_now(mirror: Mirror, server: Server, earlier: Account | None = None) -> None:
    """Note where the inbox ends now, so that only later mail is new to the switches that `earlier` had off."""
    state, place = server.open(INBOX), _place_in(mirror)
    if earlier and earlier.is_filing and place.validity == state.validity:
        added = Purpose.CATEGORY if earlier.files_spam else Purpose.SPAM
        _store(mirror, place._replace(first_uids={**place.first_uids, added: state.next_uid}))
    else:
        _store(mirror, _Place(state.validity, state.next_uid, int(time.time())))


def forget_place(mirror: Mirror) -> None:
    """Make all mail so far older mail, however filing comes to be on again."""
    if _place_in(mirror).validity:
        _store(mirror, _Place())


def has_new_mail(mirror: Mirror) -> bool:
    place = _place_in(mirror)
    return bool(place.waiting or mirror.copies_in(INBOX, place.next_uid))


def file_new_mail(library: Library, mirror: Mirror, server: Server, task: Task) -> MoveOutcome:
    """File what has been delivered to the inbox since the last time."""
    inbox = mirror.folders().get(INBOX)
    if not inbox or inbox.problem:
        return MoveOutcome([], [], [])
    if _place_in(mirror).validity != inbox.validity:  # after a renumbering, nothing tells new mail from old
        start_from_now(mirror, server)
    place = _take_in_new_mail(mirror)
    if not (waiting := set(place.waiting)):
        return MoveOutcome([], [], [])
    copies = [copy for copy in mirror.copies_in(INBOX, min(waiting)) if copy.uid in waiting]
    wishes = wishes_for(library, mirror, server, [copy for copy in copies if not mirror.was_elsewhere(copy)], task)
    wishes = [wish for wish in wishes if wish.copy.uid >= place.first_uids.get(wish.purpose, 0)]
    outcome = moving.move(library, mirror, server, wishes, task)
    left = [copy.uid for copy in copies if not copy.stored] + [wish.copy.uid for wish in outcome.refused]
    _store(mirror, place._replace(waiting=left))
    return outcome


def _take_in_new_mail(mirror: Mirror) -> _Place:
    """Add the new deliveries to the waiting mail.

    What the user has moved into the inbox is new there too, but may have an old date or nbmail's keyword.
    """
    place = _place_in(mirror)
    if copies := mirror.copies_in(INBOX, place.next_uid):
        new = [one for one in copies if one.date >= place.since - _CLOCK_SLACK and FILED not in one.flags.split()]
        place = place._replace(
            next_uid=copies[-1].uid + 1,
            since=max(place.since, min(int(time.time()), max(copy.date for copy in copies))),
            waiting=[*place.waiting, *(copy.uid for copy in new)],
        )
        _store(mirror, place)
    return place


def wishes_for(
    library: Library, mirror: Mirror, server: Server, copies: Sequence[MirroredCopy], task: Task
) -> list[PlannedMove]:
    """Judge mail of the inbox, and say what the account's switches would move. Nothing moves a second time."""
    account, wishes = server.account, []
    free = [copy for copy in copies if copy.stored and not moving.is_protected(copy.flags)]
    if not free:
        return []
    settled = library.moves.latest(account.name).keys() | {move.id for move in library.moves.unfinished(account.name)}
    guesser = category_model.train(library, load_definitions(library), task) if account.files_categories else None
    targets = _Targets(server)
    for done, some in _in_batches(free):
        task.report(tr("Judging the mail of {name}", name=account.name), done, len(free))
        training.update(library, task)  # it waits for a model that another program is rebuilding
        judged = judge_messages(library, [message_of(mirror, copy) for copy in some], guesser=guesser)
        for row, (copy, message, judgement) in enumerate(zip(some, judged.messages, judged.judgements(), strict=True)):
            if judgement.reason is Reason.NOT_READY:
                raise NotReady  # the mail stays waiting
            if message.id in settled:
                continue
            if judgement.verdict == "spam" and account.files_spam:
                why = judgement.reason.code, judgement.score_for_clients
                wishes.append(PlannedMove(message.id, copy, targets.for_spam, Purpose.SPAM, *why))
            elif judgement.verdict == "ham" and account.files_categories:
                category = judged.category(row)
                if category and (target := targets.for_category(category.name)):
                    wishes.append(PlannedMove(message.id, copy, target, Purpose.CATEGORY, category.name))
    return wishes


def _in_batches(copies: list[MirroredCopy]) -> Iterator[tuple[int, list[MirroredCopy]]]:
    done = 0
    for some in batched(copies, lambda copy: copy.size):
        yield done, some
        done += len(some)


class _Targets:
    """Finds the server's folder for spam, or for a category."""

    def __init__(self, server: Server) -> None:
        self._server, self._folders = server, server.folders()
        own = (folder.name for folder in self._folders if folder.is_for_filed_spam)
        self.for_spam = next(own, server.naming.name_for(SPAM_FOLDER))

    def for_category(self, title: str) -> str | None:
        """Take the user's folder of that name, or name a new one. A folder that is not mirrored gets nothing.

        A category called Trash or the like gets a folder of its own, since providers empty theirs.
        """
        server, wanted = self._server, f"/{folded(title)}"
        namesakes = [folder for folder in self._folders if f"/{folded(folder.shown)}".endswith(wanted)]
        usable = [folder for folder in namesakes if _is_the_users_own(folder) and not server.is_shared(folder.name)]
        if usable:
            folder = min(usable, key=lambda folder: len(folder.shown))
        else:
            is_plain = not namesakes and own_folder((title,), Flag.NONE) and folded(title) != SPAM_FOLDER
            name = server.naming.name_for(title if is_plain else f"nbmail - {title}")
            folder = next((folder for folder in self._folders if folder.name == name), Folder(name, title))
        return folder.name if _is_wanted(server.account, folder, server.has_labels) else None


def _is_the_users_own(folder: Folder) -> bool:
    """Tell whether a folder is safe to file in. One inside Trash or Junk is not, since it is emptied with them."""
    levels = folder.shown.split("/")
    if SPAM_FOLDER in levels or any(role_of_copy((level,), Flag.NONE) in (Role.JUNK, Role.TRASH) for level in levels):
        return False
    is_special = folder.holds_all or folder.is_view or folder.flags
    return not is_special and own_folder((folder.shown,), Flag.NONE) is not None


def _is_wanted(account: Account, folder: Folder, has_labels: bool) -> bool:
    return folder.name != INBOX and not folder.flags and is_mirrored(account, folder._replace(shown=""), has_labels)
