"""What a message teaches the model: its class, and how much it weighs.

A lesson is a small number. The user's label is HAM or SPAM itself. A hint is a mail provider's opinion, such as a
Junk folder, and weighs less.
"""

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Bools, Ints

HAM_HINT, SPAM_HINT = HAM + 2, SPAM + 2
LABEL_WEIGHT = 4
"""A label counts this many times and a hint once, so that counts stay whole numbers."""

_WEIGHTS = np.array([[LABEL_WEIGHT, 0, 1, 0, 0], [0, LABEL_WEIGHT, 0, 1, 0]], np.int32)
"""[HAM or SPAM, lesson]. The last column is that of UNLABELLED."""


def weights_of(lessons: Ints) -> Ints:
    """Find what each lesson adds to the counts, as [HAM or SPAM, lesson]."""
    return _WEIGHTS[:, lessons]


def classes_of(lessons: Ints) -> Ints:
    return np.where(are_hints(lessons), lessons - HAM_HINT, lessons)


def are_hints(lessons: Ints) -> Bools:
    return lessons >= HAM_HINT
