"""Read the files in which a program keeps the labels or flags of many messages, without writing beside them."""

import contextlib
import csv
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from nbmail.sources.files.cache import cache_for, start_cache
from nbmail.sources.files.tree import FileTree
from nbmail.sources.walking.walk import Walk
from nbmail.wording import tr

Value = TypeVar("Value")
RowReader = Callable[[FileTree, Path, Walk], Iterator[tuple[str, Value]]]

_JOURNALS = ("-wal", "-journal")
_JOURNAL_SIGNATURE = bytes.fromhex("d9d505f920a163d7")
_DAMAGE = (OSError, sqlite3.DatabaseError, csv.Error, SyntaxError, ValueError)  # XML's ParseError is a SyntaxError


def with_journals(database: str) -> tuple[str, ...]:
    """Return the names of all files that an SQLite database may consist of."""
    return database, *(database + suffix for suffix in _JOURNALS)


def side_table(tree: FileTree, path: Path, walk: Walk, read_rows: RowReader[Value]) -> dict[str, Value | None]:
    """Read a file's rows by their keys, once in a walk. A key whose rows disagree gets None.

    A file that is missing or damaged is named in a note, and gives the rows that came before the damage.
    """
    if path not in walk.side_tables:
        table = walk.side_tables[path] = {}
        if not tree.depth:
            walk.watch.add(path)
        try:
            for key, value in read_rows(tree, path, walk):
                walk.check_cancelled()
                if table.setdefault(key, value) != value:
                    table[key] = None
        except _DAMAGE:
            walk.findings.note(
                tr("{path} is missing, damaged or unreadable, so some mail may lack its labels or flags.", path=path)
            )
    return walk.side_tables[path]


@contextlib.contextmanager
def opened_database(tree: FileTree, path: Path, walk: Walk) -> Iterator[sqlite3.Connection]:
    """Open another program's SQLite file.

    Even to read a journal, SQLite writes beside it. So a file that has one is copied into the data directory first.
    """
    beside = {suffix: path.with_name(path.name + suffix) for suffix in _JOURNALS}
    journals = {suffix: tree.stored(file) for suffix, file in beside.items() if _is_usable_journal(tree.stored(file))}
    with contextlib.ExitStack() as stack:
        stored, options = tree.stored(path), "mode=ro&immutable=1"
        if journals:
            folder = cache_for(path, walk.cache_root)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            start_cache(path, walk.cache_root)
            for suffix, original in {"": stored, **journals}.items():
                shutil.copyfile(original, folder / f"copy{suffix}")
            stored, options = folder / "copy", "mode=rw"
        address = f"file:{quote(os.fsencode(stored), safe='')}?{options}"
        database = stack.enter_context(contextlib.closing(sqlite3.connect(address, uri=True)))
        database.text_factory = lambda text: text.decode(errors="replace")
        # A view that calls itself would never end.
        database.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY * (action == sqlite3.SQLITE_RECURSIVE))
        yield database


def _is_usable_journal(stored: Path) -> bool:
    """A journal that ends with its signature names a further file, anywhere on disk, which SQLite would delete."""
    if not stored.is_file() or stored.stat().st_size < len(_JOURNAL_SIGNATURE):
        return False
    with stored.open("rb") as file:
        file.seek(-len(_JOURNAL_SIGNATURE), os.SEEK_END)
        return file.read() != _JOURNAL_SIGNATURE
