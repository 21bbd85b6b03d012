"""The steps that make the user's file, from nothing to the current format.

They run in order and in one transaction, so a crash leaves the format that it found. A released step never changes,
and calls no code that may change, because it must still run on files that are years old. They make these tables:

    labels         id, label (see `label_forms`; NULL once removed, so that the model unlearns it), revision, confirmed
    kept_messages  id, body_digest, packed
    steps          number, origin, time, undone, action, arguments
    changes        step, id, before, after
    entries        kind (category, assignment or rule), id, value
    entry_changes  step, kind, id, before, after
    sources        number, path
    settings       key, value (JSON)
    guesses        id of each message that was filed as spam on nbmail's verdict
    moves          what was moved on a server: the fields of `moves.Move`
    acquaintances  digest, bits
    csv_values     id, use, text: the labels and categories that CSV files have held
    meta           key, value
"""

import ast
import contextlib
import hashlib
import json
import logging
import re
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

Migration = Callable[[sqlite3.Connection, Path | None], None]
"""A step takes the file, inside a transaction, and its data directory, which is None for a backup."""

_log = logging.getLogger(__name__)
_OLD_SETTINGS = "settings.sqlite"


def _start_with_labels(file: sqlite3.Connection, home: Path | None) -> None:
    _run(
        file,
        """CREATE TABLE labels (
            id BLOB PRIMARY KEY, label TEXT CHECK (label IN ('spam', 'ham')), revision INTEGER NOT NULL
        ) WITHOUT ROWID;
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
        INSERT INTO meta VALUES ('epoch', hex(randomblob(8))), ('revision', 0), ('identity', 1)""",
    )


def _keep_confirmations_with_labels(file: sqlite3.Connection, home: Path | None) -> None:
    file.execute("ALTER TABLE labels ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0")
    file.execute("CREATE INDEX confirmed_labels ON labels (id) WHERE confirmed")
    for (stored,) in _old_rows(home, _OLD_SETTINGS, "SELECT value FROM meta WHERE key = 'confirmed'"):
        ids = map(bytes.fromhex, json.loads(stored))
        file.executemany("UPDATE labels SET confirmed = 1 WHERE id = ? AND label NOT NULL", zip(ids))


def _take_in_sources_and_settings(file: sqlite3.Connection, home: Path | None) -> None:
    _run(
        file,
        """CREATE TABLE sources (number INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE);
        CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE guesses (id BLOB PRIMARY KEY) WITHOUT ROWID""",
    )
    settings = dict(_old_rows(home, _OLD_SETTINGS, "SELECT key, value FROM meta"))
    # Where the settings had been lost, the index stood in for their list of sources.
    for name in (_OLD_SETTINGS,) if "knows_sources" in settings else (_OLD_SETTINGS, "index.sqlite"):
        paths = _old_rows(home, name, "SELECT path FROM sources ORDER BY number")
        file.executemany("INSERT OR IGNORE INTO sources (path) VALUES (?)", paths)
    file.executemany("INSERT INTO guesses VALUES (?)", _old_rows(home, _OLD_SETTINGS, "SELECT id FROM guesses"))
    exports = {key: settings.pop(key) for key in list(settings) if key.startswith("export ")}
    if exports:
        folders = {ast.literal_eval(key.removeprefix("export ")): json.loads(value) for key, value in exports.items()}
        settings["exported_folders"] = json.dumps(folders)
    chosen = [(key, value) for key, value in settings.items() if key not in ("knows_sources", "confirmed")]
    file.executemany("INSERT INTO settings VALUES (?, ?)", chosen)
    has_work = "EXISTS (SELECT 1 FROM labels) OR EXISTS (SELECT 1 FROM sources) OR EXISTS (SELECT 1 FROM settings)"
    file.execute(f"INSERT INTO meta VALUES ('edits', {has_work})")


def _store_actions_as_codes(file: sqlite3.Connection, home: Path | None) -> None:
    forms = {
        r"Mark (?P<messages>[\d,]+) messages? as (?P<label>spam|ham)": "mark",
        r"Remove the label from (?P<messages>[\d,]+) messages?": "mark",
        r"Mark (?P<name>.*) as (?P<label>spam|ham)": "train",
        r"Remove the labels of (?P<name>.*)": "train",
        r"Restore (?P<name>.*)": "restore",
        r".*": "learn",
    }
    _run(
        file,
        """ALTER TABLE copies RENAME TO kept_messages;
        ALTER TABLE steps RENAME COLUMN description TO action;
        ALTER TABLE steps ADD COLUMN arguments TEXT NOT NULL DEFAULT '{}'""",
    )
    for number, description in file.execute("SELECT number, action FROM steps").fetchall():
        found, action = next((found, forms[form]) for form in forms if (found := re.fullmatch(form, description, re.S)))
        arguments = {
            key: int(text.replace(",", "")) if key == "messages" else text for key, text in found.groupdict().items()
        }
        file.execute(
            "UPDATE steps SET action = ?, arguments = ? WHERE number = ?", (action, json.dumps(arguments), number)
        )


def _add_categories_and_rules(file: sqlite3.Connection, home: Path | None) -> None:
    _run(
        file,
        """CREATE TABLE entries (kind TEXT NOT NULL, id BLOB NOT NULL, value TEXT, PRIMARY KEY (kind, id))
            WITHOUT ROWID;
        CREATE INDEX entries_by_id ON entries (id);
        CREATE TABLE entry_changes (
            step INTEGER NOT NULL, kind TEXT NOT NULL, id BLOB NOT NULL, before TEXT, after TEXT,
            PRIMARY KEY (step, kind, id)
        ) WITHOUT ROWID;
        CREATE INDEX entry_changes_by_id ON entry_changes (id)""",
    )


def _add_the_log_of_moves(file: sqlite3.Connection, home: Path | None) -> None:
    file.execute(
        """CREATE TABLE moves (
            account TEXT NOT NULL, id BLOB NOT NULL, purpose TEXT NOT NULL, reason TEXT NOT NULL, score REAL,
            source TEXT NOT NULL, validity INTEGER NOT NULL, uid INTEGER NOT NULL,
            target TEXT NOT NULL, target_next_uid INTEGER NOT NULL,
            is_done INTEGER NOT NULL, time INTEGER NOT NULL, number INTEGER PRIMARY KEY AUTOINCREMENT
        )"""
    )


def _tell_hints_from_labels(file: sqlite3.Connection, home: Path | None) -> None:
    _run(
        file,
        """CREATE TABLE new_labels (
            id BLOB PRIMARY KEY, label TEXT, revision INTEGER NOT NULL, confirmed INTEGER NOT NULL DEFAULT 0
        ) WITHOUT ROWID;
        INSERT INTO new_labels SELECT id, label, revision, confirmed FROM labels;
        DROP TABLE labels;
        ALTER TABLE new_labels RENAME TO labels;
        CREATE INDEX labels_by_revision ON labels (revision);
        CREATE INDEX confirmed_labels ON labels (id) WHERE confirmed""",
    )
    # Only the undo history shows which labels came from Junk. One that the user has confirmed since is their own.
    learnt = file.execute(
        """SELECT step, id, after FROM changes JOIN steps ON number = step
        WHERE action = 'learn' AND after NOT NULL AND id NOT IN (SELECT id FROM labels WHERE confirmed)"""
    ).fetchall()
    for statement in (
        "UPDATE changes SET after = ?3 || ' hint' WHERE step = ?1 AND id = ?2",
        """UPDATE changes SET before = ?3 || ' hint'
        WHERE id = ?2 AND before = ?3 AND step = (SELECT min(step) FROM changes WHERE id = ?2 AND step > ?1)""",
        """UPDATE labels SET label = ?3 || ' hint' WHERE id = ?2 AND label = ?3
        AND ?1 = (SELECT max(step) FROM changes JOIN steps ON number = step WHERE id = ?2 AND NOT undone)""",
    ):
        file.executemany(statement, learnt)


def _take_in_correspondents(file: sqlite3.Connection, home: Path | None) -> None:
    file.execute("CREATE TABLE acquaintances (digest BLOB PRIMARY KEY, bits INTEGER NOT NULL) WITHOUT ROWID")
    query = "SELECT address, sum(1 + is_own) FROM correspondents GROUP BY address"
    for index in home.glob("index*.sqlite") if home else ():
        for address, bits in _old_rows(home, index.name, query):
            digest = hashlib.blake2b(address.encode(), digest_size=8).digest()
            file.execute("INSERT OR IGNORE INTO acquaintances VALUES (?, ?)", (digest, bits))


def _remember_csv_values(file: sqlite3.Connection, home: Path | None) -> None:
    # Earlier exports left no record, so any value that the file still knows of may be in one.
    _run(
        file,
        """CREATE TABLE csv_values (id BLOB, use TEXT, text TEXT, PRIMARY KEY (id, use, text)) WITHOUT ROWID;
        INSERT INTO csv_values SELECT id, 'exported_label', label
        FROM (SELECT id, label FROM labels UNION SELECT id, before FROM changes) WHERE label IN ('spam', 'ham')""",
    )
    query = """SELECT id, value FROM entries WHERE kind = ?1 AND value NOT NULL
        UNION SELECT id, before FROM entry_changes WHERE kind = ?1 AND before NOT NULL"""
    names: dict[str, list[str]] = {}
    for number, category in file.execute(query, ("category",)):
        names.setdefault(number.decode(), []).append(json.loads(category)[0])
    file.executemany(
        "INSERT OR IGNORE INTO csv_values VALUES (?, 'exported_category', ?)",
        [(key, name) for key, number in file.execute(query, ("assignment",)) for name in names.get(number, ())],
    )


def _index_the_moves(file: sqlite3.Connection, home: Path | None) -> None:
    _run(file, "CREATE INDEX moves_by_id ON moves (id); CREATE INDEX moves_by_state ON moves (account, is_done)")


def _note_unrecorded_categories(file: sqlite3.Connection, home: Path | None) -> None:
    # A category that has left the undo history may still be in a CSV that release 0.2.0 exported.
    file.execute("INSERT INTO csv_values SELECT id, 'unrecorded_category', '' FROM entries WHERE kind = 'assignment'")


def _mend_ids_from_older_pythons(file: sqlite3.Connection, home: Path | None) -> None:
    # Before Python 3.11.5, a message with a stray line among its headers was read wrongly, and got another id.
    kept = file.execute("SELECT id, body_digest, packed FROM kept_messages")
    for old, new, digest in [(key, *right) for key, *rest in kept if (right := _identity_if_misread(*rest))]:
        if not file.execute("SELECT 1 FROM kept_messages WHERE id = ?", (new,)).fetchone():
            file.execute("UPDATE kept_messages SET id = ?, body_digest = ? WHERE id = ?", (new, digest, old))
            for table in ("labels", "changes", "entries", "entry_changes", "guesses", "moves", "csv_values"):
                file.execute(f"UPDATE OR REPLACE {table} SET id = ? WHERE id = ?", (new, old))


def _identity_if_misread(digest: bytes, packed: bytes) -> tuple[bytes, bytes] | None:
    """Return the right id and digest of a kept message whose body was taken to start after a stray line's first word.

    Ids must never change, so this may call the code that makes them.
    """
    from nbmail.mail import identity
    from nbmail.mail.message import Message

    with contextlib.suppress(zlib.error):
        raw = zlib.decompress(packed)
        found = re.match(rb"(?>[!-9;-~]{1,200}+[ \t]?:.*\n(?>[ \t].*\n)*+)*+[!-9;-~]{1,200}+", raw)
        if found and identity.body_digest(raw, found.end()) == digest:
            message = Message(raw)
            return message.id, message.body_digest
    return None


STEPS: tuple[Migration, ...] = (
    _start_with_labels,
    _keep_confirmations_with_labels,
    _take_in_sources_and_settings,
    _store_actions_as_codes,
    _add_categories_and_rules,
    _add_the_log_of_moves,
    _tell_hints_from_labels,
    _take_in_correspondents,
    _remember_csv_values,
    _index_the_moves,
    _note_unrecorded_categories,
    _mend_ids_from_older_pythons,
)
"""A file's format is the number of these steps that have been run on it."""


def retire_old_settings(home: Path, backup_folder: Path) -> None:
    """Move the settings file of format 1 among the backups, once the migration that read it is safe on disk."""
    if _old_rows(home, _OLD_SETTINGS, "SELECT count(*) FROM meta, sources, guesses"):  # else it is not nbmail's
        try:
            backup_folder.mkdir(mode=0o700, exist_ok=True)
            for path in sorted([home / _OLD_SETTINGS, *home.glob(f"{_OLD_SETTINGS}-[ws][ah][lm]")], reverse=True):
                path.replace(backup_folder / path.name)
        except OSError as error:
            _log.warning("The old settings file stays until the next start: %s", error)


def _run(file: sqlite3.Connection, statements: str) -> None:
    """Run each statement. `executescript` would commit the transaction."""
    for statement in statements.split(";"):
        file.execute(statement)


def _old_rows(home: Path | None, name: str, query: str) -> list[Any]:
    """Query a rebuildable file of an earlier release. A damaged one gives nothing."""
    if not home or not (home / name).exists():
        return []
    try:
        with contextlib.closing(sqlite3.connect(home / name, timeout=60)) as old:
            return old.execute(query).fetchall()
    except sqlite3.DatabaseError as error:
        code = error.sqlite_errorcode & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            _log.warning("Nothing is taken over from the damaged file %s", home / name)
        elif code != sqlite3.SQLITE_ERROR:  # which only means that the file has no such table
            raise
        return []
