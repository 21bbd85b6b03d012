"""Describe changes to the categories, to their messages and to the rules."""

import re
import secrets
from collections.abc import Mapping, Sequence

from nbmail.errors import NbmailError
from nbmail.library.changes import marks
from nbmail.library.changes.commit import Change, Draft
from nbmail.library.definitions import (
    NO_CATEGORY,
    NONE,
    Category,
    Definitions,
    Rule,
    Scope,
    checked_pattern,
    folded,
    load_definitions,
)
from nbmail.library.ingest import list_carriers
from nbmail.mail.sites import site_of
from nbmail.mail.text import one_line
from nbmail.store.entries import EntryKey, EntryKind
from nbmail.store.steps import Action, Verb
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


def checked_name(name: str) -> str:
    """Return a name on one line, or raise if it cannot be a category's."""
    if not 0 < len(name := one_line(name)) <= LONGEST_NAME:
        raise NbmailError(tr("A category's name needs 1 to {most} characters.", most=LONGEST_NAME))
    if folded(name) == NONE:
        raise NbmailError(tr("A category cannot be called {name}, which stands for no category.", name=name))
    return name


def creating(name: str) -> Change:
    return Change(lambda draft: Action(Verb.MAKE_CATEGORY, name=_obtain(draft, name).name))


def editing(
    name: str, new_name: str | None = None, colour: str | None = None, position: int | None = None, step: int = 0
) -> Change:
    """Rename a category, colour it, or move it: to a `position` counted from 1, or by a `step` from where it is."""

    def edit(draft: Draft) -> Action:
        if colour is not None and not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
            raise NbmailError(tr("A colour is written like #2f6fde."))
        old, order = Definitions(categories=draft.categories).named(name), list(draft.categories.values())
        if position or step:
            order.insert(max((position or order.index(old) + 1) + step, 1) - 1, order.pop(order.index(old)))
            for number, category in enumerate(order, 1):
                _put(draft, category._replace(position=number))
        title = old.name if new_name is None else checked_name(new_name)
        _put(draft, draft.categories[old.number]._replace(name=title, colour=colour or old.colour))
        return Action(Verb.CHANGE_CATEGORY, name=old.name)

    return Change(edit)


def deleting(name: str, into: str | None = None) -> Change:
    """Delete a category with its rules and assignments, or hand those to the category `into`. No mail is touched."""

    def edit(draft: Draft) -> Action:
        definitions = load_definitions(draft.library)
        old, heir = definitions.named(name), None if into is None else definitions.named(into)
        if heir == old:
            raise NbmailError(tr("A category cannot be merged into itself."))
        keys = [_key_of(key) for key, number in definitions.assigned.items() if number == old.number]
        keys += [rule.key for rule in definitions.rules if rule.category == old.number]
        draft.entries = {old.key: None, **dict.fromkeys(keys, heir and str(heir.number))}
        return Action(Verb.MERGE_CATEGORY if heir else Verb.DELETE_CATEGORY, name=old.name)

    return Change(edit)


def assigning(targets: Sequence[marks.Target], name: str | None) -> Change:
    """Put listed messages in a category, which is made if need be, or with None take them out of theirs."""
    return assigning_each(dict.fromkeys(targets, name), Action(Verb.ASSIGN, None, len(targets), name or ""))


def assigning_each(wanted: Mapping[marks.Target, str | None], action: Action) -> Change:
    """Put each listed message in a category of its own."""

    def edit(draft: Draft) -> Action:
        assign(draft, {target.id: name for target, name in wanted.items()})
        return action

    assigned = [target for target, name in wanted.items() if name]
    return Change(edit, lambda library, task: marks.missing_kept_messages(library, assigned, task))


def categorizing(mail: marks.UnlistedMail, name: str) -> Change:
    """Put every message of this mail in a category, without adding it."""
    name = checked_name(name)

    def edit(draft: Draft) -> Action:
        assign(draft, dict.fromkeys(mail.ids, name))
        return Action(Verb.ASSIGN, None, len(set(mail.ids)), name)

    return Change(edit, mail.read)


def setting_rule(
    scope: Scope, text: str, verdict: str | None = None, category: str = "", carriers: Sequence[str] = ()
) -> Change:
    """Make a rule for a verdict, or else for a category, which is made if need be. It replaces any like it.

    A list is allowed when it comes through these `carriers`, or through those that have sent its mail so far.
    """

    def edit(draft: Draft) -> Action:
        pattern = checked_pattern(scope, text)
        rule = Rule(scope, pattern, verdict, NO_CATEGORY if verdict else _obtain(draft, category).number)
        draft.entries[rule.key] = rule.value
        if rule.allows_a_list:
            earlier = load_definitions(draft.library, only_for=())
            sites = {site_of(checked_pattern(Scope.DOMAIN, one)) for one in carriers} - {""}
            sites.update(earlier.list_carriers.get(pattern, ()) if rule in earlier.rules else ())
            sites.update(list_carriers.indexed_carriers(draft.library, pattern) or ())
            draft.entries |= list_carriers.entry_for(pattern, sites)
        return Action(Verb.SET_RULE, name=pattern)

    return Change(edit)


def removing_rules(rules: Sequence[Rule]) -> Change:
    def edit(draft: Draft) -> Action:
        draft.entries = {rule.key: None for rule in rules}
        return Action(Verb.REMOVE_RULE, name=", ".join(dict.fromkeys(rule.pattern for rule in rules[:3])))

    return Change(edit)


def assign(draft: Draft, names: Mapping[bytes, str | None]) -> None:
    """Add each message's category to a draft, by its name. Categories are made as they are needed."""
    numbers = {name: name and str(_obtain(draft, name).number) for name in dict.fromkeys(names.values())}
    draft.entries |= {_key_of(key): numbers[name] for key, name in names.items()}


def _key_of(message_id: bytes) -> EntryKey:
    return EntryKey(EntryKind.ASSIGNMENT, message_id)


def _obtain(draft: Draft, name: str) -> Category:
    """Find the category of this name, or make it."""
    if existing := Definitions(categories=draft.categories).find(name):
        return existing
    if len(draft.categories) >= MOST_CATEGORIES:
        raise NbmailError(tr("There can be at most {most:,} categories.", most=MOST_CATEGORIES))
    used = [category.colour for category in draft.categories.values()]
    position = max((category.position for category in draft.categories.values()), default=0) + 1
    return _put(draft, Category(1 + secrets.randbits(48), checked_name(name), min(COLOURS, key=used.count), position))


def _put(draft: Draft, category: Category) -> Category:
    namesake = Definitions(categories=draft.categories).find(category.name)
    if namesake and namesake.number != category.number:
        raise NbmailError(tr("There is a category called {name} already; merge the two instead.", name=namesake.name))
    draft.categories[category.number], draft.entries[category.key] = category, category.value
    return category
