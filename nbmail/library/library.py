"""The open data directory, which every use case takes as its first argument."""

import contextlib
import functools
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeGuard, TypeVar

from nbmail.engine.caution import Answers
from nbmail.engine.models import DEFAULT_MODEL, MODELS, Model
from nbmail.engine.verdicts import Thresholds
from nbmail.errors import NbmailError
from nbmail.library.error_log import log_to
from nbmail.library.task import Task
from nbmail.store.database import PATIENCE, Damaged, Database, exclusive
from nbmail.store.home import default_home, prepare_home
from nbmail.store.index import Index
from nbmail.store.labels import LabelsDamaged, LabelStore
from nbmail.store.model import ModelStore
from nbmail.store.settings import SettingsStore

__all__ = ["LabelsDamaged", "Library", "default_home", "drop_damaged", "is_rebuildable_damage", "rebuilds_if_damaged"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def is_rebuildable_damage(error: BaseException) -> TypeGuard[Damaged]:
    return isinstance(error, Damaged) and not isinstance(error.database, LabelStore)


def drop_damaged(error: Damaged) -> None:
    """Whoever next needs the file makes it again."""
    logging.getLogger(__name__).warning("Rebuilding %s", error.database.path, exc_info=error)
    error.database.discard()


def rebuilds_if_damaged(
    use_case: Callable[Concatenate["Library", Arguments], Result],
) -> Callable[Concatenate["Library", Arguments], Result]:
    """A rebuildable file that turns out damaged is dropped, and the use case runs again."""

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
    """Safe to share between threads."""

    def __init__(self, home: Path | None = None, model: str | None = None, patience: float = PATIENCE) -> None:
        """`model` overrides the one in the settings."""
        self.home = prepare_home(home)
        log_to(self.home)
        self.labels = LabelStore(self.home / "labels.sqlite", patience, self.home / "backups")
        self.settings = SettingsStore(self.home / "settings.sqlite", patience)
        self.index = Index(self.home / "index.sqlite", patience)
        self.model_stores = {name: ModelStore(self.home / f"model-{name}.sqlite", patience) for name in MODELS}
        self.unpacked = self.home / "unpacked"
        self._model_override = model

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def databases(self) -> tuple[Database, ...]:
        return self.labels, self.settings, self.index, *self.model_stores.values()

    def close(self) -> None:
        for database in self.databases:
            database.close()

    @rebuilds_if_damaged
    def setting(self, key: str, default: Any = None) -> Any:
        return self.settings.get(key, default)

    @rebuilds_if_damaged
    def change_settings(self, /, **values: object) -> None:
        self.settings.set(**values)

    @rebuilds_if_damaged
    def sources(self) -> list[Path]:
        """The settings and the index both know them, so either file can be lost."""
        with self.settings.reading():
            lost = self.settings.meta("knows_sources") is None
        if lost:
            indexed = list(self.index.source_states())
            with self.settings.writing():
                for source in indexed:
                    self.settings.add_source(source)
                self.settings.set(knows_sources=True)
        return self.settings.sources()

    @property
    def model(self) -> Model:
        return MODELS.get(self._model_override or self.setting("model"), DEFAULT_MODEL)

    def override_model(self, name: str) -> None:
        self._model_override = name

    def choose_model(self, name: str) -> None:
        self._model_override = None
        self.change_settings(model=name)

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(*self.setting("thresholds", ()))

    def set_thresholds(self, thresholds: Thresholds) -> None:
        if not 0 < thresholds.ham <= 0.5 <= thresholds.spam < 1:
            raise NbmailError(
                "The ham threshold must be above 0 and at most 0.5, and the spam one from 0.5 to below 1."
            )
        self.change_settings(thresholds=thresholds)

    @property
    def answers(self) -> Answers:
        return dict(self.setting("good_mail_in", {}))

    def set_answer(self, script: str, gets_good_mail: bool | None) -> None:
        """Store whether the user gets good mail in a script. None takes the answer back."""
        with self.settings.writing():
            answers = {**self.answers, script: gets_good_mail}
            self.change_settings(good_mail_in={name: answer for name, answer in answers.items() if answer is not None})

    @contextlib.contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """Not yet created. It goes afterwards, and so does any that a killed process left a day ago."""
        folder = self.home / f"scratch-{os.urandom(8).hex()}"
        try:
            yield folder
        finally:
            for other in self.home.glob("scratch-*"):
                with contextlib.suppress(OSError):
                    if other == folder or time.time() - other.stat().st_mtime > 86400:
                        shutil.rmtree(other)

    @contextlib.contextmanager
    def lock(self, name: str, task: Task, wait: bool = True) -> Iterator[None]:
        def keep_waiting() -> bool:
            task.report("Waiting for other work to finish")
            return wait

        with exclusive(self.home / f"{name}.lock", keep_waiting):
            yield
