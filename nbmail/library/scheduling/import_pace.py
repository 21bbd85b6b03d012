"""Decide how long scoring rests during an import, since each pass goes over all the mail and takes from its time."""

import time

_SHORTEST_REST = 0.1
_REST_BEFORE_A_CHANGE = 3
"""Before it shows a change by the user, scoring rests this many times as long as it ran."""
_REST_BEFORE_MORE_MAIL = 30
"""Before it only shows more mail, scoring rests up to this many times as long as it ran."""
_MOST_SHARE_OF_THE_IMPORT = 0.25
"""That longer rest is at most this share of the import's time so far, so that a young list grows before one's eyes."""
_LONGEST_REST_BEFORE_MORE_MAIL = 4.0
"""A list that stands still for more seconds looks stuck. Only the rest before a change can make it longer."""


class ImportPace:
    def __init__(self) -> None:
        self._import_began: float | None = None
        self._pass_began = self._change_due_at = self._mail_due_at = 0.0
        self._has_change = False

    def note_import(self, is_running: bool) -> None:
        if not is_running:
            self._import_began = None
        elif self._import_began is None:
            self._import_began = time.monotonic()

    def note_change(self) -> None:
        """Note that the next pass has more to show than new mail."""
        self._has_change = True

    def begin_pass(self) -> None:
        self._pass_began, self._has_change = time.monotonic(), False

    def end_pass(self, has_rows: bool) -> None:
        now = time.monotonic()
        took, importing = now - self._pass_began, now - (self._import_began or now)
        short = max(_REST_BEFORE_A_CHANGE * took, _SHORTEST_REST)
        limits = _REST_BEFORE_MORE_MAIL * took, _MOST_SHARE_OF_THE_IMPORT * importing, _LONGEST_REST_BEFORE_MORE_MAIL
        long = max(short, min(limits))
        self._change_due_at, self._mail_due_at = (now + short, now + long) if has_rows else (now, now)

    def rest(self) -> float:
        """Return the seconds until the next pass may begin."""
        if self._import_began is None:
            return 0
        return max((self._change_due_at if self._has_change else self._mail_due_at) - time.monotonic(), 0)
