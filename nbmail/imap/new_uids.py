"""Read where a server has put the messages that it has copied or moved."""

from collections.abc import Sequence

from nbmail.patterns import regex

_COPYUID = regex(rb"(\d{1,10}) ([\d:,]+) ([\d:,]+)")
_UID_RANGE = regex(rb"(\d{1,10})(?::(\d{1,10}))?")

NewUids = dict[int, tuple[int, int]]
"""Maps a moved message's old UID to the target folder's UIDVALIDITY and the message's UID there."""


def new_uids_from(copyuid: bytes, moved: Sequence[int]) -> NewUids:
    """Read a COPYUID answer (RFC 4315). Return nothing unless it gives each message a UID of its own."""
    if found := _COPYUID.fullmatch(copyuid):
        old, new = (_expand_uids(text, most=len(moved)) for text in found.groups()[1:])
        if len(old) == len(new) == len(set(old)) == len(set(new)) and set(old) <= set(moved):
            return {uid: (int(found[1]), new_uid) for uid, new_uid in zip(old, new, strict=True)}
    return {}


def _expand_uids(text: bytes, most: int) -> list[int]:
    """List the UIDs of a set such as 3,5:7. Return none if there are more than `most`."""
    uids: list[int] = []
    for first, last in _UID_RANGE.findall(text):
        low, high = sorted((int(first), int(last or first)))
        if len(uids) + high - low >= most:
            return []
        uids += range(low, high + 1)
    return uids
