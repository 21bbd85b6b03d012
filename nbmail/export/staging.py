"""How an export comes to be whole or absent, and what it may replace."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.export.formats import Format

_STAGE = ".nbmail-partial-"
_LEFT_BY_FILE_MANAGERS = (".DS_Store", "Thumbs.db", "desktop.ini")


def fingerprint(folder: Path) -> str:
    """It changes when a file is added, removed, renamed or grows."""
    files = [path for path in folder.rglob("*") if not path.is_dir() and path.name not in _LEFT_BY_FILE_MANAGERS]
    listing = sorted((path.relative_to(folder).as_posix(), path.lstat().st_size) for path in files)
    return hashlib.sha256(ascii(listing).encode()).hexdigest()


def check_replaceable(target: Path, output: Format, overwrite: bool, earlier: str | None) -> None:
    """A folder may hold mail that is nowhere else, so it must still have the `earlier` export's fingerprint."""
    if not os.path.lexists(target) or (output.is_folder and target.is_dir() and not any(target.iterdir())):
        return
    if target.is_dir() and not (output.is_folder and earlier and earlier == fingerprint(target)):
        raise NbmailError(f"{target} is a folder with other files in it, so it is not replaced; choose another name.")
    if not target.is_dir() and not target.is_file():
        raise NbmailError(f"{target} is not a regular file, so it is not replaced.")
    if not overwrite:
        raise NbmailError(f"{target} already exists; --force replaces it.")


@contextlib.contextmanager
def staged(target: Path, output: Format, overwrite: bool, earlier: str | None) -> Iterator[Path]:
    """A place to write. It becomes the target only if the block ends without an error."""
    with failing_as("write", target):
        _remove_abandoned_stages(target.parent)
        stage = Path(tempfile.mkdtemp(prefix=_STAGE, dir=target.parent))
        try:
            written = stage / "export"
            yield written
            _flush(written)
            check_replaceable(target, output, overwrite, earlier)
            if output.is_folder and target.exists():
                target.rename(stage / "replaced")
            try:
                written.replace(target)
            except OSError:
                if (stage / "replaced").exists():
                    (stage / "replaced").rename(target)
                raise
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _remove_abandoned_stages(folder: Path) -> None:
    """A killed export leaves one. A younger one may still be in use."""
    for stage in folder.glob(f"{_STAGE}*"):
        with contextlib.suppress(OSError):
            if time.time() - stage.stat().st_mtime > 86400:
                shutil.rmtree(stage)


def _flush(written: Path) -> None:
    """Mail is private, and a power cut must not leave a short file under the final name."""
    if written.is_file():
        written.chmod(0o600)
    elif hasattr(os, "sync"):
        os.sync()  # one call for thousands of files
        return
    for path in [written] if written.is_file() else filter(Path.is_file, written.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
