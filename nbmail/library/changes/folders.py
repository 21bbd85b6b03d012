"""Offer the user's own folders and labels as categories."""

from collections import Counter

import numpy as np

from nbmail.engine.arrays import SPAM
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import PLACEMENT
from nbmail.library.changes import categories
from nbmail.library.changes.categories import LONGEST_NAME
from nbmail.library.changes.commit import Change
from nbmail.library.changes.marks import Target
from nbmail.library.definitions import NO_CATEGORY, NONE, folded
from nbmail.mail.text import one_line
from nbmail.sources.folders.roles import own_folder
from nbmail.store.steps import Action, Verb
from nbmail.wording import tr

FolderOffer = dict[str, list[Target]]
"""The messages that each category would get, by its name."""


def offer(snapshot: Snapshot) -> FolderOffer:
    """Find the mail that lies in a folder of the user's own making, and is in no category yet. Spam is left out."""
    catalog = snapshot.catalog
    folders = {number: own_folder(at.folders, at.flags) for number, at in catalog.placements.items()}
    names = _short_names({folder for folder in folders.values() if folder})
    is_free = (snapshot.applied.assigned == NO_CATEGORY) & (snapshot.verdicts != SPAM)
    copies = np.flatnonzero(is_free[catalog.copy_rows])
    chosen: dict[int, str] = {}
    rows, placements = catalog.copy_rows[copies].tolist(), catalog.copies[copies, PLACEMENT].tolist()
    for row, placement in zip(rows, placements, strict=True):
        if folder := folders[placement]:
            chosen.setdefault(row, names[folder])
    found: FolderOffer = {name: [] for name, _ in Counter(chosen.values()).most_common()}
    for row, name in chosen.items():
        found[name].append(Target(int(catalog.numbers[row]), catalog.ids[row], None))
    return found


def accepting(offered: FolderOffer) -> Change:
    wanted: dict[Target, str | None] = {target: name for name, targets in offered.items() for target in targets}
    return categories.assigning_each(wanted, Action(Verb.LEARN_FOLDERS, messages=len(wanted)))


def _short_names(folders: set[str]) -> dict[str, str]:
    """Name each folder by as few of its last levels as tell it from the others."""
    levels = {folder: folder.split("/") for folder in folders}
    endings = Counter("/".join(parts[start:]).casefold() for parts in levels.values() for start in range(len(parts)))

    def shortest(parts: list[str]) -> str:
        names = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
        # A year alone says too little.
        return next((name for name in names if endings[name.casefold()] == 1 and not name.isdigit()), "/".join(parts))

    return {folder: _usable(shortest(parts)) for folder, parts in levels.items()}


def _usable(name: str) -> str:
    """Make a folder's name one that a category can have."""
    name = one_line(name)[-LONGEST_NAME:].strip()
    return name if folded(name) not in ("", NONE) else tr("Folder {name}", name=name).strip()
