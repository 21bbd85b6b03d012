"""List an opened message's delivery hops and defects, with mail-parser."""

import logging
from typing import Any, NamedTuple

from nbmail.mail.message import Message
from nbmail.mail.skeleton import skeleton_of
from nbmail.mail.text import one_line
from nbmail.wording import tr

MOST_HOPS = 100
"""The reader must lay out every hop, so their number is limited. Real mail has far fewer."""


class Hop(NamedTuple):
    """One step of a message's delivery, from a Received header."""

    sender: str
    receiver: str
    time: str
    delay: int | None
    """Seconds since the hop before."""


class Details(NamedTuple):
    """What the reader shows under Route."""

    hops: list[Hop]
    defects: list[str]


def read_details(raw: bytes) -> Details:
    """Return a message's hops and defects. Both are empty for a message that exceeds the MIME limits."""
    import mailparser  # slow to import, and only an opened message needs it

    message = Message(raw)
    if message.is_past_limits:
        return Details([], [])
    try:
        parsed = mailparser.parse_from_bytes(skeleton_of(message))  # the payloads would only take time
        received, defects = parsed.received, parsed.defects
    except Exception:
        logging.getLogger(__name__).warning("mail-parser gave up on %s", message.id.hex(), exc_info=True)
        return Details([], [tr("Its route cannot be listed.")])
    problems = (text.partition(": ")[2] or text for defect in defects for texts in defect.values() for text in texts)
    return Details([_hop(hop) for hop in received[:MOST_HOPS]], list(dict.fromkeys(map(one_line, problems))))


def _hop(hop: dict[str, Any]) -> Hop:
    sender, receiver, time = (one_line(str(hop.get(key) or ""))[:200] for key in ("from", "by", "date_utc"))
    delay = hop.get("delay") if time else None
    return Hop(
        sender or one_line(str(hop.get("raw", "")))[:200],
        receiver,
        time.replace("T", " ")[:19],
        None if delay is None else int(delay),
    )
