"""The forms in which a label is stored, and what each means.

A stored label is "spam" or "ham", followed by its basis unless the user gave it to that very message.
"""

import enum
from typing import NamedTuple

from nbmail.engine.arrays import HAM, NAMES, SPAM, UNLABELLED
from nbmail.engine.lessons import HAM_HINT, SPAM_HINT


class Basis(enum.StrEnum):
    GROUP = enum.auto()
    """The user answered for a group that holds the message."""
    SAMPLE = enum.auto()
    """The user answered for its group, and it is one of the few members that teach the model."""
    HINT = enum.auto()
    """It is the provider's opinion. It teaches the model, and decides no verdict."""

    def of(self, name: str) -> str:
        """Return the stored form of "spam" or "ham" on this basis."""
        return f"{name} {self}"


class Meaning(NamedTuple):
    label: int
    """The user's answer, or UNLABELLED."""
    lesson: int
    """What the model learns from it, or UNLABELLED for nothing."""
    is_grouped: bool


def _meanings(label: int, hint: int) -> dict[str | None, Meaning]:
    name = NAMES[label]
    return {
        name: Meaning(label, label, False),
        Basis.GROUP.of(name): Meaning(label, UNLABELLED, True),
        Basis.SAMPLE.of(name): Meaning(label, hint, True),
        Basis.HINT.of(name): Meaning(UNLABELLED, hint, False),
    }


MEANINGS = {None: Meaning(UNLABELLED, UNLABELLED, False), **_meanings(HAM, HAM_HINT), **_meanings(SPAM, SPAM_HINT)}


def teaches(stored: str | None) -> bool:
    """Tell whether a stored label teaches the model. Only such a label needs a copy of its message."""
    return MEANINGS[stored].lesson != UNLABELLED


def answer_in(stored: str | None) -> str | None:
    """Return "spam" or "ham" if a stored label is the user's answer, and None for a hint or for no label."""
    label = MEANINGS[stored].label
    return None if label == UNLABELLED else NAMES[label]
