"""Read the text of a PDF with PDFium."""

import contextlib
from collections.abc import Iterator

from nbmail.patterns import regex

_LINE_END_HYPHEN = "\ufffe"  # as PDFium writes it
_HYPHENATED = regex(rf"\b\w++{_LINE_END_HYPHEN}\w++")


def pdf_text(data: bytes) -> Iterator[str]:
    """Yield the text of each page."""
    import pypdfium2  # slow to import, and only a worker needs it

    with contextlib.closing(pypdfium2.PdfDocument(data)) as document:
        for page in document:
            with contextlib.closing(page):
                text = page.get_textpage().get_text_range()
            yield text.replace(_LINE_END_HYPHEN, "") + "\n"
            if _LINE_END_HYPHEN in text:  # the hyphen may belong to the word, as in "well-known"
                yield " ".join(_HYPHENATED.findall(text)).replace(_LINE_END_HYPHEN, "-") + "\n"


def text_on_pages(data: bytes) -> Iterator[str]:
    """Yield the text of each page, without any that lies beyond its edges."""
    import pypdfium2

    with contextlib.closing(pypdfium2.PdfDocument(data)) as document:
        for page in document:
            with contextlib.closing(page):
                yield page.get_textpage().get_text_bounded()
