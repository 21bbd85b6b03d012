"""Work out what the user's rules, assignments and sent mail say about each message."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import NAMES, UNLABELLED, Bools, Ints
from nbmail.library.definitions import NO_CATEGORY, Definitions, Rule, Scope
from nbmail.library.id_column import IdColumn
from nbmail.mail.authentication import Proof
from nbmail.mail.sites import site_of
from nbmail.store.acquaintances import Acquaintance

NO_RULE = -1


class Origins(NamedTuple):
    """Where some messages come from. `senders`, `lists` and `carriers` are positions in the sequence before each."""

    ids: Sequence[bytes] | IdColumn
    addresses: Sequence[str]
    senders: Ints
    list_ids: Sequence[str]
    lists: Ints
    carrier_sites: Sequence[str]
    carriers: Ints
    proofs: Ints
    acquaintances: Ints
    """The bits of `Acquaintance` for each address."""
    is_outgoing: Bools
    """It lies among the sent mail or the drafts."""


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
    """Find each message's rules and assignment.

    Nothing that favours a sender applies where From may be forged, and no rule calls the user's own mail spam.
    """
    rules, known = definitions.rules, origins.acquaintances[origins.senders]
    is_own_address = known & Acquaintance.OWN > 0
    is_trusted = (origins.proofs >= Proof.NONE) & ~is_own_address
    signs = is_own_address, origins.is_outgoing, origins.proofs == Proof.NOT_DELIVERED
    is_by_the_user = (np.sum(signs, axis=0) >= 2) | (is_own_address & (origins.proofs == Proof.PROVEN))
    verdict_rules = _verdict_rules(definitions, origins, is_trusted, is_by_the_user)
    for_categories = [(at, rule) for at, rule in enumerate(rules) if not rule.verdict]
    category_rules = _narrowest(_fitting(origins, scope, for_categories) for scope in Scope)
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


def _verdict_rules(definitions: Definitions, origins: Origins, is_trusted: Bools, is_by_the_user: Bools) -> Ints:
    """Give each message the place of the narrowest rule for a verdict that holds for it."""
    good, spam = ([one for one in enumerate(definitions.rules) if one[1].verdict == name] for name in ("ham", "spam"))
    by_scope = []
    for scope in Scope:
        may_favour = _is_carried_as_allowed(definitions, origins) if scope is Scope.LIST else is_trusted
        found = np.where(may_favour, _fitting(origins, scope, good + spam), _fitting(origins, scope, spam))
        found[is_by_the_user & np.isin(found, [at for at, _ in spam])] = NO_RULE
        by_scope.append(found)
    return _narrowest(by_scope)


def _is_carried_as_allowed(definitions: Definitions, origins: Origins) -> Bools:
    """Find the mail of allowed lists that the list's own site has sent, or a site that was allowed with it."""
    found = np.zeros(len(origins.ids), np.bool_)
    allowed = {rule.pattern for rule in definitions.rules if rule.allows_a_list}
    for code, list_id in enumerate(origins.list_ids if allowed else ()):
        if list_id in allowed:
            sites = {site_of(list_id), *definitions.list_carriers.get(list_id, ())} - {""}
            is_allowed = np.array([site in sites for site in origins.carrier_sites], np.bool_)
            found |= (origins.lists == code) & is_allowed[origins.carriers]
    return found


def _narrowest(by_scope: Iterable[Ints]) -> Ints:
    return functools.reduce(lambda narrow, wide: np.where(narrow == NO_RULE, wide, narrow), by_scope)


def _fitting(origins: Origins, scope: Scope, rules: Iterable[tuple[int, Rule]]) -> Ints:
    """Give each message the place of the one among these rules that has this scope and fits it."""
    places = {rule.pattern: at for at, rule in rules if rule.scope is scope}
    if not places:
        return np.full(len(origins.ids), NO_RULE, np.int32)
    names, codes = (origins.list_ids, origins.lists) if scope is Scope.LIST else (origins.addresses, origins.senders)
    fitting = [_of_domain(places, name) if scope is Scope.DOMAIN else places.get(name, NO_RULE) for name in names]
    return np.array(fitting, np.int32)[codes]


def _of_domain(by_domain: dict[str, int], address: str) -> int:
    """Find the rule for an address's domain, or for the nearest domain above it."""
    domain = address.rpartition("@")[2] if "@" in address else ""
    while domain and domain not in by_domain:
        domain = domain.partition(".")[2]
    return by_domain.get(domain, NO_RULE)
