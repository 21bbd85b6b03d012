"""Back up, restore and reset the label store."""

import contextlib
import datetime
import logging
import os
import shutil
import sqlite3
from pathlib import Path
from urllib.parse import quote

from nbmail.errors import NbmailError, failing_as
from nbmail.mail.text import one_line
from nbmail.store import acquaintances, automatic_backups, csv_values, entries
from nbmail.store.automatic_backups import KEPT_DAYS, QUIET_SECONDS, age_of
from nbmail.store.choices import ChoiceStore
from nbmail.store.database import Damaged, copy_whole
from nbmail.store.generations import with_companions
from nbmail.store.home import PARTIAL_BACKUP_NAME, SET_ASIDE_NAME, named
from nbmail.store.labels import LabelStore
from nbmail.store.moves import MoveLog
from nbmail.store.steps import Action, History, Step, Verb
from nbmail.store.user_file import LabelsDamaged


class BadBackup(NbmailError):
    pass


def back_up(labels: LabelStore, target: Path) -> None:
    with failing_as("write", target), labels.borrowed() as connection:
        copy_whole(connection, target)


def back_up_if_due(labels: LabelStore, now: bool) -> None:
    """Update today's backup, if ten minutes have passed or the labels and entries have grown by a tenth."""
    folder = labels.backup_folder
    assert folder
    with failing_as("write in", folder):
        edits, existing = labels.edits(), labels.backups()
        is_recent = existing and age_of(existing[0]) < QUIET_SECONDS
        unchanged = edits == labels.meta("backed_up_edits", 0) and (existing or not edits)
        count = 0 if unchanged else labels.count(with_hints=True) + entries.count(labels)
        if not unchanged and (now or not is_recent or count > 1.1 * labels.meta("backed_up_count", 0)):
            folder.mkdir(mode=0o700, exist_ok=True)
            back_up(labels, automatic_backups.next_name(folder))
            labels.set_meta(backed_up_edits=edits, backed_up_count=count)
        automatic_backups.prune(folder)


def expire(labels: LabelStore) -> None:
    """Erase the expired messages of removed labels from the undo history, the backups and set-aside files."""
    assert labels.backup_folder
    labels.expire_history()
    if not labels.trusts_clock():
        return
    with failing_as("write in", labels.backup_folder), labels.translating_errors():
        automatic_backups.forget_in_old(labels.backup_folder, labels.forgotten())
        for path in named(labels.path.parent, SET_ASIDE_NAME):
            if age_of(path) > KEPT_DAYS * 86400:
                path.unlink()


class _Backup(LabelStore):
    """A backup of any format. It is read from a temporary copy, so that migrating does not change the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, patience=1)

    def _open(self) -> sqlite3.Connection:
        address = f"file:{quote(bytes(self.path), safe='')}?mode=ro"
        copy = sqlite3.connect("", isolation_level=None)
        with contextlib.closing(sqlite3.connect(address, uri=True)) as original:
            try:
                original.backup(copy)
            except BaseException:
                copy.close()
                raise
        return copy


def restore(labels: LabelStore, source: Path, history: History) -> tuple[Step, int]:
    """Restore a backup's labels, categories and rules as one step. Return that step and the number of labels.

    Its sources and settings come back only where none are set, so that restoring never undoes a later choice.
    """
    with failing_as("read", source):
        source.open("rb").close()
    with contextlib.closing(_Backup(source.resolve())) as backup:
        try:
            if not backup.is_whole():
                raise backup.damage()
            count = backup.count()
        except Damaged as error:
            raise BadBackup(str(error)) from error
        _set_aside_if_damaged(labels)

        with labels.writing():
            restored = entries.everything(backup)
            wanted = {key: label for key, label in backup.since(-1) if label}
            assigned = entries.assigned_ids(key for key, value in restored.items() if value)
            labels.keep(backup.kept_messages(list({*wanted, *assigned})))
            removed = dict.fromkeys(key for key, label in labels.since(-1) if label)
            edits = dict.fromkeys(entries.everything(labels)) | restored
            step = labels.apply(removed | wanted, Action(Verb.RESTORE, name=one_line(source.name)), history, edits)
            labels.set_meta(restored_revision=step.revision)
            labels.keep_forgetting(backup.removed())
            labels.confirm(backup.stored_labels(list(backup.confirmed())).items())
            ChoiceStore(labels).fill_from(ChoiceStore(backup))
            MoveLog(labels).fill_from(MoveLog(backup))
            acquaintances.fill_from(labels, backup)
            csv_values.fill_from(labels, backup)
    return step, count


def reset(labels: LabelStore) -> None:
    """Remove every label with its message, the undo history, the automatic backups and any damaged store."""
    _set_aside_if_damaged(labels)
    labels.clear()
    folder = labels.backup_folder
    assert folder
    for path in (*labels.backups(), *named(folder, PARTIAL_BACKUP_NAME), *named(labels.path.parent, SET_ASIDE_NAME)):
        with failing_as("remove", path):
            path.unlink(missing_ok=True)


def _set_aside_if_damaged(labels: LabelStore) -> None:
    with contextlib.suppress(LabelsDamaged):
        if labels.is_whole():
            return
    aside = f"labels-damaged-{datetime.datetime.now():%Y%m%d-%H%M%S-%f}.sqlite"
    logging.getLogger(__name__).warning("%s is damaged, and is set aside as %s", labels.path, aside)
    with labels.alone(), failing_as("set aside", labels.path):
        for path in with_companions(labels.path):
            if path.exists():
                os.utime(path)  # it is kept for `KEPT_DAYS` from now
                path.rename(path.with_name(path.name.replace(labels.path.name, aside)))
        # If the restore fails, the next backup would overwrite the newest one with the empty store.
        for newest in labels.backups()[:1]:
            shutil.copy2(newest, automatic_backups.next_name(newest.parent, "-before-damage"))
        labels.create()
