"""Judge messages that need not be listed, such as those that a mail client or a server hands over."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbmail.engine.arrays import UNLABELLED, Ints
from nbmail.engine.explanation import Explanation, explain
from nbmail.engine.models import Model
from nbmail.engine.scoring import Scorer, Scores
from nbmail.engine.tokens.fields import Tokenized
from nbmail.engine.verdicts import Reason
from nbmail.errors import NbmailError
from nbmail.library import settings
from nbmail.library.definitions import NO_CATEGORY, Definitions, load_definitions
from nbmail.library.ingest import batch_jobs
from nbmail.library.judging.judge import Judge
from nbmail.library.judging.rules import NO_RULE, Origins, apply_definitions
from nbmail.library.judging.traits import Traits
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.model.category_model import CategoryGuesses, Guesser
from nbmail.library.model.training import Trained
from nbmail.mail.authentication import Proof
from nbmail.mail.message import Message
from nbmail.store import acquaintances
from nbmail.store.acquaintances import Acquaintance
from nbmail.store.label_forms import MEANINGS
from nbmail.wording import sentences, tr


class NotReady(NbmailError):
    def __init__(self) -> None:
        super().__init__(tr("The model is being rebuilt; try again in a moment."))


@dataclass(frozen=True, eq=False)
class JudgedMessages(Judge):
    """A judge that holds its messages, so that it can also explain its decisions."""

    messages: Sequence[Message]
    tokenized: Sequence[Tokenized]
    lessons: Ints
    scorer: Scorer | None

    def explanation(self, row: int = 0) -> Explanation:
        """Split a message's score into its clues, and name any rule that overrules it."""
        if not self.scorer:
            raise NotReady
        judgement, overruled = self.judgement(row), ""
        if rule := self.rule(row):
            overruled = tr("Your rule decides it. {rule}.", rule=rule)
        elif judgement.reason is Reason.CORRESPONDENT:
            overruled = tr("You have written to this sender, so it is not called spam.")
        return replace(explain(self.scorer, self.tokenized[row], self.lessons[row], judgement), overruled=overruled)

    def category_explanation(self, row: int = 0) -> str:
        """Say why a message has its category, or else which category it is most like."""
        category, definitions, guesser = self.category(row), self.applied.definitions, self.guessed.guesser
        if category and self.applied.assigned[row] != NO_CATEGORY:
            return tr("You put it in {name}.", name=category.name)
        if category and (place := self.applied.category_rules[row]) != NO_RULE:
            return tr("Your rule sorts it. {rule}.", rule=definitions.describe(definitions.rules[place]))
        name = definitions.name_of(int(self.guessed.categories[row]))
        if not (guesser and name) or self.judgement(row).verdict == "spam":
            return ""
        clues = guesser.clues(self.messages[row])
        return sentences(
            tr("It looks like {name}.", name=name)
            if category
            else tr("It is most like {name}, but that is not sure.", name=name),
            tr("Going by: {clues}.", clues=" · ".join(clues)) if clues else "",
        )


def judge_messages(
    library: Library, messages: Sequence[Message], trained: Trained | None = None, guesser: Guesser | None = None
) -> JudgedMessages:
    """Judge messages with the stored model, or with one that is loaded already. Categories are guessed by `guesser`."""
    model = trained.scorer.model if trained else library.model
    tokenized = batch_jobs.tokenize(model, messages)
    traits = Traits.of(messages, model.documents(tokenized))
    scorer, lessons = _scorer_and_lessons(library, model, traits, trained)
    judge = _judge(library, traits, scorer, lessons)
    if guesser:
        judge = replace(judge, guessed=guesser.guess_messages(messages))
    return JudgedMessages(**vars(judge), messages=messages, tokenized=tokenized, lessons=lessons, scorer=scorer)


class Arrivals:
    """Judges batch after batch with the stored model, which it keeps up to date. It guesses no categories."""

    MOST_BY_PAGES = 100
    """After this many messages, loading the whole model is quicker than reading the pages that each batch needs."""

    def __init__(self, library: Library) -> None:
        self._library, self._count = library, 0
        self._trained: Trained | None = None

    @cached_property
    def model(self) -> Model:
        return self._library.model

    def judge(self, traits: Traits) -> Judge:
        library = self._library
        self._count += len(traits.ids)
        if not self._trained or self._trained.stamp != library.labels.stamp():
            training.catch_up_unless_busy(library)
            self._trained = training.as_stored(library, self.model) if self._count > self.MOST_BY_PAGES else None
        return _judge(library, traits, *_scorer_and_lessons(library, self.model, traits, self._trained))


def _scorer_and_lessons(
    library: Library, model: Model, traits: Traits, trained: Trained | None
) -> tuple[Scorer | None, Ints]:
    """Get a scorer for these messages, and what it has learnt from each."""
    if trained:
        return trained.scorer, np.array([trained.lesson_of(key) for key in traits.ids])
    scorer, learnt = training.stored_scorer(library, model, traits.documents.ids, traits.ids)
    return scorer, np.array([learnt.get(key, UNLABELLED) for key in traits.ids])


def _judge(library: Library, traits: Traits, scorer: Scorer | None, lessons: Ints) -> Judge:
    ids = traits.ids
    stored, definitions = library.labels.stored_labels(ids), load_definitions(library, only_for=ids)
    return Judge(
        labels=np.array([MEANINGS[stored.get(key)].label for key in ids]),
        model_scores=scorer.score(traits.documents, lessons) if scorer else Scores.unknown(len(ids)),
        applied=apply_definitions(definitions, _origins(library, traits, definitions)),
        guessed=CategoryGuesses.blank(len(ids)),
        thresholds=library.setting(settings.THRESHOLDS),
        has_model=scorer is not None,
    )


def _origins(library: Library, traits: Traits, definitions: Definitions) -> Origins:
    ids, places, known = traits.ids, np.arange(len(traits.ids)), acquaintances.look_up(library.labels, traits.senders)
    # Only a rule asks where mail lies, and only of the user's own. So the filter seldom needs to open the index.
    may_be_own = (known & Acquaintance.OWN > 0) | (traits.proofs == Proof.NOT_DELIVERED)
    own = list(itertools.compress(ids, may_be_own)) if definitions.rules else []
    outgoing = _outgoing_among(library, own) if own else set()
    return Origins(
        ids,
        traits.senders,
        places,
        traits.list_ids,
        places,
        traits.list_carriers,
        places,
        traits.proofs,
        known,
        np.array([key in outgoing for key in ids], np.bool_),
    )


@rebuilds_if_damaged
def _outgoing_among(library: Library, ids: Sequence[bytes]) -> set[bytes]:
    from nbmail.library.catalog import is_outgoing_at  # the filter's start-up time counts

    with library.index.reading():
        placements = library.index.placements()
        return {key for key, number in library.index.placements_of(ids) if is_outgoing_at(placements[number])}
