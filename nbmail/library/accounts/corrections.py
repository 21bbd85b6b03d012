"""Learn from the mail that the user moves into and out of the spam folder, with any client."""

import logging
import time
from typing import NamedTuple

from nbmail.imap.folders import SPAM_FOLDER
from nbmail.imap.server import FILED_KEYWORD
from nbmail.library.accounts.mirroring import message_of, with_ids
from nbmail.library.changes import teaching
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.flags import Flag
from nbmail.sources.folders.names import Role
from nbmail.sources.folders.roles import role_of_copy
from nbmail.store.mirror import FiledSpam, Mirror, MirroredCopy, MirroredFolder
from nbmail.store.moves import Purpose

_log = logging.getLogger(__name__)
_TAUGHT_AT_ONCE = 50
_UNKNOWN_DATE = -1


class Learnt(NamedTuple):
    spam: int = 0
    ham: int = 0


def learn(library: Library, mirror: Mirror, account: str, task: Task) -> Learnt:
    """Label the mail that the user has moved into or out of the spam folder since the last sync.

    The labels are saved before the folder's new state, so a crash only repeats the work.
    """
    folders = mirror.folders()
    spam_folder = next((folder for folder in folders.values() if folder.shown == SPAM_FOLDER), None)
    if spam_folder and spam_folder.problem:
        return Learnt()
    is_downloaded = not spam_folder or spam_folder.name not in mirror.counts_not_downloaded()
    copies = [copy for copy in mirror.copies_in(spam_folder.name) if not copy.is_deleted] if spam_folder else []
    inside, earlier = dict(with_ids(mirror, copies, task)), mirror.filed_spam()
    unfinished = library.moves.unfinished(account)
    last_moves = library.moves.latest(account) | {move.id: move for move in unfinished}
    seen_up_to, is_first_look = mirror.meta("last_seen_move", 0), not mirror.meta("knows_spam_folder")
    unseen = {key: move for key, move in last_moves.items() if move.number > seen_up_to}

    states: dict[bytes, FiledSpam | None] = {}
    spam, flagged = [], set(library.choices.flagged()) if inside.keys() - earlier.keys() else set()
    for key, copy in inside.items():
        if key in earlier and earlier[key].left_at is None:
            continue
        states[key] = FiledSpam(copy.date)
        # If it had left the spam folder, only the user can have put it back.
        was_out = key in earlier or (key in last_moves and last_moves[key].purpose is not Purpose.SPAM)
        was_filed = key in last_moves or key in flagged or FILED_KEYWORD in copy.flags.split()
        if not is_first_look and (was_out or not was_filed):
            spam.append(copy)
    entered = set(states)
    for key in unseen.keys() - inside.keys() - earlier.keys():
        if unseen[key].purpose is Purpose.SPAM and unseen[key].is_done and not is_first_look:
            states[key] = earlier[key] = FiledSpam(_UNKNOWN_DATE)  # it may have left before it was seen there

    arrivals = [copy for copy in mirror.arrivals() if _is_kept(copy, folders[copy.folder])] if earlier else []
    rescued = {
        key: copy for key, copy in with_ids(mirror, arrivals, task) if key in earlier and _was_moved(copy, earlier[key])
    }
    ham = []
    for key, (date, left_at, is_copied_out) in earlier.items():
        if key in entered:
            continue
        if key in inside:
            if key in rescued:  # some clients copy now, and remove later
                states[key] = FiledSpam(date, is_copied_out=True)
        elif key in unseen and unseen[key].purpose is Purpose.TAKING_BACK:
            states[key] = None
        elif found := rescued.get(key) or (
            _kept_copy(mirror, key, folders) if is_copied_out and is_downloaded else None
        ):
            ham.append(found)
            states[key] = FiledSpam(date, time.time())
        elif left_at is None and is_downloaded:
            # A renamed or unticked spam folder may come back. Its mail is forgotten, so that this teaches nothing.
            states[key] = FiledSpam(date, time.time()) if spam_folder else None

    _teach(library, mirror, spam, "spam", task)
    _teach(library, mirror, ham, "ham", task)
    with mirror.writing():
        mirror.set_filed_spam(states)
        mirror.settle_arrivals()
        mirror.set_meta(knows_spam_folder=is_downloaded or not is_first_look)
        if unseen and not unfinished and is_downloaded:
            mirror.set_meta(last_seen_move=max(move.number for move in unseen.values()))
    if spam or ham:
        _log.info("%s: learnt %d as spam and %d as ham from the user's moves", account, len(spam), len(ham))
    return Learnt(len(spam), len(ham))


def _teach(library: Library, mirror: Mirror, copies: list[MirroredCopy], label: str, task: Task) -> None:
    for start in range(0, len(copies), _TAUGHT_AT_ONCE):
        task.check()
        teaching.teach(library, (message_of(mirror, copy) for copy in copies[start : start + _TAUGHT_AT_ONCE]), label)


def _was_moved(copy: MirroredCopy, filed: FiledSpam) -> bool:
    """Tell whether a copy was moved, and so kept its date or keyword, rather than delivered a second time."""
    return copy.date == filed.date or FILED_KEYWORD in copy.flags.split()


def _is_kept(copy: MirroredCopy, folder: MirroredFolder) -> bool:
    """Tell whether a copy is in a folder where the user keeps mail, which Junk and Trash are not."""
    role = role_of_copy((folder.shown,), Flag(folder.flags))
    return not (copy.is_deleted or folder.holds_all) and role not in (Role.JUNK, Role.TRASH)


def _kept_copy(mirror: Mirror, key: bytes, folders: dict[str, MirroredFolder]) -> MirroredCopy | None:
    return next((copy for copy in mirror.copies_of(key) if _is_kept(copy, folders[copy.folder])), None)
