"""List an opened message's attachments, delivery hops and defects, with mail-parser."""

import logging
from typing import Any, NamedTuple

from nbmail.mail.headers import header_start
from nbmail.mail.message import Message
from nbmail.mail.text import decode_base64, one_line
from nbmail.wording import tr

# Real mail stays far below both, and the reader must lay out every one.
MOST_ATTACHMENTS = 500
MOST_HOPS = 100


class Attachment(NamedTuple):
    """A file that is attached to a message, decoded."""

    name: str
    media_type: str
    data: bytes


class Hop(NamedTuple):
    """One step of a message's delivery, from a Received header."""

    sender: str
    receiver: str
    time: str
    delay: int | None
    """Seconds since the hop before."""


class Details(NamedTuple):
    """What the reader shows about a message besides its text."""

    attachments: list[Attachment]
    hops: list[Hop]
    defects: list[str]


def read_details(raw: bytes) -> Details:
    """Read a message's details. One that is past the MIME limits has none."""
    import mailparser  # not before the first rows are on screen

    message = Message(raw)
    if message.is_past_limits:
        return Details([], [], [])
    try:
        # With its own line ends, since they are part of an attachment that is not encoded.
        parsed = mailparser.parse_from_bytes(raw[header_start(raw) :])
        found, received, defects = parsed.attachments, parsed.received, parsed.defects
    except Exception:
        logging.getLogger(__name__).warning("mail-parser gave up on %s", message.id.hex(), exc_info=True)
        return Details([], [], [tr("Its attachments and route cannot be listed.")])
    # mail-parser garbles names in legacy charsets, so they come from nbmail's own decoding.
    names: dict[bytes, list[str]] = {}
    for part in message.parts:
        if part.filename:
            names.setdefault(part.payload(message.raw), []).append(part.filename)
    attachments = []
    for item in found[:MOST_ATTACHMENTS]:
        payload = item["payload"].encode(errors="replace")
        data = decode_base64(payload) if item["binary"] else payload
        own = names.get(data)
        name = own.pop(0) if own else one_line(str(item["filename"]))[:200]
        attachments.append(Attachment(name, one_line(item["mail_content_type"]), data))
    problems = (text.partition(": ")[2] or text for defect in defects for texts in defect.values() for text in texts)
    return Details(
        attachments, [_hop(hop) for hop in received[:MOST_HOPS]], list(dict.fromkeys(map(one_line, problems)))
    )


def _hop(hop: dict[str, Any]) -> Hop:
    sender, receiver, time = (one_line(str(hop.get(key) or ""))[:200] for key in ("from", "by", "date_utc"))
    delay = hop.get("delay") if time else None
    return Hop(
        sender or one_line(str(hop.get("raw", "")))[:200],
        receiver,
        time.replace("T", " ")[:19],
        None if delay is None else int(delay),
    )
