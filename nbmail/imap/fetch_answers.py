"""Parse the answer to a FETCH. IMAPClient's parser is slow, so it is used only for unusual responses."""

from collections.abc import Iterator
from typing import Any

from imapclient.datetime_util import parse_to_datetime
from imapclient.exceptions import ProtocolError
from imapclient.response_parser import parse_fetch_response

from nbmail.patterns import regex

Items = dict[bytes, Any]
"""The data about one message, with the names and types that IMAPClient uses."""

_ITEM = regex(
    rb"(UID|RFC822\.SIZE|X-GM-MSGID) ([1-9]\d*)"
    rb'|FLAGS \(([^()"]*)\)'
    rb'|INTERNALDATE "([^"\\]*)"'
    rb"|(BODY\[\]) \{\d+\}$"
    rb"|MODSEQ \(\d+\)"
)
_LINE = regex(rb"\d+ \((?:(?:%b) ?)+\)?" % _ITEM.pattern)


def by_uid(answer: list[Any]) -> dict[int, Items]:
    """Parse an answer as imaplib gives it. A response without a UID is about another message, and is left out."""
    found: dict[int, Items] = {}
    for parts in _responses(answer):
        items = _parse_usual(parts) or _parse_unusual(parts)
        if b"UID" in items:
            found.setdefault(items[b"UID"], {}).update(items)
    return found


def uids_at(answer: list[Any], positions: str) -> list[int]:
    """Get the UIDs that an answer gives for a set of positions, such as "3:7" or "1,50"."""
    bounds = [[int(number) for number in part.split(":")] for part in positions.split(",")]
    asked = {b"%d" % position for ends in bounds for position in range(ends[0], ends[-1] + 1)}
    return list(by_uid([line for line in answer if isinstance(line, bytes) and line.partition(b" ")[0] in asked]))


def _responses(answer: list[Any]) -> Iterator[list[Any]]:
    """Split an answer by message. Each response is any number of lines with their literals, and then a last line."""
    parts = []
    for part in filter(None, answer):
        parts.append(part)
        if not isinstance(part, tuple):
            yield parts
            parts = []


def _parse_unusual(parts: list[Any]) -> Items:
    try:
        (items,) = parse_fetch_response(parts, normalise_times=False, uid_is_key=False).values()
    except ProtocolError:  # its text quotes the message, which must not reach the log
        raise ProtocolError("unreadable answer to FETCH") from None
    return dict(items)


def _parse_usual(parts: list[Any]) -> Items | None:
    """Parse one response, or return None if it does not have the usual form."""
    line, literal = parts[0] if len(parts) > 1 else (parts[0], None)
    if parts[1:] not in ([], [b")"]) or not _LINE.fullmatch(line):
        return None
    items: Items = {}
    for item in _ITEM.finditer(line):
        name, number, flags, date, body = item.groups()
        if name:
            items[name] = int(number)
        elif flags is not None:
            items[b"FLAGS"] = tuple(flags.split())
        elif date:
            try:
                items[b"INTERNALDATE"] = parse_to_datetime(date, normalise=False)
            except ValueError:
                return None
        elif body:
            items[body] = literal
    return items
