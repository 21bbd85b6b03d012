"""Give each mail folder a place of its own on disk, under a name that every file system accepts."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from nbmail.export.item import UniqueNames, safe_name

_MOST_NAME_BYTES = 120
_MOST_PATH_BYTES = 600  # leaves room for the target and a file's name within macOS's 1,024 bytes
_ROOM_FOR_A_SUFFIX = 10  # a number, ".sbd" and a separator


def disk_names(
    folders: Iterable[str],
    adapt: Callable[[str, bool], str],
    size_of: Callable[[str], int] = lambda name: len(name.encode()),
    most: int = _MOST_PATH_BYTES,
) -> dict[str, list[str]]:
    """Return the path on disk of each folder, as a list of names. No two are the same, even ignoring case.

    `adapt` changes a name that the format cannot hold, and is told whether the name is at the top level.
    The names of one path, measured with `size_of`, add up to no more than `most`.
    """
    paths = {folder: tuple(folder.split("/")) for folder in folders}
    levels = {parts[:depth] for parts in paths.values() for depth in range(1, len(parts) + 1)}
    wanted = {level: adapt(safe_name(level[-1], "_", _MOST_NAME_BYTES), len(level) == 1) for level in levels}
    placed: dict[tuple[str, ...], tuple[str, ...]] = {(): ()}
    taken: defaultdict[tuple[str, ...], UniqueNames] = defaultdict(UniqueNames)

    def fits(names: tuple[str, ...]) -> bool:
        return sum(size_of(name) + _ROOM_FOR_A_SUFFIX for name in names) <= most

    # Parents are placed first. A name that needs no change is placed before one that was changed to match it.
    for level in sorted(levels, key=lambda level: (len(level), wanted[level] != level[-1], level)):
        parent, name = placed[level[:-1]], wanted[level]
        while parent and not fits((*parent, name)):
            parent = parent[:-1]
        while not fits((name,)):
            name = adapt(safe_name(name[:-2], "_"), True)
        placed[level] = (*parent, taken[parent].claim(name))
    return {folder: list(placed[parts]) for folder, parts in paths.items()}
