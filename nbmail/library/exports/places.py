"""Choose the folder that each copy is exported to. Good mail is taken out of Junk, which providers empty."""

from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import Bools, Ints
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import PLACEMENT, Catalog, Role, role_at
from nbmail.mail.flags import Flag
from nbmail.sources.folders.names import role_of_name
from nbmail.store.index_rows import Placement
from nbmail.wording import tr


class ExportPlace(NamedTuple):
    folder: str
    flags: Flag


def good_copies_in_junk(snapshot: Snapshot) -> Bools:
    catalog = snapshot.catalog
    return catalog.copies_with_role(Role.JUNK) & snapshot.good_in_junk[catalog.copy_rows]


def present_places(catalog: Catalog, copies: Ints) -> list[ExportPlace]:
    """Return the folder and the flags that each of these copies has in its source."""
    places = {number: ExportPlace(at.folders[0], at.flags) for number, at in catalog.placements.items()}
    return [places[number] for number in catalog.copies[copies, PLACEMENT].tolist()]


def export_places(snapshot: Snapshot, copies: Ints) -> list[ExportPlace]:
    """Return the folder and the flags that each of these copies gets in an export."""
    catalog, rescued = snapshot.catalog, np.flatnonzero(good_copies_in_junk(snapshot)[copies])
    places, numbers = present_places(catalog, copies), catalog.copies[copies[rescued], PLACEMENT].tolist()
    safe = {number: _out_of_junk(catalog, catalog.placements[number]) for number in set(numbers)}
    for position, number in zip(rescued.tolist(), numbers, strict=True):
        places[position] = safe[number]
    return places


def in_category_folders(snapshot: Snapshot, copies: Ints, places: list[ExportPlace]) -> list[ExportPlace]:
    """Return the places of these copies with their categories as folders."""
    definitions, rest = snapshot.definitions, tr("No category")
    while definitions.find(rest):
        rest += "_"
    numbers = snapshot.categories[snapshot.catalog.copy_rows[copies]].tolist()
    folders = {number: definitions.name_of(number) or rest for number in set(numbers)}
    return [ExportPlace(folders[number], place.flags) for number, place in zip(numbers, places, strict=True)]


def _out_of_junk(catalog: Catalog, junk: Placement) -> ExportPlace:
    """Choose the nearest inbox beside or above the folder. A copy that was only flagged as junk stays in its folder."""
    folder, flags = junk.folders[0], junk.flags & ~Flag.JUNK
    others = [at for at in catalog.placements.values() if at.source == junk.source and role_at(at) is not Role.JUNK]
    if any(at.folders == junk.folders for at in others):
        return ExportPlace(folder, flags)
    paths = {PurePosixPath(at.folders[0]) for at in others}
    around = PurePosixPath(folder).parents
    inboxes = sorted(path for path in paths if path.parent in around and role_of_name(path.name) is Role.INBOX)
    return ExportPlace(str(max(inboxes, key=lambda inbox: len(inbox.parts), default="Inbox")), flags)
