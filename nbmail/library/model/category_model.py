"""Train the category model on the user's assignments, and ask it about single messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Ints
from nbmail.engine.categories.fields import Addressing, CategoryInput, address_id
from nbmail.engine.categories.model import CategoryModel, Guesses
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.tokens.fields import Tokenized
from nbmail.engine.tokens.hashing import Token, token_names
from nbmail.library.definitions import NO_CATEGORY, Definitions
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.store.labels import KeptMessage
from nbmail.wording import sentences, tr, tr_count

if TYPE_CHECKING:
    from nbmail.mail.message import Message

MOST_EXAMPLES = 10_000
"""The most examples that are learnt, with each category's newest first. It bounds the time to new guesses."""
FOLDS = 5
_MOST_TESTED = 4000
_MOST_CLUES, _MOST_CONFUSIONS = 6, 5


class Guesser(NamedTuple):
    """A trained category model."""

    assigned: Mapping[bytes, int]
    """The assignments that it was trained on."""
    model: CategoryModel | None = None
    """None until two categories have a message."""
    numbers: Ints = np.zeros(0, np.int64)
    """The category of each of the model's classes."""

    def guess(self, messages: CategoryInput) -> Guesses:
        """Guess, with the categories' numbers in place of classes."""
        assert self.model
        guesses = self.model.guess(messages)
        return guesses._replace(classes=self.numbers[guesses.classes])

    def guess_messages(self, messages: Sequence[Message]) -> CategoryGuesses:
        guessed = CategoryGuesses.blank(len(messages))._replace(guesser=self)
        if self.model:
            guessed.categories[:], guessed.is_sure[:] = self.guess(tokenize(messages)[0])
        return guessed

    def clues(self, message: Message) -> list[str]:
        """List what in a message speaks most for the category that is guessed for it."""
        from nbmail.engine.explanation import clue_for, most_telling  # a list needs none, and start-up time counts

        assert self.model
        given, tokenized = tokenize([message])
        recipients = {address_id(one): Token("to", (one,)) for one in message.envelope.recipients.split()}
        tokens, guessed = token_names(tokenized) | recipients, int(self.model.guess(given).classes[0])
        clues = [clue_for(tokens[key], 0, 0, lead) for key, lead in self.model.support(given, guessed)]
        return [clue.title for clue in most_telling(clues, _MOST_CLUES)]


class CategoryGuesses(NamedTuple):
    """The model's first guess for each row."""

    categories: Ints
    is_sure: Bools
    is_done: Bools
    """False where `guesser` has not been asked yet."""
    guesser: Guesser | None = None

    @classmethod
    def blank(cls, count: int) -> CategoryGuesses:
        flags = np.zeros((2, count), np.bool_)
        return cls(np.full(count, NO_CATEGORY, np.int64), *flags)

    @property
    def columns(self) -> tuple[Ints, Bools, Bools]:
        return self[:3]

    def copy(self) -> CategoryGuesses:
        return CategoryGuesses(self.categories.copy(), self.is_sure.copy(), self.is_done.copy(), self.guesser)


class CategoryAccuracy(NamedTuple):
    """Says how often the user's own assignments are guessed right, in cross-validation."""

    tested: Counter[int]
    """How many messages of each category were tested."""
    right: Counter[int]
    confused: Counter[tuple[int, int]]
    """How often a message of the first category was guessed to be of the second."""
    sure: int
    sure_and_right: int


def train(library: Library, definitions: Definitions, task: Task, earlier: Guesser | None = None) -> Guesser:
    """Train a guesser on the user's assignments, or return `earlier` if it was trained on the same ones."""
    if earlier and earlier.assigned == definitions.assigned:
        return earlier
    if len(set(definitions.assigned.values())) < 2:
        if library.examples.path.exists():
            _examples(library, definitions, 0, task)  # so that nothing stays of removed assignments
        return Guesser(definitions.assigned)
    examples, numbers, classes = _examples(library, definitions, MOST_EXAMPLES, task)
    task.report(tr("Learning the categories"))
    return Guesser(definitions.assigned, CategoryModel(examples, classes, len(numbers)), numbers)


def tokenize(messages: Sequence[Message]) -> tuple[CategoryInput, list[Tokenized]]:
    from nbmail.library.ingest import batch_jobs  # it loads the parser, and start-up time counts

    tokenized, envelopes = batch_jobs.tokenize(DEFAULT_MODEL, messages), [message.envelope for message in messages]
    addressing = Addressing.of([one.recipients for one in envelopes], [one.list_id for one in envelopes])
    return CategoryInput(DEFAULT_MODEL.documents(tokenized), addressing), tokenized


def cross_validate(library: Library, definitions: Definitions, task: Task) -> CategoryAccuracy | None:
    """Measure the guesses, or return None if too few messages are in categories."""
    sizes = Counter(definitions.assigned.values())
    if sum(size >= 2 for size in sizes.values()) < 2 or sizes.total() < 2 * FOLDS:
        return None
    examples, numbers, classes = _examples(library, definitions, _MOST_TESTED, task)
    folds = np.empty(len(classes), np.int64)
    folds[np.argsort(classes, kind="stable")] = np.arange(len(classes)) % FOLDS
    guessed, is_sure = np.empty_like(classes), np.zeros(len(classes), np.bool_)
    for fold in range(FOLDS):
        task.report(tr("Testing the categories"), fold, FOLDS)
        learnt, tested = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        guesses = CategoryModel(examples.take(learnt), classes[learnt], len(numbers)).guess(examples.take(tested))
        guessed[tested], is_sure[tested] = guesses.classes, guesses.is_sure
    pairs = list(zip(numbers[classes].tolist(), numbers[guessed].tolist(), strict=True))
    return CategoryAccuracy(
        Counter(own for own, _ in pairs),
        Counter(own for own, guess in pairs if own == guess),
        Counter(pair for pair in pairs if pair[0] != pair[1]),
        int(is_sure.sum()),
        int((is_sure & (guessed == classes)).sum()),
    )


def accuracy_text(accuracy: CategoryAccuracy | None) -> str:
    if not accuracy:
        return tr("The guesses can be measured once ten messages are in at least two categories.")
    tested = accuracy.tested.total()
    first = tr(
        "Of {count:,} that you sorted, {right:.0%} would be guessed right.",
        count=tested,
        right=accuracy.right.total() / tested,
    )
    if not accuracy.sure:
        return first
    share, right = accuracy.sure / tested, accuracy.sure_and_right / accuracy.sure
    return sentences(
        first, tr("For {share:.0%} the guess is sure, and {right:.0%} of those are right.", share=share, right=right)
    )


def confusions(accuracy: CategoryAccuracy, definitions: Definitions) -> list[str]:
    """Say which categories are most often taken for another."""
    return [
        tr_count(
            "{count} message of {own} is taken for {other}.",
            "{count} messages of {own} are taken for {other}.",
            count,
            own=definitions.name_of(own),
            other=definitions.name_of(other),
        )
        for (own, other), count in accuracy.confused.most_common(_MOST_CONFUSIONS)
    ]


@rebuilds_if_damaged
def _examples(library: Library, definitions: Definitions, most: int, task: Task) -> tuple[CategoryInput, Ints, Ints]:
    """Load up to `most` examples in order of date, with the categories' numbers and each example's class."""
    with library.lock("model-categories", task):
        dates = library.examples.dates(DEFAULT_MODEL.key)
        if stale := [key for key in dates if key not in definitions.assigned]:
            library.examples.remove(stale)
        dates |= _store_examples(library, [key for key in definitions.assigned if key not in dates], task)
        ordered = sorted((dates[key], key) for key in definitions.assigned if key in dates)
        owners = np.array([definitions.assigned[key] for _, key in ordered], np.int64)
        chosen = _newest_of_each(owners, most)
        examples = library.examples.load([ordered[row][1] for row in chosen.tolist()])
    # Classes go by their first example and not by number, so that the model depends on the mail alone.
    numbers = np.array(list(dict.fromkeys(owners[chosen].tolist())), np.int64)
    order = np.argsort(numbers)
    return examples, numbers, order[np.searchsorted(numbers, owners[chosen], sorter=order)]


def _newest_of_each(owners: Ints, most: int) -> Ints:
    """Pick up to `most` rows, which are in order of date, by taking each category's newest in turn."""
    by_owner = np.argsort(owners, kind="stable")
    newer = np.empty(len(owners), np.int64)
    newer[by_owner] = np.searchsorted(owners[by_owner], owners[by_owner], "right") - np.arange(len(owners))
    return np.sort(np.argsort(newer, kind="stable")[:most])


def _store_examples(library: Library, ids: Sequence[bytes], task: Task) -> dict[bytes, int]:
    """Store the tokens of these kept messages, and return their dates."""
    from nbmail.library.ingest import batch_jobs  # it loads the parser, and start-up time counts

    dates: dict[bytes, int] = {}
    make, messages = batch_jobs.make_examples, library.labels.kept_messages(ids)
    batches = map_batches(make, messages, KeptMessage.rough_size, task, rescue=lambda kept: make([kept], bodies=False))
    with library.labels.unpacking():
        for _, examples in batches:
            library.examples.add(examples)
            dates |= {example.id: example.date for example in examples}
            task.report(tr("Learning the categories"), len(dates), len(ids))
    return dates
