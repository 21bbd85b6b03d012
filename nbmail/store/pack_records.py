"""Ask a mirror about its packs, and record how they change."""

import json
from collections.abc import Collection, Iterable, Mapping

from nbmail.store.mirror import AMONG, Mirror
from nbmail.store.mirror_rows import Stored

_IS_REMOVED = "NOT EXISTS (SELECT 1 FROM copies WHERE message = number)"


def states(mirror: Mirror, only: Collection[str] | None = None) -> list[tuple[str, int, int, str]]:
    """List each pack's name, size, newest date and a text that changes with its mail's folders and flags."""
    return mirror.rows(
        f"""SELECT pack, max(offset + length), max(date),
            group_concat(shown || folders.flags || ' ' || number || copies.flags)
        FROM messages CROSS JOIN copies ON message = number CROSS JOIN folders ON name = folder
        WHERE pack {AMONG} GROUP BY pack ORDER BY max(date) DESC, min(number)""",
        json.dumps(list(sizes(mirror) if only is None else only)),
    )


def sizes(mirror: Mirror) -> dict[str, int]:
    """Get each pack's size. The query leaps from pack to pack, so it does not read every message's row."""
    query = """WITH RECURSIVE packs (name) AS (
            SELECT min(pack) FROM messages
            UNION ALL SELECT (SELECT min(pack) FROM messages WHERE pack > name) FROM packs WHERE name NOT NULL
        )
        SELECT name, (SELECT offset + length FROM messages WHERE pack = name ORDER BY offset + length DESC LIMIT 1)
        FROM packs WHERE name NOT NULL"""
    return dict(mirror.rows(query))


def small(mirror: Mirror, size: int, messages: int) -> list[tuple[str, int, int]]:
    """List the name, size and number of messages of each pack that is below both limits, the oldest first."""
    query = """SELECT pack, max(offset + length) AS size, count(*) FROM messages
        GROUP BY pack HAVING size < ? AND count(*) < ? ORDER BY min(number)"""
    return mirror.rows(query, size, messages)


def is_used(mirror: Mirror, pack: str) -> bool:
    return bool(mirror.rows("SELECT 1 FROM messages WHERE pack = ? LIMIT 1", pack))


def has_removed_mail(mirror: Mirror, pack: str) -> bool:
    return bool(mirror.rows(f"SELECT 1 FROM messages WHERE pack = ? AND {_IS_REMOVED} LIMIT 1", pack))


def changed(mirror: Mirror) -> list[str]:
    """List the packs that are still to be tidied or indexed. Some may be gone."""
    return mirror.column("SELECT pack FROM changed_packs")


def note_changed(mirror: Mirror, packs: Iterable[str]) -> None:
    with mirror.writing() as connection:
        connection.executemany("INSERT OR IGNORE INTO changed_packs VALUES (?)", zip(packs))


def settle(mirror: Mirror, packs: Iterable[str]) -> None:
    with mirror.writing() as connection:
        connection.executemany("DELETE FROM changed_packs WHERE pack = ?", zip(packs))


def replace(mirror: Mirror, pack: str, kept: Mapping[int, Stored]) -> None:
    """Move a pack's `kept` messages to their new places. The others are downloaded again if still on the server."""
    with mirror.writing() as connection:
        rows = ((stored.pack, stored.offset, number) for number, stored in kept.items())
        connection.executemany("UPDATE messages SET pack = ?, offset = ? WHERE number = ?", rows)
        lost = "SELECT number FROM messages WHERE pack = ?"
        connection.execute(f"UPDATE copies SET message = NULL WHERE message IN ({lost})", (pack,))
        connection.execute("DELETE FROM messages WHERE pack = ?", (pack,))
        note_changed(mirror, {pack, *(stored.pack for stored in kept.values())})
        mirror.set_meta(is_indexed=False)
