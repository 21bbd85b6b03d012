"""What a message teaches the model: its class, and how much it weighs.

A lesson is a small number. The user's label is HAM or SPAM itself. A hint is a mail provider's opinion, such as a
Junk folder, and weighs less.
"""

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Bools, Floats, Ints

HAM_HINT, SPAM_HINT = HAM + 2, SPAM + 2
LABEL_WEIGHT = 4
"""A label counts this many times and a hint once, so that counts stay whole numbers."""
OWN_HINT = 2.0
"""What a message's own place in Junk adds to its log-odds. To be spam, it still needs over 70% from the rest."""

_WEIGHTS = np.array([[LABEL_WEIGHT, 0, 1, 0, 0], [0, LABEL_WEIGHT, 0, 1, 0]], np.int32)
"""[HAM or SPAM, lesson]. The last column is that of UNLABELLED."""


def weights_of(lessons: Ints) -> Ints:
    """Find what each lesson adds to the counts, as [HAM or SPAM, lesson]."""
    return _WEIGHTS[:, lessons]


def classes_of(lessons: Ints) -> Ints:
    """Turn lessons into HAM or SPAM, whether they are labels or hints. UNLABELLED stays as it is."""
    return np.where(are_hints(lessons), lessons - HAM_HINT, lessons)


def own_support(lessons: Ints) -> Floats:
    """Find what each message's own hint adds to its log-odds."""
    return np.where(lessons == SPAM_HINT, OWN_HINT, 0.0)


def are_hints(lessons: Ints) -> Bools:
    return lessons >= HAM_HINT
