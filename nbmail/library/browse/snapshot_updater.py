"""Keep a snapshot current while labels, sources and settings change, here or in other programs."""

from collections.abc import Callable
from dataclasses import replace

from nbmail.engine.arrays import Ints
from nbmail.library.browse.catalog import Catalog, load_catalog
from nbmail.library.browse.rescoring import Priority, rescore
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.task import Task


class Follower:
    """For use from one thread. It redoes only what a change has outdated."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.snapshot = Snapshot.unscored(Catalog(), library.thresholds)
        self._indexed: object = None
        self._scored: object = None

    @property
    def index_rebuilds(self) -> int:
        return self._library.index.discards

    def advance(
        self, visible: Ints, publish: Callable[[Snapshot], None], awaits_mail: bool, task: Task
    ) -> Snapshot | None:
        """None if nothing changed. `publish` gets partial snapshots: new rows, then the visible ones' scores."""
        return rebuilds_if_damaged(lambda _: self._advance(Priority(visible, publish), awaits_mail, task))(
            self._library
        )

    def _advance(self, priority: Priority, awaits_mail: bool, task: Task) -> Snapshot | None:
        library = self._library
        for database in library.databases:
            database.notice_replacement()
        indexed = (library.index.change_count(), library.sources())
        if indexed != self._indexed:
            catalog = load_catalog(library, self.snapshot.catalog)
            # Made here, so that whoever shows them does not have to.
            _ = catalog.row_of_id, catalog.source_order, catalog.folder_counts
            self.snapshot = Snapshot.unscored(catalog, self.snapshot.thresholds, self.snapshot)
            self._indexed = indexed
            priority.on_scored(self.snapshot)

        if awaits_mail and not self.snapshot.catalog:
            return None  # loading the model would hold up the first rows
        model, stamp, answers = library.model, library.labels.stamp(), library.answers
        choices = library.thresholds, library.labels.confirmed()
        if (indexed, model, stamp, answers, choices) == self._scored:
            return None
        trained = self.snapshot.trained
        if not trained or (trained.scorer.model, trained.stamp, trained.scorer.answers) != (model, stamp, answers):
            trained = training.trained(library, task, model)
        start = replace(self.snapshot, thresholds=choices[0], confirmed=choices[1])
        self.snapshot = rescore(library, start, trained, task, priority)
        _ = self.snapshot.estimate, self.snapshot.question
        self._scored = (indexed, model, trained.stamp, trained.scorer.answers, choices)
        return self.snapshot
