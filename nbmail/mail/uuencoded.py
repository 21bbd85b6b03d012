"""Find the files that are uuencoded inside plain text, as mailers sent them before MIME."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from nbmail.mail.parts import IN_QUOTED_TEXT, IN_TEXT, Part
from nbmail.mail.text import decode_quoted_printable

# A full line starts with "M", and quoted-printable may break it. The last few lines are shorter.
_FILE = re.compile(
    rb"\nbegin [0-7]{3,6} ++([^\n]{1,500}+)\n"
    rb"((?:\n?+M[ -`]*+(?:(?<==)\n[ -`]++)*+\n)*+(?:[ -`]{0,100}+\n){0,6}+)"
    rb"end[ \t]*+$",
    re.M,
)


class Piece(NamedTuple):
    """A stretch of text or a file, with the headers that it would have as a MIME part."""

    headers: dict[bytes, bytes]
    start: int
    end: int


def holds_files(text: Part) -> bool:
    is_legible = not text.is_encoded or text.encoding == b"quoted-printable"
    return is_legible and _FILE.search(text.raw, max(text.start - 1, 0), text.end) is not None


def pieces_of(text: Part) -> Iterator[Piece]:
    """Split a text into its files and the stretches around them. The "begin" and "end" lines are in neither."""
    position, is_quoted = text.start, text.encoding == b"quoted-printable"
    text_headers = text.headers | {b"content-disposition": b"inline"}
    for file in _FILE.finditer(text.raw, max(text.start - 1, 0), text.end):
        if file.start() >= position:
            yield Piece(text_headers, position, file.start() + 1)
        name = decode_quoted_printable(file[1]) if is_quoted else file[1]
        headers = {
            b"content-type": b"application/octet-stream",
            b"content-disposition": b"attachment; filename*=" + quote_from_bytes(name.strip()).encode(),
            b"content-transfer-encoding": IN_QUOTED_TEXT if is_quoted else IN_TEXT,
        }
        yield Piece(headers, *file.span(2))
        position = file.end() + 1
    if position < text.end:
        yield Piece(text_headers, position, text.end)
