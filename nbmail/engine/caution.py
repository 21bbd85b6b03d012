"""Lower the score of mail that the labels say little about.

A word that only labelled spam holds may be spam's own, or may belong to a kind of good mail that has no label yet. So
evidence for spam is doubted as far as the message is strange to the good labels *and* unlike the labelled spam. Every
label, of either class, makes more of its tokens known. Headers are doubted apart from the wording, so they can
convict spam in a language of which the good labels know nothing.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Bools, Floats
from nbmail.engine.calibration import LEAST_LABELS, Calibration
from nbmail.engine.features import Features
from nbmail.engine.models import Model
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.kinds import DELIVERED, SCRIPT_MASK, SCRIPTS

Answers = Mapping[str, bool]
"""Whether the user gets good mail in each script that they have been asked about."""
NO_ANSWERS: Answers = MappingProxyType({})


class _Part(NamedTuple):
    doubt: float
    """In log-odds, for a part of which no label knows anything."""
    like_spam: float
    """If spam labels hold this share of its tokens, nothing is in doubt."""


# The constants were chosen together, on `python -m benchmarks --only online --only starts --only unmet --only triage`.
WORDING = _Part(150, 1.0)
"""Enough to undo what a whole language gains from having only spam labelled."""
HEADERS = _Part(800, 0.66)
"""Even one campaign's headers differ in their ids and hosts, so they reach less likeness, and fall off faster."""
SLACK = 0.135
"""Spam is always somewhat stranger to the good labels than good mail is. This much is no cause for doubt."""
FAMILIAR = (0.41, 0.65)
"""The share of a part's tokens that the good labels must hold, for no doubt at all, stays between these."""
SHORT_PART = 10
"""Added to a part's length: a few tokens give little evidence, so there is little to doubt."""
WORDING_SUPPORT = 1.2
"""What doubted wording still adds to the headers, in log-odds. Alone, it is well short of a spam verdict."""
FEW_GOOD_LABELS = 18.5
"""With this many good labels, their fewness costs 1 in log-odds. It falls with their square."""
UNMET_LIST = 9.0
"""In log-odds. A list's own headers and footer look like a near copy of the one spam that it let through."""
MOST_WHEN_HELD = 2.4
"""In log-odds. Mail that is held back is mostly spam, so it may score up to 92%."""


class Doubts(NamedTuple):
    """What each cause takes off each message's log-odds."""

    few_good_labels: Floats
    strange_wording: Floats
    unmet_list: Floats


class Caution:
    def __init__(self, model: Model, calibration: Calibration, answers: Answers = NO_ANSWERS) -> None:
        self._model, self._calibration = model, calibration
        self._familiar = float(np.clip(calibration.usual_familiarity - SLACK, *FAMILIAR))
        # Good labels in a script say more than any answer about it.
        is_unmet = calibration.support_by(SCRIPT_MASK)[HAM, : len(SCRIPTS)] < LEAST_LABELS
        self._unread, self._read = (
            is_unmet & [answers.get(script) is answer for script in SCRIPTS] for answer in (False, True)
        )

    @property
    def has_too_few_labels(self) -> bool:
        return min(self._calibration.labels) < LEAST_LABELS

    def applied(self, leanings: Floats, documents: Documents, features: Features) -> Floats:
        """Turn the log-odds that the evidence gives into those of the score."""
        if self.has_too_few_labels:
            return np.tanh(leanings / 4)
        # Doubt makes a message unsure, never ham. What is left still ranks it.
        lowest = leanings / (1 + np.maximum(leanings, 0) / MOST_WHEN_HELD)
        doubt: Floats = np.sum(self.doubts(leanings, documents, features), axis=0)
        return np.maximum(leanings - doubt, lowest)

    def doubts(self, leanings: Floats, documents: Documents, features: Features) -> Doubts:
        model, calibration, scripts = self._model, self._calibration, documents.kinds & SCRIPT_MASK
        is_delivered: Bools = documents.kinds & DELIVERED > 0
        # Sent mail says little about what the user receives.
        good = np.where(is_delivered, calibration.support_by(DELIVERED)[HAM, DELIVERED], calibration.support[HAM].sum())
        wording = self._doubt(WORDING, model.wording_columns, documents, features) * ~self._unread[scripts]
        if calibration.headers:
            by_headers = np.nan_to_num(calibration.headers.log_odds(features.values)) + WORDING_SUPPORT
            by_headers -= self._doubt(HEADERS, model.header_columns, documents, features)
            # Someone who gets good mail in a script wants its wording heard.
            may_convict = is_delivered & ~self._read[scripts]
            wording = np.where(may_convict, np.clip(leanings - by_headers, 0, wording), wording)
        list_tokens = features.known[:, :, model.list_columns].sum(axis=2)
        is_unmet_list = (list_tokens[:, SPAM] > 0) & (list_tokens[:, HAM] == 0)
        return Doubts(
            calibration.sharpness * (FEW_GOOD_LABELS / np.maximum(good, 1)) ** 2, wording, UNMET_LIST * is_unmet_list
        )

    def _doubt(self, part: _Part, columns: tuple[int, ...], documents: Documents, features: Features) -> Floats:
        """Measure how strange one part of each message is to the good labels, times how unlike the spam it is."""
        tokens = documents.sizes[:, columns].sum(axis=1, dtype=np.int64)
        in_ham, in_spam = features.known[:, :, columns].sum(axis=2, dtype=np.int64).T
        strange = np.maximum(self._familiar * tokens - in_ham, 0) / (tokens + SHORT_PART)
        unlike_spam = np.maximum(part.like_spam * tokens - in_spam, 0) / (tokens + SHORT_PART)
        doubt: Floats = part.doubt * self._calibration.sharpness * strange * unlike_spam
        return doubt
