"""Group the mail by its sender, its mailing list or its sender's domain."""

from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import SPAM, UNLABELLED, UNSURE, Floats, Ints
from nbmail.engine.verdicts import BY_THE_USER
from nbmail.errors import NbmailError
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import NO_DATE, Catalog, numbered
from nbmail.library.definitions import Scope
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.library import Library
from nbmail.mail.envelope import unsubscribe_targets
from nbmail.wording import tr

MOSTLY_SPAM = 0.5
_MOST_TRIED = 5
"""So many of a group's newest messages are opened to find out how to unsubscribe."""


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


def senders(snapshot: Snapshot, scope: Scope = Scope.ADDRESS, containing: str = "") -> list[Sender]:
    """Sum up the mail of each origin whose name holds this text."""
    catalog, containing = snapshot.catalog, containing.strip().lower()
    names, codes = _grouped(catalog, scope)
    chances = _chances_of_spam(snapshot)
    has_read_mail = bool(catalog.is_read.any())
    last_dates = np.full(len(names), NO_DATE)
    np.maximum.at(last_dates, codes, catalog.dates)
    weights = (
        None,
        catalog.sizes,
        catalog.is_read,
        ~np.isnan(chances),
        snapshot.verdicts == UNSURE,
        snapshot.labels != UNLABELLED,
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
        )
        for name, last, spam, count, size, read, scored, unsure, labelled in zip(
            names, last_dates.tolist(), expected, *sums, strict=True
        )
        if name and count and containing in name
    ]


def rows_from(catalog: Catalog, origin: Origin) -> Ints:
    names, codes = _grouped(catalog, origin.scope)
    return np.flatnonzero(codes == names.index(origin.name)) if origin.name in names else np.zeros(0, np.int64)


def mail_of(catalog: Catalog, origin: Origin) -> Ints:
    """Get the numbers of an origin's messages."""
    return catalog.numbers[rows_from(catalog, origin)]


def ways_to_unsubscribe(library: Library, snapshot: Snapshot, rows: Ints) -> list[str]:
    """Find the List-Unsubscribe targets of the newest of these messages that has any. Raises if there are none.

    Answering spam only shows that the address is read, so spam and forged mail are never asked.
    """
    catalog, fetcher = snapshot.catalog, MessageFetcher(library)
    if len(rows) and np.nan_to_num(_chances_of_spam(snapshot)[rows]).mean() > MOSTLY_SPAM:
        raise NbmailError(tr("This looks like spam, and unsubscribing would only show that you read it."))
    rows = rows[snapshot.verdicts[rows] != SPAM]
    for row in rows[np.argsort(-catalog.dates[rows], kind="stable")][:_MOST_TRIED].tolist():
        message = fetcher.raw(int(catalog.numbers[row])).message()
        if not message.envelope.failed_authentication and (targets := unsubscribe_targets(message.headers)):
            return targets
    raise NbmailError(tr("This mail names no way to unsubscribe."))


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
    codes = numbered((address.partition("@")[2] for address in catalog.addresses), domains)
    return list(domains), codes[catalog.senders]
