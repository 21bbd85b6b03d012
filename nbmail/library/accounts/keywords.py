"""Tell from a message's IMAP flags whether the user wants it left where it is."""

from nbmail.imap.server import FILED_KEYWORD, REFILED_KEYWORD, RETURNED_KEYWORD
from nbmail.store.mirror_rows import MirroredCopy

UNDOING = (RETURNED_KEYWORD, REFILED_KEYWORD)
"""These tell another computer that a message's last move only undid an earlier one, and so teaches nothing."""

_PROTECTING = {"$notjunk", "notjunk", "\\flagged", "\\answered", "\\draft", "\\deleted"}
_THUNDERBIRDS = "nonjunk"
"""Thunderbird sets this when the user says "not junk", but also by itself, on all new mail that its filter passes."""
_SET_BY_THE_USER = "(nonjunk)"
"""The mirror's own note that the keyword was the user's choice. No keyword on a server can have brackets."""


def is_protected(flags: str) -> bool:
    """Tell whether the user has called a message not junk, or starred, answered or deleted it."""
    names = set(flags.split())
    return bool(names & {*_PROTECTING, _SET_BY_THE_USER}) or {_THUNDERBIRDS, "\\seen"} <= names


def is_starred_or_answered(flags: str) -> bool:
    return not {"\\flagged", "\\answered"}.isdisjoint(flags.split())


def has_filed_keyword(copy: MirroredCopy) -> bool:
    """Tell whether nbmail has moved a copy or seen it rescued, on this computer or another."""
    return has(copy, FILED_KEYWORD)


def has(copy: MirroredCopy, keyword: str) -> bool:
    return keyword in copy.flags.split()


def with_history(flags: str, earlier: str) -> str:
    """Return a message's flags as the mirror keeps them, with a note if the user has set Thunderbird's keyword."""
    before = earlier.split()
    is_chosen = _THUNDERBIRDS not in before or _SET_BY_THE_USER in before or "\\seen" in before
    return f"{flags} {_SET_BY_THE_USER}" if is_chosen and _THUNDERBIRDS in flags.split() else flags
