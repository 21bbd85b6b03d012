"""Notice mail that a client moves while a source is being read, and drives that have been unplugged."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from nbmail.sources.files.tree import FileTree


class Watch:
    """Remembers the state in which a pass met each folder and mailbox file on disk."""

    def __init__(self) -> None:
        self._stamps: dict[Path, str] = {}
        self.drives: dict[str, bool] = {}
        """The non-empty folders whose content is elsewhere: True for a link, False for a mounted drive."""

    def add(self, path: Path) -> None:
        """Remember a path's state. Call this before the path is listed or read."""
        self._stamps[path] = _stamp(path)

    def add_if_drive(self, folder: Path) -> None:
        if ((is_link := os.path.islink(folder)) or os.path.ismount(folder)) and not _is_empty(folder):
            self.drives[str(folder)] = is_link

    def has_changed(self) -> bool:
        """Tell whether any remembered path has changed. If so, the pass may have missed mail that moved."""
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def unplugged(self, earlier: Mapping[str, bool]) -> Iterator[str]:
        """Yield an earlier pass's `drives` that are now empty or missing. A link that was deleted does not count."""
        for path, is_link in earlier.items():
            if path not in self.drives and _is_empty(Path(path)) and (os.path.lexists(path) or not is_link):
                yield path


def _stamp(path: Path) -> str:
    try:
        return FileTree().state(path).stamp
    except OSError:  # being unreachable is a state too, and the walk reports why
        return ""


def _is_empty(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:  # the caller or the walk records an omission for it
        return True
