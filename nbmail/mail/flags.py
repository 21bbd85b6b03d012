"""The flags that a mail store keeps for each copy of a message."""

import enum
import functools
import operator
from collections.abc import Iterable


class Flag(enum.Flag):
    """A copy's state, such as read or junk. The index stores the numbers, so a change needs a new index version."""

    NONE = 0
    DRAFT = 1
    STARRED = 2
    FORWARDED = 4
    ANSWERED = 8
    SEEN = 16
    DELETED = 32
    JUNK = 64
    FOLDERS_ARE_LABELS = 128
    """Its folders are Gmail labels. Among those, "Recipes/Spam" is the user's own label and not a junk folder."""
    IN_SENT = 256
    """The server says that its folder is for sent mail, whatever it is called. IN_TRASH says the same of the trash."""
    IN_TRASH = 512


MAILDIR_LETTERS = {
    "D": Flag.DRAFT,
    "F": Flag.STARRED,
    "P": Flag.FORWARDED,
    "R": Flag.ANSWERED,
    "S": Flag.SEEN,
    "T": Flag.DELETED,
}


def combined(flags: Iterable[Flag]) -> Flag:
    """Merge flags into one value."""
    return functools.reduce(operator.or_, flags, Flag.NONE)
