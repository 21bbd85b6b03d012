"""Decide each message's verdict, reason, rule and category. Every front end gets them from a `Judge`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbmail.engine.arrays import HAM, NAMES, SPAM, UNLABELLED, Ints
from nbmail.engine.scoring import Scores
from nbmail.engine.verdicts import Decisions, Judgement, Reason, Thresholds, decide
from nbmail.library.definitions import NO_CATEGORY, Category
from nbmail.library.judging.rules import AppliedDefinitions
from nbmail.library.model.category_model import CategoryGuesses


@dataclass(frozen=True, eq=False)
class Judge:
    """Combines the user's decisions with the model's, for some messages. Each array has one value for each message."""

    labels: Ints
    model_scores: Scores
    applied: AppliedDefinitions
    guessed: CategoryGuesses
    thresholds: Thresholds
    has_model: bool
    """False while the model is being rebuilt."""

    @cached_property
    def scores(self) -> Scores:
        return self.model_scores.sparing(self.applied.is_regular)

    @cached_property
    def decisions(self) -> Decisions:
        """A label overrules a rule, a rule overrules having written to the sender, and that overrules the score."""
        verdicts, reasons = decide(self.scores.log_odds, self.scores.leanings, self.thresholds)
        if not self.has_model:
            reasons[:] = Reason.NOT_READY
        spared = np.where(self.applied.is_correspondent & (verdicts != HAM), HAM, UNLABELLED)
        for given, reason in (
            (spared, Reason.CORRESPONDENT),
            (self.applied.verdicts, Reason.RULE),
            (self.labels, Reason.LABEL),
        ):
            is_given = given != UNLABELLED
            verdicts[is_given], reasons[is_given] = given[is_given], reason
        return Decisions(verdicts, reasons)

    @cached_property
    def categories(self) -> Ints:
        """An assignment overrules a rule, which overrules a sure guess. Only the user puts spam in a category."""
        applied, guessed = self.applied, self.guessed
        is_sure = guessed.is_sure & np.isin(guessed.categories, list(applied.definitions.categories))
        found = np.where(is_sure, guessed.categories, NO_CATEGORY)
        found = np.where(applied.categories != NO_CATEGORY, applied.categories, found)
        found[self.decisions.verdicts == SPAM] = NO_CATEGORY
        return np.where(applied.assigned != NO_CATEGORY, applied.assigned, found)

    def judgement(self, row: int) -> Judgement:
        verdict, reason = (int(column[row]) for column in self.decisions)
        label = None if self.labels[row] == UNLABELLED else NAMES[self.labels[row]]
        return Judgement(NAMES[verdict], Reason(reason), label, float(self.scores.log_odds[row]))

    def category(self, row: int) -> Category | None:
        return self.applied.definitions.categories.get(int(self.categories[row]))

    def rule(self, row: int) -> str | None:
        """Describe the rule that gives a message its verdict, if one does."""
        definitions, is_ruled = self.applied.definitions, self.decisions.reasons[row] == Reason.RULE
        return definitions.describe(definitions.rules[self.applied.verdict_rules[row]]) if is_ruled else None
