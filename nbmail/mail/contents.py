"""Join the decoded parts of a body into its source text, and into the text that a reader sees."""

import itertools
from collections.abc import Iterator, Sequence

from nbmail.mail.html import VisibleText, read_visible_texts
from nbmail.mail.html_limits import HtmlBudget, HtmlPage
from nbmail.mail.passages import Passage

BodyText = tuple[str, VisibleText]
"""The source text of a body's shown parts, and what a reader sees of them."""


def contents_of(bodies: Sequence[list[Passage]]) -> list[BodyText]:
    """Read the passages of each body. The HTML of all of them is read in one go, which is quicker."""
    pages: list[HtmlPage] = []
    for passages in bodies:
        if sources := [passage.text for passage in passages if passage.is_html]:
            pages += map(HtmlPage, sources, itertools.repeat(HtmlBudget()))
    visible = iter(list(read_visible_texts(pages)) if pages else ())
    return [_joined(passages, visible) for passages in bodies]


def _joined(passages: list[Passage], visible: Iterator[VisibleText]) -> BodyText:
    pages = [next(visible) if one.is_html else VisibleText(one.text, [], False) for one in passages]
    if len(pages) == 1:
        return passages[0].text, pages[0]
    seen = VisibleText(
        "\n".join(page.text for page in pages),
        [tag for page in pages for tag in page.tags],
        any(page.hides_text for page in pages),
    )
    return "\n".join(passage.text for passage in passages), seen
