"""Record in a mirror what has changed in one of the server's folders."""

import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence

from nbmail.imap.fetching import UIDS_AT_ONCE, Withheld
from nbmail.imap.folders import INBOX, SPAM_FOLDER
from nbmail.imap.listed_messages import ListedMessage
from nbmail.imap.server import HIGHEST_UID, Server
from nbmail.library.accounts import downloading, keywords
from nbmail.library.accounts.folder_spans import Span, SpanFinder
from nbmail.library.accounts.mirrored_messages import is_same_message
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredFolder, WithheldCopy

_log = logging.getLogger(__name__)
NEWEST_FLAGS = 100
"""Without CONDSTORE, each sync reads the flags of only this many of a folder's newest messages."""


class FolderUpdate:
    """One update of one folder. With `is_just_made`, the user may have moved all mail of a new folder there."""

    def __init__(self, mirror: Mirror, server: Server, described: MirroredFolder, is_just_made: bool) -> None:
        """Open the folder on the server. If it was made again there, the mirror forgets it."""
        self._mirror, self._server, self._name = mirror, server, described.name
        state, last = server.open(described.name), mirror.folder(described.name)
        if last and last.validity != state.validity:
            mirror.drop_folder(described.name)
            last, is_just_made = None, False
        self._last, self._may_be_moved_here = last, last is not None or is_just_made
        self._first_new_uid = last.unused_uid if last else 0
        unused_uid = max(state.next_uid, 0 if server.gives_next_uid else self._first_new_uid)
        self._folder = described._replace(**state._asdict(), unused_uid=unused_uid)
        self._withheld = {one.uid: one for one in mirror.withheld() if one.folder == self._name}
        self._is_restored = self._has_gone_back()
        self._late: set[int] = set()
        """The new UIDs that lie below known ones. The server has brought that mail back, and nobody has moved it."""
        self._new = self._gone = self._reflagged = 0

    def run(self, is_thorough: bool) -> None:
        """Record all of the changes, or none. With `is_thorough`, every UID is listed."""
        mirror = self._mirror
        is_thorough = is_thorough or bool(mirror.count_unlisted(self._name))
        seems_unchanged = self._folder == self._last and self._folder.modseq and not (self._withheld or is_thorough)
        if seems_unchanged and not self._server.is_fresh:
            return
        stale = self._stale_uids()
        if seems_unchanged and not stale:
            return
        with mirror.writing():
            mirror.put_folder(self._folder)
            self._remove(stale)
            self._update_flags()
            self._update_list(is_thorough or self._is_restored)
            self._retry_withheld()
            if self._late:
                self._recover_from_restore(has_listed_all=is_thorough or self._is_restored)
            mirror.put_folder(self._folder if self._server.has_change_counter else self._folder._replace(modseq=0))
        if any(counts := (self._new, self._gone, self._reflagged)):
            text = "%s: %s has %d new, %d gone and %d with other flags"
            _log.debug(text, self._server.account.name, self._folder.shown, *counts)

    def _has_gone_back(self) -> bool:
        """Tell whether one of the folder's counters has fallen, which only a restore from a backup explains."""
        now, last = self._folder, self._last
        return last is not None and (now.unused_uid < last.unused_uid or 0 < now.modseq < last.modseq)

    def _stale_uids(self) -> set[int]:
        """Find the newest UIDs that no longer name the mail that the mirror has under them.

        A restored server gives out again the UIDs from its backup on. So once one message is the same, all below are.
        """
        stale, below, count = set[int](), HIGHEST_UID + 1, 1
        while copies := self._mirror.newest_downloaded(self._name, below, count):
            described, withheld = self._describe([copy.uid for copy in copies], with_header=True)
            there = {listed.uid: listed for listed in described}
            for copy in copies:
                if listed := there.get(copy.uid):
                    if is_same_message(self._mirror, copy, listed):
                        return stale
                    _log.warning("%s: %s uid %d is another message now", self._server.account.name, *copy[:2])
                    self._is_restored = True
                if listed or not withheld:
                    stale.add(copy.uid)
            if len(withheld) > 1:
                break
            below, count = copies[-1].uid, min(4 * count, 500)
        return stale

    def _update_flags(self) -> None:
        """Read the flags that may have changed on the mail that the mirror has already."""
        mirror, server, name, modseq = self._mirror, self._server, self._name, self._folder.modseq
        since, highest = self._last.modseq if self._last else 0, mirror.highest_uid(name)
        if not highest:
            return
        if 0 < since <= modseq and (changed := server.changed_flags(since, highest)) is not None:
            self._reflagged += _record_flags(mirror, name, changed, mirror.flags_of(name, list(changed)))
        else:
            self._reflagged += read_flags(mirror, server, name, only_newest=not modseq)

    def _update_list(self, is_thorough: bool) -> None:
        """Add the new mail and remove what has gone."""
        finder = SpanFinder(self._mirror, self._server, self._name, is_thorough)
        for span in finder.spans_to_list(self._folder.messages):
            self._update_span(span)

    def _update_span(self, span: Span) -> None:
        held, listed = self._mirror.uids_in(self._name, span.uids), self._server.uids(span.uids, span.positions)
        if len(listed) < len(span.positions):  # what a short list lacks may still be there
            listed |= self._server.flags(sorted(held - listed)).keys()
        known = held | {uid for uid in self._withheld if uid in span.uids}
        self._remove(known - listed)
        self._add(sorted(listed - known))

    def _retry_withheld(self) -> None:
        """Ask again for the messages that the server did not even describe. They come last, to hold up no others."""
        held = self._mirror.flags_of(self._name, list(self._withheld))
        self._add(
            [uid for uid, one in self._withheld.items() if uid not in held and downloading.is_due(one, self._server)]
        )

    def _recover_from_restore(self, has_listed_all: bool) -> None:
        """Compare all UIDs and flags, since mail has come back."""
        if not has_listed_all:
            self._update_list(is_thorough=True)
        self._reflagged += read_flags(self._mirror, self._server, self._name, only_newest=not self._folder.modseq)
        self._folder = self._folder._replace(unused_uid=self._folder.next_uid)
        if self._name == INBOX:
            self._mirror.set_meta(late_uids=json.dumps(sorted({*late_uids(self._mirror), *self._late})))
        elif self._folder.shown == SPAM_FOLDER:
            self._mirror.set_meta(spam_has_come_back=True)

    def _remove(self, uids: set[int]) -> None:
        self._mirror.remove_copies(self._name, uids)
        self._withheld = {uid: one for uid, one in self._withheld.items() if uid not in uids}
        self._gone += len(uids)

    def _add(self, uids: Sequence[int]) -> None:
        new, undescribed = self._describe(uids)
        self._late |= {listed.uid for listed in new if listed.uid < self._first_new_uid}
        rows = [(*listed[:5], self._may_be_moved_here and listed.uid not in self._late) for listed in new]
        self._mirror.add_copies(self._name, rows)
        self._mirror.add_withheld(undescribed)
        self._new += len(new)

    def _describe(
        self, uids: Sequence[int], with_header: bool = False
    ) -> tuple[list[ListedMessage], list[WithheldCopy]]:
        """Describe messages until the server fails on too many in a row. The rest then count as not listed."""
        listed, withheld = [], []
        with self._server.connection.optional(f"the rest of {self._name}"):
            for uid, answer in self._server.describe(uids, with_header):
                if isinstance(answer, Withheld):
                    withheld.append(WithheldCopy(self._name, uid, 0, answer.reason, time.time()))
                else:
                    listed.append(answer)
        return listed, withheld


def late_uids(mirror: Mirror) -> list[int]:
    """List the inbox's UIDs that the server has listed only after higher ones, as it does after a restore."""
    return list(json.loads(mirror.meta("late_uids", "[]")))


def read_flags(mirror: Mirror, server: Server, folder: str, only_newest: bool = False) -> int:
    """Read the flags of the open folder's mirrored mail, record those that differ, and count them."""
    pages = [mirror.newest_flags(folder, HIGHEST_UID + 1, NEWEST_FLAGS)] if only_newest else _all_flags(mirror, folder)
    return sum(_record_flags(mirror, folder, server.flags(sorted(held)), held) for held in pages)


def _all_flags(mirror: Mirror, folder: str) -> Iterator[dict[int, str]]:
    below = HIGHEST_UID + 1
    while held := mirror.newest_flags(folder, below, UIDS_AT_ONCE):
        yield held
        below = min(held)


def _record_flags(mirror: Mirror, folder: str, found: Mapping[int, str], held: Mapping[int, str]) -> int:
    now = {uid: keywords.with_history(flags, held[uid]) for uid, flags in found.items() if uid in held}
    differing = {uid: flags for uid, flags in now.items() if flags != held[uid]}
    mirror.set_flags(folder, differing)
    return len(differing)
