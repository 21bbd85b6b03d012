"""Index the messages' words after the import. Workers prepare the texts, while this process fills the index."""

import contextlib
import itertools
from collections.abc import Generator
from functools import partial

from nbmail.library.ingest.worker_pool import WorkerPool
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.store import search_writer
from nbmail.store.search_writer import QueuedBatch, SearchRows
from nbmail.wording import tr

_BATCHES_PER_COMMIT = 32
"""Each commit writes all of its words out again, so large ones are quicker and smaller. This takes half a second."""
FEWEST_FOR_WORKERS = 10_000
"""With fewer messages, starting the workers would take longer than their work."""


def index_words(library: Library, task: Task) -> None:
    """Make all the mail that has been read so far searchable, apart from the text of its attached files."""
    is_done = not search_writer.queued_batches(library.index)
    while not is_done:
        with library.lock("search", task):
            is_done = _index_queue(library, task)


def _index_queue(library: Library, task: Task) -> bool:
    """Index what is queued now. Return False if some of it was queued anew meanwhile, as erasing does."""
    batches, indexed = search_writer.queued_batches(library.index), 0
    with contextlib.closing(_prepared(library, batches, task)) as prepared:
        for _ in range(0, len(batches), _BATCHES_PER_COMMIT):
            indexed += search_writer.add(library.index, itertools.islice(prepared, _BATCHES_PER_COMMIT))
    return indexed == len(batches)


def _prepared(library: Library, batches: list[QueuedBatch], task: Task) -> Generator[SearchRows, None, None]:
    prepare = partial(search_writer.prepare, search_writer.queue_folder(library.index))
    jobs = [(done, [batch], len(batch.numbers())) for done, batch in enumerate(batches)]
    total = sum(size for *_, size in jobs)
    with WorkerPool(task) as pool:
        in_process = total if total < FEWEST_FOR_WORKERS else 0
        for done, pieces in pool.run(prepare, jobs, lambda some: [(some, prepare(some))], in_process):
            task.report(tr("Preparing the search"), done, len(batches))
            for _, prepared in pieces:
                yield from prepared
