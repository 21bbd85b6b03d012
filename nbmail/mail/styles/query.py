"""Find a page's elements by a selector of nbmail's own."""

import threading

from selectolax.lexbor import LexborCSSSelector, LexborHTMLParser, LexborNode


class _QueryEngine(threading.local):
    def __init__(self) -> None:
        self.find = LexborCSSSelector().find  # type: ignore[no-untyped-call]


_ENGINE = _QueryEngine()


def elements(tree: LexborHTMLParser, query: str) -> list[LexborNode]:
    """Do as `tree.css`, whose new engine for each page takes half as long as parsing does."""
    return _ENGINE.find(query, tree.root) if tree.root else []
