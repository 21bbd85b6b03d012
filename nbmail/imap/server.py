"""Send commands to an IMAP server.

Only `create`, `subscribe`, `set_keyword`, `move` and `remove_copied` change anything there.
"""

import functools
import logging
import select
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from imapclient import DELETED, IMAPClient

from nbmail.imap import fetch_answers
from nbmail.imap.account import Account
from nbmail.imap.connection import Connection
from nbmail.imap.failures import CutOff, OutOfService, Refused, Throttled
from nbmail.imap.fetch_answers import Items
from nbmail.imap.fetching import UIDS_AT_ONCE, Withheld, fetch_around_failures
from nbmail.imap.folders import Folder, FolderNaming, as_text, folders_from, naming_for
from nbmail.imap.listed_messages import ListedMessage, flags_of, listed_from
from nbmail.imap.new_uids import NewUids, new_uids_from
from nbmail.wording import tr

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

FILED_KEYWORD = "nbmail_filed"
"""The keyword on mail that nbmail has moved. It tells nbmail on another computer that the user did not move it."""
RETURNED_KEYWORD = "nbmail_returned"
"""Marks mail that nbmail has returned from a folder although the user has not called it good."""
REFILED_KEYWORD = "nbmail_refiled"
"""Marks mail that nbmail has filed once more although the user has not called it spam."""
HIGHEST_UID = 1 << 62
"""No UID is higher, even on a server that passes the standard's 32 bits."""

_log = logging.getLogger(__name__)
_LONGEST_PAUSE, _MOST_PAUSES = 60, 3
"""A throttled command is repeated after a short wait. A longer one ends the sync, so that it holds up nothing else."""
_MOST_CUTS = 20


class FolderState(NamedTuple):
    validity: int
    next_uid: int
    messages: int
    modseq: int
    """The folder's change counter, or 0 if the server has none."""


def _translates_errors(
    method: Callable[Concatenate["Server", Arguments], Result],
) -> Callable[Concatenate["Server", Arguments], Result]:
    @functools.wraps(method)
    def call(server: "Server", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with server.connection.translating_errors():
            return method(server, *args, **kwargs)

    return call


class Server:
    """A logged-in connection. Calls about messages apply to the folder that was opened last."""

    def __init__(self, account: Account, connection: Connection) -> None:
        self.account, self.connection = account, connection
        self.is_fresh = True
        """True until the account has been mirrored through this connection."""
        self.is_watched = False
        """True if the connection stays open to wait for mail, so that nobody has asked for its first sync."""
        self.gives_next_uid = True
        self._cuts_in_a_row = 0
        self._open_folder: tuple[str, int | None, bool] = "", None, False
        with connection.translating_errors():
            self._capabilities = {name.decode().upper() for name in self._client.capabilities()}
            has_namespaces = "NAMESPACE" in self._capabilities
            personal, others, shared = self._client.namespace() if has_namespaces else (None, None, None)
        _log.debug("%s: the server offers %s", account.name, " ".join(sorted(self._capabilities)))
        self._shared_prefixes = tuple(as_text(start) for start, _ in (*(others or ()), *(shared or ())) if start)
        prefix, delimiter = personal[0] if personal else ("", "/.")
        self._namespace = self.naming = FolderNaming(as_text(prefix), as_text(delimiter or ""))

    @property
    def _client(self) -> IMAPClient:
        return self.connection.client

    @property
    def has_labels(self) -> bool:
        return "X-GM-EXT-1" in self._capabilities

    @property
    def has_change_counter(self) -> bool:
        return bool(self._capabilities & {"CONDSTORE", "QRESYNC"})

    def is_shared(self, folder: str) -> bool:
        """Tell whether a folder is another user's, or public."""
        return folder.startswith(self._shared_prefixes)

    def check_can_move(self) -> None:
        """Raise if moving needs a plain EXPUNGE, which would also remove mail that other clients have flagged."""
        if not self._capabilities & {"MOVE", "UIDPLUS"}:
            text = tr("{host} has neither MOVE nor UIDPLUS, so nbmail cannot move mail safely.", host=self.account.host)
            raise Refused(text)

    def folders(self) -> list[Folder]:
        """List the folders. This also settles `naming`, which says where new ones can be made."""
        listing, greeting = self._patiently(self._client.list_folders), self.connection.greeting
        self.naming = naming_for(listing, self._namespace, greeting)
        return folders_from(listing, self._namespace.prefix, greeting)

    def count(self, folder: str) -> int:
        return int(self._patiently(lambda: self._client.folder_status(folder, ["MESSAGES"]))[b"MESSAGES"])

    def open(self, folder: str, validity: int | None = None, to_change: bool = False) -> FolderState:
        """Open a folder. Raises if `validity` is given and the folder's UIDVALIDITY is no longer that."""
        said = self._patiently(lambda: self._client.select_folder(folder, readonly=not to_change))
        if validity not in (None, said.get(b"UIDVALIDITY")):
            raise Refused(tr("The folder {name} was made again meanwhile; sync once more.", name=folder))
        count, next_uid = said.get(b"EXISTS"), said.get(b"UIDNEXT")
        self.gives_next_uid = bool(next_uid)
        if not next_uid and count is not None:  # Courier and 163 give none
            next_uid = max((uid + 1 for uid in self._uids_at(f"{count}:{count}")), default=None) if count else 1
        if b"UIDVALIDITY" not in said or count is None or not next_uid:
            raise Refused(tr("{host} does not number the mail in {name}.", host=self.account.host, name=folder))
        self._open_folder = folder, said[b"UIDVALIDITY"], to_change
        # Yahoo gives a change counter, and refuses the commands that use it.
        modseq = said.get(b"HIGHESTMODSEQ", 0) if self.has_change_counter else 0
        return FolderState(said[b"UIDVALIDITY"], next_uid, count, modseq)

    def uids(self, among: range, positions: range) -> set[int]:
        """List the UIDs in a range. If a search gives fewer than it has `positions`, those are asked for too."""
        found: set[int] = set()
        last = "*" if among[-1] == HIGHEST_UID else among[-1]
        criteria = ["ALL"] if (among.start, last) == (1, "*") else ["UID", f"{among.start}:{last}"]
        with self.connection.optional("SEARCH"):
            for line in filter(None, self._command("SEARCH", *criteria)) if positions else ():
                numbers = map(int, line.partition(b"(")[0].split())  # Cyrus may append (MODSEQ n)
                found.update(uid for uid in numbers if uid in among)
        if len(found) < len(positions):
            with self.connection.optional("listing by position"):
                for first in positions[::UIDS_AT_ONCE]:
                    there = self._uids_at(f"{first}:{min(first + UIDS_AT_ONCE - 1, positions[-1])}")
                    found.update(uid for uid in there if uid in among)
        return found

    def uids_at(self, positions: Sequence[int]) -> list[int]:
        """Get the UIDs at a few positions in the folder, in order, or none if the server refuses."""
        with self.connection.optional("looking by position"):
            return sorted(self._uids_at(",".join(map(str, positions))))
        return []

    def flags(self, uids: Sequence[int]) -> dict[int, str]:
        fetched = self._fetch(uids, ["FLAGS"], b"FLAGS")
        return {uid: flags_of(items) for uid, items in fetched if not isinstance(items, Withheld)}

    def changed_flags(self, modseq: int, last_uid: int) -> dict[int, str] | None:
        """Get the flags that have changed since the folder's counter was `modseq`, or None if the server refuses."""
        with self.connection.optional("CHANGEDSINCE"):
            found = fetch_answers.by_uid(self._command("FETCH", f"1:{last_uid}", f"(FLAGS) (CHANGEDSINCE {modseq})"))
            return {uid: flags_of(items) for uid, items in found.items() if b"FLAGS" in items}
        self._capabilities -= {"CONDSTORE", "QRESYNC"}
        return None

    def describe(
        self, uids: Sequence[int], with_header: bool = False
    ) -> Iterator[tuple[int, ListedMessage | Withheld]]:
        """Yield what the server says of these messages. One that has left the folder is left out."""
        wanted = ["FLAGS", "RFC822.SIZE", "INTERNALDATE", *["X-GM-MSGID"] * self.has_labels]
        if with_header and not self.has_labels:
            wanted.append("BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)]")
        for uid, items in self._fetch(uids, wanted, b"RFC822.SIZE"):
            yield uid, items if isinstance(items, Withheld) else listed_from(uid, items)

    def bodies(self, uids: Sequence[int]) -> Iterator[tuple[int, bytes | Withheld]]:
        """Download messages without marking them read. One for which the server just sends nothing is left out."""
        for uid, items in self._fetch(uids, ["BODY.PEEK[]"], b"BODY[]"):
            body = items if isinstance(items, Withheld) else items.get(b"BODY[]")
            if isinstance(body, bytes | Withheld):
                yield uid, body

    def piece(self, uid: int, start: int, size: int) -> bytes | Withheld:
        name = b"BODY[]<%d>" % start
        items = dict(self._fetch([uid], [f"BODY.PEEK[]<{start}.{size}>"], name)).get(uid, {})
        return items if isinstance(items, Withheld) else items.get(name) or b""

    @_translates_errors
    def create(self, folder: str) -> None:
        self._client.create_folder(folder)
        self.subscribe(folder)

    def subscribe(self, folder: str) -> None:
        with self.connection.optional("SUBSCRIBE"):
            self._client.subscribe_folder(folder)  # many clients show only subscribed folders

    def set_keyword(self, uids: Sequence[int], keyword: str, is_set: bool) -> None:
        """Give messages one of nbmail's keywords, or take it away."""
        if uids:
            with self.connection.optional("nbmail's keyword"):  # not every server keeps keywords
                (self._client.add_flags if is_set else self._client.remove_flags)(uids, [keyword], silent=True)

    @_translates_errors
    def move(self, uids: Sequence[int], target: str) -> NewUids:
        """Move messages to another folder, and return their new UIDs as far as the server tells them."""
        self.check_can_move()
        self.set_keyword(uids, FILED_KEYWORD, True)
        if "MOVE" in self._capabilities:
            self._client.move(uids, target)
        else:
            self._client.copy(uids, target)
            self.remove_copied(uids)
        _, answers = self._client._imap.response("COPYUID")
        return {old: new for answer in answers if answer for old, new in new_uids_from(answer, uids).items()}

    @_translates_errors
    def remove_copied(self, uids: Sequence[int]) -> None:
        """Finish a move by removing these messages, which have been copied, and no others."""
        if "UIDPLUS" in self._capabilities:
            self._client.add_flags(uids, [DELETED], silent=True)
            self._client.uid_expunge(uids)

    @_translates_errors
    def wait(self, seconds: float, is_woken: Callable[[], bool]) -> None:
        """Wait up to `seconds` for the open folder to change. A server without IDLE reports no changes."""
        end = time.monotonic() + seconds
        has_news = "IDLE" in self._capabilities and self._begin_idle()
        while not has_news and time.monotonic() < end and not is_woken():
            if select.select([self._client.socket()], [], [], 0.2)[0]:
                break
        if "IDLE" in self._capabilities:
            self._client.idle_done()

    def _begin_idle(self) -> bool:
        """Start IDLE, and tell whether a change was reported first. If the server refuses, IDLE is not tried again."""
        imap, has_news = self._client._imap, False
        self._client._idle_tag = tag = imap._command("IDLE")  # IMAPClient's `idle` raises in both cases
        while imap._get_response() is not None:
            if imap.tagged_commands[tag]:
                _log.info("%s: the server has refused IDLE, so it is asked for news instead", self.account.name)
                self._capabilities.remove("IDLE")
                return False
            has_news = True
        return has_news

    def _patiently(self, command: Callable[[], Result]) -> Result:
        """Run a command that changes nothing. If the server asks for a short pause, wait and run it again."""
        pauses = 0
        while True:
            try:
                with self.connection.translating_errors():
                    return command()
            except Throttled as error:
                if not error.is_connected or error.least_pause > _LONGEST_PAUSE or pauses == _MOST_PAUSES:
                    raise
                _log.info("%s: %s", self.account.name, error)
                self.connection.pause(error.least_pause)
                pauses += 1

    def _command(self, name: str, *arguments: str, by_uid: bool = True) -> list[Any]:
        """Send a SEARCH or a FETCH, and return its answer as imaplib gives it."""

        def send() -> list[Any]:
            imap = self._client._imap
            imap.untagged_responses.pop(name, None)
            status, answer = imap.uid(name, *arguments) if by_uid else imap.fetch(*arguments)
            self._client._checkok(name.lower(), status, answer)
            return list(answer)

        return self._patiently(send)

    def _uids_at(self, positions: str) -> list[int]:
        """Get the UIDs at a set of positions. The server may add news of other messages' flags, which is left out."""
        answer = self._command("FETCH", positions, "(UID)", by_uid=False)
        with self.connection.translating_errors():
            return fetch_answers.uids_at(answer, positions)

    def _reconnect(self, cut: CutOff) -> None:
        """Log in again and open the same folder, unless the server hangs up at whatever is asked."""
        self._cuts_in_a_row += 1
        if self._cuts_in_a_row > _MOST_CUTS:
            raise OutOfService(str(cut))
        self.connection.pause(0 if self._cuts_in_a_row <= _MOST_CUTS // 2 else 1)
        self.connection.open()
        self.open(*self._open_folder)

    def _fetch(self, uids: Sequence[int], items: list[str], needed: bytes) -> Iterator[tuple[int, Items | Withheld]]:
        """Fetch these items. Of a command that fails, only the answers that have the `needed` item count."""

        def ask(some: Sequence[int]) -> tuple[dict[int, Items], str]:
            try:
                answer = self._command("FETCH", ",".join(map(str, some)), f"({' '.join(items)})")
                self._cuts_in_a_row = 0
                with self.connection.translating_errors():
                    return fetch_answers.by_uid(answer), ""
            except (Refused, CutOff) as error:
                _log.info("%s: a fetch of %d from uid %d failed: %s", self.account.name, len(some), some[0], error)
                with self.connection.translating_errors():
                    partial = fetch_answers.by_uid(self._client._imap.untagged_responses.pop("FETCH", []))
                if isinstance(error, CutOff):
                    self._reconnect(error)
                return {uid: found for uid, found in partial.items() if found.get(needed)}, str(error)

        return fetch_around_failures(ask, uids)
