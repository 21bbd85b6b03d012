"""Categories and rules as the user has defined them, and their stored form."""

import enum
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nbmail.errors import NbmailError
from nbmail.library.library import Library
from nbmail.mail.sites import site_of
from nbmail.store import entries
from nbmail.store.entries import EntryKey, EntryKind
from nbmail.wording import tr

NO_CATEGORY = 0
NONE = "none"
"""Stands for no category in commands and imported files, so none can be called so."""


class Category(NamedTuple):
    number: int
    """Identifies the category, and stays the same when it is renamed."""
    name: str
    colour: str
    """Its colour, written as "#rrggbb"."""
    position: int
    """The first nine in this order have the keys 1 to 9."""

    @property
    def key(self) -> EntryKey:
        return EntryKey(EntryKind.CATEGORY, b"%d" % self.number)

    @property
    def value(self) -> str:
        return json.dumps(self[1:])


class Scope(enum.StrEnum):
    """Says what a rule looks at. Where several rules fit a message, the first scope here wins."""

    ADDRESS = enum.auto()
    LIST = enum.auto()
    DOMAIN = enum.auto()


_PATTERNS = {
    Scope.ADDRESS: re.compile(r"[^\s@<>]{1,200}@[^\s@<>]{1,255}"),
    Scope.LIST: re.compile(r"[^\s<>]{1,300}"),
    Scope.DOMAIN: re.compile(r"[^\s@<>./]{1,63}(?:\.[^\s@<>./]{1,63}){0,20}"),
}


def checked_pattern(scope: Scope, text: str) -> str:
    """Return an address, a domain or a list's id in the form that mail is compared in, or raise."""
    text = text.strip().lower()
    if bracketed := re.search(r"<([^<>]+)>", text):
        text = bracketed[1]
    text = text.removeprefix("*").removeprefix("@").removeprefix(".") if scope is Scope.DOMAIN else text
    if not text.isprintable() or not _PATTERNS[scope].fullmatch(text):
        raise NbmailError(
            {
                Scope.ADDRESS: tr("{text} is not an address, such as ada@example.org.", text=text),
                Scope.LIST: tr("{text} is not a list's id, such as news.example.org.", text=text),
                Scope.DOMAIN: tr("{text} is not a domain, such as example.org.", text=text),
            }[scope]
        )
    return text


class Rule(NamedTuple):
    """Says that some mail is always spam, always good, or always in a category."""

    scope: Scope
    pattern: str
    verdict: str | None = None
    category: int = NO_CATEGORY

    @property
    def key(self) -> EntryKey:
        """The rule's key in the store. One sender can have a rule for its verdict and another for its category."""
        return EntryKey(EntryKind.RULE, json.dumps([self.scope, self.pattern, bool(self.verdict)]).encode())

    @property
    def value(self) -> str:
        return self.verdict or str(self.category)

    @property
    def allows_a_list(self) -> bool:
        return self.scope is Scope.LIST and self.verdict == "ham"

    @property
    def subject(self) -> str:
        """The mail that it is about, in the user's words."""
        return {
            Scope.ADDRESS: tr("mail from {address}", address=self.pattern),
            Scope.LIST: tr("mail on the list {name}", name=self.pattern),
            Scope.DOMAIN: tr("mail from the domain {name}", name=self.pattern),
        }[self.scope]


@dataclass(frozen=True, eq=False)
class Definitions:
    """The user's categories, assignments and rules at one moment."""

    revision: int = 0
    categories: Mapping[int, Category] = field(default_factory=dict)
    """The categories by their numbers, in the user's order."""
    rules: tuple[Rule, ...] = ()
    assigned: Mapping[bytes, int] = field(default_factory=dict)
    """The category that the user has put each message in, by its id."""
    list_carriers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The sites besides its own that may send each allowed list's mail, by the list's id."""

    def find(self, name: str) -> Category | None:
        wanted = folded(name)
        return next((one for one in self.categories.values() if folded(one.name) == wanted), None)

    def named(self, name: str) -> Category:
        """Find a category by its name in any case, or raise."""
        if category := self.find(name):
            return category
        raise NbmailError(tr("There is no category called {name}; `nbmail categories` lists them.", name=name))

    def name_of(self, number: int) -> str | None:
        return self.categories[number].name if number in self.categories else None

    def describe_carriers(self, list_id: str) -> str:
        """Say which sites may send an allowed list's mail."""
        sites = ", ".join(sorted({site_of(list_id), *self.list_carriers.get(list_id, ())} - {""}))
        return tr("It holds only for mail that comes through {sites}.", sites=sites or "—")

    def describe(self, rule: Rule) -> str:
        """Put a rule into the user's words."""
        if rule.verdict == "ham":
            return tr("Always good: {mail}", mail=rule.subject)
        if rule.verdict:
            return tr("Always spam: {mail}", mail=rule.subject)
        return tr("Always {category}: {mail}", category=self.name_of(rule.category), mail=rule.subject)


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def load_definitions(library: Library, only_for: Iterable[bytes] | None = None) -> Definitions:
    """Read the categories and rules, with the assignments of all messages or `only_for` these.

    Whatever refers to a category that an undo has removed is left out.
    """
    file = library.labels
    with file.reading() as connection:
        revision = entries.revision(file)
        kinds = EntryKind.CATEGORY, EntryKind.RULE, EntryKind.LIST_CARRIERS
        stored, rules, carriers = (entries.of_kind(file, kind) for kind in kinds)
        if only_for is None:
            assigned: Mapping[bytes, str | None] = entries.of_kind(file, EntryKind.ASSIGNMENT)
        else:
            assigned = {key: entries.value_of(connection, EntryKey(EntryKind.ASSIGNMENT, key)) for key in only_for}
    ordered = sorted((Category(int(key), *json.loads(value)) for key, value in stored.items()), key=_place)
    categories = {category.number: category for category in _with_distinct_names(ordered)}
    numbers: dict[str | None, int] = {str(number): number for number in categories}
    return Definitions(
        revision,
        categories,
        tuple(rule for item in rules.items() if (rule := _rule(*item)).verdict or rule.category in categories),
        {key: numbers[value] for key, value in assigned.items() if value in numbers},
        {key.decode(): json.loads(value) for key, value in carriers.items()},
    )


def _with_distinct_names(categories: list[Category]) -> Iterator[Category]:
    """Add a number to a name that is taken. An undo can bring back a category whose name another now has."""
    taken, seen = {folded(category.name) for category in categories}, set()
    for category in categories:
        name = category.name
        if folded(name) in seen:
            numbered = (f"{category.name} ({number})" for number in range(2, len(categories) + 2))
            name = next(one for one in numbered if folded(one) not in taken)
            taken.add(folded(name))
        seen.add(folded(name))
        yield category._replace(name=name)


def _place(category: Category) -> tuple[int, int]:
    return category.position, category.number


def _rule(key: bytes, value: str) -> Rule:
    scope, pattern, is_verdict = json.loads(key)
    return Rule(Scope(scope), pattern, value) if is_verdict else Rule(Scope(scope), pattern, None, int(value))
