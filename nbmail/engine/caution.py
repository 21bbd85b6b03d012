"""Hold back the mail that the good labels had no chance to speak for.

The model knows good mail only from its labels, so whatever they have not met looks like spam to it. Such mail is
called spam only if it is a close copy of labelled spam. How close depends on its sender's standing.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, Bools, Floats, Ints
from nbmail.engine.calibration import LEAST_LABELS, Calibration
from nbmail.engine.features import Features
from nbmail.engine.models import Model
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.fields import ACCOUNT, HEADER_SHAPE, LIST
from nbmail.engine.tokens.kinds import DELIVERED, SCRIPT_MASK, SCRIPTS, STANDING_MASK, standings_of
from nbmail.mail.standing import Standing

Answers = Mapping[str, bool]
"""Whether the user gets good mail in each script that they have been asked about."""
NO_ANSWERS: Answers = MappingProxyType({})

FAMILIAR = 0.62
"""Wording is foreign if the good labels know less of it than this, compared with what they know of each other."""
COPIED_WORDING = 0.85
"""Wording is a close copy if spam labels hold this share of its tokens."""
COPIED_HEADERS, COPIED_MAILSHOT_HEADERS = 0.93, 0.7
"""The headers, whose shape tells the sending program, are a close copy if spam labels hold this share of it."""
ONE_SIDED = 25
"""An account is one-sided if its share of the spam labels is this many times its share of the good ones."""
ACCOUNT_SUPPORT = 3.5
"""The most that such an account's route and recipients count for spam, in log-odds."""
FEW_GOOD_LABELS, FEW_WITHOUT_HEADERS, FEW_IF_UNPROVEN = 25, 32, 12
"""With this many good labels, the evidence for spam counts half. The more a message shows, the fewer it takes."""
FEWNESS_STEEPNESS = 1.4
"""The higher this is, the faster that doubt fades as good labels are added."""
MOST_WHEN_HELD = 2.4
"""The highest log-odds of mail that is held back. That is a score of 92%."""


class Doubts(NamedTuple):
    """Says how much each cause of doubt takes off each message's log-odds."""

    few_good_labels: Floats
    foreign_wording: Floats
    one_sided_account: Floats
    unmet_list: Floats
    good_standing: Floats


class Caution:
    """Lowers the log-odds of the mail that a model's labels say too little about."""

    def __init__(self, model: Model, calibration: Calibration, answers: Answers) -> None:
        self._model, self._calibration = model, calibration
        # Good labels in a script say more than any answer about it.
        self._unmet_scripts = calibration.support_by(SCRIPT_MASK)[HAM, : len(SCRIPTS)] < LEAST_LABELS
        self._read = self._unmet_scripts & [answers.get(script) is True for script in SCRIPTS]
        self._unread = self._unmet_scripts & [answers.get(script) is False for script in SCRIPTS]

    @property
    def has_too_few_labels(self) -> bool:
        return min(self._calibration.lessons) < LEAST_LABELS

    def applied(self, leanings: Floats, documents: Documents, features: Features) -> Floats:
        """Return the log-odds of the score, which are the leanings less the doubts."""
        if self.has_too_few_labels:
            return np.tanh(leanings / 4)
        doubt: Floats = np.sum(self.doubts(leanings, documents, features), axis=0)
        return np.maximum(leanings - doubt, held(leanings))

    def doubts(self, leanings: Floats, documents: Documents, features: Features) -> Doubts:
        """Work out each cause of doubt. Most take a share of what the earlier ones have left of the leaning."""
        in_ham, in_spam = _known_shares(self._model.wording_columns, documents, features)
        foreign, new_wording = self._foreignness(in_ham, documents), _newness_of_wording(in_ham, in_spam)
        fewness = self._fewness(documents)
        if not self._model.header_features:
            wording = np.maximum(leanings, 0) * foreign * new_wording
            return Doubts(np.maximum(leanings - wording, 0) * fewness, wording, *np.zeros((3, len(leanings))))

        evidence, standings = self._evidence(features), _earned_standings(documents, features)
        of_wording, is_one_sided = self._sum_of_wording(evidence), self._is_one_sided(features)
        new_headers = _newness_of_headers(standings, documents, features)
        is_new = new_wording * new_headers

        # These two doubt one part of the evidence: the wording, or the headers that the account's servers write.
        wording = np.maximum(of_wording, 0) * foreign * new_wording
        account = self._account_surplus(evidence) * (is_one_sided * np.where(of_wording < 0, new_wording, is_new))

        # For the remaining causes, neither the wording nor the headers can be trusted.
        rest, scripts = np.maximum(leanings - wording - account, 0), documents.kinds & SCRIPT_MASK
        language = rest * np.maximum(foreign * is_one_sided * is_new, self._read[scripts] * new_wording)
        unmet_list = (rest - language) * ~self._unread[scripts] * is_new * _lack(features.namesakes[:, HAM, LIST])
        standing = np.maximum(leanings, 0) * self._protection(standings, new_headers, documents, features)
        few_good_labels = np.maximum(rest - language - unmet_list - standing, 0) * fewness
        return Doubts(few_good_labels, wording + language, account, unmet_list, standing)

    def of_wording(self, features: Features) -> Floats:
        """Add up what the subject and the body say, in log-odds."""
        return self._sum_of_wording(self._evidence(features))

    def _sum_of_wording(self, evidence: Floats) -> Floats:
        return np.asarray(evidence[:, self._model.header_features :].sum(axis=1))

    def _evidence(self, features: Features) -> Floats:
        return np.asarray(np.nan_to_num(features.values) * self._calibration.whole.coefficients)

    def _fewness(self, documents: Documents) -> Floats:
        """Measure, from 0 to 1, how far the good labels are too few to speak for each message."""
        cases = documents.kinds & DELIVERED == 0, standings_of(documents.kinds) == Standing.UNPROVEN
        few = np.select(cases, [FEW_WITHOUT_HEADERS, FEW_IF_UNPROVEN], FEW_GOOD_LABELS)
        return np.asarray(1 / (1 + (self._calibration.support[HAM].sum() / few) ** FEWNESS_STEEPNESS))

    def _foreignness(self, in_ham: Floats, documents: Documents) -> Floats:
        """Measure, from 0 to 1, how far each wording is in a language that the good labels lack."""
        scripts, familiar = documents.kinds & SCRIPT_MASK, FAMILIAR * self._calibration.usual_familiarity
        foreign = np.maximum(_short_of(familiar, in_ham, max(familiar / 2, 0.01)), self._unmet_scripts[scripts])
        return np.where(self._unread[scripts], 0, foreign)

    def _protection(self, standings: Ints, new_headers: Floats, documents: Documents, features: Features) -> Floats:
        """Measure, from 0 to 1, how far each sender's standing keeps its mail from being called spam.

        Phishing copies a company's wording, so only its headers can show its mail to be a copy of spam. Without proof,
        a company's signs count only until the labels have met both such companies and the account.
        """
        met = self._calibration.support_by(STANDING_MASK)[HAM, documents.kinds]
        unmet = _lack(np.minimum(met / LEAST_LABELS, features.namesakes[:, :, ACCOUNT].sum(axis=1)))
        cases = standings > Standing.COMPANY, standings == Standing.COMPANY, standings == Standing.APPARENT_COMPANY
        return np.select(cases, [1, new_headers, new_headers * unmet])

    def _is_one_sided(self, features: Features) -> Bools:
        """Find the mail that came to an account whose labels are nearly all spam."""
        ham, spam = (features.namesakes[:, :, ACCOUNT] / self._calibration.lessons).T
        return np.asarray(spam > ONE_SIDED * ham)

    def _account_surplus(self, evidence: Floats) -> Floats:
        """Find how far the headers of the account's own servers speak for spam, beyond `ACCOUNT_SUPPORT`."""
        for_spam = np.maximum(evidence[:, self._model.account_features], 0).sum(axis=1)
        return np.asarray(np.maximum(for_spam - ACCOUNT_SUPPORT, 0))


def held(leanings: Floats) -> Floats:
    """Return the log-odds of mail that is held back. It becomes unsure, never ham, and keeps its order."""
    return leanings / (1 + np.maximum(leanings, 0) / MOST_WHEN_HELD)


def _known_shares(columns: tuple[int, ...], documents: Documents, features: Features) -> Floats:
    """Find the share of these columns' tokens that each class has seen, as [HAM or SPAM, document]."""
    tokens = documents.sizes[:, columns].sum(axis=1, dtype=np.int64)
    shares: Floats = features.known[:, :, columns].sum(axis=2, dtype=np.int64).T / np.maximum(tokens, 1)
    return shares


def _newness_of_wording(in_ham: Floats, in_spam: Floats) -> Floats:
    """Measure, from 0 to 1, how far each wording is from a close copy of spam, and not just common words."""
    return np.maximum(_short_of(COPIED_WORDING, in_spam, 0.1), in_spam <= in_ham)


def _newness_of_headers(standings: Ints, documents: Documents, features: Features) -> Floats:
    """Measure, from 0 to 1, how far each message's headers are from being a close copy for its standing."""
    bars = np.where(standings == Standing.MAILSHOT, COPIED_MAILSHOT_HEADERS, COPIED_HEADERS)
    newness = _short_of(bars, _known_shares((HEADER_SHAPE,), documents, features)[SPAM], 0.05)
    return np.where(standings == Standing.UNPROVEN, 0, newness)


def _earned_standings(documents: Documents, features: Features) -> Ints:
    """Find each sender's standing. A spam label from a sender ends what its standing earns it."""
    standings = standings_of(documents.kinds)
    return np.where(features.is_accused, np.minimum(standings, Standing.MAILSHOT), standings)


def _lack(labels: Floats) -> Floats:
    """Return 1 where there is no label, falling quickly towards 0 as labels are added."""
    return 1 / (1 + labels) ** 2


def _short_of(bar: Floats | float, shares: Floats, margin: float) -> Floats:
    """Give 0 for a share that reaches the bar, and 1 for one that misses it by the margin or more."""
    return np.clip((bar - shares) / margin, 0, 1)
