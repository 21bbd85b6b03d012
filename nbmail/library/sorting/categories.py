"""Make, change and delete categories, and put messages in them. Each change is one step to undo."""

import contextlib
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from nbmail.engine.arrays import Ints
from nbmail.errors import NbmailError
from nbmail.library.browse.catalog import Catalog
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.message_bytes import read_unlisted
from nbmail.library.labels import marks
from nbmail.library.labels.history import command_history
from nbmail.library.library import Library
from nbmail.library.sorting.definitions import NONE, Category, Sorting, folded, load_sorting
from nbmail.library.task import Task
from nbmail.mail.text import one_line
from nbmail.store import entries
from nbmail.store.entries import Entries, EntryKey, EntryKind
from nbmail.store.labels import KeptMessage, Mark
from nbmail.store.steps import Action, History, Step, Verb
from nbmail.wording import tr

MOST_CATEGORIES = 1000
"""More than anyone has folders. It bounds the memory that guessing takes."""
LONGEST_NAME = 100
KEYED = 9
"""The first so many have the keys from 1 on."""
COLOURS = (
    *("#2f6fde", "#1f9d6b", "#d9822b", "#8e5bd9", "#0e9aa7", "#d6457f"),
    *("#7a8b1f", "#b5533c", "#5566aa", "#a0781c", "#3f8f3f", "#777f8a"),
)


class Draft:
    """Changes to the categories that are being put together. It must be made and stored in one transaction."""

    def __init__(self, library: Library, with_assignments: bool = False) -> None:
        self.sorting = load_sorting(library, with_assignments)
        self.categories = dict(self.sorting.categories)
        self.changes: Entries = {}

    def obtain(self, name: str) -> Category:
        """Find the category of this name, or make it."""
        if existing := self._find(name):
            return existing
        if len(self.categories) >= MOST_CATEGORIES:
            raise NbmailError(tr("There can be at most {most:,} categories.", most=MOST_CATEGORIES))
        used = [category.colour for category in self.categories.values()]
        position = max((category.position for category in self.categories.values()), default=0) + 1
        return self.put(Category(1 + secrets.randbits(48), checked_name(name), min(COLOURS, key=used.count), position))

    def put(self, category: Category) -> Category:
        if (namesake := self._find(category.name)) and namesake.number != category.number:
            raise NbmailError(
                tr("There is a category called {name} already; merge the two instead.", name=namesake.name)
            )
        self.categories[category.number], self.changes[category.key] = category, category.value
        return category

    def _find(self, name: str) -> Category | None:
        return Sorting(categories=self.categories).find(name)


def checked_name(name: str) -> str:
    """Return a name on one line, or raise if it cannot be a category's."""
    if not 0 < len(name := one_line(name)) <= LONGEST_NAME:
        raise NbmailError(tr("A category's name needs 1 to {most} characters.", most=LONGEST_NAME))
    if folded(name) == NONE:
        raise NbmailError(tr("A category cannot be called {name}, which stands for no category.", name=name))
    return name


def create(library: Library, name: str, history: History) -> Step:
    with library.labels.writing():
        draft = Draft(library)
        return _store(library, draft, Action(Verb.MAKE_CATEGORY, name=draft.obtain(name).name), history)


def change(
    library: Library, name: str, history: History, new_name: str | None = None, colour: str | None = None
) -> Step:
    """Rename a category, give it another colour, or both."""
    if colour is not None and not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        raise NbmailError(tr("A colour is written like #2f6fde."))
    with library.labels.writing():
        draft = Draft(library)
        old = draft.sorting.named(name)
        draft.put(
            old._replace(name=old.name if new_name is None else checked_name(new_name), colour=colour or old.colour)
        )
        return _store(library, draft, Action(Verb.CHANGE_CATEGORY, name=old.name), history)


def move(library: Library, name: str, position: int, history: History) -> Step:
    """Give a category this place in the order, counted from 1. The first nine have keys."""
    with library.labels.writing():
        draft = Draft(library)
        moved = draft.sorting.named(name)
        order = [category for category in draft.categories.values() if category != moved]
        order.insert(max(position, 1) - 1, moved)
        for number, category in enumerate(order, 1):
            draft.put(category._replace(position=number))
        return _store(library, draft, Action(Verb.CHANGE_CATEGORY, name=moved.name), history)


def delete(library: Library, name: str, history: History, into: str | None = None) -> Step:
    """Delete a category with its rules and assignments, or hand those to the category `into`. No mail is touched."""
    with library.labels.writing():
        draft = Draft(library, with_assignments=True)
        sorting = draft.sorting
        old, heir = sorting.named(name), None if into is None else sorting.named(into)
        if heir == old:
            raise NbmailError(tr("A category cannot be merged into itself."))
        keys = [EntryKey(EntryKind.ASSIGNMENT, key) for key, number in sorting.assigned.items() if number == old.number]
        keys += [rule.key for rule in sorting.rules if rule.category == old.number]
        draft.changes = {old.key: None, **dict.fromkeys(keys, heir and str(heir.number))}
        return _store(
            library, draft, Action(Verb.MERGE_CATEGORY if heir else Verb.DELETE_CATEGORY, name=old.name), history
        )


def assign(library: Library, catalog: Catalog, numbers: Ints, name: str | None, history: History, task: Task) -> Step:
    """Put listed messages in a category, which is made if need be, or with None take them out of theirs."""
    wanted = dict.fromkeys(marks.targets(catalog, numbers, None), name)
    return assign_each(library, wanted, Action(Verb.ASSIGN, None, len(wanted), name or ""), history, task)


def assign_each(
    library: Library, wanted: Mapping[marks.Target, str | None], action: Action, history: History, task: Task
) -> Step:
    """Put each listed message in its own category: all of them, or none."""
    kept = marks.missing_kept_messages(library, [target for target, name in wanted.items() if name], task)
    return save(library, [], {target.id: name for target, name in wanted.items()}, kept, action, history, task)


def categorize(library: Library, paths: Sequence[Path], name: str, task: Task) -> tuple[Step, int]:
    """Put every message at these paths in a category, without adding it. Also returns how many there were."""
    with contextlib.closing(read_unlisted(library, paths, task)) as found:
        return categorize_messages(library, (raw for _, raw in found), name, task)


def categorize_messages(library: Library, raws: Iterable[Raw], name: str, task: Task) -> tuple[Step, int]:
    wanted: dict[bytes, str | None] = {}
    name = checked_name(name)

    def noting(kept_messages: Iterable[KeptMessage]) -> Iterator[KeptMessage]:
        for kept in kept_messages:
            wanted[kept.id] = name
            yield kept

    kept = noting(marks.kept_messages_of(raws, task))
    step = save(library, [], wanted, kept, Action(Verb.ASSIGN, name=name), command_history(), task)
    return step, len(wanted)


def save(
    library: Library,
    labels: Iterable[Mark],
    wanted: Mapping[bytes, str | None],
    kept_messages: Iterable[KeptMessage],
    action: Action,
    history: History,
    task: Task,
) -> Step:
    """Store labels, and each message's category by its name, as one step. Both are read after `kept_messages`."""
    with (
        marks.spooled(library, (Mark(kept.id, None, kept) for kept in kept_messages), task) as (held, _),
        library.labels.writing(),
    ):
        newly_kept = library.labels.keep(mark.kept for mark in held if mark.kept)
        draft, numbers = Draft(library), dict[str | None, str | None]({None: None})
        for key, name in wanted.items():
            if name and name not in numbers:
                numbers[name] = str(draft.obtain(name).number)
            draft.changes[EntryKey(EntryKind.ASSIGNMENT, key)] = numbers[name]
        action = action._replace(messages=action.messages or len(wanted))
        step = library.labels.apply(labels, action, history, draft.changes)
        library.labels.drop_unused(newly_kept)
        return step


def count_changed(step: Step) -> int:
    """Count the messages whose category a step has changed."""
    return len(entries.assigned_ids(step.entries))


def _store(library: Library, draft: Draft, action: Action, history: History) -> Step:
    return library.labels.apply([], action, history, draft.changes)
