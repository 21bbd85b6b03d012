"""Work out the path under which a source is listed."""

import os
from pathlib import Path

from nbmail.sources.folders import takeout


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def as_source(path: Path) -> Path:
    """Return the path under which a source is listed: its real path, or for a Takeout that of the first part."""
    return takeout.parts_of(real_path(path))[0]
