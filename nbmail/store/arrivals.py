"""Track the messages that have arrived since the user last looked, leaving out what a source held when added."""

import json
import os
from pathlib import Path

from nbmail.store.index import Index

_MOST_SPANS = 1000

Span = tuple[int, int]
"""A range of message numbers, without the first and with the second. Numbers rise as messages are indexed."""


def last_number(index: Index) -> int:
    return int(index.rows("SELECT seq FROM sqlite_sequence WHERE name = 'messages'")[0][0])


def spans(index: Index) -> list[Span]:
    return [(after, last) for after, last in json.loads(index.meta("arrivals", "[]"))]


def note_pass(index: Index, source: Path, after: int, is_whole: bool) -> None:
    """Count the messages numbered above `after` as new, if their source had been read completely before."""
    settled, last, earlier = _settled(index), last_number(index), spans(index)
    if os.fsdecode(source) in settled and last > after:
        after = earlier.pop()[0] if earlier and earlier[-1][1] == after else after
        index.set_meta(arrivals=json.dumps([*earlier, (after, last)][-_MOST_SPANS:]))
    elif is_whole and os.fsdecode(source) not in settled:
        index.set_meta(settled_sources=json.dumps([*settled, os.fsdecode(source)]))


def note_look(index: Index, seen_up_to: int) -> None:
    with index.writing():
        rest = [(max(after, seen_up_to), last) for after, last in spans(index) if last > seen_up_to]
        index.set_meta(arrivals=json.dumps(rest))


def forget_source(index: Index, source: Path) -> None:
    index.set_meta(settled_sources=json.dumps([path for path in _settled(index) if path != os.fsdecode(source)]))


def _settled(index: Index) -> list[str]:
    return list(json.loads(index.meta("settled_sources", "[]")))
