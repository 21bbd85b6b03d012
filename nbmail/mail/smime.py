"""Take the text out of signed S/MIME (RFC 5652). No key is needed for that, and the signature is not checked."""

from collections.abc import Iterator

_PKCS7 = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"
_DATA, _SIGNED, _ENVELOPED = (_PKCS7 + bytes([number]) for number in (1, 2, 3))
_AUTHENTICATED_ENVELOPED = b"\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x17"
_TYPE_BYTES = 32  # the content's type is named within this many bytes
_LONGEST_PREAMBLE = 1000  # a version and the digests' names come before the content
_OCTETS, _MADE_OF_PIECES, _EXPLICIT = 0x04, 0x20, 0xA0


def is_encrypted(data: bytes) -> bool:
    return _ENVELOPED in data[:_TYPE_BYTES] or _AUTHENTICATED_ENVELOPED in data[:_TYPE_BYTES]


def signed_content(data: bytes) -> bytes | None:
    """Return the signed content, or as much as truncated data holds. Return None if this is not signed data."""
    start = data.find(_DATA, 0, _LONGEST_PREAMBLE) if _SIGNED in data[:_TYPE_BYTES] else -1
    return b"".join(_octets(data, start + len(_DATA))) or None if start >= 0 else None


def _octets(data: bytes, position: int) -> Iterator[bytes]:
    """Yield the pieces of the string at `position`. BER may give its length, or end it with zeros."""
    end = len(data)
    while position + 2 <= end:
        tag, length = data[position : position + 2]
        position += 2
        is_open_ended = length == 0x80
        if length >= 0x80:
            position, length = position + length - 0x80, int.from_bytes(data[position : position + length - 0x80])
        if tag == _OCTETS:
            yield data[position : position + length]
            position += length
        elif tag not in (_EXPLICIT, _OCTETS | _MADE_OF_PIECES):
            return
        elif not is_open_ended:
            end = min(end, position + length)
