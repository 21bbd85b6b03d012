"""Find the user data directory, and know nbmail's own files by name, since the user may keep others there."""

import os
import re
from pathlib import Path

from nbmail.data_directory import data_directory
from nbmail.errors import failing_as
from nbmail.patterns import regex
from nbmail.store.generations import GENERATION

BACKUP_NAME = regex(
    r"labels-(?:(?P<serial>\d{4,})-)?(?P<day>\d{4}-\d\d-\d\d)(?:-format-\d+)?(?:-before-damage)*\.sqlite"
)
SET_ASIDE_NAME = regex(r"labels-damaged-[\d-]+\.sqlite(?:-wal|-shm)?")
PARTIAL_BACKUP_NAME = regex(r"\.labels-.+\.[0-9a-f]{8}\.partial")
SCRATCH_NAME = regex(r"scratch-[0-9a-f]{16}")
RANDOM_NAME = regex(r"[0-9a-f]{16}")

_OWN_PATH = regex(
    rf"""(?x) (?:labels|index(?:{GENERATION})?|settings|model-[\w-]+)\.sqlite(?:-wal|-shm|-journal)?
    | (?:import|search|model-[\w-]+|(?:account|sign-in)-{RANDOM_NAME.pattern})\.lock
    | nbmail\.log(?:\.1|\.lock)? | nbmail(?:\.xpi|-filter|-host)(?:\.bat)?
    | nbmail-(?:filter|window)\.(?:socket|lock(?:-journal)?)
    | thunderbird-host\.json | {SET_ASIDE_NAME.pattern}
    | (?:{SCRATCH_NAME.pattern} | (?:unpacked|search-queue|mirrors)/{RANDOM_NAME.pattern}) (?:/.*)?
    | backups/(?:{BACKUP_NAME.pattern} | {PARTIAL_BACKUP_NAME.pattern} | settings\.sqlite)"""
)
_OWN_FOLDERS = ("backups", "unpacked", "search-queue", "mirrors")
# This cheap test rules out most names, which keeps a walk over many files quick.
_OWN_NAME = regex(
    r"\.?labels|index[.-]|settings\.|model-|account-|sign-in-|(?:import|search)\.|nbmail|thunderbird-|scratch-|[0-9a-f]{16}\Z"
)


def default_home() -> Path:
    return Path(data_directory())


def prepare_home(home: Path | None) -> Path:
    """Create the data directory as a private one. An existing one keeps its mode, since each file is private."""
    home = Path(data_directory(home)).resolve()
    with failing_as("create the data directory", home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def is_own(home: Path, path: Path) -> bool:
    """Tell whether a path is one of nbmail's own files or folders in the data directory."""
    return _OWN_NAME.match(path.name) is not None and is_reserved(home, Path(os.path.realpath(path)))


def is_reserved(home: Path, path: Path) -> bool:
    """Tell whether nbmail may write or delete at this real path, as part of the data directory."""
    top = next((parent for parent in path.parents if os.path.exists(parent) and parent.samefile(home)), None)
    inner = path.relative_to(top).as_posix().lower() if top else ""
    return inner in _OWN_FOLDERS or _OWN_PATH.fullmatch(inner) is not None


def account_digest(name: str) -> str:
    """Return the name under which an account's files lie. Unlike its own, it is distinct on any file system."""
    import hashlib  # it loads OpenSSL, which the tray does without

    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def named(folder: Path, name: re.Pattern[str]) -> list[Path]:
    """List the entries of a folder whose names match one of nbmail's patterns."""
    return [path for path in folder.glob("*") if name.fullmatch(path.name)]
