"""Send commands to an IMAP server. Only `create`, `move` and `remove_copied` change anything there."""

import datetime
import functools
import logging
import re
import select
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from imapclient import DELETED, IMAPClient

from nbmail.imap import fetch_answers
from nbmail.imap.account import Account
from nbmail.imap.connection import Refused, optional_command, translating_errors
from nbmail.imap.folders import Folder, FolderNaming, as_text, folders_from
from nbmail.wording import tr

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

FILED_KEYWORD = "nbmail_filed"
"""The keyword on mail that nbmail has moved. It tells nbmail on another computer that the user did not move it."""

_log = logging.getLogger(__name__)
_UIDS_AT_ONCE = 700
"""RFC 7162 asks that a command stay under 8,192 bytes."""
_COPYUID = re.compile(rb"(\d{1,10}) ([\d:,]+) ([\d:,]+)")
_UID_RANGE = re.compile(rb"(\d{1,10})(?::(\d{1,10}))?")

NewUids = dict[int, tuple[int, int]]
"""Maps a moved message's old UID to the target folder's UIDVALIDITY and the message's UID there."""


class FolderState(NamedTuple):
    validity: int
    next_uid: int
    messages: int
    modseq: int
    """The folder's change counter, or 0 if the server has none."""


class ListedMessage(NamedTuple):
    """What a server says of a message before it is downloaded."""

    uid: int
    flags: str
    """The flags in lower case, separated by spaces."""
    size: int
    date: int
    key: str | None
    """Gmail's id for the message, which is the same under every label."""


def _translates_errors(
    method: Callable[Concatenate["Server", Arguments], Result],
) -> Callable[Concatenate["Server", Arguments], Result]:
    @functools.wraps(method)
    def call(server: "Server", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with translating_errors(server.account):
            return method(server, *args, **kwargs)

    return call


class Server:
    """A logged-in connection. Calls about messages apply to the folder that was opened last."""

    def __init__(self, account: Account, client: IMAPClient) -> None:
        self.account, self._client = account, client
        client.folder_encode = client.normalise_times = False
        with translating_errors(account):
            self._capabilities = {name.decode().upper() for name in client.capabilities()}
            personal, others, shared = client.namespace() if "NAMESPACE" in self._capabilities else (None, None, None)
        _log.debug("%s: the server offers %s", account.name, " ".join(sorted(self._capabilities)))
        self._shared_prefixes = tuple(as_text(start) for start, _ in (*(others or ()), *(shared or ())) if start)
        prefix, delimiter = personal[0] if personal else ("", "/.")
        self.naming = FolderNaming(as_text(prefix), as_text(delimiter or ""))

    @property
    def has_labels(self) -> bool:
        return "X-GM-EXT-1" in self._capabilities

    def is_shared(self, folder: str) -> bool:
        """Tell whether a folder is another user's, or public."""
        return folder.startswith(self._shared_prefixes)

    def check_can_move(self) -> None:
        """Raise if moving needs a plain EXPUNGE, which would also remove mail that other clients have flagged."""
        if not self._capabilities & {"MOVE", "UIDPLUS"}:
            text = tr("{host} has neither MOVE nor UIDPLUS, so nbmail cannot move mail safely.", host=self.account.host)
            raise Refused(text)

    @_translates_errors
    def folders(self) -> list[Folder]:
        return folders_from(self._client.list_folders(), self.naming.prefix)

    @_translates_errors
    def count(self, folder: str) -> int:
        return int(self._client.folder_status(folder, ["MESSAGES"])[b"MESSAGES"])

    @_translates_errors
    def open(self, folder: str, validity: int | None = None, to_change: bool = False) -> FolderState:
        """Open a folder. Raises if `validity` is given and the folder's UIDVALIDITY is no longer that."""
        said = self._client.select_folder(folder, readonly=not to_change)
        if not {b"UIDVALIDITY", b"EXISTS"} <= said.keys():
            raise Refused(tr("{host} does not number the mail in {name}.", host=self.account.host, name=folder))
        if validity not in (None, said[b"UIDVALIDITY"]):
            raise Refused(tr("The folder {name} was made again meanwhile; sync once more.", name=folder))
        count = said[b"EXISTS"]
        next_uid = said.get(b"UIDNEXT") or 1 + max(self._client.search("*") if count else (), default=0)
        return FolderState(said[b"UIDVALIDITY"], next_uid, count, said.get(b"HIGHESTMODSEQ", 0))

    @_translates_errors
    def uids(self, changed_after: int = 0) -> list[int]:
        return list(self._client.search(["MODSEQ", changed_after + 1] if changed_after else "ALL"))

    @_translates_errors
    def flags(self, uids: Sequence[int]) -> dict[int, str]:
        return {uid: _flags_of(items) for uid, items in self._fetch(uids, ["FLAGS"]) if b"FLAGS" in items}

    @_translates_errors
    def describe(self, uids: Sequence[int]) -> list[ListedMessage]:
        wanted = ["FLAGS", "RFC822.SIZE", "INTERNALDATE", *["X-GM-MSGID"] * self.has_labels]
        return [
            ListedMessage(uid, _flags_of(items), items.get(b"RFC822.SIZE") or 0, _date_of(items), _key_of(items))
            for uid, items in self._fetch(uids, wanted)
        ]

    @_translates_errors
    def bodies(self, uids: Sequence[int]) -> dict[int, bytes]:
        """Download messages without marking them read. One that the server does not give is left out."""
        fetched = ((uid, items.get(b"BODY[]")) for uid, items in self._fetch(uids, ["BODY.PEEK[]"]))
        return {uid: body for uid, body in fetched if isinstance(body, bytes)}

    @_translates_errors
    def piece(self, uid: int, start: int, size: int) -> bytes | None:
        items = dict(self._fetch([uid], [f"BODY.PEEK[]<{start}.{size}>"])).get(uid, {})
        piece: bytes | None = items.get(b"BODY[]<%d>" % start)
        return piece

    @_translates_errors
    def create(self, folder: str) -> None:
        self._client.create_folder(folder)
        with optional_command(self.account, "SUBSCRIBE"):
            self._client.subscribe_folder(folder)  # many clients show only subscribed folders

    @_translates_errors
    def move(self, uids: Sequence[int], target: str) -> NewUids:
        """Move messages to another folder, and return their new UIDs as far as the server tells them."""
        self.check_can_move()
        with optional_command(self.account, "the keyword on moved mail"):  # not every server keeps keywords
            self._client.add_flags(uids, [FILED_KEYWORD], silent=True)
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

    def _fetch(self, uids: Sequence[int], items: list[str]) -> Iterator[tuple[int, dict[bytes, Any]]]:
        for start in range(0, len(uids), _UIDS_AT_ONCE):
            some = uids[start : start + _UIDS_AT_ONCE]
            status, answer = self._client._imap.uid("FETCH", ",".join(map(str, some)), f"({' '.join(items)})")
            self._client._checkok("fetch", status, answer)
            found = fetch_answers.by_uid(answer)
            yield from ((uid, found[uid]) for uid in some if uid in found)


def new_uids_from(copyuid: bytes, moved: Sequence[int]) -> NewUids:
    """Read a COPYUID answer (RFC 4315). Return nothing unless it gives each message a UID of its own."""
    if found := _COPYUID.fullmatch(copyuid):
        old, new = (_expand_uids(text, most=len(moved)) for text in found.groups()[1:])
        if len(old) == len(new) == len(set(old)) == len(set(new)) and set(old) <= set(moved):
            return {uid: (int(found[1]), new_uid) for uid, new_uid in zip(old, new, strict=True)}
    return {}


def _expand_uids(text: bytes, most: int) -> list[int]:
    """List the UIDs of a set such as 3,5:7. Return none if there are more than `most`."""
    uids: list[int] = []
    for first, last in _UID_RANGE.findall(text):
        low, high = sorted((int(first), int(last or first)))
        if len(uids) + high - low >= most:
            return []
        uids += range(low, high + 1)
    return uids


def _flags_of(items: dict[bytes, Any]) -> str:
    return _join_flags(items.get(b"FLAGS", ()))


@functools.lru_cache(maxsize=1024)
def _join_flags(flags: tuple[bytes | int, ...]) -> str:
    names = {flag.decode("ascii", "replace").lower() for flag in flags if isinstance(flag, bytes)}
    return " ".join(sorted(names - {"\\recent"}))


def _date_of(items: dict[bytes, Any]) -> int:
    date: datetime.datetime | None = items.get(b"INTERNALDATE")
    try:
        return int(date.timestamp()) if date else 0
    except (ValueError, OverflowError):  # such as for an impossible time zone
        _log.info("The server gives uid %s an impossible date, so it counts as old", items[b"UID"])
        return 0


def _key_of(items: dict[bytes, Any]) -> str | None:
    return str(items[b"X-GM-MSGID"]) if b"X-GM-MSGID" in items else None
