"""Name, order and prune the automatic backups. Their order does not depend on the clock, which may be wrong."""

import contextlib
import datetime
import logging
import os
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path

from nbmail.store.home import BACKUP_NAME, PARTIAL_BACKUP_NAME, named

KEPT_BACKUPS = 7
KEPT_DAYS = 30
"""For this long, a backup still holds the message of a label that has since been removed."""
QUIET_SECONDS = 600

_TABLES_BY_MESSAGE = {"labels", "changes", "copies", "kept_messages", "entries", "entry_changes"}  # of every format


def newest_first(folder: Path) -> list[Path]:
    """List the backups by their serial numbers. Those of nbmail 0.1.0 have none, and go by their day."""
    today = str(datetime.date.today())

    def order(path: Path) -> tuple[int, bool, str]:
        return _serial(path), _parts(path)["day"] <= today, path.name

    return sorted(named(folder, BACKUP_NAME), key=order, reverse=True)


def next_name(folder: Path, ending: str = "") -> Path:
    """Return the next backup's path. Without an `ending`, it replaces the newest backup if that is today's."""
    newest = next(iter(newest_first(folder)), None)
    serial, today = _serial(newest) if newest else 0, datetime.date.today()
    if not ending and newest and newest.name == f"labels-{serial:04}-{today}.sqlite":
        return newest
    return folder / f"labels-{serial + 1:04}-{today}{ending}.sqlite"


def age_of(path: Path) -> float:
    """Return the seconds between a file's time and now, even if that time is in the future."""
    return abs(time.time() - path.stat().st_mtime)


def prune(folder: Path) -> None:
    """Keep the newest backups, however old they are, and remove what an interrupted backup left."""
    with contextlib.suppress(FileNotFoundError):  # another process may be pruning too
        abandoned = [path for path in named(folder, PARTIAL_BACKUP_NAME) if age_of(path) > QUIET_SECONDS]
        for path in newest_first(folder)[KEPT_BACKUPS:] + abandoned:
            path.unlink()


def forget_in_old(folder: Path, ids: Sequence[bytes]) -> None:
    """Erase these labels and their messages from the backups that are older than `KEPT_DAYS`."""
    for path in newest_first(folder) if ids else ():
        with contextlib.suppress(FileNotFoundError):
            if age_of(path) > KEPT_DAYS * 86400:
                _forget(path, ids)


def _forget(backup: Path, ids: Sequence[bytes]) -> None:
    status = backup.stat()
    try:
        with contextlib.closing(sqlite3.connect(backup)) as file, file:
            file.execute("PRAGMA secure_delete = ON")
            present = {name for (name,) in file.execute("SELECT name FROM sqlite_schema")}
            for table in present & _TABLES_BY_MESSAGE:
                file.executemany(f"DELETE FROM {table} WHERE id = ?", zip(ids))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        logging.getLogger(__name__).warning("Removing the damaged backup %s", backup)
        backup.unlink()  # it cannot be restored, and still holds the text that must go
    else:
        os.utime(backup, ns=(status.st_atime_ns, status.st_mtime_ns))


def _parts(backup: Path) -> dict[str, str]:
    found = BACKUP_NAME.fullmatch(backup.name)
    assert found
    return found.groupdict("0")


def _serial(backup: Path) -> int:
    return int(_parts(backup)["serial"])
