"""Bring a snapshot up to date with labels, sources and settings that have changed, here or in other programs."""

from dataclasses import replace

from nbmail.library import settings
from nbmail.library.browse import category_guesses, digest
from nbmail.library.browse.rescoring import rescore
from nbmail.library.browse.snapshot import Priority, Snapshot, applied_to
from nbmail.library.catalog import load_catalog
from nbmail.library.definitions import load_definitions
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.task import Task
from nbmail.store import entries


@rebuilds_if_damaged
def updated(library: Library, snapshot: Snapshot, priority: Priority, awaits_mail: bool, task: Task) -> Snapshot | None:
    """Return an up-to-date snapshot, or None if this one is up to date.

    `priority` hears of partial snapshots: first the new rows, then the visible ones' scores. With `awaits_mail`, an
    empty catalog is not scored, since loading the model would hold up the first rows.
    """
    for database in library.databases:
        database.notice_replacement()
    index_version = (library.index.revision(), library.sources())
    if index_version != snapshot.index_version:
        catalog = load_catalog(library, snapshot.catalog)
        _ = catalog.ids.order, catalog.source_order, catalog.folder_counts, catalog.is_new  # not on the UI thread
        snapshot = snapshot.with_catalog(catalog, index_version)
        priority.on_scored(snapshot)
    if awaits_mail and not snapshot.catalog:
        return None

    start = snapshot
    if digest.Extent.now(library) != snapshot.digest.extent:
        snapshot = replace(snapshot, digest=digest.load(library))
    if entries.revision(library.labels) != snapshot.definitions.revision:
        snapshot = replace(snapshot, applied=applied_to(snapshot.catalog, load_definitions(library)))
    trained, wanted = snapshot.trained, (library.model, library.labels.stamp(), library.setting(settings.GOOD_MAIL_IN))
    thresholds, confirmed = library.setting(settings.THRESHOLDS), library.labels.confirmed()
    if not trained or (trained.scorer.model, trained.stamp, trained.scorer.answers) != wanted:
        trained = training.trained(library, task, wanted[0])
    is_scored = snapshot.is_whole and trained is snapshot.trained
    if not is_scored or (snapshot.thresholds, snapshot.confirmed) != (thresholds, confirmed):
        snapshot = replace(snapshot, thresholds=thresholds, confirmed=confirmed)
        snapshot = rescore(library, snapshot, trained, task, priority)
    if category_guesses.are_due(snapshot):
        if snapshot is not start and snapshot.definitions.assigned:  # the scores need not wait for the guesses
            priority.on_scored(_made_ready(snapshot))
        snapshot = category_guesses.with_guesses(library, snapshot, task, priority)
    return None if snapshot is start else _made_ready(snapshot)


def _made_ready(snapshot: Snapshot) -> Snapshot:
    """Fill the snapshot's caches here, so that the UI thread does not have to."""
    _ = snapshot.estimate, snapshot.question, snapshot.categories
    return snapshot
