"""Read what a server says of a message before it is downloaded."""

import datetime
import functools
import logging
from typing import NamedTuple

from nbmail.imap.fetch_answers import Items

_log = logging.getLogger(__name__)


class ListedMessage(NamedTuple):
    uid: int
    flags: str
    """The flags in lower case, separated by spaces."""
    size: int
    date: int
    key: str | None
    """Gmail's id for the message, which is the same under every label."""
    header: bytes = b""
    """Its Message-ID header, if that was asked for."""


def listed_from(uid: int, items: Items) -> ListedMessage:
    header = next((value for name, value in items.items() if name.startswith(b"BODY[HEADER")), None)
    key = str(items[b"X-GM-MSGID"]) if b"X-GM-MSGID" in items else None
    return ListedMessage(uid, flags_of(items), items.get(b"RFC822.SIZE") or 0, _date_of(items), key, header or b"")


def flags_of(items: Items) -> str:
    return _join_flags(items.get(b"FLAGS", ()))


@functools.lru_cache(maxsize=1024)
def _join_flags(flags: tuple[bytes | int, ...]) -> str:
    names = {flag.decode("ascii", "replace").lower() for flag in flags if isinstance(flag, bytes)}
    return " ".join(sorted(names - {"\\recent"}))


def _date_of(items: Items) -> int:
    date: datetime.datetime | None = items.get(b"INTERNALDATE")
    try:
        return int(date.timestamp()) if date else 0
    except (ValueError, OverflowError):  # such as for an impossible time zone
        _log.info("The server gives uid %s an impossible date, so it counts as old", items[b"UID"])
        return 0
