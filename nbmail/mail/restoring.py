"""Put back the payloads that Apple Mail stores apart from a message, in a way that leaves its id as it was."""

from collections.abc import Iterable, Mapping

from nbmail.mail.parts import RESTORED, Part


def is_missing(part: Part) -> bool:
    """Tell whether Apple Mail has taken a part's payload out."""
    return b"x-apple-content-length" in part.headers and not part.raw[part.start : part.end].strip(b"\n")


def restored(raw: bytes, parts: Iterable[Part], payloads: Mapping[str, bytes]) -> bytes:
    """Fill the missing parts of a message from `payloads`, which has their bytes by their numbers."""
    pieces, position = list[bytes](), 0
    for part in parts:
        if part.raw is raw and is_missing(part) and part.number in payloads:
            headers_end = position + len(raw[position : part.end].rstrip(b"\n"))
            marker = b"\n%s%d\n\n" % (RESTORED, part.end - headers_end)
            pieces += raw[position:headers_end], marker, part.encode(payloads[part.number])
            position = part.end
    return b"".join([*pieces, raw[position:]])


def as_stored(raw: bytes, parts: Iterable[Part]) -> bytes:
    """Return the message as Apple Mail stored it, without the payloads that `restored` put back."""
    pieces, position = list[bytes](), 0
    for part in parts:
        if part.raw is raw and part.is_restored and (marker := raw.rfind(b"\n" + RESTORED, position, part.start)) >= 0:
            count = raw[marker + 1 + len(RESTORED) : part.start].strip()
            if count.isdigit() and len(count) < 4:
                pieces += raw[position:marker], b"\n" * int(count)
                position = part.end
    return b"".join([*pieces, raw[position:]])
