"""Reduce a message to what its tokens come from, so that a label can keep a small copy of it."""

from nbmail.mail import uuencoded
from nbmail.mail.message import MOST_TEXT_BYTES, Message
from nbmail.mail.mime import OPENED
from nbmail.mail.parts import Part, Use
from nbmail.mail.versions import LONGEST_BLANK, shown_parts


def skeleton_of(message: Message) -> bytes:
    """Return the message without its attachments' payloads and unscored text. It tokenizes as the whole does."""
    return _without_payloads(message.parts, message.raw, _unscored_text(message))


def _unscored_text(message: Message) -> dict[Part, int]:
    """Find the text parts that reach far past what is scored, each with the offset from which it is not needed."""
    if len(message.raw) <= MOST_TEXT_BYTES:
        return {}
    cuts, shown, most = {}, set(shown_parts(message.parts, b"text/html")), MOST_TEXT_BYTES
    for part in message.parts:
        if part.use is Use.TEXT:
            needed = max(most if part in shown else 0, LONGEST_BLANK)
            if part.end - part.start > 2 * needed:
                cuts[part] = part.start + needed
            most -= part.end - part.start if part in shown else 0
    return cuts


def _without_payloads(parts: list[Part], raw: bytes, cuts: dict[Part, int]) -> bytes:
    kept, position = [], 0
    for part in parts:
        if part.raw is raw and part in cuts:
            kept.append(raw[position : cuts[part]])
            position = part.end - 1  # what follows may need this line end
        elif part.raw is raw and (part.use is Use.FILE or part.inner is not None):
            kept.append(raw[position : part.start])
            if part.inner is not None:
                kept.append(part.encode(OPENED + _without_payloads(parts, part.inner, cuts)))
            if uuencoded.lacks_end(part):  # without its lines, only this marks it as a file
                kept.append(b"end\n")
            position = part.end
    return b"".join([*kept, raw[position:]])
