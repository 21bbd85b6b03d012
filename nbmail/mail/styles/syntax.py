"""Parse CSS with tinycss2. It is imported on first use, because that is slow and most mail does not need it."""

import re
from typing import Any

Node = Any
"""A token, declaration or rule of tinycss2, which has no type annotations."""

_PLAIN_STRING = r"""(?:"[\w ,.:/?=&%#+-]*+"|'[\w ,.:/?=&%#+-]*+')"""
_PLAIN_ARGUMENTS = rf"\((?:{_PLAIN_STRING}|[\w ,.:/?=&%#+-]*+)\)"
PLAIN_BLOCK = re.compile(rf"""(?:[^"'(){{}}\[\]\\/]++|/(?!\*)|{_PLAIN_STRING}|{_PLAIN_ARGUMENTS})*+""")
"""Matches declarations in which every ";" ends one: they have no escape or comment, and no odd string or bracket."""

_STRING = r"""(?:"(?:[^"\\\r\n\f]|\\\S)*+"|'(?:[^'\\\r\n\f]|\\\S)*+')"""
_IN_BRACKETS = r"""[^"'(){}\[\]\\*]*+"""
_FLAT_TEXT = rf"""(?>[^"'(){{}}\[\]\\/;]++|/(?!\*)|\\\S|{_STRING}
    |\((?:{_STRING}|{_IN_BRACKETS})\)|\[[^"'(){{}}\[\]\\/]*+{_STRING}?\])"""
"""Matches text that opens no block and ends no rule, and leaves no string, comment or bracket open."""
_FLAT_BLOCK = rf"\{{(?:{_FLAT_TEXT}|;)*+\}}"
_SKIPPED_OR_SHALLOW_RULE = rf"""(?x) \s++ | <!-- | --> | @-?[a-z]{_FLAT_TEXT}*+(?:;|{_FLAT_BLOCK})
    | (?P<head>{_FLAT_TEXT}++) \{{ (?P<body>(?:{_FLAT_TEXT}|;|(?>{_FLAT_BLOCK}))*+) \}}"""
_ODD_SPACE = re.compile(r"[^\S \t\r\n\f]")  # white space to Python, but not to CSS

# tinycss2 raises on a number with thousands of digits, and on an escape that names half a character.
_UNPARSABLE = re.compile(r"\d{100,}|\\0{0,2}[dD][89a-fA-F][0-9a-fA-F]{2}")


def parse_css(source: str | list[Node], is_sheet: bool = False) -> list[Node]:
    """List the rules of a style sheet, or the declarations and nested rules of a block."""
    import tinycss2  # type: ignore[import-untyped]

    parse = tinycss2.parse_stylesheet if is_sheet else tinycss2.parse_blocks_contents
    source = _UNPARSABLE.sub("\ufffd", source) if isinstance(source, str) else source
    return list(parse(source, skip_comments=True, skip_whitespace=True))


def split_sheet(sheet: str) -> tuple[list[tuple[str, str]], str]:
    """Return the head and body of each rule up to the first whose end only the parser can find, and the text left.

    At-rules that hold no other rules, such as @import and @font-face, are left out.
    """
    if _ODD_SPACE.search(sheet):
        return [], sheet
    pattern = re.compile(_SKIPPED_OR_SHALLOW_RULE)  # not on import, since start-up time counts
    rules, position = [], 0
    while piece := pattern.match(sheet, position):
        if piece["head"]:
            rules.append((piece["head"], piece["body"]))
        position = piece.end()
    return rules, sheet[position:]


def tokens_of(text: str) -> list[Node]:
    import tinycss2

    return list(tinycss2.parse_component_value_list(_UNPARSABLE.sub("\ufffd", text)))


def text_of(tokens: list[Node]) -> str:
    """Write tokens as text in lower case, without needless escapes."""
    import tinycss2

    try:
        return str(tinycss2.serialize(tokens)).strip().lower()
    except RecursionError:  # no valid value has hundreds of nested brackets
        return "(too deeply nested)"
