"""Turn HTML into the text that a person would see."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from nbmail.mail.html_limits import HtmlBudget, HtmlPage

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_BLOCKS = b"td tr p br div table th li h1 h2 h3 h4 h5 h6 blockquote pre hr center option dt dd".split()
_BLOCK_STARTS = frozenset(sign + name for sign in (b"<", b"</") for name in _BLOCKS)


class VisibleText(NamedTuple):
    """What a reader sees of a page, the names of its tags, and whether it hides any text."""

    text: str
    tags: list[str]
    hides_text: bool


def read_visible_text(html: str, budget: HtmlBudget | None = None) -> VisibleText:
    """Extract the visible text from a page. The pages of one message share a `budget`."""
    return next(read_visible_texts([HtmlPage(html, budget or HtmlBudget())]))


def read_visible_texts(pages: Sequence[HtmlPage]) -> Iterator[VisibleText]:
    """Extract the visible text from each page, which is quicker for many at once."""
    from nbmail.mail.html_tags import in_groups  # most commands read no HTML, and start-up time counts

    pages = [HtmlPage(budget.take(html), budget) for html, budget in pages]
    found = itertools.chain.from_iterable(map(_read_together, in_groups([page for page in pages if page.html])))
    return (next(found) if page.html else VisibleText("", [], False) for page in pages)


def _read_together(pages: Sequence[HtmlPage]) -> list[VisibleText]:
    """Run each step over all of the pages, which keeps its code in the processor's cache."""
    from nbmail.mail.html_tags import prepared
    from nbmail.mail.html_tree import HtmlTree
    from nbmail.mail.styles.candidates import candidates
    from nbmail.mail.styles.cascade import Cascade
    from nbmail.mail.styles.hidden import AFFECTS_VISIBILITY, hidden_nodes

    # Only block tags separate words: "V<b></b>iagra" reads as one.
    sources = prepared(pages, on_new_lines=_BLOCK_STARTS)
    trees = list(map(HtmlTree, sources))
    cascades = [
        Cascade(tree, page.budget, for_window=False, wanted=AFFECTS_VISIBILITY)
        for tree, page in zip(trees, pages, strict=True)
    ]
    suspects = list(map(candidates, trees, cascades))
    hidden = list(map(hidden_nodes, trees, cascades, suspects))
    hides_text = list(map(_take_out, hidden))
    texts = [tree.body.text() if tree.body else "" for tree in trees]
    return list(map(VisibleText, texts, [source.tags for source in sources], hides_text))


def _take_out(hidden: list["LexborNode"]) -> bool:
    """Remove these nodes from their page, and tell whether they held any text."""
    for node in hidden:
        if (node.text_content or "").endswith("\n"):
            node.insert_before("\n")  # it may separate two blocks
        node.decompose(recursive=False)
    # The nodes are now detached from each other, so no text is read twice.
    return any((node.text_content or node.text()).strip() for node in hidden)
