"""Bring a snapshot up to date with labels, sources and settings that have changed, here or in other programs."""

from dataclasses import replace

from nbmail.library import settings
from nbmail.library.browse.catalog import load_catalog
from nbmail.library.browse.rescoring import Priority, rescore
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.task import Task


@rebuilds_if_damaged
def updated(library: Library, snapshot: Snapshot, priority: Priority, awaits_mail: bool, task: Task) -> Snapshot | None:
    """Redo what is outdated, or return None if nothing is.

    `priority` hears of partial snapshots: first the new rows, then the visible ones' scores. With `awaits_mail`, an
    empty catalog is not scored, since loading the model would hold up the first rows.
    """
    for database in library.databases:
        database.notice_replacement()
    index_version = (library.index.revision(), library.sources())
    if index_version != snapshot.index_version:
        catalog = load_catalog(library, snapshot.catalog)
        _ = catalog.row_of_id, catalog.source_order, catalog.folder_counts  # made here, and not on the UI thread
        snapshot = snapshot.with_catalog(catalog, index_version)
        priority.on_scored(snapshot)
    if awaits_mail and not snapshot.catalog:
        return None

    trained, wanted = snapshot.trained, (library.model, library.labels.stamp(), library.setting(settings.GOOD_MAIL_IN))
    thresholds, confirmed = library.setting(settings.THRESHOLDS), library.labels.confirmed()
    if not trained or (trained.scorer.model, trained.stamp, trained.scorer.answers) != wanted:
        trained = training.trained(library, task, wanted[0])
    elif snapshot.is_whole and (snapshot.thresholds, snapshot.confirmed) == (thresholds, confirmed):
        return None
    snapshot = rescore(library, replace(snapshot, thresholds=thresholds, confirmed=confirmed), trained, task, priority)
    _ = snapshot.estimate, snapshot.question
    return snapshot
