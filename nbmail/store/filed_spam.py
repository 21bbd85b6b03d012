"""Record in a mirror which messages its spam folder holds, and which have lately left it."""

from collections.abc import Mapping, Sequence

from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import FiledSpam, MirroredCopy


def states(mirror: Mirror, ids: Sequence[bytes] | None = None) -> dict[bytes, FiledSpam]:
    """Get what is recorded of these messages, or of all."""
    query = "SELECT * FROM filed_spam"
    rows = mirror.rows(query) if ids is None else mirror.rows_among(f"{query} WHERE id IN ({{}})", ids)
    return {key: FiledSpam(*state) for key, *state in rows}


def has_any(mirror: Mirror) -> bool:
    return bool(mirror.rows("SELECT 1 FROM filed_spam LIMIT 1"))


def changes(mirror: Mirror, folder: str) -> tuple[list[MirroredCopy], set[bytes]]:
    """Get what may differ from the records: some of the spam folder's copies, and the ids of other messages."""
    if mirror.meta("compared_spam_folder") != folder:
        return mirror.copies_in(folder), set(states(mirror))
    changed = "+folder = ? AND message IN (SELECT message FROM changed_spam)"
    return mirror.copies_where(changed, folder), set(mirror.column("SELECT id FROM changed_spam WHERE id NOT NULL"))


def settle_changes(mirror: Mirror, folder: str | None) -> None:
    """Note that the records agree with this folder. After None, everything is compared the next time."""
    with mirror.writing() as connection:
        connection.execute("DELETE FROM changed_spam WHERE 1")
        mirror.set_meta(compared_spam_folder=folder)


def set_states(mirror: Mirror, states: Mapping[bytes, FiledSpam | None]) -> None:
    with mirror.writing() as connection:
        connection.executemany("DELETE FROM filed_spam WHERE id = ?", zip(states))
        rows = ((key, *state) for key, state in states.items() if state)
        connection.executemany("INSERT INTO filed_spam VALUES (?, ?, ?, ?)", rows)
