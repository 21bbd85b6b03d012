"""Work out from the indexed mail whom the user writes to, and who writes to them regularly."""

from collections import defaultdict

from nbmail.library.ingest import ledger
from nbmail.library.library import Library
from nbmail.sources.folders.names import Role
from nbmail.sources.folders.roles import role_of_copy
from nbmail.store import acquaintances
from nbmail.store.acquaintances import Acquaintance

REGULAR_WEEKS, REGULAR_DAYS = 6, 90
"""A regular sender has written in this many different weeks, over at least this many days. Spammers move on sooner."""


def note_acquaintances(library: Library) -> None:
    """Bring the stored acquaintances up to date, if the indexed mail has changed."""
    index = library.index
    # While some mail is unread, an address that is missing from the index may still be in that mail.
    states = ledger.source_states(library, library.sources()).values()
    is_everything = all(state.complete and not state.omissions for state in states)
    state = f"{library.labels.stamp().epoch} {is_everything} {index.copies_checksum()}"
    if index.meta("acquainted_with") == state:
        return
    roles = {number: role_of_copy(at.folders, at.flags) for number, at in index.placements().items()}
    sent, junk = ([number for number in roles if roles[number] is role] for role in (Role.SENT, Role.JUNK))
    found: dict[str, int] = defaultdict(int)
    for sender, recipients in index.addressing_at(sent):
        found[sender] |= Acquaintance.OWN
        for address in recipients.split():
            found[address] |= Acquaintance.WRITTEN_TO
    for sender in index.regular_senders(REGULAR_WEEKS, REGULAR_DAYS, not_at=junk):
        found[sender] |= Acquaintance.REGULAR
    acquaintances.save(library.labels, found, is_everything)
    index.set_meta(acquainted_with=state)  # this also raises the index's revision, so lists are judged again
