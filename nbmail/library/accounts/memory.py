"""Keep a process that watches accounts small, since it rests nearly all of the time."""

import gc
import logging
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.imap.account import Account
from nbmail.library import heap
from nbmail.library.accounts import logins
from nbmail.library.ingest import worker
from nbmail.library.library import Library
from nbmail.library.model import stored_categories, training
from nbmail.library.task import Task
from nbmail.mail import memo

_log = logging.getLogger(__name__)
_PARSING_PACKAGES = "nbmail.mail.", "nbmail.engine.tokens."
_LONG_WORK_SECONDS = 0.1
"""Looking for garbage among old objects takes as long as a short sync, so it follows only a long one."""

_Update = Callable[[Library, Task], object]


def give_back(library: Library, seconds_of_work: float) -> None:
    """Give back the memory that a sync has used."""
    library.close()  # each connection holds pages and prepared statements, and opens again when it is needed
    worker.end_tracker()
    _empty_parsing_caches()
    if is_long := seconds_of_work > _LONG_WORK_SECONDS:  # one leftover object can hold on to a megabyte
        re.purge()
        getattr(sys, "_clear_internal_caches" if sys.version_info >= (3, 13) else "_clear_type_cache")()
    gc.collect(2 if is_long else 1)
    heap.trim()


def train_apart(library: Library, task: Task) -> None:
    """Bring the model up to date in a process that then ends. The model's next use does what that leaves undone."""
    if not training.is_current(library):
        _in_another_process(library, _update_unless_busy, task)


def train_categories_apart(library: Library, task: Task) -> None:
    """Do as `train_apart` does, for the category model."""
    if not stored_categories.is_current(library):
        _in_another_process(library, stored_categories.update, task)


def _update_unless_busy(library: Library, task: Task) -> None:
    training.update(library, task, wait=False)


def _in_another_process(library: Library, update: _Update, task: Task) -> None:
    trainer = worker.Worker()
    try:
        with task.interrupting(trainer.stop):
            trainer.call(partial(_train, update), (library.home, library.model.name))
    except worker.WorkerDied:
        task.check()
        _log.warning("The process that trains has died")
    finally:
        trainer.reap()


def _train(update: _Update, home_and_model: tuple[Path, str]) -> None:
    from multiprocessing import current_process  # only this process needs it

    current_process().daemon = False  # so that it may start workers of its own
    with Library(*home_and_model) as library:
        try:
            update(library, Task())
        except NbmailError as error:  # the model's next use meets it too, and tells the user
            _log.info("Training is put off: %s", error)


def secret_apart(library: Library, account: Account, task: Task) -> str:
    """Get what logs in, in a process that then ends. The keyring's libraries would keep 11 MB for good."""
    if account.command:
        return logins.secret_of(library, account, task)
    asker, sendable = worker.Worker(), account._replace(folders=dict(account.folders))
    try:
        return asker.call(_secret_of, (library.home, sendable))  # cancelling it could lose a renewed sign-in
    finally:
        asker.reap()
        worker.end_tracker()


def _secret_of(home_and_account: tuple[Path, Account]) -> str:
    home, account = home_and_account
    with Library(home) as library:
        return logins.secret_of(library, account, Task())


def _empty_parsing_caches() -> None:
    """Empty the caches that speed up an import. A few hundred messages would fill them with 15 MB.

    A cache without a limit holds a table that is slow to make, and stays.
    """
    memo.forget_all()
    for name, module in sys.modules.copy().items():
        for value in vars(module).copy().values() if name.startswith(_PARSING_PACKAGES) else ():
            if hasattr(value, "cache_parameters") and value.cache_parameters()["maxsize"]:
                value.cache_clear()
