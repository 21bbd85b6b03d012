"""Move mail on the server, so that a cut or a crash at any moment loses nothing and leaves the log true."""

from collections.abc import Sequence
from typing import NamedTuple

from nbmail.imap.connection import Refused
from nbmail.imap.folders import INBOX
from nbmail.imap.server import Server
from nbmail.library.accounts.mirroring import with_ids
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.store.mirror import Mirror, MirroredCopy
from nbmail.store.moves import Move, Purpose
from nbmail.wording import sentences, tr

_MOVED_AT_ONCE = 200
_PROTECTING_FLAGS = {"$notjunk", "notjunk", "nonjunk", "\\flagged", "\\answered", "\\draft", "\\deleted"}


class PlannedMove(NamedTuple):
    """A message that is to move, and why."""

    id: bytes
    copy: MirroredCopy
    target: str
    purpose: Purpose
    reason: str = ""
    score: float | None = None


class MoveOutcome(NamedTuple):
    moved: list[PlannedMove]
    refused: list[PlannedMove]
    """Those that were bound for a folder where the server said no. Some may have moved first."""
    problems: list[str]


def is_protected(flags: str) -> bool:
    """Tell whether the user has called a message not junk, or starred, answered or deleted it."""
    return not _PROTECTING_FLAGS.isdisjoint(flags.split())


def move(library: Library, mirror: Mirror, server: Server, wishes: Sequence[PlannedMove], task: Task) -> MoveOutcome:
    """Carry out the wishes. Mail that has gone or been protected meanwhile stays.

    A folder that takes no mail holds up no other.
    """
    groups: dict[tuple[str, str], list[PlannedMove]] = {}
    for wish in wishes:
        groups.setdefault((wish.copy.folder, wish.target), []).append(wish)
    existing, outcome = {folder.name for folder in server.folders()} if wishes else set(), MoveOutcome([], [], [])
    for (source, target), group in groups.items():
        try:
            server.check_can_move()
            if target not in existing:
                server.create(target)
                existing.add(target)
            validity = mirror.folders()[source].validity
            for start in range(0, len(group), _MOVED_AT_ONCE):
                task.report(tr("Moving mail"), len(outcome.moved), len(wishes))
                outcome.moved.extend(_move_some(library, server, group[start : start + _MOVED_AT_ONCE], validity))
        except Refused as error:
            outcome.refused.extend(group)
            outcome.problems.append(problem_of(error))
    return outcome


def problem_of(error: Refused) -> str:
    return sentences(tr("Some mail could not be moved."), str(error))


def _move_some(library: Library, server: Server, wishes: list[PlannedMove], validity: int) -> list[PlannedMove]:
    source, target = wishes[0].copy.folder, wishes[0].target
    next_uid = server.open(target).next_uid
    server.open(source, validity, to_change=True)
    flags = server.flags([wish.copy.uid for wish in wishes])
    wishes = [
        wish
        for wish in wishes
        if wish.copy.uid in flags and (target == INBOX or not is_protected(flags[wish.copy.uid]))
    ]
    if wishes:
        numbers = library.moves.begin(
            Move(server.account.name, key, purpose, reason, score, source, validity, copy.uid, target, next_uid)
            for key, copy, _, purpose, reason, score in wishes
        )
        server.move([wish.copy.uid for wish in wishes], target)
        library.moves.finish(numbers)
    return wishes


def finish_interrupted(library: Library, mirror: Mirror, server: Server, task: Task) -> bool:
    """Settle the moves that were cut off, by where their mail now is. Returns whether the server was changed."""
    unfinished = library.moves.unfinished(server.account.name)
    folders, waiting, has_changed = mirror.folders(), mirror.counts_not_downloaded(), False
    for source, validity, target in {(move.source, move.validity, move.target) for move in unfinished}:
        if target in waiting or any(folders[name].problem for name in folders.keys() & {source, target}):
            continue
        moves = [move for move in unfinished if (move.source, move.validity, move.target) == (source, validity, target)]
        left = mirror.flags_in(source) if source in folders and folders[source].validity == validity else {}
        copies = mirror.copies_in(target, min(move.target_next_uid for move in moves))
        arrived = [key for key, copy in with_ids(mirror, copies, task) if not copy.is_deleted]
        copied, untouched = [], set()
        for one in sorted(moves, key=lambda move: move.uid in left):
            if one.id in arrived:
                arrived.remove(one.id)  # each copy answers for one message only
                copied += [one.uid] * (one.uid in left)
            elif one.uid in left:
                untouched.add(one.number)
        if copied:
            server.open(source, validity, to_change=True)
            server.remove_copied(copied)
            has_changed = True
        library.moves.cancel(untouched)
        library.moves.finish(one.number for one in moves if one.number not in untouched)
    return has_changed


def wishes_to_take_back(mirror: Mirror, moves: Sequence[Move], task: Task) -> list[PlannedMove]:
    """Find the mail of these moves that still lies where it was put."""
    wishes = []
    for target in {move.target for move in moves}:
        homes = {move.id: move.source for move in moves if move.target == target}
        copies = with_ids(mirror, [copy for copy in mirror.copies_in(target) if not copy.is_deleted], task)
        wishes += [PlannedMove(key, copy, homes[key], Purpose.TAKING_BACK) for key, copy in copies if key in homes]
    return wishes
