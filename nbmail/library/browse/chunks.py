"""Read the listed messages' stored tokens, and make those that are missing."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from nbmail.engine.arrays import Bools, Ints
from nbmail.engine.models import MODELS, Model
from nbmail.engine.tokens.documents import Documents
from nbmail.errors import NbmailError
from nbmail.library.catalog import Catalog
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.store import token_chunks
from nbmail.store.database import Busy, Damaged
from nbmail.wording import tr

_CHUNKS_AT_ONCE = 4
"""With fewer, threads spend their time handing the interpreter's lock back and forth."""


class StoredTokens:
    """The chunks that hold a catalog's tokens for one model."""

    def __init__(self, library: Library, catalog: Catalog, model: Model) -> None:
        self._index, self._catalog, self._model = library.index, catalog, model
        self.members = members = token_chunks.members(library.index, model.key)
        """The numbers of each chunk's messages."""
        rows = catalog.rows_of(np.concatenate([np.zeros(0, np.int64), *members.values()]))
        spans = itertools.pairwise([0, *itertools.accumulate(map(len, members.values()))])
        self.rows = {number: rows[start:end] for number, (start, end) in zip(members, spans, strict=True)}
        """The rows of each chunk's messages, with -1 for one that the catalog lacks."""

    def _holding(self, is_wanted: Bools) -> list[int]:
        """List the chunks that hold any of the wanted rows."""
        return [number for number, rows in self.rows.items() if is_wanted[rows[rows >= 0]].any()]

    def due(self, is_wanted: Bools, first: Ints | None) -> tuple[list[int], list[int]]:
        """List the chunks that hold any of the wanted rows, as the urgent ones and the others.

        Those with the messages numbered `first` are urgent, if they are few enough to be done much sooner.
        """
        due, catalog = self._holding(is_wanted), self._catalog
        if first is None:
            return [], due
        urgent = set(due).intersection(self._holding(catalog.as_mask(catalog.rows_of(first))))
        if 4 * len(urgent) >= len(due):
            return [], due
        return sorted(urgent), [number for number in due if number not in urgent]

    def load(self, numbers: Sequence[int]) -> Iterator[tuple[Ints, Documents]]:
        """Yield the rows and tokens of these chunks, a few chunks at a time. One that was removed is left out."""
        for start in range(0, len(numbers), _CHUNKS_AT_ONCE):
            some = numbers[start : start + _CHUNKS_AT_ONCE]
            if documents := token_chunks.load(self._index, *some):
                yield self._with_rows(some, documents)
                continue
            for number in some:
                if documents := token_chunks.load(self._index, number) or self._load_merged(number):
                    yield self._with_rows([number], documents)

    def _load_merged(self, number: int) -> Documents | None:
        return token_chunks.load_merged(self._index, self._model.key, self.members[number], max(self.rows))

    def _with_rows(self, numbers: Sequence[int], documents: Documents) -> tuple[Ints, Documents]:
        rows = np.concatenate([self.rows[number] for number in numbers])
        if documents.sizes.shape != (len(rows), self._model.columns):
            raise self._index.damage()
        return rows, documents

    def of_rows(self, rows: Ints) -> tuple[Ints, Documents]:
        """Get those of the rows that have stored tokens, and their tokens."""
        is_wanted = np.append(self._catalog.as_mask(rows), False)  # the last stands for row -1
        found: list[Ints] = [np.zeros(0, np.int64)]
        parts = [self._model.documents([])]
        for members, documents in self.load(self._holding(is_wanted)):
            listed, firsts = np.unique(members, return_index=True)  # two chunks may hold one message
            places = np.sort(firsts[is_wanted[listed]])
            is_wanted[members] = False
            found.append(members[places])
            parts.append(documents.take(places))
        return np.concatenate(found), Documents.joined(parts)


@rebuilds_if_damaged
def tokenize_missing(library: Library, catalog: Catalog, task: Task, model: Model | None = None) -> None:
    """Read and tokenize the mail that has no stored tokens for `model`, which defaults to the chosen one."""
    model = model or library.model
    has_tokens = np.zeros(len(catalog) + 1, np.bool_)
    for rows in StoredTokens(library, catalog, model).rows.values():
        has_tokens[rows] = True
    if has_tokens[:-1].all() or not len(missing := catalog.source_order[~has_tokens[catalog.source_order]]):
        return
    from nbmail.library.ingest import (  # they load every kind of source, and start-up time counts
        batch_jobs,
        message_bytes,
    )

    token_chunks.keep_keys(library.index, [other.key for other in MODELS.values()])
    fetcher = message_bytes.MessageFetcher(library, task)

    def readable() -> Iterator[tuple[int, batch_jobs.Raw]]:
        for number in catalog.numbers[missing].tolist():
            try:
                yield number, fetcher.raw(number)
            except (Damaged, Busy):  # the index has failed, and not the message
                raise
            except NbmailError as error:  # it stays without a score until its source is back
                logging.getLogger(__name__).debug("Cannot tokenize message %d: %s", number, error)

    done = 0
    tokenize = partial(batch_jobs.tokenize_numbered, model.name)
    blank = batch_jobs.without_tokens(model)
    for batch, documents in map_batches(tokenize, readable(), lambda item: len(item[1].data), task, lambda _: blank):
        token_chunks.add(library.index, model.key, [number for number, _ in batch], documents)
        done += len(batch)
        task.report(tr("Preparing the {name} model", name=model.name), done, len(missing))
