"""Undo the compression in which Outlook keeps a body's RTF (MS-OXRTFCP)."""

import struct
import zlib

MOST_RTF_BYTES = 16 << 20
"""This limits the time that one message can take."""

_HEADER = struct.Struct("<II4sI")
_WINDOW = 4096
_FIRST_WINDOW = (
    rb"{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor "
    rb"MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0"
    b"\r\n"
    rb"\par \pard\plain\f0\fs20\b\i\u\tab\tx"
)


def outlook_crc(data: bytes) -> int:
    """Compute the checksum that Outlook uses here and in its stores: CRC-32 without the two inversions."""
    return zlib.crc32(data, 0xFFFFFFFF) ^ 0xFFFFFFFF


def decompress_rtf(data: bytes) -> tuple[bytes, bool]:
    """Return as much of the RTF as there is, and whether that is all of it."""
    if len(data) < _HEADER.size:
        return b"", False
    stored_size, size, method, checksum = _HEADER.unpack_from(data)
    if method == b"MELA":  # not compressed; some writers count the header in its size
        rtf = data[_HEADER.size : _HEADER.size + min(size, MOST_RTF_BYTES)]
        return rtf, len(rtf) + _HEADER.size >= size
    packed = data[_HEADER.size : stored_size + 4]
    rtf = _expanded(packed) if method == b"LZFu" else b""
    return rtf, method == b"LZFu" and len(rtf) < MOST_RTF_BYTES and outlook_crc(packed) == checksum


def _expanded(packed: bytes) -> bytes:
    # A whole window goes first, so that positions in the output and in the ring agree.
    output = bytearray(_WINDOW) + _FIRST_WINDOW
    start, position, end = len(output), 0, len(packed)
    while position < end and len(output) < start + MOST_RTF_BYTES:
        kinds = packed[position] | 0x100
        position += 1
        while kinds > 1 and position < end:
            if not kinds & 1:
                output.append(packed[position])
                position += 1
            else:
                reference = int.from_bytes(packed[position : position + 2], "big")
                position += 2
                distance, length = (len(output) - (reference >> 4)) % _WINDOW, (reference & 0xF) + 2
                if not distance or position > end:
                    return bytes(output[start:])
                if distance > length:
                    output += output[-distance : length - distance]
                else:
                    output += (output[-distance:] * length)[:length]
            kinds >>= 1
    return bytes(output[start:])
