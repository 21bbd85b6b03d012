"""Detect changes to local sources, by the modification times of their folders and mailbox files."""

import time
from pathlib import Path

from nbmail.library.catalog import Catalog
from nbmail.library.ingest.report import Report
from nbmail.library.library import Library
from nbmail.sources.files.watch import Watch

CHECK_SECONDS = 3.0
_REST_PER_WORK, _LONGEST_REST = 20, 120.0
"""A mail client's profile changes all the time, so checking and reading get only a twentieth of the time."""


class SourceMonitor:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._watches: dict[Path, Watch] = {}
        self._due_at = float("inf")

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def note(self, report: Report, seconds: float) -> None:
        """Remember the state in which an import found its sources. `seconds` is how long it took."""
        self._watches = self._watches | report.watches
        self._rest(seconds)

    def pause(self) -> None:
        """Stop checking until the next import, because the last one was stopped or failed."""
        self._due_at = float("inf")

    def changed(self, catalog: Catalog) -> list[Path]:
        """List the sources that need reading again. Mirrors are left out, since their accounts' syncs read them."""
        began, watches = time.monotonic(), self._watches
        local = [
            source
            for source, state in catalog.sources.items()
            if state.complete and not self._library.is_mirror(source)
        ]
        changed = [source for source in local if source not in watches or watches[source].has_changed()]
        if self.is_due:
            self._rest(time.monotonic() - began)
        return changed

    def _rest(self, seconds_of_work: float) -> None:
        self._due_at = time.monotonic() + min(max(CHECK_SECONDS, _REST_PER_WORK * seconds_of_work), _LONGEST_REST)
