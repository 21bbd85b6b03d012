"""The output formats, and how an export comes to be whole or absent."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nbmail.errors import NbmailError, failing_as
from nbmail.export.eml import write_eml_folder
from nbmail.export.item import Item
from nbmail.export.maildir import write_maildir
from nbmail.export.mbox import write_mbox, write_mbox_per_folder
from nbmail.export.report import write_csv


class Format(NamedTuple):
    title: str
    suffix: str
    write: Callable[[Path, Iterable[Item]], None]
    own_files: str = ""
    """For a format that is a folder: what the paths of the files in it match."""


FORMATS = {
    "mbox": Format("One mbox file", ".mbox", write_mbox),
    "mbox-folders": Format("An mbox file for each folder", "", write_mbox_per_folder, r".*\.mbox"),
    "maildir": Format(
        "Maildir, with folders and flags",
        "",
        write_maildir,
        r"(?:\.[^/]+/)?(?:cur/\d+\.N\d+\.[^/]+|dovecot-keywords|subscriptions)",
    ),
    "eml": Format("A folder of .eml files", "", write_eml_folder, r".*\.eml"),
    "csv": Format("A CSV report, without the messages", ".csv", write_csv),
}


def check_replaceable(target: Path, output: Format, overwrite: bool) -> None:
    if not os.path.lexists(target) or (output.own_files and target.is_dir() and not any(target.iterdir())):
        return
    if not overwrite:
        raise NbmailError(f"{target} already exists; --force replaces it.")
    if target.is_dir():
        names = (path.relative_to(target).as_posix() for path in target.rglob("*") if not path.is_dir())
        if not output.own_files or not all(re.fullmatch(output.own_files, name) for name in names):
            raise NbmailError(
                f"{target} is a folder that is not an earlier export of this kind, so it is not replaced."
            )
    elif not target.is_file():
        raise NbmailError(f"{target} is not a regular file, so it is not replaced.")


@contextlib.contextmanager
def staged(target: Path, output: Format, overwrite: bool) -> Iterator[Path]:
    """A place to write. It becomes the target only if the block ends without an error."""
    with failing_as("write", target):
        check_replaceable(target, output, overwrite)
        stage = Path(tempfile.mkdtemp(prefix=".nbmail-partial-", dir=target.parent))
        try:
            written = stage / "export"
            yield written
            _flush(written)
            check_replaceable(target, output, overwrite)
            if output.own_files and target.exists():
                target.rename(stage / "replaced")
            try:
                written.replace(target)
            except OSError:
                if (stage / "replaced").exists():
                    (stage / "replaced").rename(target)
                raise
        finally:
            shutil.rmtree(stage, ignore_errors=True)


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
