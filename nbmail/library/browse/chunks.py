"""Read the listed messages' stored tokens, and make those that are missing."""

import os
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.engine.models import MODELS, Model
from nbmail.engine.tokens.documents import Documents
from nbmail.errors import NbmailError
from nbmail.library.catalog import Catalog
from nbmail.library.ingest import batch_jobs, message_bytes
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.wording import tr

# NumPy lets go of the interpreter while it gathers. The threads last, and so do their connections.
_THREADS = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))


def in_threads(function: Callable[[list[int]], None], groups: list[list[int]]) -> Generator[list[int], None, None]:
    """Call `function` on each group, and yield the group once that is done."""
    if not groups:
        return
    function(groups[0])  # alone, so that what is computed on first use is computed once
    yield groups[0]
    futures = [_THREADS.submit(function, group) for group in groups[1:]]
    try:
        for group, future in zip(groups[1:], futures, strict=True):
            future.result()
            yield group
    finally:
        wait([future for future in futures if not future.cancel()])


def documents_of(library: Library, catalog: Catalog, model: Model, rows: Ints) -> tuple[Ints, Documents]:
    """Get those of the rows that have stored tokens, and their tokens."""
    wanted = np.zeros(len(catalog) + 1, np.bool_)
    wanted[rows] = True
    found: list[Ints] = [np.zeros(0, np.int64)]
    parts = [model.documents([])]
    for number, members in chunk_rows(library, catalog, model).items():
        places = np.flatnonzero(wanted[members])
        if len(places) and (documents := library.index.chunk(number)):
            wanted[members] = False
            found.append(members[places])
            parts.append(documents.take(places))
    return np.concatenate(found), Documents.joined(parts)


@rebuilds_if_damaged
def tokenize_missing(library: Library, catalog: Catalog, task: Task, model: Model | None = None) -> None:
    """Read and tokenize the mail that has no stored tokens for `model`, which defaults to the chosen one."""
    model = model or library.model
    has_tokens = np.zeros(len(catalog) + 1, np.bool_)
    for rows in chunk_rows(library, catalog, model).values():
        has_tokens[rows] = True
    missing = catalog.source_order[~has_tokens[catalog.source_order]]
    if not len(missing):
        return
    library.index.drop_chunks_except([other.key for other in MODELS.values()])
    fetcher = message_bytes.MessageFetcher(library, task)

    def readable() -> Iterator[tuple[int, batch_jobs.Raw]]:
        for number in catalog.numbers[missing].tolist():
            try:
                yield number, fetcher.raw(number)
            except NbmailError:
                continue

    done = 0
    tokenize = partial(batch_jobs.tokenize_numbered, model.name)
    blank = batch_jobs.without_tokens(model)
    for batch, documents in map_batches(tokenize, readable(), lambda item: len(item[1].data), task, lambda _: blank):
        library.index.add_chunk(model.key, [number for number, _ in batch], documents)
        done += len(batch)
        task.report(tr("Preparing the {name} model", name=model.name), done, len(missing))


def chunk_rows(library: Library, catalog: Catalog, model: Model) -> dict[int, Ints]:
    """Find the catalog's rows for each chunk of stored tokens, with -1 where it lacks the message."""
    return {number: catalog.rows_of(members) for number, members in library.index.chunk_members(model.key).items()}
