"""Keep a page from costing the HTML parser quadratic time or memory."""

import re
from collections.abc import Container

MOST_TAGS = 20_000
"""Building a tree is quadratic in its depth, which only the number of tags bounds."""
MOST_ATTRIBUTES, MOST_ATTRIBUTES_OF_A_TAG = 50_000, 1000
"""The parser compares each attribute with those before it."""
RENAMED = "x-"
"""The prefix that `prepared` gives to a tag's name."""

_TOO_SHORT_TO_CHECK = 100_000  # an attribute takes two characters, so such a page is within MOST_ATTRIBUTES
_MOST_REPEATED = 5_000_000  # characters; a page's length times its tags bounds what the parser can repeat
_ATTRIBUTE = re.compile(r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+""", re.ASCII)
_START_TAG = re.compile(rf"<[a-zA-Z][^\s/>]*+((?:{_ATTRIBUTE.pattern})*+)", re.ASCII)
_TAG_NAME = re.compile(r"<(/?[a-zA-Z][a-zA-Z0-9]*+)")
_FORMATTING = frozenset("a b i s u big code em font nobr small strike strong tt".split())
_LONGEST_NAME = 16
_ROOTS, _MOST_ROOTS = ("html", "body"), 4


def within_limits(html: str) -> str:
    """Return the page, cut off at the first tag that exceeds a limit."""
    if html.count("<") > MOST_TAGS:
        html = html[: -len(html.split("<", MOST_TAGS)[-1]) - 1]
    if len(html) > _TOO_SHORT_TO_CHECK:
        total = 0
        for tag in _START_TAG.finditer(html):
            total += (own := len(_ATTRIBUTE.findall(tag[1])))
            if total > MOST_ATTRIBUTES or own > MOST_ATTRIBUTES_OF_A_TAG:
                return html[: tag.start()]
    return html


def prepared(html: str, on_new_lines: Container[str] = ()) -> tuple[str, list[str]]:
    """Return the page ready to parse, and its distinct tag names. Tags in `on_new_lines` get a newline before them.

    The parser repeats unclosed formatting tags in each later block, and a second body's attributes on the first. In a
    large page those tags are renamed, so that they become plain elements.
    """
    pieces = _TAG_NAME.split(html)
    names = pieces[1::2]
    is_large = len(html) * len(names) > _MOST_REPEATED
    starts = dict.fromkeys(names, "")
    roots = set()
    for name in starts:
        tag = name.lstrip("/").lower()
        if is_large and tag in _FORMATTING:
            starts[name] = f"</{RENAMED}{tag}" if name[0] == "/" else f"<{RENAMED}{tag}"
        else:
            starts[name] = f"\n<{name}" if tag in on_new_lines else f"<{name}"
        if is_large and tag in _ROOTS and name[0] != "/":
            roots.add(name)
    pieces[1::2] = map(starts.__getitem__, names)
    if sum(map(names.count, roots)) > _MOST_ROOTS:
        for place in [place for place, name in enumerate(names) if name in roots][_MOST_ROOTS:]:
            pieces[2 * place + 1] = f"<{RENAMED}{names[place]}"
    return "".join(pieces), [name[:_LONGEST_NAME] for name in starts if name[0] != "/"]
