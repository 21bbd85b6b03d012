"""Find which rule decides a message. Rules teach the model nothing."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import NAMES, UNLABELLED, Bools, Ints
from nbmail.engine.verdicts import Overrides, Reason
from nbmail.errors import NbmailError
from nbmail.library.library import Library
from nbmail.library.sorting.definitions import Rule, Scope, Sorting
from nbmail.mail.message import Message
from nbmail.store import acquaintances
from nbmail.store.acquaintances import Acquaintance
from nbmail.wording import tr

NO_RULE = -1

_PATTERNS = {
    Scope.ADDRESS: re.compile(r"[^\s@<>]{1,200}@[^\s@<>]{1,255}"),
    Scope.LIST: re.compile(r"[^\s<>]{1,300}"),
    Scope.DOMAIN: re.compile(r"[^\s@<>./]{1,63}(?:\.[^\s@<>./]{1,63}){0,20}"),
}


class Origins(NamedTuple):
    """Where some messages come from. Each address and list is held once, and the messages have their places."""

    addresses: Sequence[str]
    senders: Ints
    list_ids: Sequence[str]
    lists: Ints
    may_be_forged: Bools
    """Authentication failed, or the sender is among its own recipients, as in spam that poses as the user.

    A list's announcements often go from its address to its address, so on a list that alone does not count.
    """
    acquaintances: Ints
    """The bits of `Acquaintance` for each address."""


class Ruling(NamedTuple):
    """What the rules say about some messages. A rule is named by its place in `Sorting.rules`."""

    verdict_rules: Ints
    verdicts: Ints
    """UNLABELLED where no rule gives one."""
    category_rules: Ints
    categories: Ints
    is_correspondent: Bools
    is_regular: Bools
    """Its sender has long written to this mailbox."""

    @property
    def overrides(self) -> Overrides:
        return Overrides(self.verdicts, self.is_correspondent)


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


def apply_rules(sorting: Sorting, origins: Origins) -> Ruling:
    """Find each message's rules. Nothing that favours a sender applies where From may be forged."""
    rules, known = sorting.rules, origins.acquaintances[origins.senders]
    is_trusted = ~origins.may_be_forged & (known & Acquaintance.OWN == 0)
    verdict_rules = np.where(
        is_trusted,
        _deciding(origins, [(at, rule) for at, rule in enumerate(rules) if rule.verdict]),
        _deciding(origins, [(at, rule) for at, rule in enumerate(rules) if rule.verdict == "spam"]),
    )
    category_rules = _deciding(origins, [(at, rule) for at, rule in enumerate(rules) if not rule.verdict])
    verdicts = np.array([*(NAMES.index(rule.verdict or "ham") for rule in rules), UNLABELLED], np.int8)
    categories = np.array([*(rule.category for rule in rules), 0], np.int64)
    return Ruling(
        verdict_rules,
        verdicts[verdict_rules],
        category_rules,
        categories[category_rules],
        is_correspondent=is_trusted & (known & Acquaintance.WRITTEN_TO > 0),
        is_regular=is_trusted & (known & Acquaintance.REGULAR > 0),
    )


def _deciding(origins: Origins, rules: Iterable[tuple[int, Rule]]) -> Ints:
    """Give each message the place of the narrowest of these rules that fits it."""
    places: dict[Scope, dict[str, int]] = {scope: {} for scope in Scope}
    for at, rule in rules:
        places[rule.scope][rule.pattern] = at
    found = np.full(len(origins.senders), NO_RULE, np.int32)
    for scope, names, codes in (
        (Scope.ADDRESS, origins.addresses, origins.senders),
        (Scope.LIST, origins.list_ids, origins.lists),
        (Scope.DOMAIN, origins.addresses, origins.senders),
    ):
        if by_pattern := places[scope]:
            fitting = [
                _of_domain(by_pattern, name) if scope is Scope.DOMAIN else by_pattern.get(name, NO_RULE)
                for name in names
            ]
            found = np.where(found == NO_RULE, np.array(fitting, np.int32)[codes], found)
    return found


def _of_domain(by_domain: dict[str, int], address: str) -> int:
    """Find the rule for an address's domain, or for the nearest domain above it."""
    domain = address.rpartition("@")[2] if "@" in address else ""
    while domain and domain not in by_domain:
        domain = domain.partition(".")[2]
    return by_domain.get(domain, NO_RULE)


def ruling_on(library: Library, sorting: Sorting, messages: Sequence[Message]) -> Ruling:
    """Apply the rules to messages that need not be listed."""
    addresses, places = [one.sender for one in messages], np.arange(len(messages))
    list_ids = [one.envelope.list_id for one in messages]
    forged = [one.envelope.may_be_forged(one.sender) for one in messages]
    known = acquaintances.look_up(library.labels, addresses)
    return apply_rules(sorting, Origins(addresses, places, list_ids, places, np.array(forged, np.bool_), known))


def overruling_sentence(sorting: Sorting, ruling: Ruling, row: int, reason: str) -> str:
    """Say what has overruled the score, given the code of a verdict's reason."""
    if reason == Reason.RULE.code:
        return tr("Your rule decides it. {rule}.", rule=sorting.describe(sorting.rules[ruling.verdict_rules[row]]))
    return (
        tr("You have written to this sender, so it is not called spam.") if reason == Reason.CORRESPONDENT.code else ""
    )
