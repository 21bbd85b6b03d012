"""Say where the data directory is. The filter waits for this module to load, so it imports little."""

import os

import appdirs


def data_directory(chosen: str | os.PathLike[str] | None = None) -> str:
    """Return the directory that was chosen, or else the environment's, or else the system's usual one."""
    usual = chosen or os.environ.get("NBMAIL_HOME") or appdirs.user_data_dir("nbmail", appauthor=False)
    return os.path.expanduser(usual)
