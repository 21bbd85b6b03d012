"""Work out from the indexed mail which sites send a list's mail. Anyone can write a List-Id, so only they count."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from nbmail.library.library import Library
from nbmail.mail.sites import site_of
from nbmail.sources.folders.names import Role
from nbmail.sources.folders.roles import role_of_copy
from nbmail.store import entries
from nbmail.store.entries import Entries, EntryKey, EntryKind


def usual_carriers(list_id: str, mail: Iterable[tuple[str, str | None, bool]]) -> set[str]:
    """Choose the sites to allow for a list, from the (carrier, label, is in Junk) of each of its messages.

    They are those of the mail that is labelled good. Without any, and unless the list's own site sends it, the one
    that sends most of the rest is taken.
    """
    mail = [one for one in mail if one[0] and one[1] != "spam"]
    if labelled := {carrier for carrier, label, _ in mail if label}:
        return labelled
    counts = Counter([carrier for carrier, _, is_junk in mail if not is_junk] or [one[0] for one in mail])
    if not counts or site_of(list_id) in counts:
        return set()
    (first, most), *others = counts.most_common(2)
    return set() if others and others[0][1] == most else {first}


def indexed_carriers(library: Library, list_id: str) -> set[str] | None:
    """Choose the sites to allow for a list from the indexed mail, or return None if it has none of that list."""
    with library.index.reading():
        rows, placements = library.index.list_mail(list_id), library.index.placements()
    junk = {number for number, at in placements.items() if role_of_copy(at.folders, at.flags) is Role.JUNK}
    labels = library.labels.labels_of([key for key, _, _ in rows])
    mail = {key: (carrier, labels.get(key), placement in junk) for key, carrier, placement in rows}
    return usual_carriers(list_id, mail.values()) if mail else None


def entry_for(list_id: str, carriers: Iterable[str]) -> Entries:
    return {EntryKey(EntryKind.LIST_CARRIERS, list_id.encode()): json.dumps(sorted(carriers))}


def complete_allowed_lists(library: Library, changed_files: Sequence[str] | None = None) -> None:
    """Give each allowed list that has no carriers yet, as those of release 0.2.0, the ones of its indexed mail.

    If only `changed_files` have changed, only their lists are looked at.
    """
    file = library.labels
    rules = [json.loads(key) for key, value in entries.of_kind(file, EntryKind.RULE).items() if value == "ham"]
    settled = entries.of_kind(file, EntryKind.LIST_CARRIERS)
    lists = {list_id for scope, list_id, _ in rules if scope == "list" and list_id.encode() not in settled}
    if lists and changed_files is not None:
        lists &= {list_id for *_, list_id in library.index.envelopes_in(changed_files)}
    for list_id in sorted(lists):
        if (carriers := indexed_carriers(library, list_id)) is not None:
            with file.writing():
                entries.write(file, entry_for(list_id, carriers))
