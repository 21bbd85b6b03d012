"""Read the messages in a mirror, and check that the server still has the same ones under their UIDs."""

from collections.abc import Sequence

from nbmail.imap.listed_messages import ListedMessage
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.task import Task
from nbmail.mail.headers import head_of
from nbmail.mail.message import Message
from nbmail.patterns import regex
from nbmail.sources.found import held_bytes
from nbmail.store import packs
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy

_MESSAGE_ID = regex(rb"(?im)^message-id:\s*<([^<>\s]+)>")
_HEAD_BYTES = 64 << 10


def message_of(mirror: Mirror, copy: MirroredCopy) -> Message:
    """Read and parse a downloaded message. As in any source, only the start of an oversized one is read."""
    assert copy.stored
    data = held_bytes(packs.checked_blocks_of(mirror, copy.stored), copy.stored.length)
    return Raw(data, copy.stored.length, copy.stored.checksum, b"").message()


def with_ids(mirror: Mirror, copies: Sequence[MirroredCopy], task: Task) -> list[tuple[bytes, MirroredCopy]]:
    """Pair the downloaded copies with their messages' ids."""
    pairs = []
    for copy in copies:
        if copy.stored:
            task.check()
            pairs.append((copy.id or message_of(mirror, copy).id, copy))
    mirror.set_ids((key, copy) for key, copy in pairs if not copy.id)
    return pairs


def is_same_message(mirror: Mirror, copy: MirroredCopy, listed: ListedMessage) -> bool:
    """Tell whether what the server now has under a copy's UID is that copy.

    A server that was restored from a backup gives out UIDs again. With the same Message-ID, either the date or the
    size may have changed, because some servers only estimate them.
    """
    if copy.key and listed.key:
        return copy.key == listed.key
    agreements = copy.date == listed.date, copy.size == listed.size
    theirs = _MESSAGE_ID.search(listed.header)
    ours = theirs and copy.stored and _MESSAGE_ID.search(head_of(packs.start_of(mirror, copy.stored, _HEAD_BYTES)))
    return ours[1] == theirs[1] and any(agreements) if ours and theirs else all(agreements)
