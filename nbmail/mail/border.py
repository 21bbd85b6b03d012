"""Find where a message's own servers' headers end. Everything below that may be the sender's work."""

import itertools
from typing import NamedTuple

from nbmail.mail.headers import Header
from nbmail.mail.sites import site_of
from nbmail.patterns import regex

_LONGEST_HOP, _MOST_HOPS = 1000, 30
_HOP = regex(rb"(?s)(?:from\s++(\S++)(.*?)\s)?by\s++([\w.-]++)(.*)")
_ADDRESS = regex(rb"(?:^|[\[(])(?:ipv6:)?(\d++(?:\.\d++){3}|[0-9a-f]*+:[0-9a-f.:]++)(?![\w.-])")
_CLAIMED_NAME = regex(rb"\b(?:ehlo|helo)[= ][^\s)]*+")
COMMENT = regex(rb"\((?>[^()]++|\([^()]*+\))*+\)")
_PRIVATE_ADDRESS = regex(rb"(?:127|10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|::1\Z|f[cd][0-9a-f]{2}:|fe80:")
_INNER_PROTOCOL = regex(rb"\s++with\s++(?:utf8)?(?:lmtp|local|pop3|imap)")


class Border(NamedTuple):
    position: int
    """The position among the headers of the Received line at which the message came in from outside."""
    sites: set[str]
    """The sites of the servers that wrote that line and those above it."""


def border_of(headers: list[Header]) -> Border:
    """Find the topmost hop that came from outside. Without one, the border lies below all headers."""
    sites = set()
    hops = ((at, value) for at, (name, value) in enumerate(headers) if name == b"received")
    for number, (at, value) in enumerate(itertools.islice(hops, _MOST_HOPS), 1):
        hop = _HOP.match(value[:_LONGEST_HOP].lower())
        if hop:
            sites.add(site_of(hop[3].decode()))
        if number == _MOST_HOPS or not (_is_inner(*hop.groups()) if hop else value[:4].lower() != b"from"):
            return Border(at, sites)
    return Border(len(headers), sites)


def _is_inner(name: bytes | None, details: bytes | None, _host: bytes, rest: bytes) -> bool:
    """Tell whether a hop lies within the user's provider. A sender can lie about its name, but not its address."""
    if not name or _INNER_PROTOCOL.match(COMMENT.sub(b"", rest)):
        return True
    if addresses := _ADDRESS.findall(name + _CLAIMED_NAME.sub(b"", details or b"")):
        return all(map(_PRIVATE_ADDRESS.match, addresses))
    return b"." not in name
