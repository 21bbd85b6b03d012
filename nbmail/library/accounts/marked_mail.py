"""Move the mail that the user has marked since the last sync: spam out of the inbox, and good mail back into it.

Each mark is acted on once. So a label from before filing was switched on moves nothing, and mail that the user drags
back stays where they put it.
"""

import contextlib
import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from nbmail.engine.verdicts import Reason
from nbmail.imap.folders import INBOX, SPAM_FOLDER
from nbmail.imap.server import Server
from nbmail.library.accounts import filing, moving
from nbmail.library.accounts.message_log import MessageLog
from nbmail.library.accounts.moving import MoveOutcome, PlannedMove
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.store.label_forms import answer_in
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy
from nbmail.store.moves import UNMARKED, Move, Purpose

_QUIET_SECONDS = 1
"""Marks start a sync once there has been no other for this long, so that a run of key presses makes one sync."""

Marks = Mapping[bytes, str | None]
"""Labels in their stored forms, by message id. None stands for one that was removed."""


class _Places(NamedTuple):
    """One message's copies in the inbox and in the spam folder."""

    inbox: list[MirroredCopy]
    spam: list[MirroredCopy]


def start_from_now(library: Library, mirror: Mirror) -> None:
    """Let only later marks move mail, apart from the good labels on mail that nbmail has filed as spam."""
    _store(library, mirror, library.labels.stamp().revision, _filed_and_good(library, mirror))


def _filed_and_good(library: Library, mirror: Mirror) -> list[bytes]:
    moves = library.moves.latest(mirror.root.name).values()
    filed = [move.id for move in moves if move.purpose is not Purpose.CATEGORY]
    return [key for key, label in library.labels.labels_of(filed).items() if label == "ham"]


def has_new_marks(library: Library, mirror: Mirror) -> bool:
    return bool(_pending(library, mirror)[1])


def follow(library: Library, mirror: Mirror, server: Server, task: Task) -> MoveOutcome:
    """Make the moves that the new marks call for. The mirror must be indexed."""
    revision, marks = _pending(library, mirror)
    unsettled = marks.keys() & {move.id for move in library.moves.unfinished(server.account.name)}
    places = _places_of(library, mirror, list(marks.keys() - unsettled))
    if mirror.counts_not_downloaded().keys() & {INBOX, *_spam_folders(mirror)}:
        unsettled |= marks.keys() - places.keys()  # their mail may be among what is still to come
    unmarked = [key for key in places if not answer_in(marks[key])]
    last_moves = library.moves.last_of(server.account.name, unmarked)
    plans = list(_plan_returning(marks, places, last_moves))
    if server.account.files_spam and any(where.inbox for where in places.values()):
        in_bulk = library.labels.marked_with_others([key for key, where in places.items() if where.inbox])
        plans += _plan_filing(marks, places, in_bulk, filing.spam_folder_of(server), MessageLog(mirror, task))
        no_longer_rescued = [copy for key, move in last_moves.items() if move.is_rescue for copy in places[key].inbox]
        plans += filing.plan_filing_again(library, mirror, server, no_longer_rescued, task)
    outcome = moving.move(library, mirror, server, plans, task)
    _store(library, mirror, revision, unsettled | {plan.id for plan in outcome.refused})
    return outcome


def overrule(library: Library, mirror: Mirror, ids: Collection[bytes]) -> None:
    """Act on none of the marks that these messages have had so far, since the user is now taking them back."""
    revision, marks = _pending(library, mirror)
    _store(library, mirror, revision, marks.keys() - ids)


class MarkMonitor:
    """Notices marks, from any program, that may move an account's mail. Make one just before each sync."""

    def __init__(self, library: Library, account: str) -> None:
        self._library, self._account = library, account
        self._checked = self._latest = library.labels.stamp().revision
        self._next_look, self._is_due = 0.0, False

    def calls_for_sync(self) -> bool:
        """Tell whether there are such marks, and the user has paused. It can be asked at any rate."""
        if not self._is_due and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _QUIET_SECONDS
            before, self._latest = self._latest, self._library.labels.stamp().revision
            if self._checked != before == self._latest:
                self._is_due, self._checked = _may_move_mail(self._library, self._account, self._checked), before
        return self._is_due


@rebuilds_if_damaged
def _may_move_mail(library: Library, account: str, revision: int) -> bool:
    """Tell whether any message that was marked after this revision lies where its label does not put it."""
    marks = library.labels.marks_since(revision)
    with contextlib.closing(Mirror(library.mirror_of(account))) as mirror:
        places = _places_of(library, mirror, list(marks))
    answers = ((answer_in(marks[key]), where) for key, where in places.items())
    return any((where.inbox and answer != "ham") or (where.spam and answer != "spam") for answer, where in answers)


def _pending(library: Library, mirror: Mirror) -> tuple[int, Marks]:
    """Get the marks that are still to be followed, and the revision of the labels that following them reaches."""
    labels, followed = library.labels, library.labels.followed_revision(mirror.root.name)
    stored = mirror.meta("waiting_marks")
    waiting = list(map(bytes.fromhex, json.loads(stored or "[]")))
    if stored is None or mirror.meta("spam_has_come_back"):  # a restored server may have undone a rescue
        waiting = list({*waiting, *_filed_and_good(library, mirror)})
        _store(library, mirror, followed, waiting)
        mirror.set_meta(spam_has_come_back=False)
    with labels.reading():
        marks = dict.fromkeys(waiting) | labels.stored_labels(waiting) | labels.marks_since(followed)
        return labels.stamp().revision, marks


def _store(library: Library, mirror: Mirror, revision: int, waiting: Collection[bytes]) -> None:
    """Record that the marks up to a revision have been followed, except on the `waiting` messages."""
    mirror.set_meta(waiting_marks=json.dumps([key.hex() for key in waiting]))
    library.labels.set_followed_revision(mirror.root.name, revision)


def _spam_folders(mirror: Mirror) -> set[str]:
    return {name for name, folder in mirror.folders().items() if folder.shown == SPAM_FOLDER}


def _places_of(library: Library, mirror: Mirror, ids: Sequence[bytes]) -> dict[bytes, _Places]:
    """Find those of these messages that are in the inbox or the spam folder. Only the index knows every copy's id."""
    spam_folders = _spam_folders(mirror)
    id_of, places = dict(library.index.ids_by_checksum(ids)), dict[bytes, _Places]()
    for copy in mirror.copies_with_checksums(list(id_of)):
        if copy.stored and not copy.is_deleted and (copy.folder == INBOX or copy.folder in spam_folders):
            where = places.setdefault(id_of[copy.stored.checksum], _Places([], []))
            (where.inbox if copy.folder == INBOX else where.spam).append(copy)
    return places


def _plan_returning(
    marks: Marks, places: Mapping[bytes, _Places], last_moves: Mapping[bytes, Move]
) -> Iterator[PlannedMove]:
    """Plan to return the mail that is marked as good, or that was filed for a mark that is now gone."""
    for key, where in places.items():
        is_good = answer_in(marks[key]) == "ham"
        if is_good or (key in last_moves and last_moves[key].is_for_a_spam_mark):
            reason = Reason.LABEL.code if is_good else UNMARKED
            yield from (PlannedMove(key, copy, INBOX, Purpose.TAKING_BACK, reason) for copy in where.spam)


def _plan_filing(
    marks: Marks, places: Mapping[bytes, _Places], in_bulk: set[bytes], target: str, log: MessageLog
) -> Iterator[PlannedMove]:
    """Plan to file the inbox's mail that is marked as spam."""
    for key, where in places.items():
        for copy in where.inbox if answer_in(marks[key]) == "spam" else ():
            if not copy.key and any(other.date == copy.date for other in where.spam):
                # Some clients copy now, and remove later. Gmail, whose mail has a key, only adds a label.
                log.write(copy, key, "stays, because it has been copied to the spam folder already")
            else:
                yield PlannedMove(key, copy, target, Purpose.SPAM, Reason.LABEL.code, 1.0, key in in_bulk)
