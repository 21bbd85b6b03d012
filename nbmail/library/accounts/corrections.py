"""Learn from the mail that the user moves into and out of the spam folder, with any client."""

import logging
import time
from collections.abc import Iterable
from typing import NamedTuple

from nbmail.imap.folders import INBOX, SPAM_FOLDER
from nbmail.imap.server import REFILED_KEYWORD, RETURNED_KEYWORD, Server
from nbmail.library.accounts import keywords, moving
from nbmail.library.accounts.keywords import has_filed_keyword
from nbmail.library.accounts.mirrored_messages import message_of, with_ids
from nbmail.library.changes import teaching
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.store import filed_spam
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import FiledSpam, MirroredCopy, MirroredFolder
from nbmail.store.moves import Purpose

_log = logging.getLogger(__name__)
_TAUGHT_AT_ONCE = 50
_UNKNOWN_DATE = -1


class Learnt(NamedTuple):
    spam: int = 0
    ham: int = 0


def learn(library: Library, mirror: Mirror, server: Server, rescuing_folders: set[str], task: Task) -> Learnt:
    """Label the mail that the user has moved into the spam folder since the last sync, or rescued from it.

    The labels are saved before the folder's new state, so a crash only repeats the work.
    """
    spam_folder = spam_folder_in(mirror)
    if spam_folder and spam_folder.problem:
        return Learnt()
    account = server.account.name
    changes = _SpamFolderChanges(
        library, mirror, account, spam_folder.name if spam_folder else "", rescuing_folders, task
    )
    spam, left = changes.entering(), changes.leaving()
    labels = library.labels.labels_of(list(left))
    rescued = {key: copy for key, copy in left.items() if not _was_returned(copy, labels.get(key), server)}
    # People keep spam in folders of their own too, so only the inbox overrules their own word.
    ham = [copy for key, copy in rescued.items() if copy.folder == INBOX or labels.get(key) != "spam"]
    for label, copies in (("spam", spam), ("ham", ham)):
        for start in range(0, len(copies), _TAUGHT_AT_ONCE):
            task.check()
            teaching.teach(library, (message_of(mirror, one) for one in copies[start : start + _TAUGHT_AT_ONCE]), label)
    moving.mark_users_moves(mirror, server, [*spam, *rescued.values()])
    changes.record()
    if spam or ham:
        _log.info("%s: learnt %d as spam and %d as ham from the user's moves", account, len(spam), len(ham))
    return Learnt(len(spam), len(ham))


def _was_returned(copy: MirroredCopy, label: str | None, server: Server) -> bool:
    """Tell whether nbmail, and not the user, took a copy out of the spam folder.

    Without filing, no keyword is removed. So it may be left from before the user called the message spam.
    """
    return keywords.has(copy, RETURNED_KEYWORD) and (server.account.is_filing or label != "spam")


def spam_folder_in(mirror: Mirror) -> MirroredFolder | None:
    return next((folder for folder in mirror.folders().values() if folder.shown == SPAM_FOLDER), None)


def keeps_keywords(mirror: Mirror) -> bool:
    """Tell whether the server has been seen to keep nbmail's keyword."""
    return bool(mirror.meta("keeps_keywords"))


def note_empty_spam_folder(mirror: Mirror) -> None:
    """Record that the spam folder has just been made, so that even the first mail that is found there teaches."""
    mirror.set_meta(knows_spam_folder=True)


class _SpamFolderChanges:
    """Compares the spam folder with its last recorded state. Call `entering`, `leaving` and `record`, in that order.

    It looks only at the messages that have changed there, have arrived in a rescuing folder, or that nbmail has moved.
    """

    def __init__(
        self, library: Library, mirror: Mirror, account: str, folder: str, rescuing_folders: set[str], task: Task
    ) -> None:
        """`folder` is empty if there is no spam folder."""
        self._library, self._mirror, self._folder, self._rescuing_folders = library, mirror, folder, rescuing_folders
        self._is_downloaded = folder not in mirror.counts_not_downloaded()
        self._arrivals = [copy for copy in mirror.arrivals() if not copy.is_deleted]
        self._unfinished = library.moves.unfinished(account)
        seen_up_to = mirror.meta("last_seen_move", 0)
        moved = library.moves.moved_after(account, seen_up_to) | {move.id for move in self._unfinished}
        may_be_rescued = [copy for copy in self._arrivals if copy.folder in rescuing_folders]
        self._may_be_rescued = (
            with_ids(mirror, _inbox_last(may_be_rescued), task) if moved or filed_spam.has_any(mirror) else []
        )
        changed, changed_ids = filed_spam.changes(mirror, folder)
        with_id = with_ids(mirror, [copy for copy in changed if not copy.is_deleted], task)
        ids = list({*changed_ids, *moved, *(key for key, _ in (*with_id, *self._may_be_rescued))})
        inside = [
            (key, copy)
            for key in ids
            for copy in mirror.copies_of(key)
            if copy.folder == folder and not copy.is_deleted
        ]
        self._inside, self._earlier = dict(sorted(inside, key=lambda pair: pair[1].uid)), filed_spam.states(mirror, ids)
        self._last_moves = library.moves.last_of(account, ids) | {move.id: move for move in self._unfinished}
        self._unseen = {key: move for key, move in self._last_moves.items() if move.number > seen_up_to}
        self._is_first_look = not mirror.meta("knows_spam_folder")
        self._keeps_keywords = keeps_keywords(mirror) or any(map(has_filed_keyword, changed))
        self._states: dict[bytes, FiledSpam | None] = {}

    def entering(self) -> list[MirroredCopy]:
        """Note the mail that is new in the spam folder, and return what the user has moved there."""
        earlier, moves = self._earlier, self._last_moves
        new = {
            key: copy for key, copy in self._inside.items() if key not in earlier or earlier[key].left_at is not None
        }
        self._states |= {key: FiledSpam(copy.date) for key, copy in new.items()}
        if not new or self._is_first_look:
            return []
        flagged = set(self._library.choices.flagged_among(list(new)))
        arrived, spam = {copy[:2] for copy in self._arrivals}, []
        for key, copy in new.items():
            was_out = key in earlier or (key in moves and moves[key].purpose is not Purpose.SPAM)
            was_filed = key in moves or key in flagged or has_filed_keyword(copy)
            is_own_move = key in self._unseen and self._unseen[key].purpose is Purpose.SPAM
            is_nbmails_move = is_own_move or keywords.has(copy, REFILED_KEYWORD)
            if copy[:2] in arrived and not is_nbmails_move and (was_out or not was_filed):
                spam.append(copy)
        return spam

    def leaving(self) -> dict[bytes, MirroredCopy]:
        """Note the mail that has left the spam folder, and return what was rescued or returned, by id."""
        earlier = {key: state for key, state in self._earlier.items() if key not in self._states}
        for key in self._unseen.keys() - self._inside.keys() - self._earlier.keys():
            if self._unseen[key].purpose is Purpose.SPAM and self._unseen[key].is_done and not self._is_first_look:
                self._states[key] = earlier[key] = FiledSpam(_UNKNOWN_DATE)  # it may have left before it was seen there
        moved_out = {
            key: copy
            for key, copy in self._may_be_rescued
            if key in earlier and self._was_moved(key, copy, earlier[key])
        }
        rescued = {}
        for key, (date, left_at, is_copied_out) in earlier.items():
            found = moved_out.get(key)
            if key in self._inside:
                if found and found.key and found.folder == INBOX:  # Gmail's "Move to Inbox" leaves the label on
                    rescued[key] = found
                elif found and not found.key:  # some clients copy now, and remove later
                    self._states[key] = FiledSpam(date, is_copied_out=True)
            elif key in self._unseen and self._unseen[key].purpose is Purpose.TAKING_BACK:
                self._states[key] = None
            elif found := found or (self._copy_in(key, self._rescuing_folders) if is_copied_out else None):
                rescued[key], self._states[key] = found, FiledSpam(date, time.time())
            elif left_at is None and self._is_downloaded:
                # A renamed or unticked spam folder may come back. Its mail is forgotten, so that this teaches nothing.
                self._states[key] = FiledSpam(date, time.time()) if self._folder else None
        return rescued

    def record(self) -> None:
        mirror = self._mirror
        with mirror.writing():
            filed_spam.set_states(mirror, self._states)
            mirror.settle_arrivals()
            filed_spam.settle_changes(mirror, self._folder if self._is_downloaded else None)
            mirror.set_meta(knows_spam_folder=self._is_downloaded or not self._is_first_look)
            mirror.set_meta(keeps_keywords=self._keeps_keywords)
            if self._unseen and not self._unfinished and self._is_downloaded:
                mirror.set_meta(last_seen_move=max(move.number for move in self._unseen.values()))

    def _was_moved(self, key: bytes, copy: MirroredCopy, filed: FiledSpam) -> bool:
        """Tell whether a copy came from the spam folder, and not from a second delivery or the server's backup.

        A move keeps a message's date, and the keyword that nbmail gave it when it was filed.
        """
        must_have_keyword = self._keeps_keywords and key in self._last_moves
        return has_filed_keyword(copy) or (copy.date == filed.date and not must_have_keyword)

    def _copy_in(self, key: bytes, folders: set[str]) -> MirroredCopy | None:
        copies = [copy for copy in self._mirror.copies_of(key) if copy.folder in folders and not copy.is_deleted]
        return _inbox_last(copies)[-1] if copies and self._is_downloaded else None


def _inbox_last(copies: Iterable[MirroredCopy]) -> list[MirroredCopy]:
    return sorted(copies, key=lambda copy: copy.folder == INBOX)
