"""Decode bodies and headers to text, and make text safe to show."""

import binascii
import re

from w3lib.encoding import html_to_unicode

_ENCODED_WORD = re.compile(rb"=\?([^?\s*]{1,60}+)(?:\*[\w-]*+)?\?([bBqQ])\?([^?]*+)\?=")
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))
# Control characters could drive a terminal, and bidi overrides disguise names.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode_text(data: bytes, charset: bytes = b"") -> str:
    """Decode bytes by their declared charset, or by a guess if that is missing or unknown."""
    # In mail, "us-ascii" only means that no charset was declared.
    label = "" if charset == b"us-ascii" else charset.decode("latin-1")
    return html_to_unicode(f"text/plain; charset={label}", data)[1]


def decode_base64(data: bytes) -> bytes:
    """Decode base64, keeping all that damaged or truncated data still holds."""
    runs = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run)


def decode_header(value: bytes, charset: bytes = b"") -> str:
    """Decode a header to one printable line. `charset` is the body's, which raw 8-bit headers share."""
    if b"=?" not in value:
        return one_line(decode_text(value, charset))
    runs: list[tuple[bytes, list[bytes]]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        between = value[position : word.start()]
        if between.strip() or (between and not position):
            runs.append((charset, [between]))
        label, encoding, payload = word[1].lower(), word[2].lower(), word[3]
        data = decode_base64(payload) if encoding == b"b" else binascii.a2b_qp(payload, header=True)
        # Senders cut characters across words, but a word that starts with an escape stands alone.
        if runs and runs[-1][0] == label and not data.startswith(b"\x1b"):
            runs[-1][1].append(data)
        else:
            runs.append((label, [data]))
        position = word.end()
    if position < len(value):
        runs.append((charset, [value[position:]]))
    return one_line("".join(decode_text(b"".join(pieces), label) for label, pieces in runs))


def printable(text: str) -> str:
    """Remove control characters and overrides of the text's direction."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    """Make text printable, on one line with single spaces."""
    line = " ".join(text.split())
    return line if line.isprintable() else printable(line)


def wrap_long(text: str, most: int, separator: str, joint: str) -> str:
    """Cut each stretch of over `most` characters between separators, which Qt would be slow to lay out."""
    return separator.join(
        piece if len(piece) <= most else joint.join(piece[start : start + most] for start in range(0, len(piece), most))
        for piece in text.split(separator)
    )
