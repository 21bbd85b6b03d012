"""Work out from a folder's .msf index which of its stored messages Thunderbird shows, and with which flags.

Being absent from the index proves nothing: the index may be stale, half rebuilt or another file's. So a message counts
as deleted only if every listed message is at its offset, and the index's count of deleted bytes accounts for it.
File times play no part, since copying changes them.
"""

import functools
import logging
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nbmail.mail.flags import Flag
from nbmail.mail.headers import head_of
from nbmail.patterns import regex
from nbmail.sources.folders import client_flags
from nbmail.sources.mbox.mork import BadMork, MorkCells, read_mork

_MESSAGES, _FOLDER = "ns:msg:db:table:kind:msgs", "ns:msg:db:table:kind:dbfolderinfo"
_MESSAGE_COLUMNS = ("flags", "junkscore", "message-id", "msgOffset", "offlineMsgSize", "size", "storeToken")
_FOLDER_COLUMNS = ("expungedBytes", "flags", "forceReparse", "version")
_FLAG_MASKS = {Flag.SEEN: 0x1, Flag.ANSWERED: 0x2, Flag.STARRED: 0x4, Flag.FORWARDED: 0x1000, Flag.DELETED: 0x200000}
_DOWNLOADED, _PARTIAL = 0x80, 0x400
_IMAP_FOLDER = 0x2000
_MESSAGE_ID = regex(rb"\nmessage-id[ \t]*+:((?>[^\n]|\n[ \t]){0,1000}+)", re.IGNORECASE)
_BARE_ID = regex(rb"[\s<]*+([^\s<>]*+)")
_NUMBER = {10: re.compile(rb"[0-9]{1,20}"), 16: re.compile(rb"[0-9a-fA-F]{1,16}")}


class ThunderbirdView(NamedTuple):
    """How Thunderbird shows a folder's messages, by offset. Each is in one of `flags`, `deleted` and `repeated`."""

    flags: dict[int, Flag]
    """The messages to keep. Flag.DELETED is on those that Thunderbird still lists, struck through."""
    deleted: set[int]
    """The messages that were deleted, or moved to another folder."""
    repeated: set[int]
    """The messages that are hidden because they repeat a shown one byte for byte."""
    in_doubt: int
    """How many are kept although the index does not list them. Compacting the folder settles that."""
    not_downloaded: int
    """How many messages Thunderbird lists whose bodies are not in this folder's store."""


class _IndexRow(NamedTuple):
    message_id: bytes
    flags: Flag
    token: bytes | None
    """The offset in decimal or the file's name; None if the message is not stored."""
    size: int
    is_partial: bool


class StoredMessage(NamedTuple):
    message_id: bytes
    size: int
    checksum: int
    header_flags: Flag


class ThunderbirdIndex:
    """One folder's .msf file. Making it raises BadMork if the bytes are empty, damaged or something else."""

    def __init__(self, data: bytes) -> None:
        tables, is_complete = read_mork(data, (_MESSAGES, _FOLDER), _MESSAGE_COLUMNS + _FOLDER_COLUMNS)
        if len(tables.get(_FOLDER, {})) != 1:
            raise BadMork
        (folder,) = tables[_FOLDER].values()
        self.is_imap = bool(_number(folder.get("flags")) & _IMAP_FOLDER)
        self._rows = [self._row(number, cells) for number, cells in tables.get(_MESSAGES, {}).items()]
        self._deleted_bytes = _number(folder.get("expungedBytes"))
        # Thunderbird zeroes the version, or sets forceReparse, when it no longer believes an index itself.
        self._is_sound = is_complete and _number(folder.get("version")) > 0 and not _number(folder.get("forceReparse"))

    @functools.cached_property
    def _placed(self) -> list[tuple[int, _IndexRow]]:
        return [(_number(row.token, 10, default=-1), row) for row in self._rows if row.token is not None]

    @functools.cached_property
    def _by_offset(self) -> dict[int, _IndexRow]:
        return dict(self._placed)

    def flags_if_shown(self, offset: int, message: StoredMessage) -> Flag | None:
        """Return a message's flags if Thunderbird surely shows it. Otherwise None, and `view_of_mbox` decides."""
        row = self._by_offset.get(offset)
        return row.flags if row and row.message_id == message.message_id and Flag.DELETED not in row.flags else None

    def view_of_mbox(self, stored: dict[int, StoredMessage]) -> ThunderbirdView:
        """Work out which messages of an mbox are shown, from their summaries by the offsets of their separators."""
        placed = self._placed
        listed = {at: row for at, row in placed if at in stored and stored[at].message_id == row.message_id}
        if not self._is_sound or len(listed) < len(placed):
            return self._view(stored, listed, set(), set(), fits=False)

        unlisted = _outside(listed, stored)
        shown = {stored[offset] for offset in listed}
        repeated = {offset for offset in unlisted if stored[offset] in shown}
        # A rebuilt index lists messages without knowing that they are here already.
        awaited = {row.message_id for row in self._rows if row.token is None}
        unknown = {offset for offset in unlisted - repeated if stored[offset].message_id not in awaited}

        # Some versions count a message's separator, and others do not.
        overheads = Counter([row.size - stored[offset].size for offset, row in listed.items()] or [0])
        overhead = overheads.most_common(1)[0][0]
        unlisted_bytes, unknown_bytes = (sum(stored[at].size + overhead for at in part) for part in (unlisted, unknown))
        if self._deleted_bytes and self._deleted_bytes in (unlisted_bytes, unknown_bytes):
            deleted = unknown
        elif self._deleted_bytes > unlisted_bytes:
            # Without an exact count, what follows the last listed message may be newer than the index.
            last_listed = max(listed, default=0)
            deleted = {offset for offset in unknown if offset < last_listed}
        else:
            deleted = set()
        return self._view(stored, listed, deleted, repeated, fits=True)

    def flags_in_maildir(self) -> dict[str, Flag]:
        """Return the flags of a Maildir's files by name. None is deleted, as Thunderbird removes such files."""
        return {os.fsdecode(row.token): row.flags & ~Flag.DELETED for row in self._rows if row.token is not None}

    def count_not_stored(self, has_store: bool) -> int:
        """Count the messages whose bodies, according to the index, are not stored in the folder."""
        return sum(not has_store or row.token is None or row.is_partial for row in self._rows)

    def _view(
        self,
        stored: dict[int, StoredMessage],
        listed: dict[int, _IndexRow],
        deleted: set[int],
        repeated: set[int],
        fits: bool,
    ) -> ThunderbirdView:
        """Build the view, with flags for each kept message. A row with a wrong offset is matched by Message-ID."""
        flags = {place: row.flags if fits else row.flags & ~Flag.DELETED for place, row in listed.items()}
        found_rows = set(map(id, listed.values()))
        strays = [row for row in self._rows if id(row) not in found_rows]
        stray_flags = {row.message_id: row.flags & ~Flag.DELETED for row in strays if row.message_id}
        missing = Counter(row.message_id for row in strays)
        in_doubt = 0
        for place, message in stored.items():
            if place in listed or place in deleted or place in repeated:
                continue
            if Flag.DELETED in message.header_flags:
                deleted.add(place)
                continue
            flags[place] = message.header_flags | stray_flags.get(message.message_id, Flag.NONE)
            if missing[message.message_id]:
                missing[message.message_id] -= 1
            else:
                in_doubt += 1
        not_downloaded = missing.total() + sum(row.is_partial for row in listed.values())
        return ThunderbirdView(flags, deleted, repeated, in_doubt, not_downloaded)

    def _row(self, number: int, cells: MorkCells) -> _IndexRow:
        bits = _number(cells.get("flags"))
        # Before storeToken there was msgOffset, and before that a local message's number was its offset.
        token = cells.get("storeToken") or b"%d" % _number(cells.get("msgOffset"), default=number)
        return _IndexRow(
            _bare_id(cells.get("message-id", b"")),
            _flags(bits, cells.get("junkscore") == b"100"),
            token if bits & _DOWNLOADED or not self.is_imap else None,
            _number(cells.get("offlineMsgSize" if self.is_imap else "size")),
            bool(bits & _PARTIAL),
        )

    def summary(self, raw: bytes) -> StoredMessage:
        """Return what `view_of_mbox` needs to know of a message. `raw` must have its `>From` lines unquoted."""
        head = b"\n" + head_of(raw)
        header = _MESSAGE_ID.search(head)
        # In the IMAP store, X-Mozilla-Status always says "read".
        flags = Flag.NONE if self.is_imap else client_flags.of_thunderbird(head)
        return StoredMessage(_bare_id(header[1] if header else b""), len(raw), hash(raw), flags)


def _outside(listed: dict[int, _IndexRow], offsets: Iterable[int]) -> set[int]:
    """Return the offsets outside all listed messages. One inside is only a body line that looks like a separator."""
    outside, listed_end = set(), 0
    for offset in sorted(offsets):
        if offset in listed:
            listed_end = offset + listed[offset].size
        elif offset >= listed_end:
            outside.add(offset)
    return outside


@functools.lru_cache(maxsize=1024)
def _flags(bits: int, is_junk: bool) -> Flag:
    return client_flags.of_bits(bits, _FLAG_MASKS) | (Flag.JUNK if is_junk else Flag.NONE)


def _bare_id(text: bytes) -> bytes:
    """Strip a Message-ID of brackets and comments. An "md5:" id, which Thunderbird invents, gives an empty one."""
    found = _BARE_ID.match(text)
    return found[1] if found and not found[1].startswith(b"md5:") else b""


def _number(text: bytes | None, base: int = 16, default: int = 0) -> int:
    return int(text, base) if text and _NUMBER[base].fullmatch(text) else default


def read_index(data: bytes, path: Path) -> ThunderbirdIndex | None:
    """Parse the .msf file at `path`. Return None if it is empty or damaged, so that the mail is read without it."""
    try:
        return ThunderbirdIndex(data)
    except BadMork:
        if data:  # an empty index is normal until Thunderbird opens the folder
            logging.getLogger(__name__).warning("Reading the mail without its damaged index %s", path)
        return None
