"""Turn HTML into the text that a person would see."""

import itertools
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from nbmail.mail.html_limits import HtmlBudget, HtmlPage

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

    from nbmail.mail.html_tree import HtmlTree

_BLOCKS = b"td tr p br div table th li h1 h2 h3 h4 h5 h6 blockquote pre hr center option dt dd".split()
_BLOCK_STARTS = frozenset(sign + name for sign in (b"<", b"</") for name in _BLOCKS)
_PARSING_SECONDS = 0.008
"""Bounds the memory of a group's trees. A short page can make a huge tree, which only its time to parse gives away."""


class VisibleText(NamedTuple):
    """What a reader sees of a page, the names of its tags, and whether it hides any text."""

    text: str
    tags: list[str]
    hides_text: bool


class _ParsedPage(NamedTuple):
    tree: "HtmlTree"
    tags: list[str]
    budget: HtmlBudget


def read_visible_text(html: str, budget: HtmlBudget | None = None) -> VisibleText:
    """Extract the visible text from a page. The pages of one message share a `budget`."""
    return next(read_visible_texts([HtmlPage(html, budget or HtmlBudget())]))


def read_visible_texts(pages: Sequence[HtmlPage]) -> Iterator[VisibleText]:
    """Extract the visible text from each page, which is quicker for many at once."""
    # Most commands read no HTML, and start-up time counts.
    from nbmail.mail.html_tags import prepared
    from nbmail.mail.html_tree import HtmlTree

    pages = [HtmlPage(budget.take(html), budget) for html, budget in pages]
    filled = [page for page in pages if page.html]
    # Only block tags separate words: "V<b></b>iagra" reads as one.
    sources = zip(prepared(filled, on_new_lines=_BLOCK_STARTS), filled, strict=True)
    parsed = (_ParsedPage(HtmlTree(source), source.tags, page.budget) for source, page in sources)
    found = itertools.chain.from_iterable(map(_read_together, _in_groups(parsed)))
    return (next(found) if page.html else VisibleText("", [], False) for page in pages)


def _in_groups(pages: Iterator[_ParsedPage]) -> Iterator[list[_ParsedPage]]:
    """Group pages as they are parsed. Where a group ends changes no result.

    A message's pages follow each other. Each starts a new group, so that they spend their budget one after another.
    """
    group: list[_ParsedPage] = []
    began = time.perf_counter()
    for page in pages:
        if group and (page.budget is group[-1].budget or time.perf_counter() - began > _PARSING_SECONDS):
            yield group
            group, began = [], time.perf_counter()
        group.append(page)
    yield group


def _read_together(pages: list[_ParsedPage]) -> list[VisibleText]:
    """Run each step over all of the pages, which keeps its code in the processor's cache."""
    from nbmail.mail.styles.candidates import candidates
    from nbmail.mail.styles.cascade import Cascade
    from nbmail.mail.styles.hidden import AFFECTS_VISIBILITY, hidden_nodes

    trees = [page.tree for page in pages]
    cascades = [Cascade(page.tree, page.budget, for_window=False, wanted=AFFECTS_VISIBILITY) for page in pages]
    suspects = list(map(candidates, trees, cascades))
    hidden = list(map(hidden_nodes, trees, cascades, suspects))
    hides_text = list(map(_take_out, hidden))
    texts = [tree.body.text() if tree.body else "" for tree in trees]
    return list(map(VisibleText, texts, [page.tags for page in pages], hides_text))


def _take_out(hidden: list["LexborNode"]) -> bool:
    """Remove these nodes from their page, and tell whether they held any text."""
    for node in hidden:
        if (node.text_content or "").endswith("\n"):
            node.insert_before("\n")  # it may separate two blocks
        node.decompose(recursive=False)
    # The nodes are now detached from each other, so no text is read twice.
    return any((node.text_content or node.text()).strip() for node in hidden)
