"""Keep a page from costing the HTML parser quadratic time or memory."""

import re

MOST_TAGS = 20_000
"""Building a tree is quadratic in its depth, which only the number of tags bounds."""
MOST_ATTRIBUTES, MOST_ATTRIBUTES_OF_A_TAG = 50_000, 1000
"""The parser compares each attribute with those before it."""
RENAMED = "x-"
"""The prefix that `without_repeated_tags` gives to a tag's name."""

_TOO_SHORT_TO_CHECK = 100_000  # an attribute takes two characters, so such a page is within MOST_ATTRIBUTES
_MOST_REPEATED = 5_000_000  # characters; a page's length times its tags bounds what the parser can repeat
_ATTRIBUTE = re.compile(r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+""", re.ASCII)
_START_TAG = re.compile(rf"<[a-zA-Z][^\s/>]*+((?:{_ATTRIBUTE.pattern})*+)", re.ASCII)


def any_case_of(names: str) -> str:
    """Write a pattern for these space-separated names in any case. It runs faster than one with re.IGNORECASE."""
    return "(?:{})".format(re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", names).replace(" ", "|"))


_FORMATTING = rf"(?={any_case_of('a b i s u big code em font nobr small strike strong tt')}[\s/>])"
_FORMATTING_START, _FORMATTING_END = (re.compile(opening + _FORMATTING, re.A) for opening in ("<", "</"))
_ROOT_START = re.compile(rf"<(?={any_case_of('html body')}[\s/>])", re.A)


def within_limits(html: str) -> str:
    """Cut a page at the first tag that is past a limit."""
    if html.count("<") > MOST_TAGS:
        html = html[: -len(html.split("<", MOST_TAGS)[-1]) - 1]
    if len(html) > _TOO_SHORT_TO_CHECK:
        total = 0
        for tag in _START_TAG.finditer(html):
            total += (own := len(_ATTRIBUTE.findall(tag[1])))
            if total > MOST_ATTRIBUTES or own > MOST_ATTRIBUTES_OF_A_TAG:
                return html[: tag.start()]
    return html


def without_repeated_tags(html: str) -> str:
    """Rename the tags of a large page that the parser would repeat, so that they become plain elements.

    It repeats unclosed formatting tags in each later block, and a second body's attributes on the first.
    """
    if len(html) * html.count("<") <= _MOST_REPEATED:
        return html
    html = _FORMATTING_END.sub(f"</{RENAMED}", _FORMATTING_START.sub(f"<{RENAMED}", html))
    *first, rest = _ROOT_START.split(html, 4)
    return "<".join([*first, _ROOT_START.sub(f"<{RENAMED}", rest)])
