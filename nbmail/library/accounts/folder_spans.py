"""Find the parts of a folder in which a server and its mirror may have different mail, without listing the rest.

A server adds mail only at a folder's end. So where both count the same between two old UIDs, they have the same mail.
Any server says which UID is at a position, and that gives its count.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbmail.imap.server import HIGHEST_UID, Server
from nbmail.store.mirror import Mirror

_NEWEST = 100
"""So many of the newest known messages are always listed. Most changes are among them."""
_PARTS = 32
_FEW_CHANGES, _LISTED_FOR_FEW, _LISTED_FOR_MANY = 3, 200, 5000
"""A span with few changes is narrowed down further than one with many, for which that would take too many commands."""


class Span(NamedTuple):
    uids: range
    positions: range
    """Where the server has the mail with these UIDs."""
    known: int
    """How many of these UIDs the mirror has."""


class SpanFinder:
    """Compares the server's open folder with the mirror's. With `is_thorough`, equal counts prove nothing."""

    def __init__(self, mirror: Mirror, server: Server, folder: str, is_thorough: bool) -> None:
        self._mirror, self._server, self._folder = mirror, server, folder
        self._trusted_up_to = 0 if is_thorough else mirror.highest_uid(folder)

    def spans_to_list(self, messages: int) -> list[Span]:
        """Find the spans, in order. They are found before any is listed, since a listing may shift the positions."""
        whole = Span(range(1, HIGHEST_UID + 1), range(1, messages + 1), self._mirror.count_known(self._folder))
        last_old = min(whole.known, messages) - _NEWEST
        # The oldest message is looked at alone, because Yahoo brings an older one into view for each that is deleted.
        parts = self._cut(whole, [1, last_old]) if last_old > 1 else []
        return [span for part in parts or [whole] for span in self._narrowed(part)]

    def _narrowed(self, span: Span) -> Iterator[Span]:
        count, is_trusted = len(span.positions), span.uids[-1] <= self._trusted_up_to
        if is_trusted and count == span.known:
            return
        has_few_changes = is_trusted and abs(count - span.known) <= _FEW_CHANGES
        step = max(_LISTED_FOR_FEW if has_few_changes else _LISTED_FOR_MANY, count // _PARTS + 1)
        if parts := self._cut(span, span.positions[step - 1 : -1 : step]):
            for part in parts:
                yield from self._narrowed(part)
        else:
            yield span

    def _cut(self, span: Span, ends: Sequence[int]) -> list[Span]:
        """Cut a span after each of these positions. Return no parts if the server does not say which UIDs are there."""
        last_uids = self._server.uids_at(ends) if ends else []
        if not ends or len(last_uids) != len(ends) or not all(uid in span.uids[:-1] for uid in last_uids):
            return []
        uids, positions = _split(span.uids, last_uids), _split(span.positions, ends)
        longest = max(range(len(uids)), key=lambda part: len(positions[part]))  # it is not counted, as that takes long
        known = [0 if part == longest else self._mirror.count_known(self._folder, one) for part, one in enumerate(uids)]
        known[longest] = span.known - sum(known)
        return list(map(Span, uids, positions, known))


def _split(whole: range, ends: Sequence[int]) -> list[range]:
    return list(itertools.starmap(range, itertools.pairwise([whole.start, *(end + 1 for end in ends), whole.stop])))
