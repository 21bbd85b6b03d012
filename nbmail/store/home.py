"""The user data directory."""

import os
from pathlib import Path

import appdirs

from nbmail.errors import failing_as


def default_home() -> Path:
    return Path(os.environ.get("NBMAIL_HOME") or appdirs.user_data_dir("nbmail", appauthor=False))


def prepare_home(home: Path | None) -> Path:
    """Create the data directory. It holds copies of mail, so only its owner may enter it."""
    home = (home or default_home()).expanduser().resolve()
    with failing_as("create the data directory", home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if home.stat().st_mode & 0o077:
            home.chmod(home.stat().st_mode & 0o700)
    return home
