"""Group the mail by its sender, its mailing list or its sender's domain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import SPAM, UNLABELLED, UNSURE, Bools, Floats, Ints
from nbmail.engine.verdicts import BY_THE_USER
from nbmail.errors import NbmailError
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import NO_DATE, Catalog
from nbmail.library.definitions import Scope
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.library import Library
from nbmail.store.message_facts import numbered
from nbmail.wording import tr, tr_count

_MOSTLY_SPAM = 0.5


class Origin(NamedTuple):
    """One address, list or domain."""

    scope: Scope
    name: str


class Sender(NamedTuple):
    """The mail of one origin, in numbers."""

    origin: Origin
    messages: int
    size: int
    last_date: int | None
    read: int | None
    """None if no message at all is read, since some exports do not keep that."""
    spam_share: float | None
    """The mean score, with what the user has decided counting as 0 or 1. None while there are no scores."""
    unsure: int
    labelled: int
    title: str
    """What to call it: a list's own name if it has one, and otherwise the origin's name."""
    can_unsubscribe: bool
    """Whether it has a way of its own, which `ways_to_unsubscribe` will find."""


class SenderSet(NamedTuple):
    """Some origins of one scope, whose mail is taken together."""

    scope: Scope
    names: tuple[str, ...]
    first_title: str = ""

    @classmethod
    def of(cls, chosen: Sequence[Sender]) -> "SenderSet":
        return cls(chosen[0].origin.scope, tuple(sender.origin.name for sender in chosen), chosen[0].title)

    @property
    def heading(self) -> str:
        """The title for a list of their mail."""
        if (count := len(self.names)) == 1:
            name = self.first_title or self.names[0]
            is_list = self.scope is Scope.LIST
            return tr("Mail on {name}", name=name) if is_list else tr("Mail from {sender}", sender=name)
        return {
            Scope.ADDRESS: tr_count("Mail from {count} sender", "Mail from {count} senders", count),
            Scope.LIST: tr_count("Mail on {count} list", "Mail on {count} lists", count),
            Scope.DOMAIN: tr_count("Mail from {count} domain", "Mail from {count} domains", count),
        }[self.scope]


def senders(library: Library, snapshot: Snapshot, scope: Scope = Scope.ADDRESS, containing: str = "") -> list[Sender]:
    """Sum up the mail of each origin whose name or title holds this text."""
    titles = library.index.list_names() if scope is Scope.LIST else {}
    catalog, containing = snapshot.catalog, containing.strip().lower()
    names, codes = _grouped(catalog, scope)
    chances = _chances_of_spam(snapshot)
    has_read_mail = bool(catalog.is_read.any())
    last_dates = np.full(len(names), NO_DATE)
    np.maximum.at(last_dates, codes, catalog.credible_dates)
    weights = (
        None,
        catalog.sizes,
        catalog.is_read,
        ~np.isnan(chances),
        snapshot.verdicts == UNSURE,
        snapshot.labels != UNLABELLED,
        _may_be_asked(snapshot) & (scope is Scope.LIST or ~_is_on_shared_list(catalog)),
    )
    sums = (np.bincount(codes, weight, len(names)).astype(np.int64).tolist() for weight in weights)
    expected = np.bincount(codes, np.nan_to_num(chances), len(names)).tolist()
    return [
        Sender(
            Origin(scope, name),
            count,
            size,
            None if last == NO_DATE else last,
            read if has_read_mail else None,
            spam / scored if scored else None,
            unsure,
            labelled,
            titles.get(name, name),
            ways > 0 and spam / count <= _MOSTLY_SPAM,
        )
        for name, last, spam, count, size, read, scored, unsure, labelled, ways in zip(
            names, last_dates.tolist(), expected, *sums, strict=True
        )
        if name and count and (containing in name or containing in titles.get(name, "").lower())
    ]


def rows_from(catalog: Catalog, chosen: SenderSet) -> Ints:
    (names, codes), wanted = _grouped(catalog, chosen.scope), set(chosen.names)
    return np.flatnonzero(np.array([name in wanted for name in names], np.bool_)[codes])


def mail_of(catalog: Catalog, chosen: SenderSet) -> Ints:
    """Get the numbers of these origins' messages."""
    return catalog.numbers[rows_from(catalog, chosen)]


def ways_to_unsubscribe(library: Library, snapshot: Snapshot, rows: Ints) -> list[str]:
    """Find the List-Unsubscribe targets of the newest of these messages that has any. Raises if there are none.

    Answering spam only shows that the address is read, so spam and forged mail are never asked.
    """
    catalog = snapshot.catalog
    if len(rows) and np.nan_to_num(_chances_of_spam(snapshot)[rows]).mean() > _MOSTLY_SPAM:
        raise NbmailError(tr("This looks like spam, and unsubscribing would only show that you read it."))
    if len(rows := rows[_may_be_asked(snapshot)[rows]]):
        newest = int(catalog.numbers[rows[catalog.dates[rows].argmax()]])
        if targets := MessageFetcher(library).raw(newest).message().ways_to_unsubscribe:
            return targets
    raise NbmailError(tr("This mail names no way to unsubscribe."))


def _may_be_asked(snapshot: Snapshot) -> Bools:
    """Find the rows that name a way to unsubscribe and are not spam."""
    found: Bools = snapshot.catalog.can_unsubscribe & (snapshot.verdicts != SPAM)
    return found


def _is_on_shared_list(catalog: Catalog) -> Bools:
    """Find the mail on lists that several domains write to. Unsubscribing would end the list, and not one writer."""
    domains = _grouped(catalog, Scope.DOMAIN)[1]
    one_of_each_list = np.zeros(len(catalog.list_ids), np.int64)
    one_of_each_list[catalog.lists] = domains
    shared = catalog.lists[domains != one_of_each_list[catalog.lists]]
    return np.isin(catalog.lists, shared[shared != catalog.list_ids.get("", -1)])


def _chances_of_spam(snapshot: Snapshot) -> Floats:
    """Give each row its score, or 0 or 1 where the user has decided."""
    is_decided = np.isin(snapshot.decisions.reasons, BY_THE_USER)
    return np.where(is_decided, snapshot.verdicts == SPAM, snapshot.probabilities)


def _grouped(catalog: Catalog, scope: Scope) -> tuple[list[str], Ints]:
    """List the origins' names, and give each row's place among them."""
    if scope is Scope.LIST:
        return list(catalog.list_ids), catalog.lists
    if scope is Scope.ADDRESS:
        return list(catalog.addresses), catalog.senders
    domains: dict[str, int] = {}
    codes = numbered([address.partition("@")[2] for address in catalog.addresses], domains)
    return list(domains), codes[catalog.senders]
