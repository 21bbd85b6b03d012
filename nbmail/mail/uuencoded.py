"""Find the files that are uuencoded inside plain text, as mailers sent them before MIME."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from nbmail.mail.parts import IN_QUOTED_TEXT, IN_TEXT, Part
from nbmail.mail.text import decode_quoted_printable
from nbmail.patterns import regex

_SHORT_LINE = b"|".join(b"%s[ -`]{%d}" % (re.escape(bytes([32 + size])), (size + 2) // 3 * 4) for size in range(1, 45))
# A full line starts with "M", and quoted-printable may break it. The last few lines are shorter.
# Without an "end" line, only lines of the right length count, so that prose is not taken for a file.
_FILE = regex(
    rb"(?m)\nbegin [0-7]{3,6} ++([^\n]{1,500}+)\n"
    rb"(?:((?>\n?+M[ -`]*+(?>(?<==)\n[ -`]++)*+\n)*+(?>[ -`]{0,100}+\n){0,6}+)end[ \t]*+$"
    rb"|((?>M[ -`]{60,61}+(?:\n|\Z))++(?:(?:%s)\n|M[ -`]*+\n?\Z)?(?:`\n)?))" % _SHORT_LINE
)
_BEGIN_WORD = regex(rb"begin (?<=\nbegin )")  # it starts at a rare byte, for a quick search


class Piece(NamedTuple):
    """A stretch of text or a file, with the headers that it would have as a MIME part."""

    headers: dict[bytes, bytes]
    start: int
    end: int


def holds_files(text: Part) -> bool:
    is_legible = not text.is_encoded or text.encoding == b"quoted-printable"
    return is_legible and bool(_BEGIN_WORD.search(text.raw, text.start, text.end)) and any(_files_in(text))


def lacks_end(part: Part) -> bool:
    """Tell whether a part is a uuencoded file that no "end" line follows."""
    return part.encoding in (IN_TEXT, IN_QUOTED_TEXT) and not part.raw.startswith(b"end", part.end)


def pieces_of(text: Part) -> Iterator[Piece]:
    """Split a text into its files and the stretches around them. The "begin" and "end" lines are in neither."""
    position, is_quoted = text.start, text.encoding == b"quoted-printable"
    text_headers = text.headers | {b"content-disposition": b"inline"}
    for file in _files_in(text):
        if file.start() >= position:
            yield Piece(text_headers, position, file.start() + 1)
        name = decode_quoted_printable(file[1]) if is_quoted else file[1]
        headers = {
            b"content-type": b"application/octet-stream",
            b"content-disposition": b"attachment; filename*=" + quote_from_bytes(name.strip()).encode(),
            b"content-transfer-encoding": IN_QUOTED_TEXT if is_quoted else IN_TEXT,
        }
        has_end = file.start(2) >= 0
        yield Piece(headers, *file.span(2 if has_end else 3))
        position = file.end() + has_end
    if position < text.end:
        yield Piece(text_headers, position, text.end)


def _files_in(text: Part) -> Iterator[re.Match[bytes]]:
    """Find the files. In quoted-printable text one needs its "end" line, since its lines differ in length."""
    files = _FILE.finditer(text.raw, max(text.start - 1, 0), text.end)
    return (file for file in files if file.start(2) >= 0 or not text.is_encoded)
