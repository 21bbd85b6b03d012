"""Read the text of Office Open XML and OpenDocument files, which are zip files of XML."""

import re
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from nbmail.patterns import regex

if TYPE_CHECKING:
    from zipfile import ZipFile

_OFFICE_MEMBERS = regex(
    r"(?:word/(?:document|header|footer|footnotes|endnotes|comments)|xl/(?:sharedStrings|worksheets/sheet)"
    r"|ppt/(?:slides/slide|notesSlides/notesSlide))\d*\.xml"
)
_OPEN_DOCUMENT_MEMBERS = ("content.xml", "styles.xml")  # the second has the headers and footers
# Any other element may lie inside a word, since a change of style or a spelling check splits words into runs.
_BETWEEN_WORDS = frozenset("p h br cr tab ptab noBreakHyphen si is rPh s line-break note note-citation".split())
_BLOCK_BYTES = 1 << 16


def members_with_text(archive: "ZipFile") -> list[str]:
    """List the members that hold a document's text. Any other zip file has none."""
    return [name for name in archive.namelist() if name in _OPEN_DOCUMENT_MEMBERS or _OFFICE_MEMBERS.fullmatch(name)]


def office_text(archive: "ZipFile") -> Iterator[str]:
    """Yield a document's text in pieces."""
    for name in members_with_text(archive):
        with archive.open(name) as member:
            yield from _xml_text(member, ("p", "h") if name in _OPEN_DOCUMENT_MEMBERS else ("t",))


def _xml_text(member: IO[bytes], text_elements: tuple[str, ...]) -> Iterator[str]:
    """Yield the text inside these elements for each block of XML, so that the caller can stop at any time."""
    from xml.parsers import expat

    pieces: list[str] = []
    depth = 0

    def pass_tag(tag: str, step: int) -> None:
        nonlocal depth
        name = tag.rpartition(":")[2]
        if name in text_elements:
            depth += step
        if name in _BETWEEN_WORDS:
            pieces.append(" ")

    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, _: pass_tag(tag, 1)
    parser.EndElementHandler = lambda tag: pass_tag(tag, -1)
    parser.CharacterDataHandler = lambda text: pieces.append(text) if depth else None
    while True:
        block = member.read(_BLOCK_BYTES)
        parser.Parse(block, not block)
        yield re.sub("  +", " ", "".join(pieces))
        pieces.clear()
        if not block:
            return
