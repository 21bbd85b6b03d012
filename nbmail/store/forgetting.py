"""Take messages out of the index, leaving nothing of them in its file."""

import json
import logging
import math
import time
from collections.abc import Callable, Sequence

from nbmail.store import message_facts, search_writer, token_chunks
from nbmail.store.index import Index

LINGERING_DAYS = 30
"""Erasing rewrites the whole index, so the words of mail that a client has deleted stay for up to this long."""

_SEARCH_COLUMNS = {"search": ("sender", "subject", "body", "recipients", "filenames"), "file_search": ("text",)}
_STEPS_PER_CHECK = 1_000_000


def has_orphans(index: Index) -> bool:
    """Tell whether some message has no copy left."""
    return bool(index.rows("SELECT 1 FROM messages WHERE number NOT IN (SELECT message FROM copies) LIMIT 1"))


def may_have_orphans(index: Index) -> bool:
    return bool(index.meta("may_have_orphans"))


def drop_orphans(index: Index, suspects: Sequence[int] | None = None) -> None:
    """Remove the messages that have no copy left. Their words and tokens stay until `erase`.

    `suspects` are the numbers of the only messages that can have lost a copy, if those are known.
    """
    if not may_have_orphans(index):
        return
    with index.writing():
        index.set_meta(may_have_orphans=False)
        if suspects is None:
            dropped = index.column(
                "DELETE FROM messages WHERE number NOT IN (SELECT message FROM copies) RETURNING number"
            )
        else:
            statement = """DELETE FROM messages WHERE number IN (SELECT value FROM json_each(?))
                AND NOT EXISTS (SELECT 1 FROM copies WHERE message = number) RETURNING number"""
            dropped = index.column(statement, json.dumps(suspects))
        if dropped:
            message_facts.drop(index, dropped)
            index.set_meta(erase_at=min(index.meta("erase_at") or math.inf, time.time() + LINGERING_DAYS * 86400))


def hasten_erasing(index: Index) -> None:
    """Make `erase` due now."""
    index.set_meta(erase_at=1)


def is_erasing_due(index: Index) -> bool:
    due = index.meta("erase_at")
    return bool(due) and not 0 < due - time.time() <= LINGERING_DAYS * 86400


def erase(index: Index, is_cancelled: Callable[[], bool]) -> None:
    """Remove every trace of the dropped messages. It needs the import lock. If it is cancelled, it stays due."""
    with index.borrowed() as connection:
        connection.set_progress_handler(is_cancelled, _STEPS_PER_CHECK)
        try:
            with index.writing():
                living = index.integers("SELECT number FROM messages")
                token_chunks.keep_messages(index, living)
                search_writer.keep_queued_texts_of(index, set(living.tolist()))
                for table in _SEARCH_COLUMNS:
                    _erase_words(index, table, has_messages=bool(len(living)))
                for table in ("file_queue", "unreadable_files"):
                    connection.execute(f"DELETE FROM {table} WHERE message NOT IN (SELECT number FROM messages)")
            search_writer.remove_unqueued_files(index)
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        except Exception as error:  # an interrupted statement can look like damage, or like any other error
            if not is_cancelled():
                raise
            logging.getLogger(__name__).info("Erasing was cancelled, and stays due: %s", error)
            return
        finally:
            connection.set_progress_handler(None, 0)
    index.set_meta(erase_at=None)


def _erase_words(index: Index, table: str, has_messages: bool) -> None:
    """Erase the words of dropped messages from a search table.

    The table keeps no text, and deletes a row only when given its words, so they are first read from its vocabulary.
    """
    connection, names = index.connection(), _SEARCH_COLUMNS[table]
    if not has_messages:
        connection.execute(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
        return
    columns = ", ".join(f"group_concat(iif(col = '{name}', term, NULL), ' ') AS {name}" for name in names)
    for statement in (
        f"CREATE VIRTUAL TABLE temp.words USING fts5vocab (main, {table}, instance)",
        f"""CREATE TABLE temp.dropped AS SELECT doc, {columns} FROM temp.words
            WHERE doc NOT IN (SELECT number FROM messages) GROUP BY doc""",
        f"INSERT INTO {table} ({table}, rowid, {', '.join(names)}) SELECT 'delete', * FROM temp.dropped",
        f"INSERT INTO {table} ({table}) VALUES ('optimize')",
        "DROP TABLE temp.dropped",
        "DROP TABLE temp.words",
    ):
        connection.execute(statement)
