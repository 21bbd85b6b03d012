"""The open data directory, which every use case takes as its first argument."""

import contextlib
import functools
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeGuard, TypeVar

from nbmail.engine.models import DEFAULT_MODEL, MODELS, Model
from nbmail.library.error_log import log_to
from nbmail.library.settings import MODEL, Setting, Value
from nbmail.library.task import Task
from nbmail.store.category_examples import ExampleStore
from nbmail.store.choices import ChoiceStore
from nbmail.store.database import PATIENCE, Damaged, Database
from nbmail.store.home import RANDOM_NAME, SCRATCH_NAME, account_digest, default_home, is_own, named, prepare_home
from nbmail.store.index import Index
from nbmail.store.labels import LabelStore
from nbmail.store.lock_files import exclusive
from nbmail.store.model import ModelStore
from nbmail.store.moves import MoveLog
from nbmail.store.user_file import LabelsDamaged
from nbmail.wording import tr

__all__ = ["LabelsDamaged", "Library", "default_home", "drop_damaged", "is_rebuildable_damage", "rebuilds_if_damaged"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def is_rebuildable_damage(error: BaseException) -> TypeGuard[Damaged]:
    return isinstance(error, Damaged) and not isinstance(error.database, LabelStore)


def drop_damaged(error: Damaged) -> None:
    """Delete the damaged file that this error names. Whoever next needs it makes it again."""
    logging.getLogger(__name__).warning("Rebuilding %s", error.database.path, exc_info=error)
    error.database.discard()


def rebuilds_if_damaged(
    use_case: Callable[Concatenate["Library", Arguments], Result],
) -> Callable[Concatenate["Library", Arguments], Result]:
    """Wrap a use case, so that it drops a rebuildable file that turns out damaged and runs again."""

    @functools.wraps(use_case)
    def run(library: "Library", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        dropped = []
        while True:
            try:
                return use_case(library, *args, **kwargs)
            except Damaged as error:
                if not is_rebuildable_damage(error) or error.database in dropped:
                    raise
                dropped.append(error.database)
                drop_damaged(error)

    return run


class Library:
    """The files of one data directory, and its settings. Threads can share it."""

    def __init__(self, home: Path | None = None, model: str | None = None, patience: float = PATIENCE) -> None:
        """Open a data directory. `model` overrides the one in the settings."""
        self.home = prepare_home(home)
        log_to(self.home / "nbmail.log")
        self.labels = LabelStore(self.home / "labels.sqlite", patience, self.home / "backups")
        self.choices = ChoiceStore(self.labels)
        self.index = Index(self.home / "index.sqlite", patience)
        self.model_stores = {name: ModelStore(self.home / f"model-{name}.sqlite", patience) for name in MODELS}
        self.examples = ExampleStore(self.home / "model-categories.sqlite", patience)
        self.unpacked = self.home / "unpacked"
        self.mirrors, self.moves = self.home / "mirrors", MoveLog(self.labels)
        self._model_override = model

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def databases(self) -> tuple[Database, ...]:
        return self.labels, self.index, self.examples, *self.model_stores.values()

    def close(self) -> None:
        for database in self.databases:
            database.close()

    def setting(self, setting: Setting[Value]) -> Value:
        stored = self.choices.setting(setting.key)
        return setting.default if stored is None else setting.parse(stored)

    def change_setting(self, setting: Setting[Value], value: Value) -> None:
        """Store a setting. Raises if the value is not allowed."""
        self.choices.set(setting.key, setting.parse(value))
        if setting.key == MODEL.key:
            self._model_override = None

    def with_entries(
        self, setting: Setting[Mapping[str, Value]], changes: Mapping[str, Value | None]
    ) -> Mapping[str, Value]:
        """Read a setting that is a mapping, with these entries set, or removed where they are None."""
        return {name: entry for name, entry in {**self.setting(setting), **changes}.items() if entry is not None}

    def change_entries(self, setting: Setting[Mapping[str, Value]], changes: Mapping[str, Value | None]) -> None:
        with self.labels.writing():
            self.change_setting(setting, self.with_entries(setting, changes))

    def owns(self, path: Path) -> bool:
        """Tell whether a file or folder that lies in a source is nbmail's own data."""
        return is_own(self.home, path)

    def is_mirror(self, source: Path) -> bool:
        return source.parent.parent == self.mirrors and RANDOM_NAME.fullmatch(source.parent.name) is not None

    def mirror_of(self, account: str) -> Path:
        """Return the folder of an account's mirror. Its last part is the account's name, which the lists show."""
        return self.mirrors / account_digest(account) / account

    def sources(self) -> list[Path]:
        return self.choices.sources()

    @property
    def model(self) -> Model:
        return MODELS.get(self._model_override or self.setting(MODEL), DEFAULT_MODEL)

    def override_model(self, name: str) -> None:
        """Use this model for now, whatever the setting says."""
        self._model_override = name

    @contextlib.contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """Name a temporary folder, and remove it afterwards, with any that a killed process left a day ago."""
        folder = self.home / f"scratch-{os.urandom(8).hex()}"
        try:
            yield folder
        finally:
            for other in named(self.home, SCRATCH_NAME):
                with contextlib.suppress(OSError):
                    if other == folder or time.time() - other.stat().st_mtime > 86400:
                        shutil.rmtree(other)

    @contextlib.contextmanager
    def lock(self, name: str, task: Task, wait: bool = True) -> Iterator[None]:
        """Hold the named lock against other threads and processes. Without `wait`, raise `Busy` if it is taken."""

        def keep_waiting() -> bool:
            task.report(tr("Waiting for other work to finish"))
            return wait

        with exclusive(self.home / f"{name}.lock", keep_waiting):
            yield
