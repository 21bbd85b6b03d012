"""The user's labels and their undo history. Each label keeps enough of its message to rebuild the model."""

from __future__ import annotations

import contextlib
import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from nbmail.errors import NbmailError
from nbmail.store import csv_values, entries
from nbmail.store.entries import Entries
from nbmail.store.label_forms import Basis, answer_in, teaches
from nbmail.store.steps import Action, History, Step, Verb
from nbmail.store.user_file import UserFile
from nbmail.wording import tr

if TYPE_CHECKING:
    from nbmail.mail.message import Message

UNDO_STEPS, UNDO_DAYS = 200, 30
"""The history keeps the text of messages whose labels were removed, so its steps must expire."""
_CLOCK_LEAP = 365 * 86400  # a wrong clock is usually out by years, while a pause in use is shorter
_REMOVED = "SELECT id FROM labels WHERE label IS NULL UNION SELECT id FROM entries WHERE value IS NULL"


class KeptMessage(NamedTuple):
    """The compressed copy of a labelled message, without the contents of its attachments."""

    id: bytes
    body_digest: bytes
    packed: bytes

    @classmethod
    def of(cls, message: Message) -> KeptMessage:
        from nbmail.mail.skeleton import skeleton_of  # most commands parse no mail, and start-up time counts

        return cls(message.id, message.body_digest, zlib.compress(skeleton_of(message), 3))

    def rough_size(self) -> int:
        """Guess the size of the unpacked message."""
        return 3 * len(self.packed)

    def message(self) -> Message:
        """Unpack the message. Raises zlib.error if it is damaged."""
        from nbmail.mail.message import Message

        return Message(zlib.decompress(self.packed), self.body_digest)


class Stamp(NamedTuple):
    """Identifies one state of the labels."""

    epoch: str
    """It changes when all labels are replaced at once."""
    revision: int


class LabelStore(UserFile):
    def stamp(self) -> Stamp:
        with self.reading():
            return Stamp(self.meta("epoch"), self.meta("revision"))

    def since(self, revision: int) -> list[tuple[bytes, str | None]]:
        """List the labels that were set or removed after a revision."""
        return self.rows("SELECT id, label FROM labels WHERE revision > ?", revision)

    def marks_since(self, revision: int) -> dict[bytes, str | None]:
        """Get the labels that were set, repeated or removed after a revision, and after any backup was restored."""
        query = "SELECT id, label FROM labels WHERE revision > ?"
        return dict(self.rows(query, max(revision, self.meta("restored_revision", 0))))

    def marked_with_others(self, ids: Sequence[bytes]) -> set[bytes]:
        """Find those of these messages that were marked as spam by a step that marked others too."""
        query = """SELECT id FROM labels own WHERE id IN ({}) AND label LIKE 'spam%' AND (label != 'spam'
            OR EXISTS (SELECT 1 FROM labels WHERE revision = own.revision AND id != own.id AND label = 'spam'))"""
        return {key for (key,) in self.rows_among(query, ids)}

    def followed_revision(self, account: str) -> int:
        """Get the revision up to which an account's mail has followed the marks. The first call sets it to now."""
        if (revision := self.meta(f"followed by {account}")) is None:
            self.set_followed_revision(account, revision := self.meta("revision"))
        return int(revision)

    def set_followed_revision(self, account: str, revision: int) -> None:
        self.set_meta(**{f"followed by {account}": revision})

    def repeat(self, labels: Iterable[tuple[bytes, str | None]], revision: int) -> None:
        """Give a step's revision to those of these labels that are set already, so that they count as new marks."""
        with self.writing() as connection:
            statement = "UPDATE labels SET revision = ?1 WHERE id = ?2 AND label = ?3 AND revision != ?1"
            rows = ((revision, key, label) for key, label in labels if answer_in(label))
            if connection.executemany(statement, rows).rowcount > 0:
                self.set_meta(revision=revision)

    def ever_labelled(self) -> dict[bytes, str | None]:
        """Get "spam" or "ham" for each labelled message, and None for one with a hint or a removed label."""
        return {key: answer_in(stored) for key, stored in self.rows("SELECT id, label FROM labels")}

    def stored_labels(self, ids: Sequence[bytes]) -> dict[bytes, str]:
        """Get these messages' labels and hints, in their stored forms."""
        return dict(self.rows_among("SELECT id, label FROM labels WHERE id IN ({}) AND label NOT NULL", ids))

    def labels_of(self, ids: Sequence[bytes]) -> dict[bytes, str]:
        """Get "spam" or "ham" for those of these messages that the user has labelled."""
        return {key: name for key, stored in self.stored_labels(ids).items() if (name := answer_in(stored))}

    def ids_as_marked(self) -> list[bytes]:
        """List the labelled messages, from the earliest mark to the latest."""
        return self.column("SELECT id FROM labels WHERE label NOT NULL ORDER BY revision")

    def confirmed(self) -> frozenset[bytes]:
        return frozenset(self.column("SELECT id FROM labels WHERE confirmed"))

    def confirm(self, labels: Iterable[tuple[bytes, str | None]]) -> None:
        """Mark these labels as confirmed by the user, if they are set. Changing a label unmarks it."""
        self.edit("UPDATE labels SET confirmed = 1 WHERE id = ? AND label = ?", labels)

    def count(self, with_hints: bool = False) -> int:
        query = f"SELECT count(label) FROM labels WHERE ? OR label NOT LIKE '% {Basis.HINT}'"
        return self.integer(query, with_hints)

    def with_kept_messages(self, ids: Sequence[bytes]) -> set[bytes]:
        """Find those of these messages of which a copy is kept."""
        return {found for (found,) in self.rows_among("SELECT id FROM kept_messages WHERE id IN ({})", ids)}

    def kept_messages(self, ids: Sequence[bytes]) -> Iterator[KeptMessage]:
        query = "SELECT id, body_digest, packed FROM kept_messages WHERE id IN ({})"
        return map(KeptMessage._make, self.rows_among(query, ids))

    @contextlib.contextmanager
    def unpacking(self) -> Iterator[None]:
        """Report a kept message that cannot be unpacked inside the block as damage to this store."""
        try:
            yield
        except zlib.error as error:
            raise self.damage() from error

    def keep(self, messages: Iterable[KeptMessage]) -> list[bytes]:
        """Store messages for labels or assignments that the same transaction makes. Returns their ids."""
        insert = "INSERT OR IGNORE INTO kept_messages VALUES (?, ?, ?)"
        return [kept.id for kept in messages if self.connection().execute(insert, kept).rowcount]

    def apply(
        self, labels: Mapping[bytes, str | None], action: Action, history: History | None, edits: Entries
    ) -> Step:
        """Set labels, in their stored forms, and entries as one step. Without a history, it cannot be undone."""
        with self.writing() as connection:
            stored = self.stored_labels(list(labels))
            before = {key: stored.get(key) for key in labels}
            changes = {key: label for key, label in labels.items() if label != before[key]}
            self._require_kept([key for key, label in changes.items() if teaches(label)])
            earlier = {key: entries.value_of(connection, key) for key in edits}
            edited = {key: value for key, value in edits.items() if value != earlier[key]}
            self._require_kept(entries.assigned_ids(key for key, value in edited.items() if value))
            if (changes or edited) and history:
                rows = ((key, before[key], label) for key, label in changes.items())
                entries.record(connection, self._record(history, action, rows), earlier, edited)
            self._set(changes)
            entries.write(self, edited)
            self.drop_unused(key for key, label in changes.items() if not label)
            if changes or edited:
                # Old steps go last, so that no message is dropped that a new label needs.
                self._forget_steps(self._step_numbers(history, undone=True) if history else [])
                self.expire_history()
            flipped = sum(
                {answer_in(label), answer_in(before[key])} == {"spam", "ham"} for key, label in changes.items()
            )
            return Step(action, changes, self.meta("revision"), flipped, edited)

    def _require_kept(self, ids: Sequence[bytes]) -> None:
        if len(self.with_kept_messages(ids)) < len(ids):
            raise NbmailError(tr("Another program removed this label just now; try again."))

    def undo(self, history: History, redo: bool = False) -> Step | None:
        """Take back the last step, or do it again. A label that something else has changed since is left alone."""
        with self.writing() as connection:
            if not (found := self._next_step(history, redo)):
                return None
            number, action = found
            rows = connection.execute("SELECT id, before, after FROM changes WHERE step = ?", (number,)).fetchall()
            moves = ((key, before, after) if redo else (key, after, before) for key, before, after in rows)
            stored = self.stored_labels([key for key, _, _ in rows])
            changes = {key: new for key, old, new in moves if stored.get(key) == old}
            self._set(changes)
            entries.write(self, edited := entries.reversal(connection, number, redo))
            connection.execute("UPDATE steps SET undone = ? WHERE number = ?", (not redo, number))
            step = Step(action, changes, self.meta("revision"), entries=edited)
            if action.verb is Verb.IMPORT:
                csv_values.forget_imports(self, step.message_ids)
            elif action.verb is Verb.RESTORE:
                self.set_meta(restored_revision=step.revision)
            return step

    def next_undo(self, history: History, redo: bool = False) -> Action | None:
        """Find the action that `undo` would take back, or do again."""
        with self.reading():
            found = self._next_step(history, redo)
        return found[1] if found else None

    def last_step_number(self) -> int:
        return self.integer("SELECT ifnull(max(number), 0) FROM steps")

    def expire_history(self) -> None:
        query = """SELECT number FROM steps
            WHERE time < ? OR number <= (SELECT number FROM steps ORDER BY number DESC LIMIT 1 OFFSET ?)"""
        oldest = time.time() - UNDO_DAYS * 86400 if self.trusts_clock() else 0
        if expired := self.column(query, oldest, UNDO_STEPS):
            with self.writing():
                self._forget_steps(expired)

    def trusts_clock(self) -> bool:
        """Tell whether the clock can be trusted to decide what has expired.

        After a jump of more than a year, it is trusted again only once a run on a later day agrees with it.
        """
        now = time.time()
        known, leap = self.meta("clock"), self.meta("clock_after_leap")
        if known and abs(now - known) > _CLOCK_LEAP and not (leap and 86400 <= now - leap <= _CLOCK_LEAP):
            if not leap or abs(now - leap) > _CLOCK_LEAP:
                self.set_meta(clock_after_leap=now)
            return False
        if not known or leap or abs(now - known) > 86400:
            with self.writing() as connection:
                self.set_meta(clock=now, clock_after_leap=None)
                connection.execute("UPDATE steps SET time = ?1 WHERE time > ?1 + ?2", (now, _CLOCK_LEAP))
        return True

    def keep_forgetting(self, ids: Iterable[bytes]) -> None:
        """Record that these labels were once removed, so that their messages are still erased from old backups."""
        with self.writing() as connection:
            connection.executemany("INSERT OR IGNORE INTO labels (id, label, revision) VALUES (?, NULL, 0)", zip(ids))

    def removed(self) -> list[bytes]:
        """List the messages whose labels or assignments were removed."""
        return self.column(_REMOVED)

    def forgotten(self) -> list[bytes]:
        """List the messages whose removed labels or assignments no undo can bring back."""
        return self.column(f"{_REMOVED} EXCEPT SELECT id FROM kept_messages")

    def clear(self) -> None:
        """Remove every label, category and rule and their history without a trace. Sources and settings stay."""
        with self.writing() as connection:
            for table in ("labels", "entries", "kept_messages", "steps", "changes", "entry_changes", "csv_values"):
                connection.execute(f"DELETE FROM {table}")
            self.set_meta(epoch=os.urandom(8).hex(), entries_revision=entries.revision(self) + 1)
        with self.borrowed() as connection:
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def is_whole(self) -> bool:
        """Check every page, and that each label that teaches has a message that unpacks."""
        with self.reading() as connection:
            if self.rows("PRAGMA quick_check(1)") != [("ok",)]:
                return False
            try:
                for (packed,) in connection.execute("SELECT packed FROM kept_messages"):
                    zlib.decompress(packed)
            except zlib.error:
                return False
            return not self.rows(
                f"""SELECT id FROM labels WHERE label NOT LIKE '% {Basis.GROUP}'
                UNION SELECT id FROM entries WHERE kind = 'assignment' AND value NOT NULL
                EXCEPT SELECT id FROM kept_messages"""
            )

    def _record(
        self, history: History, action: Action, changes: Iterable[tuple[bytes, str | None, str | None]]
    ) -> int | None:
        connection = self.connection()
        arguments = json.dumps({name: value for name, value in action._asdict().items() if value and name != "verb"})
        number = connection.execute(
            "INSERT INTO steps (origin, time, action, arguments) VALUES (?, ?, ?, ?)",
            (history.origin, time.time(), action.verb, arguments),
        ).lastrowid
        connection.executemany("INSERT INTO changes VALUES (?, ?, ?, ?)", ((number, *change) for change in changes))
        history.add(number)
        return number

    def _step_numbers(self, history: History, undone: bool) -> list[int]:
        query = "SELECT number FROM steps WHERE origin = ? AND undone = ? ORDER BY number"
        return [number for number in self.column(query, history.origin, undone) if number in history]

    def _next_step(self, history: History, redo: bool) -> tuple[int, Action] | None:
        if not (numbers := self._step_numbers(history, undone=redo)):
            return None
        number = numbers[0 if redo else -1]
        ((verb, arguments),) = self.rows("SELECT action, arguments FROM steps WHERE number = ?", number)
        return number, Action(Verb(verb), **json.loads(arguments))

    def _set(self, changes: dict[bytes, str | None]) -> None:
        if changes:
            revision = self.meta("revision") + 1
            # A message that gets the same answer as its group did has been labelled twice, which confirms it.
            statement = f"""INSERT INTO labels (id, label, revision) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET
                confirmed = ifnull(label IN (?2 || ' {Basis.GROUP}', ?2 || ' {Basis.SAMPLE}'), 0),
                label = ?2, revision = ?3"""
            self.edit(statement, ((key, label, revision) for key, label in changes.items()))
            self.set_meta(revision=revision)

    def _forget_steps(self, numbers: list[int]) -> None:
        """Remove steps from the history, with the kept messages that only they needed."""
        for number in numbers:
            ids = []
            for table in ("changes", "entry_changes"):
                ids += self.column(f"SELECT id FROM {table} WHERE step = ?", number)
                self.connection().execute(f"DELETE FROM {table} WHERE step = ?", (number,))
            self.connection().execute("DELETE FROM steps WHERE number = ?", (number,))
            self.drop_unused(ids)

    def drop_unused(self, ids: Iterable[bytes]) -> None:
        """Remove the kept copies of these messages, unless a label, an assignment or an undo step needs them."""
        self.connection().executemany(
            """DELETE FROM kept_messages WHERE id = :id
            AND NOT EXISTS (SELECT 1 FROM labels WHERE id = :id AND label NOT NULL)
            AND NOT EXISTS (SELECT 1 FROM entries WHERE id = :id AND value NOT NULL)
            AND NOT EXISTS (SELECT 1 FROM changes WHERE id = :id)
            AND NOT EXISTS (SELECT 1 FROM entry_changes WHERE id = :id)""",
            ({"id": key} for key in ids),
        )
