"""The three models that can score mail: what their tokens are, and what a token weighs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nbmail.engine import textbook
from nbmail.engine.arrays import HAM, SPAM, Floats, Ints
from nbmail.engine.tokens import fields
from nbmail.engine.tokens.documents import Documents, to_documents
from nbmail.engine.tokens.fields import Heading, Tokenized
from nbmail.engine.tokens.kinds import kind_of
from nbmail.engine.tokens.words import undisguise, unquoted

if TYPE_CHECKING:
    from nbmail.mail.message import Message

TOKENIZER_VERSION = 8
"""Raise it with any change to the tokens or their ids: stored ones are then made again."""


class Evidence(NamedTuple):
    """What the labels say about some tokens. Each array is [HAM or SPAM, token]."""

    counts: Floats
    messages: Floats
    """How many labelled messages could have held the token."""
    tokens: Floats
    vocabulary: int


class Model(ABC):
    name: str
    columns: int
    wording_columns: tuple[int, ...]
    naming_columns = 0
    """How many of the columns, from the first on, name where a message comes from."""
    account_features: tuple[int, ...] = ()
    """The features of the headers that an account's own servers write."""
    header_features = 0
    """How many of the features, from the first on, come from the headers."""
    distinct = True
    boldness = 1.0
    """The log-odds are multiplied by this, because the calibration's fit is too timid."""
    terms: Sequence[tuple[int, int]] = ((0, 0),)
    """Each (feature, column) for which the feature takes something of that column."""
    priors: tuple[float, ...]
    """Where calibration starts each feature's coefficient."""
    penalty: float
    """How firmly calibration keeps to the priors."""

    @property
    def key(self) -> str:
        return f"{self.name} {TOKENIZER_VERSION}"

    def documents(self, messages: Sequence[Tokenized]) -> Documents:
        return to_documents(messages, self.columns, self.distinct)

    @abstractmethod
    def tokenize(self, messages: Sequence[Message]) -> list[Tokenized]: ...

    @abstractmethod
    def weigh(self, evidence: Evidence) -> Floats:
        """Weigh each token: above 0 for spam, below for ham, and 0 if it was never seen."""

    @abstractmethod
    def factors(self, sums: Floats, sizes: Floats) -> Floats:
        """Say how much of its column's sum each of the `terms` takes. The documents are each array's last axis."""

    def features(self, sums: Floats, sizes: Ints) -> Floats:
        """Mix the sums of the columns' weights into features. The documents are each array's first axis."""
        sums = sums.T.copy()
        return self._mixed(self.factors(sums, sizes.T.astype(np.float32, order="C")), sums).T

    def column_factors(self, sums: Floats, sizes: Ints, coefficients: Floats) -> Floats:
        """Say how much each column's sum adds to the log-odds of one document, given each feature's coefficient."""
        features, columns = zip(*self.terms, strict=True)
        factors = self.factors(sums[:, None], sizes[:, None].astype(np.float32))[:, 0]
        return np.asarray(np.bincount(columns, factors * coefficients.take(features), self.columns), np.float64)

    def _mixed(self, factors: Floats, sums: Floats) -> Floats:
        values = np.zeros((len(self.priors), sums.shape[1]), np.float32)
        for factor, (feature, column) in zip(factors, self.terms, strict=True):
            values[feature] += factor * sums[column]
        return values


class ByField(Model):
    """A Naive Bayes score for each field, so that a long body cannot drown the headers."""

    name = "default"
    columns = fields.COLUMNS
    wording_columns = (fields.SUBJECT, *range(fields.BODY, fields.COLUMNS))
    naming_columns = fields.NAMING_COLUMNS
    account_features = tuple(column - fields.ROUTE for column in (fields.ROUTE, fields.RECIPIENTS, fields.HEADER_SHAPE))
    header_features = fields.SUBJECT - fields.ROUTE
    terms = (
        *enumerate(range(fields.ROUTE, fields.BODY + 1)),
        *((feature, column) for feature in (-2, -1) for column in range(fields.BODY, fields.COLUMNS)),
    )
    """Each field and the opening passage are a feature. The last two are the whole body, and its worst passage."""
    boldness = 1.45
    priors = (1.2, 0.8, 0.65, 1.0, 0.8, 0.8, 0.65, 0.8, 0.65, 1.85, 1.05)
    penalty = 2.0
    UNSEEN = 0.015
    """Added to each count, so that a token that one class has never held does not rule that class out."""
    WEIGHT_SCALE = 0.28
    """Puts a clear field's score near 1, where `factors` starts to flatten it."""
    SHORT_FIELD = 10
    """Added to a field's length, so that a few tokens cannot make a strong score."""
    CLEAR_PITCH = 0.35
    """Beside a passage with this score for spam, harmless text counts half."""
    WITHOUT_HEADERS = 1.5
    """Mail with no delivery headers has about two thirds of the evidence, so what it has counts more."""

    def tokenize(self, messages: Sequence[Message]) -> list[Tokenized]:
        from nbmail.engine.tokens import tokenizer  # stored tokens need none, and start-up time counts

        return tokenizer.tokenize(messages)

    def weigh(self, evidence: Evidence) -> Floats:
        pairs = evidence.messages[HAM] * evidence.messages[SPAM]
        shares = evidence.counts / np.maximum(evidence.messages, 1) + self.UNSEEN / np.sqrt(np.maximum(pairs, 1))
        log_odds = np.log(shares[SPAM] / shares[HAM])
        weights: Floats = self.WEIGHT_SCALE * log_odds * np.abs(log_odds) * (pairs > 0)
        return weights

    def factors(self, sums: Floats, sizes: Floats) -> Floats:
        body, scales = slice(fields.BODY, None), 1 / (sizes + self.SHORT_FIELD)
        means = np.where(sizes[body] > 0, sums[body] * scales[body], -np.inf)
        is_worst = means.argmax(axis=0) == np.arange(fields.PASSAGES)[:, None]
        # Beside a clear pitch, harmless text is likely padding, so it speaks less for the message.
        pitch = np.maximum(means.max(axis=0), 0) / self.CLEAR_PITCH
        padding_voice = 1 / (1 + pitch**2)
        of_whole_body = np.where(sums[body] < 0, padding_voice, 1) / (sizes[body].sum(axis=0) + self.SHORT_FIELD)
        factors = np.concatenate([scales[fields.ROUTE : fields.BODY + 1], of_whole_body, scales[body] * is_worst])
        # Flattened, so that no one field can outvote all the others.
        values = self._mixed(factors, sums)
        strength = np.maximum(np.abs(values), 0.01)
        gains = np.log(strength + np.sqrt(strength**2 + 1)) / strength  # NumPy's `arcsinh` is five times as slow
        gains *= np.where(sizes[fields.HEADER_SHAPE] > 0, 1, self.WITHOUT_HEADERS)
        of_text = slice(fields.LAYOUT - fields.ROUTE, None)
        gains[of_text] *= np.where(values[of_text] < 0, padding_voice, 1)
        factors *= gains[[feature for feature, _ in self.terms]]
        return factors


class _Textbook(Model):
    """A model that weighs a message's words by the textbook's terms.

    Their sum grows with a message's length while its certainty does not, so calibration takes their mean. Its
    intercept stands for the constant terms.
    """

    columns = 1
    wording_columns = (0,)
    priors = (3.0,)
    penalty = 0.1
    SHORT_TEXT = 20
    """Added to the number of words, so that a few cannot make a strong score."""
    MOST_CHARACTERS = 60_000

    def tokenize(self, messages: Sequence[Message]) -> list[Tokenized]:
        return list(map(self._tokenize_one, messages))

    def _tokenize_one(self, message: Message) -> Tokenized:
        text = undisguise(f"{message.subject}\n{message.scored_text}")[: self.MOST_CHARACTERS]
        words = " ".join(textbook.words(text)).encode(errors="replace")
        return Tokenized(Heading.TEXTBOOK + words, b"", kind_of(unquoted(text), message.was_delivered), message.sender)

    def weigh(self, evidence: Evidence) -> Floats:
        terms = self._log_terms(evidence)
        weights: Floats = (terms[SPAM] - terms[HAM]) * (evidence.counts[HAM] + evidence.counts[SPAM] > 0)
        return weights.astype(np.float32)

    def factors(self, sums: Floats, sizes: Floats) -> Floats:
        return 1 / (sizes + self.SHORT_TEXT)

    @abstractmethod
    def _log_terms(self, evidence: Evidence) -> Floats:
        """Compute what holding the token adds to each class's log-likelihood."""


class SetOfWordsModel(_Textbook):
    name = "set-of-words"

    def _log_terms(self, evidence: Evidence) -> Floats:
        present = textbook.laplace(evidence.counts, evidence.messages, 1, 2)
        return np.log(present / (1 - present))


class BagOfWordsModel(_Textbook):
    name = "bag-of-words"
    distinct = False

    def _log_terms(self, evidence: Evidence) -> Floats:
        return np.log(textbook.laplace(evidence.counts, evidence.tokens, 1, max(evidence.vocabulary, 1)))


MODELS: dict[str, Model] = {model.name: model for model in (ByField(), SetOfWordsModel(), BagOfWordsModel())}
DEFAULT_MODEL = MODELS["default"]
