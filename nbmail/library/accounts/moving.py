"""Move mail on the server. A cut or a crash at any moment loses no mail, and keeps the record of moves correct."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nbmail.engine.verdicts import Reason
from nbmail.imap.failures import Refused
from nbmail.imap.folders import INBOX
from nbmail.imap.listed_messages import ListedMessage
from nbmail.imap.server import FILED_KEYWORD, REFILED_KEYWORD, RETURNED_KEYWORD, Server
from nbmail.library.accounts import keywords
from nbmail.library.accounts.message_log import MessageLog
from nbmail.library.accounts.mirrored_messages import is_same_message, with_ids
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy, MovedCopy
from nbmail.store.moves import Move, Purpose
from nbmail.wording import sentences, tr

_log = logging.getLogger(__name__)
_MOVED_AT_ONCE = 200


class PlannedMove(NamedTuple):
    """A message that is to move, and why."""

    id: bytes
    copy: MirroredCopy
    target: str
    purpose: Purpose
    reason: str = ""
    score: float | None = None
    is_marked_in_bulk: bool = False

    def is_held_by(self, flags: str) -> bool:
        """Tell whether these flags keep the message where it is. None outweighs a mark on that one message."""
        if (self.purpose, self.reason) == (Purpose.SPAM, Reason.LABEL.code):
            return self.is_marked_in_bulk and keywords.is_starred_or_answered(flags)
        return self.target != INBOX and keywords.is_protected(flags)

    @property
    def undoing_keyword(self) -> str | None:
        """The keyword by which another computer can tell that this move is not the user's verdict, if it needs one."""
        if self.reason == Reason.LABEL.code:
            return None
        if self.purpose is Purpose.TAKING_BACK:
            return RETURNED_KEYWORD
        return REFILED_KEYWORD if self.purpose is Purpose.SPAM and keywords.has_filed_keyword(self.copy) else None


@dataclass
class MoveOutcome:
    moved: list[PlannedMove] = field(default_factory=list)
    new_places: list[MovedCopy] = field(default_factory=list)
    """Where the moved mail now is, as far as the server has said."""
    refused: list[PlannedMove] = field(default_factory=list)
    """All that was meant for a folder where the server refused a move. Some of it may have moved before that."""
    problems: list[str] = field(default_factory=list)


def move(library: Library, mirror: Mirror, server: Server, plans: Sequence[PlannedMove], task: Task) -> MoveOutcome:
    """Carry out planned moves, except for mail that has gone or been protected meanwhile.

    If the server refuses the moves to one folder, those to other folders still happen.
    """
    log = MessageLog(mirror, task)
    groups: dict[tuple[str, str], list[PlannedMove]] = {}
    for plan in plans:
        groups.setdefault((plan.copy.folder, plan.target), []).append(plan)
    existing, outcome = {folder.name for folder in server.folders()} if plans else set(), MoveOutcome()
    for (source, target), group in groups.items():
        start = 0
        try:
            server.check_can_move()
            if target not in existing:
                server.create(target)
                existing.add(target)
            validity = mirror.folders()[source].validity
            for start in range(0, len(group), _MOVED_AT_ONCE):
                task.report(tr("Moving mail"), len(outcome.moved), len(plans))
                _move_batch(library, server, group[start : start + _MOVED_AT_ONCE], validity, outcome, log)
        except Refused as error:
            for plan in group[start:]:
                log.write(plan.copy, plan.id, f"stays, because the server refused to move it to {target}")
            outcome.refused += group
            outcome.problems.append(problem_of(error))
    return outcome


def problem_of(error: Refused) -> str:
    return sentences(tr("Some mail could not be moved."), str(error))


def _move_batch(
    library: Library, server: Server, batch: list[PlannedMove], validity: int, outcome: MoveOutcome, log: MessageLog
) -> None:
    """Move messages from one folder to another, and add them to `outcome`."""
    source, target = batch[0].copy.folder, batch[0].target
    next_uid = server.open(target).next_uid
    server.open(source, validity, to_change=True)
    there, plans = dict(server.describe([plan.copy.uid for plan in batch], with_header=True)), []
    for plan in batch:
        if not isinstance(listed := there.get(plan.copy.uid), ListedMessage):
            log.write(plan.copy, plan.id, "is not moved, because the server no longer gives it")
            outcome.refused += [plan] if listed else []
        elif not is_same_message(log.mirror, plan.copy, listed):
            log.write(plan.copy, plan.id, "is not moved, because its UID names another message now")
        elif plan.is_held_by(keywords.with_history(listed.flags, plan.copy.flags)):
            log.write(plan.copy, plan.id, "stays, because a flag protects it now")
        else:
            plans.append(plan)
    if not plans:
        return
    numbers = library.moves.begin(
        Move(server.account.name, key, purpose, reason, score, source, validity, copy.uid, target, next_uid)
        for key, copy, _, purpose, reason, score, _ in plans
    )
    for keyword in keywords.UNDOING:
        wanted = {plan.copy.uid for plan in plans if plan.undoing_keyword == keyword}
        held = {plan.copy.uid for plan in plans if keywords.has(plan.copy, keyword)}
        server.set_keyword(sorted(wanted), keyword, True)
        server.set_keyword(sorted(held - wanted), keyword, False)
    new_uids = server.move([plan.copy.uid for plan in plans], target)
    library.moves.finish(numbers)
    for plan in plans:
        log.write(plan.copy, plan.id, f"was moved to {target} ({plan.purpose})")
        outcome.moved.append(plan)
        if plan.copy.uid in new_uids:
            outcome.new_places.append(MovedCopy(plan.copy, target, *new_uids[plan.copy.uid]))


def finish_interrupted(library: Library, mirror: Mirror, server: Server, task: Task) -> bool:
    """Finish or cancel the moves that were cut off, by where their mail is now. Tell whether the server changed."""
    unfinished = library.moves.unfinished(server.account.name)
    folders, has_changed = mirror.folders(), False
    for source, validity, target in {(move.source, move.validity, move.target) for move in unfinished}:
        moves = [move for move in unfinished if (move.source, move.validity, move.target) == (source, validity, target)]
        copies = mirror.copies_in(target, min(move.target_next_uid for move in moves))
        if not all(copy.stored for copy in copies) or any(
            folders[one].problem for one in folders.keys() & {source, target}
        ):
            _log.info("%s: interrupted moves to %s wait until both folders can be read", server.account.name, target)
            continue
        in_source = (
            _still_in_source(mirror, moves, task)
            if source in folders and folders[source].validity == validity
            else set()
        )
        arrived = [key for key, copy in with_ids(mirror, copies, task) if not copy.is_deleted]
        copied, untouched = [], set()
        for one in sorted(moves, key=lambda move: move.uid in in_source):
            if one.id in arrived:
                arrived.remove(one.id)  # one copy proves only one move
                if one.uid in in_source:
                    copied.append(one.uid)
            elif one.uid in in_source:
                untouched.add(one.number)
        if copied:
            server.open(source, validity, to_change=True)
            server.remove_copied(copied)
            has_changed = True
        if stayed := [one for one in moves if one.number in untouched]:
            server.open(source, validity, to_change=True)
            _remove_keywords_of(server, stayed)
            has_changed = True
        text = "%s: of %d interrupted moves to %s, %d had not begun and the others are now finished"
        _log.info(text, server.account.name, len(moves), target, len(untouched))
        library.moves.cancel(untouched)
        library.moves.finish(one.number for one in moves if one.number not in untouched)
    return has_changed


def _remove_keywords_of(server: Server, cancelled: Sequence[Move]) -> None:
    """Take away the keywords that were set for these moves, since they would tell of a move that did not happen."""
    returns = [move.uid for move in cancelled if move.purpose is Purpose.TAKING_BACK]
    filings = [move.uid for move in cancelled if move.purpose is not Purpose.TAKING_BACK]
    for uids, keyword in ((returns, RETURNED_KEYWORD), (filings, REFILED_KEYWORD), (filings, FILED_KEYWORD)):
        server.set_keyword(uids, keyword, False)


def _still_in_source(mirror: Mirror, moves: Sequence[Move], task: Task) -> set[int]:
    """Find the UIDs under which these moves' folder still has the very messages that were to move."""
    ids = {move.uid: move.id for move in moves}
    copies = [copy for copy in mirror.copies_in(moves[0].source, min(ids)) if copy.uid in ids]
    return {copy.uid for key, copy in with_ids(mirror, copies, task) if key == ids[copy.uid]}


def mark_users_moves(mirror: Mirror, server: Server, moved: Sequence[MirroredCopy]) -> None:
    """Correct the keywords of mail that the user has moved into the spam folder or out of it.

    Mail that is back in the inbox gets nbmail's keyword, so that no other computer files it. The keyword of an earlier
    undoing goes, so that the user's next move teaches too.
    """
    changes = {
        (INBOX, FILED_KEYWORD, True): [
            copy.uid for copy in moved if copy.folder == INBOX and not keywords.has_filed_keyword(copy)
        ]
    }
    for copy in moved:
        for keyword in keywords.UNDOING:
            if keywords.has(copy, keyword):
                changes.setdefault((copy.folder, keyword, False), []).append(copy.uid)
    for (folder, keyword, is_set), uids in changes.items():
        if uids and server.account.is_filing:
            with server.connection.optional("marking the mail that the user has moved"):
                server.open(folder, mirror.folders()[folder].validity, to_change=True)
                server.set_keyword(uids, keyword, is_set)


def plan_taking_back(mirror: Mirror, moves: Sequence[Move], task: Task) -> list[PlannedMove]:
    """Plan to reverse these moves, for the mail that is still where it was put."""
    plans = []
    for target in {move.target for move in moves}:
        origins = {move.id: move.source for move in moves if move.target == target}
        copies = with_ids(mirror, [copy for copy in mirror.copies_in(target) if not copy.is_deleted], task)
        plans += [PlannedMove(key, copy, origins[key], Purpose.TAKING_BACK) for key, copy in copies if key in origins]
    return plans
