"""Open a versioned SQLite file that threads and processes share, and turn its failures into plain sentences."""

import contextlib
import itertools
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from nbmail.errors import NbmailError, failing_as
from nbmail.private_files import create_private, replacing
from nbmail.store import generations
from nbmail.store.connections import Connections, until_free
from nbmail.wording import tr

PATIENCE = 60.0
"""Seconds to wait for another writer."""

META_TABLE = "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID"

_ROWS_PER_INSERT = 40
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Damaged(NbmailError):
    def __init__(self, database: "Database", text: str = "") -> None:
        super().__init__(text or tr("{path} is damaged.", path=database.path))
        self.database = database
        self.discards = database.discards
        """How often the file had been replaced when the failed work began. It tells new damage from old."""


class _Outdated(Damaged):
    """The file is of another version."""


class Busy(NbmailError):
    pass


class Database:
    """A SQLite file that can be rebuilt. If it has another version, it is replaced with an empty one."""

    schema = ""
    version = 1
    synchronous = "NORMAL"
    page_size = 4096
    cache_kilobytes = 2000
    """The memory that each thread's connection may keep for pages."""

    def __init__(self, path: Path, patience: float = PATIENCE) -> None:
        self._first_path, self.patience = path, patience
        self.path = self._current_path()
        self._connections = Connections(path.parent)
        self.discards = 0
        self._inode: int | None = None

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """Open a transaction in which all reads see one state."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """Open a transaction whose changes are all stored, or none."""
        return self._transaction("BEGIN IMMEDIATE")

    def rows(self, query: str, *values: object) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        """Run a query for one column."""
        return [value for (value,) in self.rows(query, *values)]

    def integer(self, query: str, *values: object) -> int:
        """Run a query for one integer, such as a count."""
        return int(self.rows(query, *values)[0][0])

    def rows_among(self, query: str, keys: Sequence[object]) -> Iterator[Any]:
        """Run a query whose `{}` stands for a list of keys, for a few hundred keys at a time."""
        for start in range(0, len(keys), 500):
            some = keys[start : start + 500]
            yield from self.rows(query.format(",".join("?" * len(some))), *some)

    def insert(self, into: str, rows: Sequence[Sequence[object]]) -> int:
        """Run a statement such as "INSERT INTO copies" on these rows, inside a transaction. Return the last rowid.

        Each statement takes many rows, since a thread has to wait for its turn to run Python after every one.
        """
        connection, last = self.connection(), 0
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            some = rows[start : start + _ROWS_PER_INSERT]
            blanks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            last = connection.execute(f"{into} VALUES {blanks}", [*itertools.chain(*some)]).lastrowid or 0
        return last

    def meta(self, key: str, default: Any = None) -> Any:
        found = self.rows("SELECT value FROM meta WHERE key = ?", key)
        return found[0][0] if found else default

    def set_meta(self, **values: object) -> None:
        with self.writing() as connection:
            connection.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", values.items())

    def checkpoint(self) -> None:
        """Move what has been written from the journal into the file, as far as that needs no waiting for others.

        It is meant for a thread that then ends, so it closes that thread's connection.
        """
        with self.borrowed() as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self._connections.close_own()

    def close(self) -> None:
        """Close the connections. One that is in use closes when its thread is done. Later use reopens the file."""
        self._connections.close()

    def alone(self, wait: bool = True) -> AbstractContextManager[None]:
        """Close the file, and keep other threads and processes from opening it, so that it can be moved or removed.

        With `wait`, other threads first finish their transactions, because Windows renames no file that is open.
        """
        return self._connections.alone(self.patience if wait else 0)

    def discard(self) -> None:
        """Replace the file with an empty one."""
        with self.alone(wait=False), failing_as("remove", self.path):
            self.path = generations.start_again(self._first_path)
            self.discards, self._inode = self.discards + 1, None

    def _current_inode(self) -> int | None:
        with failing_as("read", self.path), contextlib.suppress(FileNotFoundError):
            return self.path.stat().st_ino
        return None

    def _current_path(self) -> Path:
        return generations.newest(self._first_path)

    def damage(self) -> Damaged:
        return Damaged(self)

    @contextlib.contextmanager
    def decoding(self) -> Iterator[None]:
        """Report a stored value that the block cannot find or decode as damage. SQLite does not notice that kind."""
        try:
            yield
        except (LookupError, OverflowError, TypeError, ValueError) as error:
            raise self.damage() from error

    def foreign(self) -> NbmailError:
        """Return the error for a file at this path that nbmail did not write."""
        return NbmailError(
            tr("{path} belongs to another program; move it, or choose another data directory.", path=self.path)
        )

    def check_version(self, found: int) -> None:
        """Raise if a file of this version cannot be used. Version 0 is a new file."""
        if found not in (0, self.version):
            raise _Outdated(self)

    def bring_up_to_date(self, connection: sqlite3.Connection, found: int) -> None:
        """Make the tables of the current version, inside a transaction."""
        for statement in self.schema.split(";"):
            connection.execute(statement)

    @contextlib.contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn SQLite's errors inside the block into `Damaged`, `Busy` or another plain sentence."""
        discards = self.discards
        try:
            yield
        except Damaged as error:
            if error.database is self:
                error.discards = discards
            raise
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGE or str(error).startswith(("no such table", "Could not decode", "vtable constructor")):
                damage = self.damage()
                damage.discards = discards
                raise damage from error
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise Busy(tr("Cannot use {path}: another program keeps it locked.", path=self.path)) from error
            if sentence := _refusal_sentence(code, self.path):
                raise NbmailError(sentence) from error
            raise

    def notice_replacement(self) -> None:
        """Reopen the file if another process has rebuilt it, since the open connections still read the old one."""
        self.path = self._current_path()
        inode = self._current_inode()
        if self._inode and inode != self._inode:
            self.close()
            self.discards += 1
        self._inode = inode

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[sqlite3.Connection]:
        """Lend this thread its connection, which stays the same until the outermost use ends."""
        with self.translating_errors(), self._connections.lending(self._connect) as connection:
            yield connection

    def connection(self) -> sqlite3.Connection:
        """Get the connection of this thread's open transaction."""
        return self._connections.lent()

    def _connect(self) -> sqlite3.Connection:
        try:
            with self._connections.locking_folder(), contextlib.ExitStack() as on_failure:
                connection = on_failure.enter_context(contextlib.closing(self._open()))
                self._prepare(connection)
                self._inode = self._inode or self._current_inode()
                on_failure.pop_all()
                return connection
        except _Outdated:
            self.discard()
            return self._connect()

    def _open(self) -> sqlite3.Connection:
        self.path = self._current_path()
        with contextlib.suppress(OSError):  # SQLite fails for the same cause, and that error reaches the user
            create_private(self.path)
        return sqlite3.connect(self.path, timeout=self.patience, isolation_level=None, check_same_thread=False)

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self.borrowed() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute(begin)
            with connection:
                yield connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        """Check a new connection's file, set the connection up, and create or migrate the tables if that is due."""
        found = connection.execute("PRAGMA user_version").fetchone()[0]
        if found != self.version and _belongs_to_another_program(connection):
            raise self.foreign()
        self.check_version(found)
        connection.execute(f"PRAGMA synchronous = {self.synchronous}")
        connection.execute(f"PRAGMA cache_size = -{self.cache_kilobytes}")
        connection.execute("PRAGMA journal_size_limit = 16777216")
        if not found:
            connection.execute(f"PRAGMA page_size = {self.page_size}")
        deadline = time.monotonic() + self.patience
        # Changing the journal mode does not wait for other processes by itself.
        until_free(lambda: connection.execute("PRAGMA journal_mode = WAL"), lambda: time.monotonic() < deadline)
        if found < self.version:
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                found = connection.execute("PRAGMA user_version").fetchone()[0]  # another process may have been first
                if not found:
                    connection.execute(META_TABLE)
                if found < self.version:
                    self.bring_up_to_date(connection, found)
                    connection.execute(f"PRAGMA user_version = {self.version}")


def _belongs_to_another_program(connection: sqlite3.Connection) -> bool:
    """Tell whether a database has tables, but not the one that each of nbmail's has."""
    tables = [sql for (sql,) in connection.execute("SELECT sql FROM sqlite_schema WHERE type = 'table'")]
    return bool(tables) and META_TABLE not in tables


def _refusal_sentence(code: int, path: Path) -> str | None:
    return {
        sqlite3.SQLITE_FULL: tr("Cannot use {path}: the disk is full.", path=path),
        sqlite3.SQLITE_READONLY: tr("Cannot use {path}: it is read-only.", path=path),
        sqlite3.SQLITE_CANTOPEN: tr("Cannot use {path}: it cannot be opened or its folder is read-only.", path=path),
        sqlite3.SQLITE_PERM: tr("Cannot use {path}: permission denied.", path=path),
        sqlite3.SQLITE_IOERR: tr("Cannot use {path}: the disk failed or is full.", path=path),
    }.get(code)


def copy_whole(connection: sqlite3.Connection, target: Path) -> None:
    """Copy a database, so that the copy is complete or absent. Every page is read, so damage is not passed on."""
    with replacing(target) as partial:
        connection.execute("VACUUM INTO CAST(? AS TEXT)", (bytes(partial),))  # a name need not be UTF-8
