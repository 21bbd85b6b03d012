"""Naive Bayes over a message's fields: each gives a probability for every category, and their powers multiply."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbmail.engine.arrays import Bools, Floats, Ids, Ints
from nbmail.engine.categories.fields import ABOUT, FIELDS, FROM, TEXT, CategoryInput
from nbmail.engine.categories.votes import Tallies, TokenVotes

SURE = 0.85
"""A guess is shown from this probability on, if the message is also like the category's examples."""
_LEAST_VOTE, _VOTE_BY_CHANCE = 0.2, 0.3
"""The share of a message's tokens that must speak for a category. The fewer categories there are, the more it takes."""
_FOR_A_STRANGE_LIST = 1.5
"""It takes this much more on a list without examples, since lists share their software's headers and footers."""
_LEAST_LIKENESS = 0.9
"""Likeness is how common a message's tokens are within the category, whatever the other categories hold.

It must reach this over the square of their number, taken as three at least. With few, most mail belongs to none.
"""

# The votes of sender, subject, text, form and recipients; their likelihoods; the category's size.
_USUAL_WEIGHTS = np.array([0.3, 0.3, 0.9, 0.15, 0.4, 0.2, 0.3, 0.5, 0.0, 0.1, -0.6])
_PULL = 5.0
"""How firmly the fit keeps to the usual weights. A few dozen examples begin to outweigh it."""
_MOST_HELD_OUT, _MOST_BEFORE = 300, 4000
"""The weights are fitted on the newest examples, as guessed from those before them. These bound the time."""
_LEAST_TO_FIT = 40


class Guesses(NamedTuple):
    classes: Ints
    is_sure: Bools


class CategoryModel:
    """Guesses one of `class_count` classes. It is a pure function of its examples, which come in order of date."""

    def __init__(self, examples: CategoryInput, classes: Ints, class_count: int) -> None:
        with ThreadPoolExecutor(1) as beside:  # the two take about as long, and NumPy lets go of the interpreter
            weights = beside.submit(_fitted_weights, examples, classes, class_count)
            self.votes = TokenVotes.counted(examples, classes, class_count)
        self.weights = weights.result()
        self._lists = np.unique(examples.addressing.lists)
        self._whole_lists = _whole_lists(examples.addressing.lists, classes)

    def outline(self) -> list[list[Any]]:
        """Give all of the model apart from its tokens' rows, as plain numbers."""
        return [part.tolist() for part in (self.votes.sizes, self.weights, self._lists, *self._whole_lists)]

    @classmethod
    def from_outline(cls, outline: list[list[Any]], rows: NDArray[np.void]) -> Self:
        """Make a model again without training. It guesses the same for mail whose known tokens are all in `rows`."""
        model, (sizes, weights, lists, whole_lists, their_classes) = cls.__new__(cls), outline
        model.votes, model.weights = TokenVotes(rows, np.array(sizes)), np.array(weights)
        model._lists = np.array(lists, np.uint32)
        model._whole_lists = np.array(whole_lists, np.int64), np.array(their_classes, np.int64)
        return model

    def guess(self, messages: CategoryInput) -> Guesses:
        """Guess each message's class. Mail may belong to none, so a guess is sure only for mail like the examples."""
        tallies = self.votes.tally(messages)
        probabilities = _posterior(tallies, self.weights, self.votes.sizes > 0)
        classes = probabilities.argmax(axis=1)
        rows = np.arange(messages.size)
        best = probabilities[rows, classes]
        vote = (tallies.votes[rows, :, classes] * tallies.known)[:, [FROM, ABOUT, TEXT]].mean(axis=1)
        likeness = (tallies.likelihoods[rows, :, classes] * tallies.known).mean(axis=1)
        is_strange_list = (messages.addressing.lists > 0) & ~_are_among(messages.addressing.lists, self._lists)
        class_count = len(self.votes.sizes)
        least_vote = (_LEAST_VOTE + _VOTE_BY_CHANCE / class_count) * np.where(is_strange_list, _FOR_A_STRANGE_LIST, 1)
        is_sure = (best >= SURE) & (vote >= least_vote) & (likeness >= _LEAST_LIKENESS / max(class_count, 3) ** 2)
        whole_lists, their_classes = self._whole_lists
        is_settled = _are_among(messages.addressing.lists, whole_lists)
        classes[is_settled] = their_classes[np.searchsorted(whole_lists, messages.addressing.lists[is_settled])]
        return Guesses(classes, is_sure | is_settled)

    def support(self, message: CategoryInput, guessed: int) -> list[tuple[int, float]]:
        """List one message's tokens by how much more they speak for a class than for any other, the most first."""
        tokens, (places, cells) = message.tokens, message.occurrences()
        rows = self.votes.rows_of(tokens[places])
        ids, rows, fields = tokens[places][rows >= 0], rows[rows >= 0], cells[rows >= 0]
        votes, is_for = self.votes.rows["values"][rows].real, self.votes.rows["classes"][rows] == guessed
        leads = (votes * is_for).max(axis=1, initial=0) - (votes * ~is_for).max(axis=1, initial=0)
        # Within a field the votes are averaged, so a token of a short field counts for more.
        leads *= np.maximum(self.weights[fields], 0.05) / np.sqrt(np.bincount(fields, minlength=FIELDS))[fields]
        return [(int(ids[at]), float(leads[at])) for at in np.argsort(-leads, kind="stable") if leads[at] > 0]


def _are_among(lists: Ints, ordered: Ints) -> Bools:
    """Do as `np.isin` does for sorted values, without its cost for each call."""
    return np.searchsorted(ordered, lists, "right") > np.searchsorted(ordered, lists)


def _whole_lists(lists: Ids, classes: Ints) -> tuple[Ints, Ints]:
    """Find the mailing lists that have two or more examples, all of one class, and give those classes too."""
    pairs, counts = np.unique((lists.astype(np.int64) << 16 | classes)[lists > 0], return_counts=True)
    _, owners, spread = np.unique(pairs >> 16, return_inverse=True, return_counts=True)
    whole = pairs.compress((counts >= 2) & (spread[owners] == 1))
    return whole >> 16, whole & 0xFFFF


def _posterior(tallies: Tallies, weights: Floats, has_examples: Bools) -> Floats:
    scores = np.where(has_examples, tallies.features @ weights.astype(np.float32), -np.inf)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


def _fitted_weights(examples: CategoryInput, classes: Ints, class_count: int) -> Floats:
    """Fit how much each field counts for this person, by Newton's method."""
    if examples.size < _LEAST_TO_FIT:
        return _USUAL_WEIGHTS
    split = examples.size - min(_MOST_HELD_OUT, examples.size // 4)
    before, held_out = slice(max(split - _MOST_BEFORE, 0), split), np.arange(split, examples.size)
    votes = TokenVotes.counted(examples.part(before), classes[before], class_count)
    held_out = held_out[votes.sizes[classes[held_out]] > 0]
    tallies, truth = votes.tally(examples.take(held_out)), (np.arange(len(held_out)), classes[held_out])
    features = tallies.features.astype(np.float64)

    def loss(weights: Floats) -> float:
        likelihoods = _posterior(tallies, weights, votes.sizes > 0)[truth]
        return float(_PULL / 2 * ((weights - _USUAL_WEIGHTS) ** 2).sum() - np.log(likelihoods + 1e-30).sum())

    weights: Floats = _USUAL_WEIGHTS
    for _ in range(20):
        probabilities = _posterior(tallies, weights, votes.sizes > 0)[:, :, None]
        expected = (probabilities * features).sum(axis=1)
        gradient = (expected - features[truth]).sum(axis=0) + _PULL * (weights - _USUAL_WEIGHTS)
        spread = ((features - expected[:, None]) * np.sqrt(probabilities)).reshape(-1, len(weights))
        step = np.linalg.solve(spread.T @ spread + _PULL * np.eye(len(weights)), gradient)
        while loss(weights - step) > loss(weights) and np.abs(step).max() > 1e-4:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-3:
            break
    return weights
