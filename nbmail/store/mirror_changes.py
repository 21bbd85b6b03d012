"""The tables in which a mirror notes its own changes, so that the work after a change looks at nothing else.

    changed_packs    the packs that are still to be tidied or indexed
    changed_twins    the dates and sizes that `mark_repeats` has yet to look at, if there is a folder of all mail
    changed_spam     the messages that have entered or left the spam folder, or have other flags there

Triggers fill them, so that no statement can forget to. Whoever has done the work empties them.
"""

import sqlite3

_TABLES = (
    "CREATE TABLE changed_packs (pack TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE changed_twins (date, size, PRIMARY KEY (date, size)) WITHOUT ROWID",
    "CREATE TABLE changed_spam (message INTEGER, id BLOB)",
    "INSERT INTO changed_packs SELECT DISTINCT pack FROM messages",
    "INSERT INTO changed_twins SELECT DISTINCT date, size FROM copies JOIN folders ON name = folder WHERE holds_all",
)
_NOTE_MESSAGE = """
    INSERT INTO changed_packs SELECT pack FROM messages WHERE number = {row}.message ON CONFLICT DO NOTHING;
    INSERT INTO changed_spam SELECT number, id FROM messages
        WHERE number = {row}.message AND {row}.folder = (SELECT value FROM meta WHERE key = 'compared_spam_folder');"""
_NOTE_TWINS = "INSERT INTO changed_twins VALUES ({row}.date, {row}.size) ON CONFLICT DO NOTHING;"
_MAY_HAVE_TWINS = "{row}.key IS NULL AND EXISTS (SELECT 1 FROM folders WHERE holds_all)"
_NOTE_FOLDER = """
    INSERT INTO changed_packs SELECT pack FROM copies JOIN messages ON number = message WHERE folder = new.name
        ON CONFLICT DO NOTHING;
    INSERT INTO changed_twins SELECT date, size FROM copies WHERE folder = new.name AND old.holds_all != new.holds_all
        ON CONFLICT DO NOTHING;"""
_IS_DESCRIBED_ANEW = "(old.shown, old.flags, old.holds_all) != (new.shown, new.flags, new.holds_all)"
_TRIGGERS = (
    ("added_copy", "INSERT ON copies", "new", "{row}.message NOT NULL", _NOTE_MESSAGE),
    ("removed_copy", "DELETE ON copies", "old", "{row}.message NOT NULL", _NOTE_MESSAGE),
    ("copy_before", "UPDATE OF message ON copies", "old", "{row}.message NOT NULL", _NOTE_MESSAGE),
    ("copy_after", "UPDATE OF flags, message ON copies", "new", "{row}.message NOT NULL", _NOTE_MESSAGE),
    ("added_twin", "INSERT ON copies", "new", _MAY_HAVE_TWINS, _NOTE_TWINS),
    ("removed_twin", "DELETE ON copies", "old", _MAY_HAVE_TWINS, _NOTE_TWINS),
    ("flagged_twin", "UPDATE OF flags ON copies", "new", _MAY_HAVE_TWINS, _NOTE_TWINS),
    ("changed_folder", "UPDATE ON folders", "new", _IS_DESCRIBED_ANEW, _NOTE_FOLDER),
)


def start_noting(connection: sqlite3.Connection) -> None:
    """Make the tables and their triggers. All that the mirror holds so far counts as changed."""
    for statement in _TABLES:
        connection.execute(statement)
    for name, event, row, condition, notes in _TRIGGERS:
        connection.execute(f"CREATE TRIGGER {name} AFTER {event} WHEN {condition} BEGIN {notes} END".format(row=row))
