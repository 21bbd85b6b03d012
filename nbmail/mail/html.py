"""Turn HTML into the text that a person would see."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from nbmail.mail.html_limits import HtmlBudget, prepared
from nbmail.mail.styles.cascade import Cascade
from nbmail.mail.styles.hidden import AFFECTS_VISIBILITY, hidden_nodes

NOT_TEXT = ["script", "style", "title", "template", "iframe", "noembed", "noframes"]
"""The tags whose content is never shown."""

_BLOCKS = frozenset("td tr p br div table th li h1 h2 h3 h4 h5 h6 blockquote pre hr center option dt dd".split())


class VisibleText(NamedTuple):
    """What a reader sees of a page, the names of its tags, and whether it hides any text."""

    text: str
    tags: list[str]
    hides_text: bool


def read_visible_text(html: str, budget: HtmlBudget | None = None) -> VisibleText:
    """Extract the visible text from a page. The pages of one message share a `budget`."""
    budget = budget or HtmlBudget()
    if not (html := budget.take(html)):
        return VisibleText("", [], False)
    # Only block tags separate words: "V<b></b>iagra" reads as one.
    html, tags = prepared(html, budget, on_new_lines=_BLOCKS)
    tree = LexborHTMLParser(html)
    cascade = Cascade(tree, budget, for_window=False, wanted=AFFECTS_VISIBILITY)
    tree.strip_tags(NOT_TEXT)
    hidden = hidden_nodes(tree, cascade)
    for node in hidden:
        if (node.text_content or "").endswith("\n"):
            node.insert_before("\n")  # it may separate two blocks
        node.decompose(recursive=False)
    # The nodes are now detached from each other, so no text is read twice.
    hides_text = any((node.text_content or node.text()).strip() for node in hidden)
    return VisibleText(tree.body.text() if tree.body else "", tags, hides_text)
