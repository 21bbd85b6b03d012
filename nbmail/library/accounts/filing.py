"""Decide which of the inbox's mail is filed, and where."""

import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from nbmail.engine.verdicts import Judgement, Reason
from nbmail.imap.account import Account
from nbmail.imap.failures import Refused
from nbmail.imap.folders import INBOX, SPAM_FOLDER, Folder
from nbmail.imap.server import Server
from nbmail.library.accounts import corrections, keywords, memory, mirroring, moving
from nbmail.library.accounts.folder_uses import is_mirrored, is_the_users_own
from nbmail.library.accounts.message_log import MessageLog
from nbmail.library.accounts.mirrored_messages import message_of
from nbmail.library.accounts.moving import MoveOutcome, PlannedMove
from nbmail.library.definitions import Category, folded
from nbmail.library.ingest.worker_pool import batched
from nbmail.library.judging.arriving import NotReady, judge_messages
from nbmail.library.library import Library
from nbmail.library.model import stored_categories, training
from nbmail.library.task import Task
from nbmail.mail.flags import Flag
from nbmail.sources.folders.roles import own_folder
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy
from nbmail.store.moves import Purpose
from nbmail.wording import sentences, tr

_log = logging.getLogger(__name__)
_CLOCK_SLACK = 86400
"""How many seconds the server's clock and this computer's may differ by."""
_MOVED_BEFORE = "nbmail has moved it before"


class _Position(NamedTuple):
    """How far filing has come in the inbox."""

    validity: int = 0
    next_uid: int = 0
    since: int = 0
    """A time before which no new delivery can be dated."""
    waiting: Sequence[int] = ()
    """The UIDs of new mail below `next_uid` that is still to be downloaded, judged or moved."""
    first_uids: Mapping[str, int] = MappingProxyType({})
    """For a switch that was put on after the other, the first UID that it applies to. The key is its purpose."""
    spam_next_uid: int | None = None
    """The spam folder's next UID, when filing last looked at the inbox."""


def _position_in(mirror: Mirror) -> _Position:
    return _Position(*json.loads(mirror.meta("filing_from", "[]")))


def _store(mirror: Mirror, position: _Position) -> None:
    mirror.set_meta(filing_from=json.dumps(position._replace(first_uids=dict(position.first_uids))))


def start_from_now(mirror: Mirror, server: Server, earlier: Account | None = None) -> None:
    """Record where the inbox ends now, so that the switches that `earlier` had off apply only to later mail."""
    state, position = server.open(INBOX), _position_in(mirror)
    if earlier and earlier.is_filing and position.validity == state.validity:
        added = Purpose.CATEGORY if earlier.files_spam else Purpose.SPAM
        _store(mirror, position._replace(first_uids={**position.first_uids, added: state.next_uid}))
    else:
        mirroring.forget_late_uids(mirror)
        _store(mirror, _Position(state.validity, state.next_uid, int(time.time()), spam_next_uid=_spam_end(mirror)))


def forget_position(mirror: Mirror) -> None:
    """Forget how far filing has come, so that the mail so far stays when filing is next switched on."""
    mirroring.forget_late_uids(mirror)
    if _position_in(mirror).validity:
        _store(mirror, _Position())


def spam_folder_of(server: Server) -> str:
    """Return the server's name for the spam folder, which may not exist yet."""
    return _Targets(server).for_spam


def make_spam_folder(server: Server) -> bool:
    """Make sure that the spam folder exists, and that clients show it. Tell whether it had to be made."""
    if existing := next((folder for folder in server.folders() if folder.is_for_filed_spam), None):
        server.subscribe(existing.name)
        return False
    try:
        server.create(server.naming.name_for(SPAM_FOLDER))
    except Refused as error:
        raise Refused(sentences(tr("The folder “nbmail spam” could not be made."), str(error))) from error
    return True


def note_spam_folder(mirror: Mirror, is_new: bool) -> None:
    """Record that the user has been given the spam folder. If they remove it, it comes back only with more spam."""
    mirror.set_meta(was_given_spam_folder=True)
    if is_new:
        corrections.note_empty_spam_folder(mirror)


def was_given_spam_folder(mirror: Mirror) -> bool:
    return bool(mirror.meta("was_given_spam_folder"))


def has_new_mail(mirror: Mirror) -> bool:
    position = _position_in(mirror)
    return bool(position.waiting or mirroring.late_uids(mirror) or mirror.copies_in(INBOX, position.next_uid))


def file_new_mail(library: Library, mirror: Mirror, server: Server, task: Task) -> MoveOutcome:
    """File the mail that has been delivered to the inbox since the last time."""
    inbox = mirror.folders().get(INBOX)
    if not inbox or inbox.problem:
        _log.info("%s: nothing is filed, because the inbox cannot be read", server.account.name)
        return MoveOutcome()
    if _position_in(mirror).validity != inbox.validity:
        _log.info("%s: all mail so far stays, because the inbox's UIDs are new to filing", server.account.name)
        start_from_now(mirror, server)
    log = MessageLog(mirror, task)
    position = _queue_new_deliveries(mirror, inbox.next_uid, log)
    if not (waiting := set(position.waiting)):
        return MoveOutcome()
    copies = [copy for copy in mirror.copies_in(INBOX, min(waiting)) if copy.uid in waiting]
    delivered = log.leave_out(copies, mirror.was_elsewhere, "it is or lately was in another folder")
    outcome = moving.move(library, mirror, server, plan_moves(library, mirror, server, delivered, task, position), task)
    left = [copy.uid for copy in copies if not copy.stored] + [plan.copy.uid for plan in outcome.refused]
    _store(mirror, position._replace(waiting=left))
    return outcome


def _queue_new_deliveries(mirror: Mirror, next_uid: int, log: MessageLog) -> _Position:
    """Add the inbox's new deliveries to the waiting mail. `next_uid` is the inbox's, which falls after a restore.

    Mail that the user has moved into the inbox is new there too. An old date or nbmail's keyword gives it away.
    """
    before = position = _position_in(mirror)
    late = set(mirroring.late_uids(mirror))
    copies = mirror.copies_in(INBOX, min(position.next_uid, next_uid, *late))
    next_uid = max(next_uid, copies[-1].uid + 1 if copies else 0)
    if copies := [copy for copy in copies if copy.uid >= position.next_uid or copy.uid in late]:
        oldest = position.since - _CLOCK_SLACK
        new = log.leave_out(copies, lambda copy: copy.date < oldest, "its date is too old for a delivery")
        new = log.leave_out(new, keywords.has_filed_keyword, _MOVED_BEFORE)
        doubtful = _uids_that_may_be_rescued(mirror, position, copies)
        new = log.leave_out(new, lambda copy: copy.uid in doubtful, "it may have been filed and rescued")
        position = position._replace(
            next_uid=max(position.next_uid, copies[-1].uid + 1),
            since=max(position.since, min(int(time.time()), max(copy.date for copy in copies))),
            waiting=[*position.waiting, *(copy.uid for copy in new)],
        )
    first_uids = {purpose: min(uid, next_uid) for purpose, uid in position.first_uids.items()}
    position = position._replace(
        next_uid=min(position.next_uid, next_uid), first_uids=first_uids, spam_next_uid=_spam_end(mirror)
    )
    if position != before:
        _store(mirror, position)
    mirroring.forget_late_uids(mirror)
    return position


def _uids_that_may_be_rescued(mirror: Mirror, position: _Position, new: Sequence[MirroredCopy]) -> set[int]:
    """Find the inbox's new mail that another computer may have filed, and the user rescued, since the last sync.

    Without keywords, the only trace is a UID that came and went unseen in the spam folder, and another in the inbox.
    """
    spam = corrections.spam_folder_in(mirror)
    if not spam or position.spam_next_uid is None or corrections.keeps_keywords(mirror):
        return set()
    given_out = range(position.spam_next_uid, spam.next_uid)
    if len(mirror.uids_in(spam.name, given_out)) == len(given_out):
        return set()
    uids = [copy.uid for copy in new if copy.uid >= position.next_uid]
    return {uid for without_gaps, uid in enumerate(uids, position.next_uid) if uid > without_gaps}


def _spam_end(mirror: Mirror) -> int:
    """Return the spam folder's next UID."""
    spam = corrections.spam_folder_in(mirror)
    return spam.next_uid if spam else 1


def plan_moves(
    library: Library,
    mirror: Mirror,
    server: Server,
    copies: Sequence[MirroredCopy],
    task: Task,
    position: _Position | None = None,
) -> list[PlannedMove]:
    """Judge mail in the inbox, and return the moves that the account's switches ask for.

    `position` is given for new mail. The verdicts on older mail would flood the log, so only `--verbose` shows them.
    """
    account, plans = server.account, []
    log = MessageLog(mirror, task, logging.INFO if position else logging.DEBUG)
    copies = log.leave_out(copies, lambda copy: not copy.stored, "it is not downloaded yet")
    copies = log.leave_out(copies, lambda copy: keywords.is_protected(copy.flags), "a flag protects it")
    if not position:  # new mail was checked as it came, and may have the keyword from a move that failed since
        copies = log.leave_out(copies, keywords.has_filed_keyword, _MOVED_BEFORE)
    if not copies:
        return []
    unfinished = {move.id for move in library.moves.unfinished(account.name)}
    _log.info("%s: messages to judge once the model is up to date: %d", account.name, len(copies))
    if account.files_categories and server.is_watched:
        memory.train_categories_apart(library, task)
    targets = _Targets(server)
    for key, copy, judgement, category in _judged(library, copies, log, account.files_categories):
        was_moved = key in unfinished or library.moves.last_of(account.name, [key])
        plan = _MOVED_BEFORE if was_moved else _plan_move(key, copy, judgement, category, targets)
        if isinstance(plan, PlannedMove) and position and copy.uid < position.first_uids.get(plan.purpose, 0):
            plan = f"it came before {plan.purpose} filing was switched on"
        if isinstance(plan, PlannedMove):
            plans.append(plan)
        log.write(copy, key, _describe(judgement, plan))
    return plans


def plan_filing_again(
    library: Library, mirror: Mirror, server: Server, copies: Sequence[MirroredCopy], task: Task
) -> Iterator[PlannedMove]:
    """Plan to file the mail whose rescue was undone, as far as it is still judged to be spam."""
    log, targets = MessageLog(mirror, task), _Targets(server)
    copies = log.leave_out(copies, lambda copy: keywords.is_protected(copy.flags), "a flag protects it")
    for key, copy, judgement, _ in _judged(library, copies, log, with_guesses=False):
        plan = _plan_move(key, copy, judgement, None, targets)
        log.write(copy, key, _describe(judgement, plan))
        if isinstance(plan, PlannedMove):
            yield plan


def _judged(
    library: Library, copies: Sequence[MirroredCopy], log: MessageLog, with_guesses: bool
) -> Iterator[tuple[bytes, MirroredCopy, Judgement, Category | None]]:
    """Yield each copy with its id, judgement and category. Raises if the model is not ready."""
    mirror, task, done = log.mirror, log.task, 0
    for batch in batched(copies, lambda copy: copy.size):
        task.report(tr("Judging the mail of {name}", name=mirror.root.name), done, len(copies))
        training.update(library, task)  # this waits if another program is rebuilding the model
        messages = [message_of(mirror, copy) for copy in batch]
        guesser = stored_categories.guesser_for(library, messages, task) if with_guesses else None
        judged = judge_messages(library, messages, guesser=guesser)
        pairs = [(message.id, copy) for message, copy in zip(judged.messages, batch, strict=True)]
        mirror.set_ids(pairs)
        for row, (key, copy) in enumerate(pairs):
            judgement = judged.judgement(row)
            if judgement.reason is Reason.NOT_READY:
                log.write(copy, key, "stays until the next sync, because the model is not ready")
                raise NotReady
            yield key, copy, judgement, judged.category(row)
        done += len(batch)


def _plan_move(
    key: bytes, copy: MirroredCopy, judgement: Judgement, category: Category | None, targets: "_Targets"
) -> PlannedMove | str:
    """Return the move for a judged message, or else the reason why it stays."""
    if judgement.verdict == "unsure":
        return "unsure mail is never filed"
    if judgement.verdict == "spam":
        if not targets.account.files_spam:
            return "filing spam is switched off"
        return PlannedMove(
            key, copy, targets.for_spam, Purpose.SPAM, judgement.reason.code, judgement.score_for_clients
        )
    if not targets.account.files_categories:
        return "filing by category is switched off"
    if not category:
        return "it has no category"
    if target := targets.for_category(category.name):
        return PlannedMove(key, copy, target, Purpose.CATEGORY, category.name)
    return "its category's folder is not mirrored, or takes no filed mail"


def _describe(judgement: Judgement, plan: PlannedMove | str) -> str:
    score = "none" if judgement.score is None else f"{judgement.score:.3f}"
    result = f"belongs in {plan.target}" if isinstance(plan, PlannedMove) else f"stays, because {plan}"
    return f"{judgement.verdict} (reason: {judgement.reason.code}, score: {score}); {result}"


class _Targets:
    """Finds the server's folder for spam, or for a category."""

    def __init__(self, server: Server) -> None:
        self.account, self._server, self._folders = server.account, server, server.folders()
        own = (folder.name for folder in self._folders if folder.is_for_filed_spam)
        self.for_spam = next(own, server.naming.name_for(SPAM_FOLDER))

    def for_category(self, title: str) -> str | None:
        """Return the user's folder with this name, or the name for a new one. Return None if it is not mirrored.

        A category called Trash or the like gets a folder of its own, since providers empty theirs.
        """
        server, wanted = self._server, f"/{folded(title)}"
        namesakes = [folder for folder in self._folders if f"/{folded(folder.shown)}".endswith(wanted)]
        usable = [one for one in namesakes if is_the_users_own(one, self._folders) and not server.is_shared(one.name)]
        if usable:
            folder = min(usable, key=lambda folder: len(folder.shown))
        else:
            is_plain = not namesakes and own_folder((title,), Flag.NONE) and folded(title) != SPAM_FOLDER
            name = server.naming.name_for(title if is_plain else f"nbmail - {title}")
            folder = next((folder for folder in self._folders if folder.name == name), Folder(name, title))
        return folder.name if _can_file_in(server.account, folder) else None


def _can_file_in(account: Account, folder: Folder) -> bool:
    return folder.name != INBOX and not folder.flags and is_mirrored(account, folder._replace(shown=""))
