"""Make an export appear whole or not at all, and decide what it may replace."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from nbmail.errors import NbmailError, failing_as
from nbmail.private_files import STAGE_PREFIX
from nbmail.windows_files import move, of_any_length
from nbmail.wording import tr

_ABANDONED_AFTER = 86400  # seconds; a younger folder may belong to an export that is still running
_LEFT_BY_FILE_MANAGERS = (".DS_Store", "Thumbs.db", "desktop.ini")


class ExportTarget(NamedTuple):
    """What an export writes at a path, and what the last one left there."""

    is_folder: bool
    earlier: str | None
    """The fingerprint of the folder that was last exported there."""


def files_in(folder: Path) -> list[str]:
    """List the files in a folder at any depth, but for those that file managers add. A missing folder has none."""
    return [
        os.path.join(holder, name)
        for holder, _, names in os.walk(of_any_length(folder))
        for name in names
        if name not in _LEFT_BY_FILE_MANAGERS
    ]


def fingerprint(folder: Path) -> str:
    """Return a digest that changes when a file in the folder is added, removed, renamed or changes size."""
    above = os.path.join(of_any_length(folder), "")
    sizes = ((path.removeprefix(above).replace(os.sep, "/"), os.lstat(path).st_size) for path in files_in(folder))
    return hashlib.sha256(ascii(sorted(sizes)).encode()).hexdigest()


def check_replaceable(target: Path, output: ExportTarget, overwrite: bool) -> None:
    """Raise unless the export may replace `target`.

    A folder may hold mail that is nowhere else, so it is replaced only if it still has the `earlier` fingerprint.
    """
    if not os.path.lexists(target) or (output.is_folder and target.is_dir() and not any(target.iterdir())):
        return
    if target.is_dir() and not (output.is_folder and output.earlier and output.earlier == fingerprint(target)):
        raise NbmailError(
            tr("{path} is a folder with other files in it, so it is not replaced; choose another name.", path=target)
        )
    if not target.is_dir() and not target.is_file():
        raise NbmailError(tr("{path} is not a regular file, so it is not replaced.", path=target))
    if not overwrite:
        raise NbmailError(tr("{path} already exists; --force replaces it.", path=target))


@contextlib.contextmanager
def staged(
    targets: Mapping[Path, ExportTarget], overwrite: bool, check_cancelled: Callable[[], object]
) -> Iterator[dict[Path, Path]]:
    """Yield a temporary path for each target. If the block succeeds, all are moved into place; otherwise none is."""
    stages: dict[Path, Path] = {}
    try:
        for target in targets:
            with failing_as("write", target):
                folder = next(filter(Path.exists, target.parents), target.parent)
                _remove_abandoned_stages(folder)
                stages[target] = of_any_length(Path(tempfile.mkdtemp(prefix=STAGE_PREFIX, dir=folder)))
        yield {target: stage / "export" for target, stage in stages.items()}
        for target, stage in stages.items():
            with failing_as("write", target):
                _flush(stage / "export", check_cancelled)
                check_replaceable(target, targets[target], overwrite)
                target.parent.mkdir(parents=True, exist_ok=True)
        _move_into_place(stages, is_one_step=[one.is_folder for one in targets.values()] == [False])
    finally:
        for stage in stages.values():
            shutil.rmtree(stage, ignore_errors=True)


def _move_into_place(stages: dict[Path, Path], is_one_step: bool) -> None:
    """Move the old targets aside and the new exports into their places. After a failure, undo every move."""
    moves = [
        (target, target, stage / "replaced") for target, stage in stages.items() if not is_one_step and target.exists()
    ]
    # The main target comes last, so that even after a crash it is never there without the others.
    moves += [(target, stage / "export", target) for target, stage in reversed(stages.items())]
    for count, (target, source, destination) in enumerate(moves):
        with failing_as("write", target):
            try:
                move(source, destination)
            except BaseException:
                held = dict(stages)
                stages.clear()  # if undoing fails too, the stages must not be removed: they hold the old export
                for _, source, destination in reversed(moves[:count]):
                    move(destination, source)
                stages.update(held)
                raise


def _remove_abandoned_stages(folder: Path) -> None:
    """Remove the temporary folders that killed exports have left."""
    for stage in folder.glob(f"{STAGE_PREFIX}*"):
        with contextlib.suppress(OSError):  # what is left only takes space, and the next export tries again
            if time.time() - stage.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(of_any_length(stage))


def _flush(written: Path, check_cancelled: Callable[[], object]) -> None:
    """Flush the export to disk, so that a power cut leaves no short file, and make a single file private."""
    if written.is_file():
        written.chmod(0o600)
    elif hasattr(os, "sync"):
        os.sync()  # one call for thousands of files
        return
    for path in [written] if written.is_file() else filter(Path.is_file, written.rglob("*")):
        check_cancelled()
        with path.open("r+b") as file:
            os.fsync(file.fileno())
