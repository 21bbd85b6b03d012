"""Save a change to the user's labels, categories, rules or settings. Every front end does that with `commit`."""

import contextlib
import enum
import marshal
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from nbmail.errors import failing_as
from nbmail.library.definitions import Category, load_definitions
from nbmail.library.library import Library
from nbmail.library.settings import ACCOUNTS, Setting, Value
from nbmail.library.task import Task
from nbmail.store.entries import Entries
from nbmail.store.labels import KeptMessage
from nbmail.store.steps import Action, History, Step, Verb


class Stale(enum.Flag):
    """What must be worked out again after a change."""

    NOTHING = 0
    VERDICTS = enum.auto()
    DEFINITIONS = enum.auto()
    """The categories and rules."""


class Saved(NamedTuple):
    step: Step
    stale: Stale

    @classmethod
    def of(cls, step: Step, stale: Stale = Stale.NOTHING) -> "Saved":
        stale |= Stale.VERDICTS if step.changes else Stale.NOTHING
        return cls(step, stale | (Stale.DEFINITIONS if step.entries else Stale.NOTHING))


class Draft:
    """Collects what a change is about to write. The store is locked meanwhile, so what it reads stays true."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.labels: dict[bytes, str | None] = {}
        """By message id, in their stored forms. None removes a label."""
        self.confirmed: dict[bytes, str | None] = {}
        """The labels that the user has given again, if they are set already."""
        self.entries: Entries = {}
        self.stale = Stale.NOTHING

    @cached_property
    def categories(self) -> dict[int, Category]:
        return dict(load_definitions(self.library, only_for=()).categories)


class Change(NamedTuple):
    edit: Callable[[Draft], Action]
    """Fills in a draft, and returns what the undo history calls the change."""
    read: Callable[[Library, Task], Iterable[KeptMessage]] = lambda _library, _task: ()
    """Reads the messages that the new labels and assignments must keep. It runs first, before the store is locked."""


def commit(library: Library, change: Change, history: History | None = None, task: Task | None = None) -> Saved:
    """Save all of a change or none of it, as one step of `history`. Without a history, it cannot be undone."""
    task, store = task or Task(), library.labels
    with _spooled(library, change.read(library, task), task) as messages, store.writing():
        newly_kept, draft = store.keep(messages), Draft(library)
        action = change.edit(draft)
        store.confirm(draft.confirmed.items())
        filing, revision = _filing_accounts(library), store.stamp().revision + 1
        for account in filing:
            store.followed_revision(account)  # so that a mark counts even before the account's first sync
        step = store.apply(draft.labels, action, history, draft.entries)
        if filing:  # a message that is marked again may lie in the wrong folder by now
            store.repeat((draft.confirmed | draft.labels).items(), revision)
        store.drop_unused(key for key in newly_kept if not draft.labels.get(key))
    return Saved.of(step, draft.stale)


def setting_change(setting: Setting[Value], value: Value) -> Change:
    def edit(draft: Draft) -> Action:
        draft.library.change_setting(setting, value)
        draft.stale = Stale.VERDICTS if setting.changes_verdicts else Stale.NOTHING
        return Action(Verb.CHANGE_SETTING)

    return Change(edit)


def entry_change(setting: Setting[Mapping[str, Value]], name: str, value: Value | None) -> Change:
    """Set one entry of a setting that is a mapping, or remove it with None."""
    return Change(lambda draft: setting_change(setting, draft.library.with_entries(setting, {name: value})).edit(draft))


def _filing_accounts(library: Library) -> list[str]:
    return [
        name for name, one in library.setting(ACCOUNTS).items() if one.get("files_spam") or one.get("files_categories")
    ]


@contextlib.contextmanager
def _spooled(library: Library, messages: Iterable[KeptMessage], task: Task) -> Iterator[Iterator[KeptMessage]]:
    """Let messages wait in a file until all are read, so that the store is locked only briefly."""
    with contextlib.ExitStack() as stack, failing_as("write in", library.home):
        spool = stack.enter_context(tempfile.SpooledTemporaryFile(8 << 20, dir=str(library.home)))
        sizes = [spool.write(marshal.dumps(tuple(kept))) for kept in messages]
        spool.seek(0)

        def read_back() -> Iterator[KeptMessage]:
            for size in sizes:
                task.check()
                yield KeptMessage(*marshal.loads(spool.read(size)))

        yield read_back()
