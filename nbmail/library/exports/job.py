"""Say what an output format is given to write, and what it hands back."""

import contextlib
import logging
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from nbmail.engine.arrays import Ints
from nbmail.errors import NbmailError
from nbmail.export.item import Item
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.worker_pool import batched, in_workers
from nbmail.library.task import Task
from nbmail.sources.found import checksum_of, held_bytes

if TYPE_CHECKING:  # each worker loads this module, and would start later with these
    from nbmail.library.browse.snapshot import Snapshot
    from nbmail.library.library import Library

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    """The messages for one target of an export."""

    path: Path
    """Where to write. Nothing is there yet, and what is written gets its name only after the check."""
    target: Path
    """The name that it will get, for errors and remarks."""
    items: Iterator[Item]
    """An item for each of `copies`, in their order. Taking them reports progress, and raises on a cancel."""
    folders: Collection[str]
    """The names of all the items' folders."""
    copies: Ints
    library: "Library"
    snapshot: "Snapshot"
    task: Task


class Written(NamedTuple):
    """What a format hands back once it has written."""

    check: Callable[[], None]
    """Reads the export back, and raises `NbmailError` unless it is whole."""
    remarks: Sequence[str] = ()
    """Whole sentences for the user, such as which messages could not be converted."""


def each_in_workers(
    function: Callable[[Item, Raw], Result],
    items: Iterator[Item],
    task: Task,
    is_wanted: Callable[[Item], bool] = lambda _: True,
) -> Generator[tuple[Item, Result | None], None, None]:
    """Call `function` on each message in a worker process, and yield the items with their results, in order.

    The result is None if the item is not wanted, the function failed or its worker died. An `OSError` or `NbmailError`
    ends the export. Only the items that are yielded have `blocks`; the function has the bytes in its `Raw`.
    """

    def size_of(item: Item) -> int:
        return item.size if is_wanted(item) else 0

    jobs = (
        (batch, [_for_worker(item) for item in batch if is_wanted(item)], sum(map(size_of, batch)))
        for batch in batched(items, size_of)
    )

    def lost(_: tuple[Item, Raw]) -> list[Result | OSError | None]:
        return [None]

    batches = in_workers(partial(_call_on_each, function), jobs, task, lost)
    with contextlib.closing(batches):
        for batch, pieces in batches:
            results = (result for _, some in pieces for result in some)
            for item in batch:
                result = next(results) if is_wanted(item) else None
                if isinstance(result, OSError):
                    raise result
                yield item, result


def raw_of(item: Item) -> Raw:
    """Read an item's message, for a worker."""
    return Raw(held_bytes(item.blocks(), item.size), item.size, checksum_of(item.id.encode()))


def _for_worker(item: Item) -> tuple[Item, Raw]:
    return item.with_blocks(tuple), raw_of(item)


def _call_on_each(
    function: Callable[[Item, Raw], Result], batch: list[tuple[Item, Raw]]
) -> list[Result | OSError | None]:
    results: list[Result | OSError | None] = []
    for item, raw in batch:
        try:
            results.append(function(item, raw))
        except OSError as error:  # a worker would report a full disk as a bug
            return [error] * len(batch)
        except NbmailError:
            raise
        except Exception:
            logging.getLogger(__name__).exception("Cannot convert message %s", item.id)
            results.append(None)
    return results
