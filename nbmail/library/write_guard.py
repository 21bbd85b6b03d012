"""Refuse to write over a source or nbmail's own data, whatever the user asks for."""

import os
from collections.abc import Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.library.ingest.importer import real_path
from nbmail.library.library import Library
from nbmail.sources import takeout
from nbmail.wording import tr


def writable_place(library: Library, target: Path) -> Path:
    """Resolve a target, and raise if writing there would replace a source or nbmail's own data."""
    target = real_path(target)
    with failing_as("write", target):
        exists = target.exists()
        for source in library.sources():
            if source == target or (exists and any(_overlap(target, place) for place in _places_of(source))):
                raise NbmailError(
                    tr(
                        "Writing {target} would change the mail added from {name}; choose another name.",
                        target=target,
                        name=source.name,
                    )
                )
        if _overlap(target, library.home):
            raise NbmailError(tr("{target} is part of nbmail's own data; choose another place.", target=target))
    return target


def _overlap(one: Path, other: Path) -> bool:
    return _is_within(one, other) or _is_within(other, one)


def _is_within(inner: Path, outer: Path) -> bool:
    """Tell whether one path lies in another. Existing files are compared themselves, as names may differ in case."""
    return inner.is_relative_to(outer) or (
        os.path.exists(outer) and any(os.path.exists(path) and path.samefile(outer) for path in (inner, *inner.parents))
    )


def _places_of(source: Path) -> Iterator[Path]:
    """Yield a source's parts, and wherever the links inside it lead."""
    pending, seen = takeout.parts_of(source), set()
    while pending:
        place = real_path(pending.pop())
        if place not in seen:
            seen.add(place)
            yield place
            paths = (os.path.join(top, name) for top, folders, files in os.walk(place) for name in folders + files)
            pending += map(Path, filter(os.path.islink, paths))
