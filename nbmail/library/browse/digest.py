"""Find the spam that was filed since the user last looked. It reads only the log of moves, and so is quick."""

from typing import NamedTuple

from nbmail.engine.verdicts import Reason
from nbmail.library import settings
from nbmail.library.library import Library
from nbmail.store.moves import Move, Purpose

_CERTAIN_SCORE = 0.999
_DOUBTFUL_SHARE = 0.15
"""A young model is certain of little, so only this share of what it has lately filed can be worth a look."""
_MOST_COUNTED = 1000
"""How many of the latest moves are counted, so that counting stays quick for a user who never looks."""


class Extent(NamedTuple):
    """Says which part of the log of moves a digest covers."""

    accounts: frozenset[str] = frozenset()
    """The names of the accounts that file spam."""
    seen_move: int = 0
    last_move: int = 0

    @classmethod
    def now(cls, library: Library) -> "Extent":
        accounts = frozenset(name for name, one in library.setting(settings.ACCOUNTS).items() if one.get("files_spam"))
        last_move = max((move.number for move in library.moves.newest_first(1)), default=0)
        return cls(accounts, library.setting(settings.SEEN_MOVE), last_move)

    def filed_among(self, newest_first: list[Move]) -> dict[bytes, Move]:
        """Find, by message id, the moves in this extent that filed spam and have not been reversed."""
        last = {(move.account, move.id): move for move in reversed(newest_first) if move.number > self.seen_move}
        return {
            key: move for (name, key), move in last.items() if move.purpose is Purpose.SPAM and name in self.accounts
        }


class Digest(NamedTuple):
    extent: Extent = Extent()
    ids: frozenset[bytes] = frozenset()


class Unseen(NamedTuple):
    filed: int
    """How many messages were filed as spam since the last look."""
    worth_a_look: int
    """How many of them nbmail was least sure of."""
    newest_worth_a_look: int
    """The number of the last move that is worth a look, or 0. When it rises, there is news for the user."""


def load(library: Library) -> Digest:
    extent = Extent.now(library)
    return Digest(extent, frozenset(moves_in(library, extent)))


def moves_in(library: Library, extent: Extent) -> dict[bytes, Move]:
    return extent.filed_among(library.moves.after(extent.seen_move, extent.last_move))


def unseen(library: Library) -> Unseen:
    """Count the spam that was filed since the last look, and that the user has not rescued."""
    recent = library.moves.newest_first(_MOST_COUNTED)
    filed = Extent.now(library).filed_among(recent)
    labels = library.labels.labels_of(list(filed))
    doubtful = [move.number for move in least_certain(recent) if filed.get(move.id) is move and move.id not in labels]
    return Unseen(len(filed) - list(labels.values()).count("ham"), len(doubtful), max(doubtful, default=0))


def note_look(library: Library, extent: Extent) -> None:
    """Record that the user has seen a digest, so that the next one starts after it."""
    with library.labels.writing():
        library.change_setting(settings.SEEN_MOVE, max(extent.last_move, library.setting(settings.SEEN_MOVE)))


def least_certain(moves: list[Move]) -> list[Move]:
    """Choose the moves with the lowest scores, among those that the score decided."""
    scored = [move for move in moves if move.purpose is Purpose.SPAM and move.reason == Reason.SCORE.code]
    lowest = sorted(scored, key=lambda move: move.score or 0)[: 1 + int(_DOUBTFUL_SHARE * len(scored))]
    return [move for move in lowest if (move.score or 0) < _CERTAIN_SCORE]
