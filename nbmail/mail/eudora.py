"""Read what Eudora stores: one decoded body inside a tag of its own, under the headers that it arrived with."""

from nbmail.mail.headers import parameters
from nbmail.mail.parts import Part
from nbmail.patterns import regex

_OPENING = regex(rb"(?i)\s{0,20}+<x-(html|flowed|rich|charset)[ >]")
_TAG = regex(r"(?i)</?x-(?:flowed|charset)(?: [\w\"-]{1,40})?>\n?")
_TYPES = {b"html": b"text/html", b"flowed": b"text/plain; format=flowed", b"rich": b"text/enriched"}
_STILL_QUOTED = regex(rb"=(?:3D|\n)")


def stored_headers(raw: bytes, headers: dict[bytes, bytes], body_start: int) -> dict[bytes, bytes]:
    """Return a message's headers, corrected to describe the body if Eudora has stored it."""
    if not (opening := _OPENING.match(raw, body_start)):
        return headers
    _, separator, options = headers.get(b"content-type", b"").partition(b";")
    boundary = parameters(separator + options).get(b"boundary")
    if boundary and raw.find(b"\n--%s\n" % boundary, body_start) >= 0:  # Eudora keeps no parts
        return headers
    stored = headers | {b"content-type": _TYPES.get(opening[1].lower(), b"text/plain") + separator + options}
    encoding = headers.get(b"content-transfer-encoding", b"").lower()
    if b"base64" in encoding or (b"quoted" in encoding and not _STILL_QUOTED.search(raw, body_start)):
        del stored[b"content-transfer-encoding"]
    return stored


def without_tags(part: Part, text: str) -> str:
    """Take Eudora's tags out of a part's plain text, if it has stored that part."""
    return _TAG.sub("", text) if _OPENING.match(part.raw, part.start, part.end) else text
