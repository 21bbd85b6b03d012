"""Turn HTML into the text that a person would see."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbmail.mail.html_limits import HtmlBudget, HtmlPage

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
    # Most commands read no HTML, and start-up time counts.
    from nbmail.mail.html_tags import prepared
    from nbmail.mail.html_tree import HtmlTree
    from nbmail.mail.styles.cascade import Cascade
    from nbmail.mail.styles.hidden import AFFECTS_VISIBILITY, hidden_nodes

    pages = [HtmlPage(budget.take(html), budget) for html, budget in pages]
    # Only block tags separate words: "V<b></b>iagra" reads as one.
    for (html, budget), page in zip(pages, prepared(pages, on_new_lines=_BLOCK_STARTS), strict=True):
        if not html:
            yield VisibleText("", [], False)
            continue
        tree = HtmlTree(page)
        hidden = hidden_nodes(tree, Cascade(tree, budget, for_window=False, wanted=AFFECTS_VISIBILITY))
        for node in hidden:
            if (node.text_content or "").endswith("\n"):
                node.insert_before("\n")  # it may separate two blocks
            node.decompose(recursive=False)
        # The nodes are now detached from each other, so no text is read twice.
        hides_text = bool(hidden) and any((node.text_content or node.text()).strip() for node in hidden)
        yield VisibleText(tree.body.text() if tree.body else "", page.tags, hides_text)
