"""Store the user's categories, assignments and rules. They are entries of one table, so they share one undo."""

import enum
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from nbmail.store.user_file import UserFile


class EntryKind(enum.StrEnum):
    CATEGORY = enum.auto()
    ASSIGNMENT = enum.auto()
    """Its id is that of the assigned message, whose copy is kept for as long as the assignment exists."""
    RULE = enum.auto()
    LIST_CARRIERS = enum.auto()
    """The sites from which an allowed list's mail may come, as JSON. Its id is the list's."""


class EntryKey(NamedTuple):
    kind: EntryKind
    id: bytes


Entries = dict[EntryKey, str | None]
"""Values by key. None removes an entry."""


def revision(file: UserFile) -> int:
    """Get a number that rises with each change to the entries."""
    return int(file.meta("entries_revision", 0))


def count(file: UserFile) -> int:
    return file.integer("SELECT count(value) FROM entries")


def of_kind(file: UserFile, kind: EntryKind) -> dict[bytes, str]:
    return dict(file.rows("SELECT id, value FROM entries WHERE kind = ? AND value NOT NULL", kind))


def everything(file: UserFile) -> Entries:
    return {EntryKey(EntryKind(kind), key): value for kind, key, value in file.rows("SELECT * FROM entries")}


def value_of(connection: sqlite3.Connection, key: EntryKey) -> str | None:
    found = connection.execute("SELECT value FROM entries WHERE kind = ? AND id = ?", key).fetchone()
    return found[0] if found else None


def write(file: UserFile, changes: Entries) -> None:
    """Store values. A removed assignment leaves its id behind, so that its message can be erased from old backups."""
    if changes:
        file.edit("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", ((*key, value) for key, value in changes.items()))
        file.connection().execute("DELETE FROM entries WHERE kind != 'assignment' AND value IS NULL")
        file.set_meta(entries_revision=revision(file) + 1)


def record(connection: sqlite3.Connection, step: int | None, before: Entries, after: Entries) -> None:
    rows = ((step, *key, before[key], value) for key, value in after.items())
    connection.executemany("INSERT INTO entry_changes VALUES (?, ?, ?, ?, ?)", rows)


def reversal(connection: sqlite3.Connection, step: int, redo: bool) -> Entries:
    """Work out the changes that undo a step, or redo it. An entry that has been changed since is left alone."""
    changes: Entries = {}
    rows = connection.execute("SELECT kind, id, before, after FROM entry_changes WHERE step = ?", (step,)).fetchall()
    for kind, key, before, after in rows:
        entry, (old, new) = EntryKey(EntryKind(kind), key), (before, after) if redo else (after, before)
        if value_of(connection, entry) == old:
            changes[entry] = new
    return _keeping_categories_whole(connection, changes) if changes else changes


def _keeping_categories_whole(connection: sqlite3.Connection, changes: Entries) -> Entries:
    """Adjust an undo to later changes from elsewhere, so that no entry names a category that is gone.

    A category that other entries now use is kept. An entry that would return to a deleted category is removed.
    """
    categories = {key for (key,) in connection.execute("SELECT id FROM entries WHERE kind = 'category'")}
    for key in [key for key in changes if key.kind is EntryKind.CATEGORY]:
        users = "SELECT kind, id FROM entries WHERE value = ? AND kind != 'category'"
        if changes[key] is not None:
            categories.add(key.id)
        elif any(user not in changes for user in connection.execute(users, (key.id.decode(),)).fetchall()):
            del changes[key]
        else:
            categories.discard(key.id)
    orphans = {key for key, value in changes.items() if value and value.isdigit() and value.encode() not in categories}
    return changes | dict.fromkeys(orphans)


def assigned_ids(entries: Iterable[EntryKey]) -> list[bytes]:
    return [key.id for key in entries if key.kind is EntryKind.ASSIGNMENT]
