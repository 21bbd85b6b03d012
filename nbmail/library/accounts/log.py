"""Describe for the user what nbmail has moved, and why."""

from dataclasses import replace
from typing import NamedTuple

from nbmail.engine.verdicts import Reason
from nbmail.library.browse import digest
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.imap_utf7 import from_imap_utf7
from nbmail.store.moves import UNMARKED, Move, Purpose
from nbmail.wording import percent, tr

__all__ = ["LogEntry", "Move", "digest_entries", "entries", "filed_folders"]


class LogEntry(NamedTuple):
    move: Move
    sender: str
    subject: str
    """The subject and the sender are empty once the message is in no source."""

    @property
    def folder(self) -> str:
        return from_imap_utf7(self.move.target)

    @property
    def can_be_taken_back(self) -> bool:
        return self.move.purpose is not Purpose.TAKING_BACK

    @property
    def why(self) -> str:
        move = self.move
        if move.purpose is Purpose.TAKING_BACK:
            by_a_mark = {Reason.LABEL.code: tr("You marked it good"), UNMARKED: tr("You removed your mark")}
            return by_a_mark.get(move.reason) or tr("You took it back")
        if move.purpose is Purpose.CATEGORY:
            return tr("Its category is {name}", name=move.reason)
        by_the_user = {Reason.LABEL.code: tr("You marked it spam"), Reason.RULE.code: tr("Your rule says spam")}
        return by_the_user.get(move.reason) or tr("Spam, with a score of {score}", score=percent(move.score or 0))


def entries(library: Library, most: int) -> list[LogEntry]:
    """List the latest moves, the newest first."""
    return _described(library, library.moves.newest_first(most))


def digest_entries(library: Library, extent: digest.Extent, task: Task) -> list[LogEntry]:
    """List the moves of a digest's messages, the most doubtful first."""
    from nbmail.library.browse.rescoring import current  # slow to load, and syncing never needs it
    from nbmail.library.browse.views import Query, View, select

    moves = digest.moves_in(library, extent)
    snapshot = replace(current(library, task), digest=digest.Digest(extent, frozenset(moves)))
    catalog = snapshot.catalog
    ids = [catalog.ids[row] for row in catalog.rows_of(select(library, snapshot, Query(View.FILED)))]
    return _described(library, [moves[key] for key in ids])


def _described(library: Library, moves: list[Move]) -> list[LogEntry]:
    numbers = [number for move in moves for number in library.index.numbers_starting(move.id.hex())]
    named = {one.id: (one.sender, one.subject) for one in library.index.summaries(numbers).values()}
    return [LogEntry(move, *named.get(move.id, ("", ""))) for move in moves]


def filed_folders(library: Library, most: int = 10_000) -> dict[bytes, str]:
    """Map the id of each recently filed message to the folder that it was moved to."""
    last = {move.id: move for move in reversed(library.moves.newest_first(most))}
    return {key: from_imap_utf7(move.target) for key, move in last.items() if move.purpose is not Purpose.TAKING_BACK}
