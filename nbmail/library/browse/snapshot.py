"""Hold every listed message's label, score and verdict at one moment."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbmail.engine.advice import ScriptQuestion, next_labels, script_question
from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, Bools, Floats, Ints
from nbmail.engine.estimate import Estimate, estimate
from nbmail.engine.lessons import classes_of
from nbmail.engine.mailbox import NOBODY, Mailbox, doubted_labels
from nbmail.engine.scoring import Scores
from nbmail.engine.verdicts import BY_THE_USER, Decisions, Reason, Thresholds
from nbmail.library.browse.digest import Digest
from nbmail.library.catalog import Catalog
from nbmail.library.definitions import Definitions
from nbmail.library.judging.judge import Judge
from nbmail.library.judging.rules import AppliedDefinitions, Origins, apply_definitions
from nbmail.library.model.category_model import CategoryGuesses
from nbmail.library.model.training import Trained
from nbmail.store.label_forms import MEANINGS

_CERTAIN = 60.0  # in log-odds
_MEANING_TABLE = np.array(list(MEANINGS.values()), np.int8)
_PLACE_OF_MEANING = {label: place for place, label in enumerate(MEANINGS)}
_APART_FROM_PENDING_MARKS = {"scores", "probabilities", "mailbox", "estimate", "question", "shuffled", "in_digest"}
_APART_FROM_CATEGORIES = _APART_FROM_PENDING_MARKS | {"shown", "doubted"}


def applied_to(catalog: Catalog, definitions: Definitions) -> AppliedDefinitions:
    """Work out what the user's rules and assignments say about each row of a catalog."""
    senders, lists = (list(catalog.addresses), catalog.senders), (list(catalog.list_ids), catalog.lists)
    carriers = list(catalog.carrier_sites), catalog.carriers
    origins = Origins(
        catalog.ids, *senders, *lists, *carriers, catalog.proofs, catalog.acquaintances, catalog.is_outgoing
    )
    return apply_definitions(definitions, origins)


class StoredLabels(NamedTuple):
    """The `Meaning` of each row's stored label, as columns."""

    labels: Ints
    lessons: Ints
    is_grouped: Bools

    @classmethod
    def of(cls, catalog: Catalog, stored: Mapping[bytes, str | None]) -> "StoredLabels":
        size = len(catalog)
        blank = cls(np.full(size, UNLABELLED, np.int8), np.full(size, UNLABELLED, np.int8), np.zeros(size, np.bool_))
        return blank.changed(catalog, stored)

    def changed(self, catalog: Catalog, stored: Mapping[bytes, str | None]) -> "StoredLabels":
        """Return a copy in which these messages have these stored labels."""
        copy = StoredLabels._make(column.copy() for column in self)
        rows = catalog.ids.rows_of(stored)
        meanings = _MEANING_TABLE[[_PLACE_OF_MEANING[label] for label in stored.values()]]
        for column, values in zip(copy, meanings[rows >= 0].T, strict=True):
            column[rows[rows >= 0]] = values
        return copy


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The state of the listed mail. It never changes, and each array has one value for each row of the catalog."""

    catalog: Catalog
    learnt: StoredLabels
    """The labels that the scores reflect."""
    model_scores: Scores
    scored: Bools
    """False where the score is not yet that of `trained`."""
    applied: AppliedDefinitions
    guessed: CategoryGuesses
    thresholds: Thresholds = field(default_factory=Thresholds)
    trained: Trained | None = None
    confirmed: frozenset[bytes] = frozenset()
    """Messages whose label the user has set twice, so that it is no longer doubted."""
    pending_labels: Mapping[bytes, str | None] = field(default_factory=dict)
    """Marks that are shown already, though the model has not learnt them."""
    is_whole: bool = False
    """A pass of scoring has run to its end over this catalog."""
    index_version: object = None
    """The state of the index and the sources that the catalog was read from."""
    digest: Digest = field(default_factory=Digest)

    @classmethod
    def unscored(cls, catalog: Catalog, definitions: Definitions | None = None) -> "Snapshot":
        size = len(catalog)
        return cls(
            catalog,
            StoredLabels.of(catalog, {}),
            Scores.unknown(size),
            np.zeros(size, np.bool_),
            applied_to(catalog, definitions or Definitions()),
            CategoryGuesses.blank(size),
        )

    def with_catalog(self, catalog: Catalog, index_version: object) -> "Snapshot":
        """Move to a newer catalog. Labels and scores are carried over, so that a list does not go blank."""
        blank, rows = Snapshot.unscored(catalog, self.definitions), catalog.rows_of(self.catalog.numbers)
        for new, old in zip(blank._columns(), self._columns(), strict=True):
            new[rows[rows >= 0]] = old[rows >= 0]
        return replace(
            self,
            catalog=catalog,
            learnt=blank.learnt,
            model_scores=blank.model_scores,
            scored=blank.scored,
            applied=blank.applied,
            guessed=blank.guessed._replace(guesser=self.guessed.guesser),
            is_whole=False,
            index_version=index_version,
        )

    def _columns(self) -> tuple[Ints | Floats | Bools, ...]:
        return *self.learnt, self.scored, *self.model_scores, *self.guessed.columns

    def with_definitions(self, applied: AppliedDefinitions) -> "Snapshot":
        """Show these categories and rules, unless the snapshot has later ones."""
        if applied.definitions.revision <= self.definitions.revision:
            return self
        is_fitting = applied.origins.ids is self.catalog.ids
        snapshot = replace(self, applied=applied if is_fitting else applied_to(self.catalog, applied.definitions))
        if applied.definitions.rules == self.definitions.rules:
            self._share(_APART_FROM_CATEGORIES, snapshot)
        return snapshot

    def with_category_guesses(self, guessed: CategoryGuesses) -> "Snapshot":
        snapshot = replace(self, guessed=guessed)
        self._share(_APART_FROM_CATEGORIES, snapshot)
        return snapshot

    def without_models(self) -> "Snapshot":
        """Return a copy to compare later snapshots with. It does not keep the models alive, which are large."""
        return replace(self, trained=None, guessed=self.guessed._replace(guesser=None))

    def _share(self, names: set[str], later: "Snapshot") -> None:
        """Copy cached results that are still right to a later snapshot, so that a key press need not wait for them."""
        vars(later).update({name: vars(self)[name] for name in vars(self).keys() & names})

    def with_pending(self, labels: Mapping[bytes, str | None]) -> "Snapshot":
        """Show these marks in place of any earlier pending ones."""
        if labels == self.pending_labels:
            return self
        snapshot = replace(self, pending_labels=labels)
        self._share(_APART_FROM_PENDING_MARKS, snapshot)
        return snapshot

    @cached_property
    def shown(self) -> StoredLabels:
        """The labels as the user should see them, with the pending marks."""
        return self.learnt.changed(self.catalog, self.pending_labels)

    @property
    def labels(self) -> Ints:
        return self.shown.labels

    @cached_property
    def hints(self) -> Ints:
        """HAM or SPAM where the model has learnt the provider's opinion, and else UNLABELLED."""
        return np.where(self.labels == UNLABELLED, classes_of(self.shown.lessons), UNLABELLED)

    @property
    def definitions(self) -> Definitions:
        return self.applied.definitions

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.labels, self.model_scores, self.applied, self.guessed, self.thresholds, has_model=True)

    @cached_property
    def scores(self) -> Scores:
        return self.judge.scores

    @property
    def decisions(self) -> Decisions:
        return self.judge.decisions

    @property
    def verdicts(self) -> Ints:
        return self.decisions.verdicts

    @cached_property
    def probabilities(self) -> Floats:
        return self.scores.probabilities

    @cached_property
    def doubted(self) -> Bools:
        """Where the other labels contradict a label that the user has not confirmed."""
        doubted = doubted_labels(self.scores, self.labels, self.shown.is_grouped)
        if self.confirmed:
            doubted[self.catalog.rows_with(self.confirmed)] = False
        return doubted

    @cached_property
    def in_digest(self) -> Bools:
        """Where a message was filed as spam since the user last looked."""
        return self.catalog.as_mask(self.catalog.rows_with(self.digest.ids))

    @property
    def good_in_junk(self) -> Bools:
        """Where a message in Junk has the verdict ham.

        Having written to its sender is not enough if the model, like the provider, takes it for spam.
        """
        is_hijacked = (self.decisions.reasons == Reason.CORRESPONDENT) & (self.scores.leanings > 0)
        good: Bools = self.catalog.in_junk & (self.verdicts == HAM) & ~is_hijacked
        return good

    @property
    def rescued(self) -> Bools:
        """Where the user's label, rule or own letters show a message in Junk to be good."""
        return self.good_in_junk & np.isin(self.decisions.reasons, BY_THE_USER)

    @cached_property
    def mailbox(self) -> Mailbox:
        """What Review and the estimate work from. It leaves the pending marks out, as the scores do."""
        catalog, labels = self.catalog, self.learnt.labels
        return Mailbox(
            self._scores_as_overruled(),
            labels,
            self.learnt.is_grouped,
            self.doubted & (labels == self.labels),
            catalog.in_junk,
            self.applied.is_correspondent | self.applied.is_regular,
            np.where(catalog.senders == catalog.addresses.get(""), NOBODY, catalog.senders),
            np.where(catalog.lists == catalog.list_ids.get(""), NOBODY, catalog.lists),
            self.shuffled,
            self.thresholds,
        )

    @cached_property
    def estimate(self) -> Estimate:
        return estimate(self.mailbox, self.trained.scorer.calibration if self.trained else None)

    def _scores_as_overruled(self) -> Scores:
        """Return the scores with each rule's verdict made certain, and no correspondent's mail above even odds."""
        applied = self.applied
        if not self.definitions.rules and not applied.is_correspondent.any():
            return self.scores
        scores, ruled = self.scores.copy(), np.flatnonzero(applied.verdicts != UNLABELLED)
        scores.log_odds[applied.is_correspondent] = np.minimum(scores.log_odds[applied.is_correspondent], 0)
        scores.log_odds[ruled] = scores.leanings[ruled] = np.where(applied.verdicts[ruled] == SPAM, _CERTAIN, -_CERTAIN)
        return scores

    @cached_property
    def shuffled(self) -> Ints:
        """The rows that Review may ask about, in the order of its random draws. No rule has decided them."""
        return self.catalog.shuffled.compress(self.applied.verdicts[self.catalog.shuffled] == UNLABELLED)

    @property
    def categories(self) -> Ints:
        return self.judge.categories

    @cached_property
    def category_counts(self) -> Counter[int]:
        """How many rows each category has."""
        numbers, counts = np.unique(self.categories, return_counts=True)
        return Counter(dict(zip(numbers.tolist(), counts.tolist(), strict=True)))

    @property
    def is_ready(self) -> bool:
        """Whether a clean export can be trusted: the estimate says so, and no mail is missing from it."""
        return self.estimate.is_ready and self.catalog.is_complete

    @cached_property
    def question(self) -> ScriptQuestion | None:
        return self.trained and script_question(self.trained.scorer, self.scores, self.learnt.labels, self.thresholds)

    @property
    def advice(self) -> str:
        return next_labels(self.trained.scorer.calibration, self.trained.scorer.answers) if self.trained else ""

    def score_of(self, row: int) -> float | None:
        score = float(self.probabilities[row])
        return None if math.isnan(score) else score

    @property
    def has_own_label(self) -> Bools:
        """Where the user has labelled that very message, and not only its group."""
        has_own: Bools = (self.labels != UNLABELLED) & ~self.shown.is_grouped
        return has_own

    def has_labels(self, stored: Mapping[bytes, str | None]) -> bool:
        """Tell whether these listed messages are shown with exactly these stored labels."""
        return all(map(np.array_equal, self.shown, self.shown.changed(self.catalog, stored)))

    def shift_since(self, earlier: "Snapshot", verdict: int) -> int:
        """Count how many more of the messages that are unlabelled in both snapshots now have this verdict."""
        rows = self.catalog.rows_of(earlier.catalog.numbers)
        before, after = np.flatnonzero(rows >= 0), rows[rows >= 0]
        free = (earlier.labels[before] == UNLABELLED) & (self.labels[after] == UNLABELLED) & earlier.scored[before]
        return int(np.sum(self.verdicts[after][free] == verdict) - np.sum(earlier.verdicts[before][free] == verdict))


class Priority(NamedTuple):
    """Names the messages to score or guess first, and a function to call once that is done."""

    numbers: Ints
    on_scored: Callable[[Snapshot], None]
