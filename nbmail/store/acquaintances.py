"""Store what the added mail shows about each address: whom the user writes to, and who often writes to them.

This is kept in the user's file, so that arriving mail can be judged while the index is being rebuilt. Only digests
of the addresses are stored, so that backups keep no name from a source that was removed.
"""

import enum
import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.store.user_file import UserFile

_MOST_LOOKED_UP = 500
"""For more addresses, reading the whole table is quicker."""


class Acquaintance(enum.IntEnum):
    """The bits of what is known about an address. They are stored, so a change needs a migration."""

    WRITTEN_TO = 1
    OWN = 2
    REGULAR = 4
    """Its mail has come in many different weeks, and not to a Junk folder."""


def look_up(file: UserFile, addresses: Sequence[str]) -> Ints:
    """Return the bits of each address."""
    keys = [_digest(address) for address in addresses]
    if len(keys) > _MOST_LOOKED_UP:
        known = _everything(file)
    else:
        known = dict(file.rows_among("SELECT digest, bits FROM acquaintances WHERE digest IN ({})", keys))
    return np.array([known.get(key, 0) for key in keys], np.uint8)


def save(file: UserFile, found: Mapping[str, int], is_everything: bool) -> None:
    """Add these bits to the addresses. With `is_everything`, they replace all that was stored before."""
    known, wanted = _everything(file), {_digest(address): bits for address, bits in found.items()}
    if not is_everything:
        wanted = known | {key: bits | known.get(key, 0) for key, bits in wanted.items()}
    if wanted != known:
        with file.writing() as connection:
            connection.executemany("DELETE FROM acquaintances WHERE digest = ?", zip(known.keys() - wanted.keys()))
            connection.executemany("REPLACE INTO acquaintances VALUES (?, ?)", wanted.items() - known.items())


def add(file: UserFile, found: Mapping[str, int]) -> bool:
    """Add these bits to the addresses, without reading all the others. Tell whether any were new."""
    statement = "INSERT INTO acquaintances VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bits = bits | ?2 WHERE ?2 & ~bits"
    with file.writing() as connection:
        return (
            connection.executemany(statement, ((_digest(one), int(bits)) for one, bits in found.items())).rowcount > 0
        )


def fill_from(file: UserFile, backup: UserFile) -> None:
    """Take the backup's acquaintances if there are none here, as after the file was damaged."""
    with file.writing() as connection:
        if not _everything(file):
            connection.executemany("INSERT INTO acquaintances VALUES (?, ?)", _everything(backup).items())


def _everything(file: UserFile) -> dict[bytes, int]:
    return dict(file.rows("SELECT digest, bits FROM acquaintances"))


def _digest(address: str) -> bytes:
    return hashlib.blake2b(address.encode(), digest_size=8).digest()
