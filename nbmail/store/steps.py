"""The steps of the undo history, as codes and their arguments."""

import enum
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from nbmail.store.entries import EntryKey, assigned_ids


class Verb(enum.StrEnum):
    MARK = "mark"
    TRAIN = "train"
    LEARN = "learn"
    RESTORE = "restore"
    IMPORT = "import"
    ASSIGN = "assign"
    LEARN_FOLDERS = "learn-folders"
    MAKE_CATEGORY = "make-category"
    CHANGE_CATEGORY = "change-category"
    MERGE_CATEGORY = "merge-category"
    DELETE_CATEGORY = "delete-category"
    SET_RULE = "set-rule"
    REMOVE_RULE = "remove-rule"
    CHANGE_SETTING = "change-setting"
    """It is never stored, since settings are no part of the undo history."""


class Action(NamedTuple):
    """What the user did, as a code and its arguments."""

    verb: Verb
    label: str | None = None
    messages: int = 0
    name: str = ""
    """The name of the files, the backup, the category or the sender that the action was about."""


class Step(NamedTuple):
    """What one action, undo or redo changed."""

    action: Action
    changes: dict[bytes, str | None]
    revision: int
    """A model that has reached this revision reflects it."""
    flipped: int = 0
    """How many of the changes replaced the opposite label."""
    entries: Mapping[EntryKey, str | None] = MappingProxyType({})
    """What it changed of the categories, assignments and rules."""

    @property
    def message_ids(self) -> set[bytes]:
        """The messages whose label or category it changed."""
        return {*self.changes, *assigned_ids(self.entries)}


class History:
    """The steps that one front end can undo.

    They are those that it made, and any from the same `origin` whose number is at most `inherits_up_to`.
    """

    def __init__(self, origin: str, inherits_up_to: float = float("inf")) -> None:
        self.origin, self._inherits_up_to = origin, inherits_up_to
        self._own: set[int | None] = set()

    def add(self, number: int | None) -> None:
        self._own.add(number)

    def __contains__(self, number: int) -> bool:
        return number <= self._inherits_up_to or number in self._own
