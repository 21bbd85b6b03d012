"""Open the one file that holds all of the user's work. It is migrated and backed up, and never rebuilt."""

import contextlib
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.store import automatic_backups, migrations
from nbmail.store.database import Damaged, Database, copy_whole
from nbmail.wording import tr


class LabelsDamaged(Damaged):
    """The user's file cannot be read. Only the user may decide to restore or reset it."""


class UserFile(Database):
    """Opens the user's file. A new one and an old one reach the current format by the steps in `migrations`."""

    synchronous = "FULL"

    def __init__(self, path: Path, patience: float, backup_folder: Path | None = None) -> None:
        """Without a `backup_folder`, the file is taken to be a backup itself."""
        super().__init__(path, patience)
        self.version = len(migrations.STEPS)
        self.backup_folder = backup_folder
        self._may_be_new = False

    def backups(self) -> list[Path]:
        """List the automatic backups, newest first."""
        return automatic_backups.newest_first(self.backup_folder) if self.backup_folder else []

    def edit(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement for each row. If that changes anything, a backup becomes due."""
        with self.writing() as connection:
            if connection.executemany(statement, rows).rowcount > 0:
                self.set_meta(edits=self.edits() + 1)

    def edits(self) -> int:
        return int(self.meta("edits", 0))

    def create(self) -> None:
        """Create an empty file, even where backups exist and a missing file would count as lost."""
        self._may_be_new = True
        try:
            self.edits()
        finally:
            self._may_be_new = False

    def damage(self) -> Damaged:
        path = self.path
        if not self.backup_folder:
            return Damaged(self, tr("{path} is damaged, or is not a backup of nbmail's labels.", path=path))
        if backups := self.backups():
            text = tr(
                "The label store {path} is damaged; `nbmail restore` sets it aside and brings back the newest backup, "
                "{backup}.",
                path=path,
                backup=backups[0].name,
            )
        else:
            text = tr(
                "The label store {path} is damaged; `nbmail reset` removes it and starts again, as there is no backup.",
                path=path,
            )
        return LabelsDamaged(self, text)

    def foreign(self) -> NbmailError:
        return super().foreign() if self.backup_folder else self.damage()

    def check_version(self, found: int) -> None:
        if found > self.version:
            text = tr(
                "{path} was written by a newer nbmail (format {number}); upgrade to open it.",
                path=self.path,
                number=found,
            )
            raise NbmailError(text)
        # With backups beside it, an empty file is one that was lost.
        if found < 0 or (not found and not self._may_be_new and (self.backups() or not self.backup_folder)):
            raise self.damage()

    def bring_up_to_date(self, connection: sqlite3.Connection, found: int) -> None:
        """Back the file up, and run the steps that it lacks."""
        if found and self.backup_folder:
            backup = automatic_backups.next_name(self.backup_folder, f"-format-{found}")
            # A second connection still sees the file as it was.
            with failing_as("write", backup), contextlib.closing(self._open()) as unchanged:
                self.backup_folder.mkdir(mode=0o700, exist_ok=True)
                copy_whole(unchanged, backup)
        for step in migrations.STEPS[found:]:
            step(connection, self.backup_folder and self.path.parent)

    def _current_path(self) -> Path:
        return self._first_path

    def _prepare(self, connection: sqlite3.Connection) -> None:
        connection.execute("PRAGMA secure_delete = ON")
        super()._prepare(connection)
        if self.backup_folder:
            migrations.retire_old_settings(self.path.parent, self.backup_folder)
