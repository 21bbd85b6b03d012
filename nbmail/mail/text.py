"""Decode bodies and headers to text, and make text safe to show."""

import binascii
import codecs
import itertools
import re
from collections.abc import Iterable, Iterator

from w3lib.encoding import html_to_unicode

from nbmail.patterns import regex

# A word that was cut short ends where the next begins, or with the header.
_ENCODED_WORD = regex(
    rb"(?s)=\?([^?\s*]{1,60}+)(?:\*[\w-]*+)?\?([bBqQ])\?((?>[^?\s]++|\?(?!=|\Z)|\s(?!=\?))*+)(\?=)?(?:\?\Z)?"
)
_PLAIN_HEADER = regex(rb"(?>[ -<>-}]++|=(?!\?))*+")
"""Matches a header without encoded words, whose bytes mean the same in every charset that it can have."""
_PADDED_SOFT_BREAK = regex(rb"=[ \t]++(?=\r?\n)")
_PADDED_LINE_END = regex(rb"\n(?<=[ \t\r]\n)")  # this is quicker to search for
# Mail uses these charsets, but w3lib follows browsers, which do not support them.
_NON_WEB_CHARSETS = {
    **dict.fromkeys((b"utf-7", b"utf7", b"unicode-1-1-utf-7", b"unicode-2-0-utf-7", b"csunicode11utf7"), "utf_7"),
    **dict.fromkeys((b"hz-gb-2312", b"hz"), "hz"),
    **dict.fromkeys((b"iso-2022-kr", b"csiso2022kr"), "iso2022_kr"),
    **dict.fromkeys((b"iso-2022-jp-1", b"iso-2022-jp-2"), "iso2022_jp_2"),
    **{prefix + page: f"cp{page.decode()}" for prefix in (b"cp", b"ibm") for page in (b"437", b"850", b"852")},
    b"iso-2022-jp-3": "iso2022_jp_3",
}
_UTF_16_OF_EITHER_ORDER = (b"utf-16", b"utf16", b"ucs-2", b"iso-10646-ucs-2", b"csunicode")
_UTF_16_CODECS = {b"utf-16le": "utf_16_le", b"utf-16be": "utf_16_be"}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BYTES_TO_FIND_ORDER = 2000
_ASCII, _INSIDE_UTF_8 = bytes(range(0x80)), bytes(range(0x80, 0xC0))
_SURROGATE = regex("[\ud800-\udfff]")  # UTF-7 can name half a character
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))
# Control characters could drive a terminal, and bidi overrides disguise names.
_UNPRINTABLE = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode_text(data: bytes, charset: bytes = b"") -> str:
    """Decode bytes by their declared charset, or by a guess if that is missing or unknown."""
    if codec := _non_web_codec(data, charset):
        return _SURROGATE.sub("\ufffd", data.decode(codec, "replace"))
    # In mail, "us-ascii" only means that no charset was declared.
    label = "" if charset == b"us-ascii" else charset.decode("latin-1")
    return html_to_unicode(f"text/plain; charset={label}", data)[1]


def decode_text_blocks(blocks: Iterator[bytes], charset: bytes) -> Iterator[str]:
    """Decode a long text a block at a time, without cutting a character."""
    first = next(blocks, b"")
    blocks = itertools.chain([first], blocks)
    utf_16 = "utf_16" if first.startswith(_BYTE_ORDER_MARKS) else _UTF_16_CODECS.get(charset)
    if codec := _non_web_codec(first, charset) or utf_16:
        yield from (_SURROGATE.sub("\ufffd", text) for text in codecs.iterdecode(blocks, codec, "replace"))
        return
    rest = b""
    for block in blocks:
        data = rest + block
        cut = data.rfind(b"\n") + 1 or data.rfind(b" ") + 1 or len(data.rstrip(_INSIDE_UTF_8)) - 1
        yield decode_text(data[:cut], charset)
        rest = data[cut:]
    yield decode_text(rest, charset)


def _non_web_codec(data: bytes, charset: bytes) -> str | None:
    """Name Python's codec for a charset that mail reads otherwise than browsers do."""
    if charset in _UTF_16_OF_EITHER_ORDER and not data.startswith(_BYTE_ORDER_MARKS):
        return "utf_16_le" if _is_little_endian(data[:_BYTES_TO_FIND_ORDER]) else "utf_16_be"
    if charset == b"utf-32":
        return "utf_32_be" if data.startswith(b"\0") and not data.startswith(codecs.BOM_UTF32_BE) else "utf_32"
    return _NON_WEB_CHARSETS.get(charset)


def _is_little_endian(data: bytes) -> bool:
    """Tell whether UTF-16 without a mark is plainly in the order of Windows. RFC 2781 makes it big-endian otherwise."""
    little, big = (len(re.findall("[ \n]", data.decode(codec, "replace"))) for codec in ("utf_16_le", "utf_16_be"))
    return little > big if little != big else data[1::2].count(0) > len(data) // 4


def decode_base64_blocks(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Decode base64 a block at a time. Characters that do not fill a group of four wait for the next block."""
    rest = b""
    for block in blocks:
        data = rest + block.translate(None, _NOT_BASE64)
        cut = len(data) - (len(data) - data.rfind(b"=") - 1) % 4
        yield _decode_clean_base64(data[:cut])
        rest = data[cut:]
    yield decode_base64(rest)


def decode_base64(data: bytes) -> bytes:
    """Decode base64, keeping all that damaged or truncated data still holds."""
    return _decode_clean_base64(data.translate(None, _NOT_BASE64))


def _decode_clean_base64(data: bytes) -> bytes:
    runs = data.split(b"=")
    return b"".join(binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run)


def decode_quoted_printable(data: bytes) -> bytes:
    """Decode quoted-printable. Space after a soft line break is padding that a relay added (RFC 2045, section 6.7)."""
    return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", data) if _PADDED_LINE_END.search(data) else data)


def decode_header(value: bytes, charset: bytes = b"", is_declared: bool = False) -> str:
    """Decode a header to one printable line.

    Raw bytes are read as UTF-8 if they are valid (RFC 6532), and otherwise in `charset`, which is the body's. With
    `is_declared`, the header itself has named `charset`, so that is always used.
    """
    if not is_declared:
        if _PLAIN_HEADER.fullmatch(value):
            return b" ".join(value.split()).decode()
        charset = _raw_header_charset(value, charset)
    if b"=?" not in value:
        return one_line(decode_text(value + b" ", charset))  # a last byte alone would pass for cut UTF-8
    runs: list[tuple[bytes, list[bytes]]] = []
    position, is_cut = 0, False
    for word in _ENCODED_WORD.finditer(value):
        between = value[position : word.start()]
        if between.strip() or (between and not position):
            runs.append((charset, [between]))
        label, encoding, payload = word[1].lower(), word[2].lower(), word[3]
        data = decode_base64(payload) if encoding == b"b" else binascii.a2b_qp(payload, header=True)
        # Senders cut characters across words, but one in UTF-7, or that starts with an escape or a BOM, stands alone.
        stands_alone = label.endswith(b"utf-7") or data.startswith((b"\x1b", b"\xff\xfe", b"\xfe\xff"))
        if runs and runs[-1][0] == label and not stands_alone:
            runs[-1][1].append(data)
        else:
            runs.append((label, [data]))
        position, is_cut = word.end(), not word[4]
    if position < len(value):
        runs.append((charset, [value[position:]]))
    text = "".join(decode_text(b"".join(pieces), label) for label, pieces in runs)
    return one_line(text.rstrip("\ufffd") if is_cut else text)


def _raw_header_charset(value: bytes, of_body: bytes) -> bytes:
    if value.isascii():
        return of_body  # which matters only for the charsets that shift with escapes
    is_utf8 = value.decode(errors="ignore").encode() == value
    return b"utf-8" if is_utf8 else b"" if of_body == b"utf-8" else of_body


def beyond_ascii(utf_8: bytes) -> str:
    """Keep only the characters that are not ASCII. Most texts have few, which are quicker to search than the whole."""
    return utf_8.translate(None, _ASCII).decode()


def printable(text: str) -> str:
    """Remove control characters and overrides of the text's direction."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    """Make text printable, on one line with single spaces."""
    line = " ".join(text.split())
    return line if line.isprintable() else printable(line)


def wrap_long(text: str, most: int, separator: str, joint: str) -> str:
    """Insert `joint` into any run of over `most` characters without a `separator`. Qt lays out long runs slowly."""
    return separator.join(
        piece if len(piece) <= most else joint.join(piece[start : start + most] for start in range(0, len(piece), most))
        for piece in text.split(separator)
    )
