"""Work out what the user's rules, assignments and sent mail say about each message."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import NAMES, UNLABELLED, Bools, Ints
from nbmail.library.definitions import NO_CATEGORY, Definitions, Rule, Scope
from nbmail.store.acquaintances import Acquaintance

NO_RULE = -1


class Origins(NamedTuple):
    """Where some messages come from. `senders` are positions in `addresses`, and `lists` in `list_ids`."""

    ids: Sequence[bytes]
    addresses: Sequence[str]
    senders: Ints
    list_ids: Sequence[str]
    lists: Ints
    may_be_forged: Bools
    acquaintances: Ints
    """The bits of `Acquaintance` for each address."""


class AppliedDefinitions(NamedTuple):
    """What the definitions say about each message. A rule is given by its position in `Definitions.rules`."""

    definitions: Definitions
    origins: Origins
    assigned: Ints
    """The category that the user has put the message in."""
    verdict_rules: Ints
    verdicts: Ints
    """The verdict of that rule, or UNLABELLED."""
    category_rules: Ints
    categories: Ints
    """The category of that rule, or NO_CATEGORY."""
    is_correspondent: Bools
    """The user has written to the sender."""
    is_regular: Bools
    """The sender has long written to this mailbox."""

    def decided_by(self, rule: Rule) -> Bools:
        """Find the messages for which this is the narrowest rule that fits."""
        places = self.verdict_rules if rule.verdict else self.category_rules
        return np.isin(places, [at for at, other in enumerate(self.definitions.rules) if other == rule])


def apply_definitions(definitions: Definitions, origins: Origins) -> AppliedDefinitions:
    """Find each message's rules and assignment. Nothing that favours a sender applies where From may be forged."""
    rules, known = definitions.rules, origins.acquaintances[origins.senders]
    is_trusted = ~origins.may_be_forged & (known & Acquaintance.OWN == 0)
    verdict_rules = np.where(
        is_trusted,
        _deciding(origins, [(at, rule) for at, rule in enumerate(rules) if rule.verdict]),
        _deciding(origins, [(at, rule) for at, rule in enumerate(rules) if rule.verdict == "spam"]),
    )
    category_rules = _deciding(origins, [(at, rule) for at, rule in enumerate(rules) if not rule.verdict])
    assigned = np.full(len(origins.ids), NO_CATEGORY, np.int64)
    if definitions.assigned:
        assigned[:] = [definitions.assigned.get(key, NO_CATEGORY) for key in origins.ids]
    return AppliedDefinitions(
        definitions,
        origins,
        assigned,
        verdict_rules,
        np.array([*(NAMES.index(rule.verdict or "ham") for rule in rules), UNLABELLED], np.int8)[verdict_rules],
        category_rules,
        np.array([*(rule.category for rule in rules), NO_CATEGORY], np.int64)[category_rules],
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
