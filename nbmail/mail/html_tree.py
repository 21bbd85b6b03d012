"""Parse a page, and look elements up in it."""

import threading

from selectolax.lexbor import LexborCSSSelector, LexborDocumentOptions, LexborHTMLParser, LexborNode

from nbmail.mail.html_tags import Prepared

_NEVER_SHOWN = frozenset("script title template iframe noembed noframes".split())
"""Besides <style>, whose elements are found anyway."""


class _QueryEngine(threading.local):
    def __init__(self) -> None:
        self.find = LexborCSSSelector().find  # type: ignore[no-untyped-call]


_ENGINE = _QueryEngine()


class HtmlTree:
    """A page without the elements that are never shown."""

    def __init__(self, page: Prepared) -> None:
        # Each search walks the whole tree, so none is made for a tag that the source lacks.
        self.tags = set(map(str.lower, page.tags))
        # Events cost time, and all they do is to fill a <selectedcontent> with the chosen option.
        options = LexborDocumentOptions.UNDEF if "selectedcontent" in self.tags else LexborDocumentOptions.WO_EVENTS
        parser = LexborHTMLParser(page.source, options=options)
        sheets = parser.tags("style") if "style" in self.tags else []
        self.sheets = [(sheet.text(), sheet.attributes.get("media") or "") for sheet in sheets]
        """The text of each style sheet, with the media that it is for."""
        for sheet in sheets:
            sheet.decompose(recursive=False)
        parser.strip_tags(list(_NEVER_SHOWN & self.tags))
        self.root, self.body = parser.root, parser.body

    def elements(self, query: str) -> list[LexborNode]:
        """Find the elements that match a query. The parser's `css` would make a new engine for each page."""
        return _ENGINE.find(query, self.root) if self.root else []
