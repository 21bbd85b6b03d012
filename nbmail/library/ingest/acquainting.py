"""Work out from the indexed mail whom the user writes to, and who writes to them regularly."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from nbmail.library.ingest import ledger
from nbmail.library.library import Library
from nbmail.sources.folders.names import Role
from nbmail.sources.folders.roles import role_of_copy
from nbmail.store import acquaintances, arrivals
from nbmail.store.acquaintances import Acquaintance

REGULAR_WEEKS, REGULAR_DAYS = 6, 90
"""A regular sender has written in this many different weeks, over at least this many days. Spammers move on sooner."""
_MOST_SECONDS_BEHIND, _MOST_SHARE_BEHIND = 86400, 0.01
"""While a sync brings a little mail, all mail is looked at again only after this long, or this much growth."""


def note_acquaintances(library: Library, changed_files: Sequence[str] | None = None) -> None:
    """Bring the stored acquaintances up to date, if the indexed mail has changed.

    If only `changed_files` have, whom the user has written to is noted at once. The rest changes slowly, and may wait.
    """
    index = library.index
    # While some mail is unread, an address that is missing from the index may still be in that mail.
    states = ledger.source_states(library, library.sources()).values()
    is_everything = all(state.complete and not state.omissions for state in states)
    basis, earlier = f"{library.labels.stamp().epoch} {is_everything}", index.meta("acquainted_with", "")
    roles = {number: role_of_copy(at.folders, at.flags) for number, at in index.placements().items()}
    sent, junk = ([number for number in roles if roles[number] is role] for role in (Role.SENT, Role.JUNK))
    copies = sum(state.tally.copies for state in states)
    if changed_files is not None and earlier.startswith(basis) and _may_wait(library, copies):
        letters = [(sender, to) for at, sender, to, _ in index.envelopes_in(changed_files) if roles[at] is Role.SENT]
        if letters and acquaintances.add(library.labels, _in_sent_mail(letters)):
            index.set_meta(acquainted_with=basis)  # this also raises the index's revision, so lists are judged again
        return
    if (state := f"{basis} {index.copies_checksum()}") != earlier:
        found = _in_sent_mail(index.addressing_at(sent))
        for sender in index.regular_senders(REGULAR_WEEKS, REGULAR_DAYS, not_at=junk):
            found[sender] |= Acquaintance.REGULAR
        acquaintances.save(library.labels, found, is_everything)
        index.set_meta(acquainted_with=state, acquainted_at=time.time(), acquainted_up_to=arrivals.last_number(index))


def _may_wait(library: Library, copies: int) -> bool:
    index = library.index
    age, new = (
        time.time() - index.meta("acquainted_at", 0),
        arrivals.last_number(index) - index.meta("acquainted_up_to", 0),
    )
    return bool(0 <= age < _MOST_SECONDS_BEHIND and new + 1 < _MOST_SHARE_BEHIND * copies)


def _in_sent_mail(addressing: Iterable[tuple[str, str]]) -> defaultdict[str, int]:
    found = defaultdict[str, int](int)
    for sender, recipients in addressing:
        found[sender] |= Acquaintance.OWN
        for address in recipients.split():
            found[address] |= Acquaintance.WRITTEN_TO
    return found
