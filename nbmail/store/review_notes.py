"""Remember between commands what Review last offered, and what the estimate last was."""

from collections.abc import Mapping

import numpy as np

from nbmail.engine.groups import Group, Tie
from nbmail.store.index import Index

_MOST_GROUPS = 200
"""This is enough for twenty batches of questions, though an answer usually refers to the last."""


def note_groups(index: Index, groups: Mapping[int, Group | None]) -> None:
    """Store the group, if any, that was offered with each of these messages. Its members are messages' numbers."""
    with index.writing_aside() as connection:
        connection.executemany("DELETE FROM offered_groups WHERE message = ?", zip(groups))
        connection.executemany(
            "INSERT INTO offered_groups (message, tie, members) VALUES (?, ?, ?)",
            [(number, one.tie.name, one.members.astype("<i8").tobytes()) for number, one in groups.items() if one],
        )
        connection.execute(
            "DELETE FROM offered_groups WHERE number <= (SELECT max(number) FROM offered_groups) - ?", (_MOST_GROUPS,)
        )


def offered_group(index: Index, number: int) -> Group | None:
    for tie, packed in index.rows("SELECT tie, members FROM offered_groups WHERE message = ?", number):
        return Group(Tie[tie], np.frombuffer(packed, "<i8"))
    return None


def swap_progress(index: Index, latest: str) -> str | None:
    """Store the progress that a command reports, and return what the one before it stored."""
    with index.writing_aside() as connection:
        earlier: str | None = index.meta("last_progress")
        connection.execute("REPLACE INTO meta VALUES ('last_progress', ?)", (latest,))
    return earlier
