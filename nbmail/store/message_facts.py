"""Read the facts that a catalog needs about every message.

They are read in blocks of neighbouring numbers. After an import, each finished block is also stored packed, since
that loads ten times as fast as its rows.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Ints
from nbmail.mail.identity import ID_BYTES
from nbmail.store.index import Index, integers_in
from nbmail.store.index_rows import NO_DATE

NAMED = "sender", "list", "carrier"
RECORD = np.dtype(
    [
        ("id", f"V{ID_BYTES}"),
        *((field, "<i8") for field in ("number", "date", "size")),
        *((field, "<i4") for field in NAMED),
        ("proof", "i1"),
        ("can_unsubscribe", "?"),
    ]
)
_BLOCK_SIZE = 4096


class Facts(NamedTuple):
    """The facts of some messages."""

    records: NDArray[np.void]
    """A `RECORD` for each message, in order of number."""
    names: dict[str, list[str]]
    """For each of the `NAMED` fields, the names that its values are positions in."""


def read(index: Index, after: int, numbering: Mapping[str, dict[str, int]]) -> NDArray[np.void]:
    """Get a `RECORD` for each message after this number. Call it inside a transaction.

    Each `NAMED` field gets its name's number in that field's `numbering`, to which new names are added.
    """
    parts = [np.zeros(0, RECORD)]
    for block in _blocks(index, after):
        records, names = _stored(index, block) or _from_rows(index, block, after)
        parts.append(new := records[np.searchsorted(records["number"], after, "right") :].copy())
        for field in NAMED:
            new[field] = numbered(names[field], numbering[field])[new[field]]
    return np.concatenate(parts)


def pack(index: Index) -> None:
    """Store the blocks that are not stored yet. The last one is left, since new messages join it."""
    with index.writing_aside() as connection:
        for block in set(list(_blocks(index, 0))[:-1]).difference(index.column("SELECT block FROM fact_blocks")):
            records, names = _from_rows(index, block, 0)
            connection.execute(
                "INSERT INTO fact_blocks VALUES (?, ?, ?)", (block, records.tobytes(), json.dumps(names))
            )


def drop(index: Index, numbers: Iterable[int]) -> None:
    """Remove the stored blocks that hold these messages. Call it inside the transaction that removes those."""
    blocks = {number // _BLOCK_SIZE for number in numbers}
    index.connection().executemany("DELETE FROM fact_blocks WHERE block = ?", zip(blocks))


def numbered(names: Iterable[str], numbers: dict[str, int]) -> Ints:
    """Replace each name with its number. A name that `numbers` lacks is added to it with the next one."""
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)


def _blocks(index: Index, after: int) -> Iterator[int]:
    """List the blocks that hold a message after this number."""
    while (first := index.rows("SELECT min(number) FROM messages WHERE number > ?", after)[0][0]) is not None:
        yield (block := first // _BLOCK_SIZE)
        after = (block + 1) * _BLOCK_SIZE - 1


def _stored(index: Index, block: int) -> Facts | None:
    for packed, names in index.rows("SELECT records, names FROM fact_blocks WHERE block = ?", block):
        with index.decoding():
            facts = Facts(np.frombuffer(packed, RECORD), json.loads(names))
            if any(facts.records[field].astype(np.uint32).max() >= len(facts.names[field]) for field in NAMED):
                raise index.damage()
            return facts
    return None


def _from_rows(index: Index, block: int, after: int) -> Facts:
    """Read a block's messages after this number. SQLite joins each column, which is quicker than rows."""
    ((ids, senders, lists, carriers, *numeric),) = index.rows(
        """SELECT group_concat(hex(id), ''), group_concat(char(10) || sender, ''), group_concat(' ' || list_id, ''),
            group_concat(char(10) || list_carrier, ''), group_concat(number), group_concat(ifnull(date, ?)),
            group_concat(size), group_concat(proof), group_concat(can_unsubscribe)
            FROM messages WHERE number BETWEEN ? AND ?""",
        NO_DATE,
        max(block * _BLOCK_SIZE, after + 1),
        (block + 1) * _BLOCK_SIZE - 1,
    )
    with index.decoding():
        columns = dict(
            zip(("number", "date", "size", "proof", "can_unsubscribe"), map(integers_in, numeric), strict=True)
        )
        known: dict[str, dict[str, int]] = {field: {} for field in NAMED}
        for field, names in zip(NAMED, (senders.split("\n"), lists.split(" "), carriers.split("\n")), strict=True):
            columns[field] = numbered(names[1:], known[field])
        keys = np.frombuffer(bytes.fromhex(ids), RECORD["id"])
    if any(len(column) != len(keys) for column in columns.values()):
        raise index.damage()
    records = np.empty(len(keys), RECORD)
    for field, column in (("id", keys), *columns.items()):
        records[field] = column
    return Facts(records, {field: list(names) for field, names in known.items()})
