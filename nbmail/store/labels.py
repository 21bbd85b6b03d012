"""The user's labels, each with enough of its message to rebuild the model. Nothing here can be remade."""

import contextlib
import datetime
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nbmail.errors import NbmailError, failing_as
from nbmail.mail import identity
from nbmail.mail.message import Message
from nbmail.store.database import Damaged, Database, copy_whole
from nbmail.store.migrations import MIGRATIONS

UNDO_STEPS = 200
UNDO_DAYS = 30


class KeptMessage(NamedTuple):
    """What a label keeps of its message."""

    id: bytes
    body_digest: bytes
    packed: bytes

    @classmethod
    def of(cls, message: Message) -> "KeptMessage":
        return cls(message.id, message.body_digest, zlib.compress(message.skeleton(), 3))

    def message(self) -> Message:
        """Raises zlib.error if the copy is damaged."""
        return Message(zlib.decompress(self.packed), self.body_digest)


class Mark(NamedTuple):
    id: bytes
    label: str | None
    """Spam or ham by name, or None to remove the label."""
    kept: KeptMessage | None = None
    """Needed unless the store holds one."""


class Step(NamedTuple):
    """What one mark, undo or redo did."""

    description: str
    changes: dict[bytes, str | None]
    revision: int
    """A model that has reached this revision reflects it."""
    number: int | None = None
    """Its place in the undo history, if it has one."""
    flipped: int = 0
    """How many of the changes replaced the opposite label."""


class History(NamedTuple):
    """The steps that one undo command walks through."""

    origin: str
    holds: Callable[[int], bool] = lambda _: True
    """Whether the step with this number is among them."""


class Stamp(NamedTuple):
    epoch: str
    """Changes when the labels are replaced wholesale."""
    revision: int


class LabelsDamaged(Damaged):
    pass


class LabelStore(Database):
    version = 1 + len(MIGRATIONS)
    synchronous = "FULL"
    schema = f"""
        -- A removed label stays as NULL, which tells the model to unlearn it.
        CREATE TABLE labels (
            id BLOB PRIMARY KEY, label TEXT CHECK (label IN ('spam', 'ham')), revision INTEGER NOT NULL,
            confirmed INTEGER NOT NULL DEFAULT 0
        ) WITHOUT ROWID;
        CREATE INDEX confirmed_labels ON labels (id) WHERE confirmed;
        CREATE INDEX labels_by_revision ON labels (revision);
        CREATE TABLE copies (id BLOB NOT NULL UNIQUE, body_digest BLOB NOT NULL, packed BLOB NOT NULL);
        CREATE TABLE steps (
            number INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT NOT NULL, description TEXT NOT NULL,
            time INTEGER NOT NULL, undone INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE changes (
            step INTEGER NOT NULL, id BLOB NOT NULL, before TEXT, after TEXT, PRIMARY KEY (step, id)
        ) WITHOUT ROWID;
        CREATE INDEX changes_by_id ON changes (id);
        INSERT INTO meta VALUES ('epoch', hex(randomblob(8))), ('revision', 0), ('identity', {identity.SCHEME})
    """

    def __init__(self, path: Path, patience: float, backup_folder: Path | None = None) -> None:
        super().__init__(path, patience)
        self.backup_folder = backup_folder

    def backups(self) -> list[Path]:
        """The automatic ones, newest first."""
        return sorted(self.backup_folder.glob("labels-*.sqlite"), reverse=True) if self.backup_folder else []

    def damage(self) -> Damaged:
        if not self.backup_folder:
            return Damaged(self, f"{self.path} is damaged, or is not a backup of nbmail's labels.")
        remedy = "`nbmail reset` sets it aside and starts again, as there is no backup"
        if backups := self.backups():
            remedy = f"`nbmail restore` sets it aside and brings back the newest backup, {backups[0].name}"
        return LabelsDamaged(self, f"The label store {self.path} is damaged; {remedy}.")

    def check_version(self, found: int) -> None:
        if found > self.version:
            raise NbmailError(f"{self.path} was written by a newer nbmail (format {found}); upgrade to open it.")
        # With backups beside it, an empty store is one that was lost.
        if found < 0 or (not found and (self.backups() or not self.backup_folder)):
            raise self.damage()

    def _prepare(self, connection: sqlite3.Connection) -> None:
        super()._prepare(connection)
        connection.execute("PRAGMA secure_delete = ON")
        if connection.execute("PRAGMA user_version").fetchone()[0] < self.version:
            self._migrate(connection)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        """Bring an older store up to date in one transaction, after a backup."""
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            found = connection.execute("PRAGMA user_version").fetchone()[0]  # another process may have done it
            if found < self.version and self.backup_folder:
                backup = self.backup_folder / f"labels-{datetime.date.today()}-format-{found}.sqlite"
                with failing_as("write", backup), contextlib.closing(self._open()) as unchanged:
                    self.backup_folder.mkdir(mode=0o700, exist_ok=True)
                    copy_whole(unchanged, backup)
            for migrate in MIGRATIONS[found - 1 :]:
                migrate(connection, self.backup_folder and self.path.parent)
            connection.execute(f"PRAGMA user_version = {self.version}")

    def stamp(self) -> Stamp:
        with self.reading():
            return Stamp(self.meta("epoch"), self.meta("revision"))

    def since(self, revision: int) -> list[tuple[bytes, str | None]]:
        return self.rows("SELECT id, label FROM labels WHERE revision > ?", revision)

    def labels_of(self, ids: Sequence[bytes]) -> dict[bytes, str]:
        return dict(self.rows_among("SELECT id, label FROM labels WHERE id IN ({}) AND label NOT NULL", ids))

    def ids_as_marked(self) -> list[bytes]:
        """The labelled messages, from the earliest mark to the latest."""
        return [key for (key,) in self.rows("SELECT id FROM labels WHERE label NOT NULL ORDER BY revision")]

    def confirmed(self) -> frozenset[bytes]:
        return frozenset(key for (key,) in self.rows("SELECT id FROM labels WHERE confirmed"))

    def confirm(self, labels: dict[bytes, str | None]) -> None:
        """Note that the user stands by those of these labels that are set already. Any change ends that."""
        with self.writing() as connection:
            connection.executemany("UPDATE labels SET confirmed = 1 WHERE id = ? AND label = ?", labels.items())

    def count(self) -> int:
        return int(self.rows("SELECT count(label) FROM labels")[0][0])

    def with_kept_messages(self, ids: Sequence[bytes]) -> set[bytes]:
        return {found for (found,) in self.rows_among("SELECT id FROM copies WHERE id IN ({})", ids)}

    def kept_messages(self, ids: Sequence[bytes]) -> Iterator[KeptMessage]:
        return map(
            KeptMessage._make, self.rows_among("SELECT id, body_digest, packed FROM copies WHERE id IN ({})", ids)
        )

    def apply(self, marks: Iterable[Mark], description: str, origin: str | None) -> Step:
        """All of the marks or none. Each origin has an undo history of its own; None keeps none."""
        with self.writing() as connection:
            revision = self.meta("revision") + 1
            before: dict[bytes, str | None] = {}
            after: dict[bytes, str | None] = {}
            for mark in marks:
                if mark.id not in before:
                    before[mark.id] = self._label(connection, mark.id)
                after[mark.id] = mark.label
                if mark.label and mark.kept:
                    connection.execute("INSERT OR IGNORE INTO copies VALUES (?, ?, ?)", mark.kept)
                elif mark.label and not connection.execute("SELECT 1 FROM copies WHERE id = ?", (mark.id,)).fetchone():
                    raise NbmailError("Another program removed this label just now; try again.")
            changes = {key: label for key, label in after.items() if label != before[key]}
            step = None
            if changes and origin:
                step = connection.execute(
                    "INSERT INTO steps (origin, description, time) VALUES (?, ?, ?)", (origin, description, time.time())
                ).lastrowid
                connection.executemany(
                    "INSERT INTO changes VALUES (?, ?, ?, ?)",
                    ((step, key, before[key], label) for key, label in changes.items()),
                )
            self._set(connection, changes, revision)
            self._drop_unused_messages(connection, (key for key, label in changes.items() if not label))
            if changes:
                # Only now, when the new labels hold on to their copies.
                self._forget_steps(connection, "undone AND origin = ?", origin)
                self.expire_history()
            flipped = sum(bool(label and before[key]) for key, label in changes.items())
            return Step(description, changes, self.meta("revision"), step, flipped)

    def undo(self, history: History, redo: bool = False) -> Step | None:
        """A label that something else has changed since is left alone."""
        with self.writing() as connection:
            if not (found := self._next_step(history, redo)):
                return None
            rows = connection.execute("SELECT id, before, after FROM changes WHERE step = ?", found[:1]).fetchall()
            moves = ((key, before, after) if redo else (key, after, before) for key, before, after in rows)
            changes = {key: new for key, old, new in moves if self._label(connection, key) == old}
            self._set(connection, changes, self.meta("revision") + 1)
            connection.execute("UPDATE steps SET undone = ? WHERE number = ?", (not redo, found[0]))
            return Step(found[1], changes, self.meta("revision"), found[0])

    def next_undo(self, history: History, redo: bool = False) -> str:
        found = self._next_step(history, redo)
        return found[1] if found else ""

    def last_step_number(self) -> int:
        return int(self.rows("SELECT ifnull(max(number), 0) FROM steps")[0][0])

    def expire_history(self) -> None:
        with self.writing() as connection:
            self._forget_steps(
                connection,
                "time < ? OR number <= (SELECT number FROM steps ORDER BY number DESC LIMIT 1 OFFSET ?)",
                time.time() - UNDO_DAYS * 86400,
                UNDO_STEPS,
            )

    def clear(self) -> None:
        with self.writing() as connection:
            for table in ("labels", "copies", "steps", "changes"):
                connection.execute(f"DELETE FROM {table}")
            self.set_meta(epoch=os.urandom(8).hex())
        with self.borrowed() as connection:
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def create(self) -> None:
        """Make an empty store on purpose, where a missing one would count as lost."""
        new = Database(self.path, self.patience)
        new.schema, new.version = self.schema, self.version
        new.meta("epoch")
        new.close()

    def kept_messages_are_whole(self) -> bool:
        with self.reading() as connection:
            try:
                for (packed,) in connection.execute("SELECT packed FROM copies"):
                    zlib.decompress(packed)
            except zlib.error:
                return False
            return not self.rows("SELECT 1 FROM labels WHERE label NOT NULL AND id NOT IN (SELECT id FROM copies)")

    def _next_step(self, history: History, redo: bool) -> tuple[int, str] | None:
        query = "SELECT number, description FROM steps WHERE origin = ? AND undone = ? ORDER BY number"
        steps = [step for step in self.rows(query, history.origin, redo) if history.holds(step[0])]
        return steps[0 if redo else -1] if steps else None

    @staticmethod
    def _label(connection: sqlite3.Connection, key: bytes) -> str | None:
        found = connection.execute("SELECT label FROM labels WHERE id = ?", (key,)).fetchone()
        return found[0] if found else None

    def _set(self, connection: sqlite3.Connection, changes: dict[bytes, str | None], revision: int) -> None:
        if changes:
            rows = ((key, label, revision) for key, label in changes.items())
            connection.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?, ?, 0)", rows)
            self.set_meta(revision=revision)

    def _forget_steps(self, connection: sqlite3.Connection, condition: str, *values: object) -> None:
        for step in connection.execute(f"SELECT number FROM steps WHERE {condition}", values).fetchall():
            ids = [key for (key,) in connection.execute("SELECT id FROM changes WHERE step = ?", step)]
            connection.execute("DELETE FROM changes WHERE step = ?", step)
            connection.execute("DELETE FROM steps WHERE number = ?", step)
            self._drop_unused_messages(connection, ids)

    @staticmethod
    def _drop_unused_messages(connection: sqlite3.Connection, ids: Iterable[bytes]) -> None:
        connection.executemany(
            """DELETE FROM copies WHERE id = :id AND NOT EXISTS (SELECT 1 FROM changes WHERE id = :id)
            AND NOT EXISTS (SELECT 1 FROM labels WHERE id = :id AND label NOT NULL)""",
            ({"id": key} for key in ids),
        )
