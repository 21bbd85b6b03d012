"""Keep a message from costing the HTML parser quadratic time or memory."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from nbmail.patterns import regex

MOST_TAGS = 20_000
"""Building a tree is quadratic in its depth, which only the number of tags bounds."""
MOST_TAGS_OF_A_MESSAGE = 60_000
"""Several small pages cost less than one page with all their tags, so a digest may have more."""
MOST_ATTRIBUTES, MOST_ATTRIBUTES_OF_A_TAG = 50_000, 1000
"""The parser compares each attribute with those before it."""
RENAMED = "x-"
"""The prefix that `html_tags.prepared` gives to a tag's name."""

_TOO_SHORT_TO_CHECK = 100_000  # an attribute takes two characters, so such a page is within MOST_ATTRIBUTES
_MOST_REPEATED = 5_000_000  # characters; a page's length times its tags bounds what the parser can repeat
_TAGS_FOR_A_PAGE = 20  # what it costs to start on one
_ATTRIBUTE = regex(r"""[\s/]*+[^\s/>][^\s/>=]*+(?>\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+""", re.ASCII)
_START_TAG = regex(rf"<[a-zA-Z][^\s/>]*+((?>{_ATTRIBUTE.pattern})*+)", re.ASCII)


@dataclass(slots=True)
class HtmlBudget:
    """The work that a message's HTML may still cost. All of its parts draw on one budget."""

    tags: int = MOST_TAGS_OF_A_MESSAGE
    squared_tags: int = MOST_TAGS**2
    attributes: int = MOST_ATTRIBUTES
    unchecked_characters: int = _TOO_SHORT_TO_CHECK
    repeated_characters: int = _MOST_REPEATED
    # The limits on CSS are all far above real mail.
    sheet_cost: int = 500_000
    selector_cost: int = 600_000
    declaration_characters: int = 300_000
    selector_steps: int = 100_000
    has_cut: bool = False
    """Whether some HTML was left out."""

    def take(self, html: str) -> str:
        """Return the page, cut off at the first tag that exceeds the budget."""
        allowed = self._take_attributes(self._take_tags(html)) if self.tags > 0 else ""
        self.has_cut |= len(allowed) < len(html)
        return allowed

    def take_repeats(self, characters: int) -> bool:
        """Let the parser repeat this many characters, if the budget lasts."""
        if is_allowed := characters <= self.repeated_characters:
            self.repeated_characters -= characters
        return is_allowed

    def _take_tags(self, html: str) -> str:
        count, most = html.count("<"), min(self.tags, math.isqrt(self.squared_tags))
        if count > most:
            count, html = most, html[: -len(html.split("<", most)[-1]) - 1]
        self.tags -= count + _TAGS_FOR_A_PAGE
        self.squared_tags -= count**2
        return html

    def _take_attributes(self, html: str) -> str:
        if len(html) <= self.unchecked_characters:
            self.unchecked_characters -= len(html)
            return html
        for tag in _START_TAG.finditer(html):
            own = len(_ATTRIBUTE.findall(tag[1]))
            if own > min(self.attributes, MOST_ATTRIBUTES_OF_A_TAG):
                return html[: tag.start()]
            self.attributes -= own
        return html


class HtmlPage(NamedTuple):
    """Some HTML, and the budget of its message."""

    html: str
    budget: HtmlBudget
