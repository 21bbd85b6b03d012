"""Learn from the mail that the user moves into and out of the spam folder, with any client."""

import time
from typing import NamedTuple

from nbmail.imap.folders import SPAM_FOLDER
from nbmail.imap.server import FILED
from nbmail.library.accounts.mirroring import message_of, with_ids
from nbmail.library.library import Library
from nbmail.library.model import classify
from nbmail.library.task import Task
from nbmail.mail.flags import Flag
from nbmail.sources.folder_names import Role
from nbmail.sources.roles import role_of_copy
from nbmail.store.mirror import Mirror, MirroredCopy, MirroredFolder
from nbmail.store.moves import Purpose

_TAUGHT_AT_ONCE = 50
_State = tuple[int, float | None, bool]


class Learnt(NamedTuple):
    spam: int = 0
    ham: int = 0


def learn(library: Library, mirror: Mirror, account: str, task: Task) -> Learnt:
    """Compare the spam folder with its last state. The labels are stored first, so a crash only repeats the work."""
    folders, last_moves, earlier = mirror.folders(), library.moves.latest(account), mirror.filed_spam()
    own = next((folder for folder in folders.values() if folder.shown == SPAM_FOLDER), None)
    if own and (own.problem or own.name in mirror.counts_not_downloaded()):
        return Learnt()
    inside = (
        dict(with_ids(mirror, [one for one in mirror.copies_in(own.name) if not one.is_deleted], task)) if own else {}
    )
    is_first_look = not mirror.meta("knows_spam_folder")
    states: dict[bytes, _State | None] = {}
    spam, guesses = [], set(library.choices.guesses()) if inside.keys() - earlier.keys() else set()
    for key, copy in inside.items():
        if key in earlier and earlier[key][1] is None:
            continue
        states[key] = copy.date, None, False
        # Once it has been out, only the user can have put it back.
        was_out = key in earlier or (key in last_moves and last_moves[key].purpose is not Purpose.SPAM)
        is_nbmails = key in last_moves or key in guesses or FILED in copy.flags.split()
        if not is_first_look and (was_out or not is_nbmails):
            spam.append(copy)

    arrivals = [copy for copy in mirror.arrivals() if _is_kept(copy, folders[copy.folder])] if earlier else []
    rescued, ham = dict(with_ids(mirror, arrivals, task)), []
    for key, (date, left_at, has_turned_up) in earlier.items():
        if key in states:
            continue
        # Long after a deletion, the same text with a new date is a new delivery.
        turns_up = key in rescued and (left_at is None or rescued[key].date == date)
        if key in inside:
            if turns_up:  # some clients copy now, and remove later
                states[key] = date, None, True
        elif key in last_moves and last_moves[key].purpose is Purpose.TAKING_BACK:
            states[key] = None
        elif (turns_up or has_turned_up) and (found := rescued.get(key) or _kept_copy(mirror, key, folders)):
            ham.append(found)
            states[key] = date, time.time(), False
        elif left_at is None:
            states[key] = date, time.time(), False

    for label, copies in (("spam", spam), ("ham", ham)):
        for start in range(0, len(copies), _TAUGHT_AT_ONCE):
            task.check()
            classify.teach(
                library, (message_of(mirror, copy) for copy in copies[start : start + _TAUGHT_AT_ONCE]), label
            )
    with mirror.writing():
        mirror.set_filed_spam(states)
        mirror.settle_arrivals()
        mirror.set_meta(knows_spam_folder=True)
    if spam or ham:
        classify.settle(library)
    return Learnt(len(spam), len(ham))


def _is_kept(copy: MirroredCopy, folder: MirroredFolder) -> bool:
    """Tell whether a copy lies where the user keeps mail. Junk and Trash say nothing good, whoever moved it there."""
    role = role_of_copy((folder.shown,), Flag(folder.flags))
    return not (copy.is_deleted or folder.holds_all) and role not in (Role.JUNK, Role.TRASH)


def _kept_copy(mirror: Mirror, key: bytes, folders: dict[str, MirroredFolder]) -> MirroredCopy | None:
    return next((copy for copy in mirror.copies_of(key) if _is_kept(copy, folders[copy.folder])), None)
