"""Keep a standing current while labels, sources and settings change, here or in other programs."""

from collections.abc import Callable
from dataclasses import replace

from nbmail.engine.arrays import Ints
from nbmail.library.browse.catalog import Catalog, load_catalog
from nbmail.library.browse.snapshot import Priority, Standing, rescore
from nbmail.library.library import Library, self_mending
from nbmail.library.model import training
from nbmail.library.task import Task


class Follower:
    """For use from one thread. It redoes only what a change has outdated."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.standing = Standing.unscored(Catalog(), library.thresholds)
        self._indexed: object = None
        self._scored: object = None

    @property
    def index_rebuilds(self) -> int:
        return self._library.index.discards

    def advance(
        self, visible: Ints, publish: Callable[[Standing], None], awaits_mail: bool, task: Task
    ) -> Standing | None:
        """None if nothing changed. `publish` gets partial standings: new rows, then the visible ones' scores."""
        return self_mending(lambda _: self._advance(Priority(visible, publish), awaits_mail, task))(self._library)

    def _advance(self, priority: Priority, awaits_mail: bool, task: Task) -> Standing | None:
        library = self._library
        for database in library.databases:
            database.notice_replacement()
        indexed = (library.index.change_count(), library.sources())
        if indexed != self._indexed:
            catalog = load_catalog(library, self.standing.catalog)
            # Made here, so that whoever shows them does not have to.
            _ = catalog.row_of_id, catalog.source_order, catalog.folder_counts
            self.standing = Standing.unscored(catalog, self.standing.thresholds, self.standing)
            self._indexed = indexed
            priority.on_scored(self.standing)

        if awaits_mail and not self.standing.catalog:
            return None  # loading the model would hold up the first rows
        model, stamp, answers = library.model, library.labels.stamp(), library.answers
        choices = library.thresholds, library.labels.confirmed()
        if (indexed, model, stamp, answers, choices) == self._scored:
            return None
        trained = self.standing.trained
        if not trained or (trained.scorer.model, trained.stamp, trained.scorer.answers) != (model, stamp, answers):
            trained = training.trained(library, task, model)
        start = replace(self.standing, thresholds=choices[0], confirmed=choices[1])
        self.standing = rescore(library, start, trained, task, priority)
        _ = self.standing.estimate, self.standing.question
        self._scored = (indexed, model, trained.stamp, trained.scorer.answers, choices)
        return self.standing
