"""Check every place that the user names before writing there, so that no mail or data of nbmail's is harmed."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.library.ingest.importer import real_path
from nbmail.library.library import Library
from nbmail.private_files import replacing
from nbmail.sources.folders import takeout
from nbmail.store.home import is_reserved
from nbmail.wording import tr


def writable_place(library: Library | None, target: Path, inputs: Iterable[Path] = ()) -> Path:
    """Resolve a target, and raise if writing there would replace a source, one of `inputs`, or nbmail's own data.

    `library` is None if there is no data directory yet.
    """
    target = real_path(target)
    with failing_as("write", target):
        exists = target.exists()
        for source in (*(library.sources() if library else ()), *inputs):
            if source == target or (exists and any(_overlap(target, place) for place in _places_of(source))):
                raise NbmailError(
                    tr(
                        "Writing {target} would change the mail in {name}; choose another name.",
                        target=target,
                        name=source.name,
                    )
                )
        if library and (_is_within(library.home, target) or is_reserved(library.home, target)):
            raise NbmailError(tr("{target} is part of nbmail's own data; choose another place.", target=target))
    return target


def writable_file(
    library: Library | None, target: Path, may_replace: Callable[[Path], bool], inputs: Iterable[Path] = ()
) -> Path:
    """Check the place for one file. What is there already stays, unless it is empty or `may_replace` says so."""
    target = writable_place(library, target, inputs)
    with failing_as("write", target):
        if target.exists() and not target.is_file():
            raise NbmailError(tr("{path} is not a regular file, so it is not replaced.", path=target))
        if target.exists() and target.stat().st_size and not may_replace(target):
            raise NbmailError(tr("{path} already exists; --force replaces it.", path=target))
    return target


@contextlib.contextmanager
def writing_file(library: Library, target: Path, may_replace: Callable[[Path], bool]) -> Iterator[Path]:
    """Check the place, and give a private file to fill. It appears there whole, or not at all."""
    target = writable_file(library, target, may_replace)
    with failing_as("write", target), replacing(target) as partial:
        yield partial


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
