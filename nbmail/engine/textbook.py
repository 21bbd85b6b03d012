"""Naive Bayes as the textbooks give it, for any text and any number of classes."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from typing import Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from nbmail.engine.arrays import Floats
from nbmail.engine.tokens.words import CJK
from nbmail.patterns import regex

Class = TypeVar("Class", bound=Hashable)

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can
    could did do does doing down during each few for from had has have having he her here hers him his how i
    if in into is it its just me more most my no nor not of off on once only or other our ours out over own
    same she should so some such than that the their theirs them then there these they this those through to
    too under until up very was we were what when where which while who whom why will with would you your
    yours""".split()
)

_RUN = regex(rf"([{CJK}]+)|([^\W{CJK}]+)")


def words(text: str, shortest: int = 4, stop_words: Collection[str] = STOP_WORDS) -> list[str]:
    """Split text into lower-case words of at least `shortest` letters. Chinese, Japanese and Korean give pairs."""
    found = []
    for characters, word in _RUN.findall(text.lower()):
        if characters:
            found += [characters[start : start + 2] for start in range(max(len(characters) - 1, 1))]
        elif len(word) >= shortest and word not in stop_words:
            found.append(word)
    return found


def laplace(count: ArrayLike, total: ArrayLike, alpha: float, outcomes: ArrayLike) -> Floats:
    """Compute (count + α) / (total + α·S), and 0 where that is 0/0."""
    whole = np.add(total, np.multiply(alpha, outcomes), dtype=np.float64)
    estimate: Floats = np.add(count, alpha, dtype=np.float64) / np.where(whole > 0, whole, np.inf)
    return estimate


class _NaiveBayes(ABC, Generic[Class]):
    def __init__(self, alpha: float = 1.0, outcomes: int | None = None, prior_alpha: float = 0.0) -> None:
        """Set the Laplace estimate's α (`alpha`) and S (`outcomes`), and the priors' smoothing."""
        if alpha < 0 or prior_alpha < 0 or (outcomes is not None and outcomes < 1):
            raise ValueError("smoothing cannot be negative, and there is at least one outcome")
        self.alpha, self.outcomes, self.prior_alpha = alpha, outcomes, prior_alpha
        self.classes: list[Class] = []
        self.vocabulary: dict[str, int] = {}

    def fit(self, documents: Iterable[Iterable[str]], classes: Iterable[Class]) -> Self:
        """Learn from documents, each a list of words such as `words` gives."""
        tallies: dict[Class, Counter[str]] = {}
        sizes: Counter[Class] = Counter()
        for document, name in zip(documents, classes, strict=True):
            tallies.setdefault(name, Counter()).update(self._counted(document))
            sizes[name] += 1
        if not tallies:
            raise ValueError("there is nothing to learn from")
        self.classes = list(tallies)
        self.vocabulary = {word: place for place, word in enumerate(sorted(set().union(*tallies.values())))}
        counts = np.array([[tally[word] for word in self.vocabulary] for tally in tallies.values()], np.float64)
        totals = np.array([sizes[name] for name in self.classes])
        self._log_priors = np.log(laplace(totals, totals.sum(), self.prior_alpha, len(totals)))
        self._likelihoods = self._estimate(counts, totals[:, None])
        return self

    def log_joint(self, document: Iterable[str]) -> dict[Class, float]:
        """Compute log P(class) + log P(document | class). Words outside the vocabulary are ignored."""
        if not self.classes:
            raise ValueError("call fit first")
        places = [self.vocabulary[word] for word in self._counted(document) if word in self.vocabulary]
        with np.errstate(divide="ignore"):
            sums = self._log_priors + np.log(self._factors(places)).sum(axis=1)
        return dict(zip(self.classes, sums.tolist(), strict=True))

    def probabilities(self, document: Iterable[str]) -> dict[Class, float]:
        joint = np.array(list(self.log_joint(document).values()))
        if joint.max() == -np.inf:
            raise ValueError("every class rules this document out; use an alpha above 0")
        relative = np.exp(joint - joint.max())
        return dict(zip(self.classes, (relative / relative.sum()).tolist(), strict=True))

    def classify(self, document: Iterable[str]) -> Class:
        probabilities = self.probabilities(document)
        return max(probabilities, key=probabilities.__getitem__)

    def _counted(self, document: Iterable[str]) -> list[str]:
        if isinstance(document, str):
            raise TypeError("a document is a list of words: pass words(text)")
        return list(document)

    @abstractmethod
    def _estimate(self, counts: Floats, class_sizes: Floats) -> Floats:
        """Estimate the likelihoods, as [class, word]."""

    @abstractmethod
    def _factors(self, places: list[int]) -> Floats:
        """Get what is multiplied to give P(document | class), as [class, factor]."""


class SetOfWords(_NaiveBayes[Class]):
    """Bernoulli: each vocabulary word is present or absent, and absence is evidence too."""

    def _counted(self, document: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(super()._counted(document)))

    def _estimate(self, counts: Floats, class_sizes: Floats) -> Floats:
        return laplace(counts, class_sizes, self.alpha, self.outcomes or 2)

    def _factors(self, places: list[int]) -> Floats:
        factors = 1 - self._likelihoods
        factors[:, places] = self._likelihoods[:, places]
        return factors


class BagOfWords(_NaiveBayes[Class]):
    """Multinomial: each word counts as often as it occurs."""

    def _estimate(self, counts: Floats, class_sizes: Floats) -> Floats:
        return laplace(counts, counts.sum(axis=1, keepdims=True), self.alpha, self.outcomes or len(self.vocabulary))

    def _factors(self, places: list[int]) -> Floats:
        return self._likelihoods[:, places]
