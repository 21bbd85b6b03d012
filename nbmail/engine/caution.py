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
from nbmail.engine.models import Evidence, Model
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
ONE_SIDED_ACCOUNT = 3.0
"""The weight at which half of an account's headers are doubted: its share of the spam is 26 times that of the ham."""
ACCOUNT_SUPPORT = 1.0
"""What such headers still add, in log-odds. Part of them is the sender's, and not the account's."""
USUAL_SCRIPT = 0.33
"""An account that has this share of its spam in a script is likely to get good mail in it too."""
FOREIGN_WORDING = 0.2
"""If the good labels hold less than this share of its tokens, the wording may be in another language."""
MOST_WHEN_HELD = 2.4
"""In log-odds. Mail that is held back is mostly spam, so it may score up to 92%."""


class Doubts(NamedTuple):
    """What each cause takes off each message's log-odds."""

    few_good_labels: Floats
    strange_wording: Floats
    unmet_list: Floats
    one_sided_account: Floats


class Caution:
    def __init__(self, model: Model, calibration: Calibration, answers: Answers, is_unattended: bool) -> None:
        """Set up the caution. `is_unattended` is for verdicts that move mail with no Review to check them."""
        self._model, self._calibration, self._is_unattended = model, calibration, is_unattended
        self._familiar = float(np.clip(calibration.usual_familiarity - SLACK, *FAMILIAR))
        # Good labels in a script say more than any answer about it.
        self._unmet = calibration.support_by(SCRIPT_MASK)[HAM, : len(SCRIPTS)] < LEAST_LABELS
        self._unread, self._read = (
            self._unmet & [answers.get(script) is answer for script in SCRIPTS] for answer in (False, True)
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
            may_convict = is_delivered & ~self._read[scripts] & ~self._is_language_of_account(documents, features)
            wording = np.where(may_convict, np.clip(leanings - by_headers, 0, wording), wording)
        list_tokens = features.known[:, :, model.list_columns].sum(axis=2)
        is_unmet_list = (list_tokens[:, SPAM] > 0) & (list_tokens[:, HAM] == 0)
        few_good_labels = calibration.sharpness * (FEW_GOOD_LABELS / np.maximum(good, 1)) ** 2
        others = few_good_labels, wording, UNMET_LIST * is_unmet_list
        # Mail to such an account is strange for the same cause, so the larger doubt stands for both.
        return Doubts(*others, np.maximum(self._account_doubt(features) - np.sum(others, axis=0), 0))

    def _is_language_of_account(self, documents: Documents, features: Features) -> Bools:
        """Find the mail whose language may be the usual one of its account, where both lack good labels.

        Its headers and its wording then lean to spam for one cause, and cannot vouch for each other.
        """
        weights, scripts = features.account_weights, documents.kinds & SCRIPT_MASK
        is_one_sided: Bools = weights > ONE_SIDED_ACCOUNT
        if not is_one_sided.any():
            return is_one_sided
        labels, spam = np.array(self._calibration.labels)[:, None], self._calibration.support_by(SCRIPT_MASK)[SPAM]
        # An account that weighs more than this has far more spam labels than the script has.
        heaviest = self._model.weigh(Evidence(np.stack([0 * spam, spam / USUAL_SCRIPT]), labels, labels, 0))
        is_foreign = self._unmet[scripts] & (weights < heaviest[scripts])
        if self._is_unattended:
            columns = self._model.wording_columns
            familiar = features.known[:, HAM, columns].sum(axis=1)
            is_foreign |= familiar < FOREIGN_WORDING * documents.sizes[:, columns].sum(axis=1)
        return np.asarray(is_one_sided & is_foreign)

    def _account_doubt(self, features: Features) -> Floats:
        """Take back what an account's servers and address say, as far as only spam is labelled there."""
        chosen, weights = list(self._model.account_features), np.maximum(features.account_weights, 0)
        evidence = np.fmax(features.values[:, chosen], 0) @ self._calibration.whole.coefficients[chosen]
        doubt: Floats = np.maximum(evidence * weights / (weights + ONE_SIDED_ACCOUNT) - ACCOUNT_SUPPORT, 0)
        return doubt

    def _doubt(self, part: _Part, columns: tuple[int, ...], documents: Documents, features: Features) -> Floats:
        """Measure how strange one part of each message is to the good labels, times how unlike the spam it is."""
        tokens = documents.sizes[:, columns].sum(axis=1, dtype=np.int64)
        in_ham, in_spam = features.known[:, :, columns].sum(axis=2, dtype=np.int64).T
        strange = np.maximum(self._familiar * tokens - in_ham, 0) / (tokens + SHORT_PART)
        unlike_spam = np.maximum(part.like_spam * tokens - in_spam, 0) / (tokens + SHORT_PART)
        doubt: Floats = part.doubt * self._calibration.sharpness * strange * unlike_spam
        return doubt
