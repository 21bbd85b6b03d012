"""Record what nbmail has moved on servers. The record is in the user's file, and holds no text of any message."""

import enum
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from nbmail.engine.verdicts import Reason
from nbmail.store.user_file import UserFile

UNMARKED = "unmarked"
"""The reason for taking back mail whose mark as spam was removed."""


class Purpose(enum.StrEnum):
    SPAM = enum.auto()
    CATEGORY = enum.auto()
    TAKING_BACK = enum.auto()


class Move(NamedTuple):
    account: str
    id: bytes
    purpose: Purpose
    reason: str
    """The code of the verdict's reason, the category's name, or `UNMARKED`. It is empty if the user took it back."""
    score: float | None
    source: str
    """The server's name for the folder that it came from. `target` is such a name too."""
    validity: int
    uid: int
    target: str
    target_next_uid: int
    """The target's next UID before the move, so the message's new UID is at least this."""
    is_done: bool = False
    """False until the move is done. A move is recorded before it is tried, so that it can be finished after a cut."""
    time: int = 0
    number: int = 0

    @property
    def is_for_a_spam_mark(self) -> bool:
        return self.purpose is Purpose.SPAM and self.reason == Reason.LABEL.code

    @property
    def is_rescue(self) -> bool:
        """Whether it returned mail because the user had marked that as good."""
        return self.purpose is Purpose.TAKING_BACK and self.reason == Reason.LABEL.code


class MoveLog:
    def __init__(self, file: UserFile) -> None:
        self._file = file

    def begin(self, moves: Iterable[Move]) -> list[int]:
        statement = "INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, NULL) RETURNING number"
        with self._file.writing() as connection:
            return [connection.execute(statement, (*move[:10], int(time.time()))).fetchone()[0] for move in moves]

    def finish(self, numbers: Iterable[int]) -> None:
        self._file.edit("UPDATE moves SET is_done = 1 WHERE number = ?", zip(numbers))

    def cancel(self, numbers: Iterable[int]) -> None:
        self._file.edit("DELETE FROM moves WHERE number = ?", zip(numbers))

    def remove_account(self, account: str) -> None:
        self._file.edit("DELETE FROM moves WHERE account = ?", [(account,)])

    def unfinished(self, account: str) -> list[Move]:
        return self._where("account = ? AND is_done = 0", account)

    def latest(self, account: str) -> dict[bytes, Move]:
        """Return each message's last finished move."""
        return {move.id: move for move in self._where("account = ? AND is_done ORDER BY number", account)}

    def moved_after(self, account: str, number: int) -> set[bytes]:
        """Find the messages that have a finished move with a higher number."""
        return {move.id for move in self._where("account = ? AND is_done = 1 AND number > ?", account, number)}

    def last_of(self, account: str, ids: Sequence[bytes]) -> dict[bytes, Move]:
        """Return the last finished move of each of these messages."""
        rows = self._file.rows_among("SELECT * FROM moves WHERE id IN ({}) AND is_done ORDER BY number", ids)
        return {move.id: move for move in map(_move_from, rows) if move.account == account}

    def newest_first(self, most: int) -> list[Move]:
        return self._where("is_done ORDER BY number DESC LIMIT ?", most)

    def after(self, number: int, last: int) -> list[Move]:
        """List the finished moves after one number and up to another, the newest first."""
        return self._where("is_done AND number > ? AND number <= ? ORDER BY number DESC", number, last)

    def numbered(self, numbers: Sequence[int]) -> list[Move]:
        return [move for number in numbers for move in self._where("number = ? AND is_done", number)]

    def fill_from(self, other: "MoveLog") -> None:
        """Copy another file's moves, if there are none here."""
        with self._file.writing() as connection:
            if not self._where("1 LIMIT 1"):
                connection.executemany(
                    f"INSERT INTO moves VALUES ({', '.join('?' * len(Move._fields))})", other._where("1")
                )

    def _where(self, condition: str, *values: object) -> list[Move]:
        rows = self._file.rows(f"SELECT * FROM moves WHERE {condition}", *values)
        return list(map(_move_from, rows))


def _move_from(row: Sequence[Any]) -> Move:
    return Move._make((*row[:2], Purpose(row[2]), *row[3:]))
