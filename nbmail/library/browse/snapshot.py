"""Every listed message's label, score and verdict at one moment."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbmail.engine.advice import ScriptQuestion, next_labels, script_question
from nbmail.engine.arrays import NAMES, UNLABELLED, Bools, Floats, Ints
from nbmail.engine.estimate import Estimate, estimate
from nbmail.engine.scoring import Scores
from nbmail.engine.verdicts import Thresholds
from nbmail.library.browse.catalog import Catalog
from nbmail.library.model.training import Trained


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Its arrays go by the catalog's rows."""

    catalog: Catalog
    labels: Ints
    scores: Scores
    scored: Bools
    """False where the score is not yet that of `trained`."""
    thresholds: Thresholds
    trained: Trained | None = None
    confirmed: frozenset[bytes] = frozenset()
    """Messages whose label the user has set twice, so that it is no longer doubted."""

    @classmethod
    def unscored(cls, catalog: Catalog, thresholds: Thresholds, earlier: "Snapshot | None" = None) -> "Snapshot":
        """It keeps what `earlier` knew, so that a list does not go blank while it is scored again."""
        size = len(catalog)
        labels, scored = np.full(size, UNLABELLED, np.int8), np.zeros(size, np.bool_)
        snapshot = cls(catalog, labels, Scores.unknown(size), scored, thresholds, earlier.trained if earlier else None)
        if earlier:
            snapshot = replace(snapshot, confirmed=earlier.confirmed)
            rows = catalog.rows_of(earlier.catalog.numbers)
            kept = rows >= 0
            for new, old in zip(snapshot._columns(), earlier._columns(), strict=True):
                new[rows[kept]] = old[kept]
        return snapshot

    def _columns(self) -> tuple[Ints | Floats | Bools, ...]:
        return self.labels, self.scored, *self.scores

    @cached_property
    def verdicts(self) -> Ints:
        return self.scores.verdicts(self.thresholds, self.labels)

    @cached_property
    def probabilities(self) -> Floats:
        return self.scores.probabilities

    @property
    def advice(self) -> str:
        return next_labels(self.trained.scorer.calibration, self.trained.scorer.answers) if self.trained else ""

    @cached_property
    def estimate(self) -> Estimate:
        taught = self.trained.scorer.calibration.labels if self.trained else (0, 0)
        return estimate(self.scores, self.labels, self.thresholds, self.catalog.shuffled, taught)

    @cached_property
    def question(self) -> ScriptQuestion | None:
        return self.trained and script_question(self.trained.scorer, self.scores, self.labels, self.thresholds)

    def score_of(self, row: int) -> float | None:
        score = float(self.probabilities[row])
        return None if score != score else score

    def label_of(self, row: int) -> str | None:
        return None if self.labels[row] == UNLABELLED else NAMES[self.labels[row]]

    def shift_since(self, earlier: "Snapshot", verdict: int) -> int:
        """How many more of the messages that are unlabelled in both now have this verdict."""
        rows = self.catalog.rows_of(earlier.catalog.numbers)
        before, after = np.flatnonzero(rows >= 0), rows[rows >= 0]
        free = (earlier.labels[before] == UNLABELLED) & (self.labels[after] == UNLABELLED) & earlier.scored[before]
        return int(np.sum(self.verdicts[after][free] == verdict) - np.sum(earlier.verdicts[before][free] == verdict))

    def with_labels(self, labels: dict[bytes, str | None]) -> "Snapshot":
        """As the user should see it before the model has caught up."""
        if not labels:
            return self
        changed = self.labels.copy()
        for key, name in labels.items():
            if (row := self.catalog.row_of_id.get(key)) is not None:
                changed[row] = NAMES.index(name) if name else UNLABELLED
        snapshot = replace(self, labels=changed)
        vars(snapshot)["probabilities"] = self.probabilities
        return snapshot
