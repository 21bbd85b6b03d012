"""Read a .pst, .ost or .olm file: from the cache, or else as the workers convert it."""

import contextlib
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from nbmail.private_files import private_opener
from nbmail.sources.files.cache import cache_for, check_expansion, check_room, start_cache, writing_cache
from nbmail.sources.folders.names import folder_name
from nbmail.sources.found import BLOCK, Found, MailFile, reader_of
from nbmail.sources.ledger import Cause, Omission
from nbmail.sources.outlook import jobs
from nbmail.sources.outlook.converted_file import ConvertedFile, converted_name
from nbmail.sources.outlook.records import ConversionJob, ConvertedItem, OutlookFile, StoreListing
from nbmail.sources.outlook.single_files import conversion_note
from nbmail.sources.walking.registry import SourceFile
from nbmail.sources.walking.walk import Walk

_ITEMS_PER_BATCH = 40
"""Few enough that the first rows show at once, and that a batch of large messages is no burden to the disk."""


def store_mail_file(file: SourceFile, walk: Walk) -> MailFile:
    """Return the `MailFile` for a store. A store that is unchanged since it was converted is not opened."""
    if not file.tree.depth:
        walk.watch.add(file.path)
    path = cache_for(file.path, walk.cache_root) / converted_name(file)
    folder = folder_name([*file.parents, file.path.stem])  # keeps the folders of two stores apart
    converted, size = ConvertedFile(file, path, folder), file.tree.state(file.path).size
    if converted.load():
        return converted.as_mail_file(walk.findings, size)
    store = OutlookFile(file.kind.code, file.path, file.tree.stored(file.path))
    ((_, listings),) = walk.run_batches(jobs.list_stores, [[store]])
    if not listings:
        raise Omission(file.path, Cause.LOST_MAIL)
    with writing_cache(file.path):
        start_cache(file.path, walk.cache_root)
    walk.findings.note(conversion_note(walk))
    messages = partial(_read, store, listings[0], converted, walk)
    return MailFile(str(file.path), str(path), size, converted.stamp, messages)


def _read(store: OutlookFile, listing: StoreListing, converted: ConvertedFile, walk: Walk) -> Iterator[Found]:
    converted.not_mail = listing.not_mail
    converted.losses = [(names, Cause.LOST_MAIL, "") for names in listing.damaged_folders]
    try:
        with writing_cache(store.path):
            yield from _converting(store, listing, converted, walk)
            converted.complete()
    except Omission as omission:
        walk.findings.omit(omission.entry)
        raise
    converted.record_losses(walk.findings)
    converted.count_not_mail(walk.findings)


def _converting(store: OutlookFile, listing: StoreListing, converted: ConvertedFile, walk: Walk) -> Iterator[Found]:
    """Append each batch to the converted file as it comes from its worker, and yield its messages."""
    stored_size = store.stored.stat().st_size
    results = walk.run_batches(jobs.convert, _batches(store, listing, converted.path))
    with open(converted.path, "a+b", opener=private_opener) as output, contextlib.closing(results):
        for batch, outcomes in results:
            outcomes = outcomes or [ConvertedItem.lost(job.item) for job in batch]
            if failure := outcomes[0].failure:
                raise Omission(store.path, *failure)
            if size := sum(outcome.size for outcome in outcomes):
                check_expansion(store.path, stored_size, converted.size + size)
                check_room(store.path, converted.path.parent, size)
                with batch[0].output.open("rb") as part:
                    shutil.copyfileobj(part, output, BLOCK)
                output.flush()
            batch[0].output.unlink(missing_ok=True)
            for job, outcome in zip(batch, outcomes, strict=True):
                converted.add(job.item, outcome)
                if outcome.size:
                    yield converted.last_message(reader_of(output.fileno()))


def _batches(store: OutlookFile, listing: StoreListing, converted: Path) -> Iterator[list[ConversionJob]]:
    for start in range(0, len(listing.items), _ITEMS_PER_BATCH):
        output = converted.with_name(f"batch-{start}")
        yield [ConversionJob(store, item, output) for item in listing.items[start : start + _ITEMS_PER_BATCH]]
