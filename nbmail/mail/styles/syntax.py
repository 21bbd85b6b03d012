"""Find where the blocks and declarations of CSS end, as a browser does.

tinycss2 makes an object of each token, which takes longer than reading the rest of a message. So here it
only reads escapes.
"""

import re
import string
import sys
from collections.abc import Iterator

from nbmail.patterns import regex

WHITE_SPACE = " \t\r\n\f"
ESCAPE = r"\\[\da-fA-F]{1,6}\s?|\\."
STRING = r"""(?:"(?>[^"\\\r\n\f]++|\\\r\n|\\.)*+"?|'(?>[^'\\\r\n\f]++|\\\r\n|\\.)*+'?)"""

_ADDRESS = r"""\((?<=(?<![\w-])(?i:url)\()(?!\s*+["'])(?>[^)\\]++|\\.)*+\)?"""
_PLAIN_TEXT = regex(r"""(?>[^"'(){}\[\]\\/]++|/(?!\*)|"[\w ,.-]*+"|'[\w ,.-]*+'|\([\w ,.%:/?=&-]*+\))*+""")
"""Matches text in which nothing needs a closer look: it has only simple strings and brackets."""
_PIECE = regex(
    rf"""({_PLAIN_TEXT.pattern})(?:((?>/\*.*?(?:\*/|\Z))++)|({STRING}|\\.|{_ADDRESS}|.|\Z))""", re.ASCII | re.DOTALL
)
"""Matches plain text, and then comments or a mark: a string, an escape, an address without quotes, or a bracket."""
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_ESCAPED_SEMICOLON = r"\3b "
_ESCAPE = regex(ESCAPE, re.ASCII | re.DOTALL)

# tinycss2 raises on a number with thousands of digits, and on an escape that names half a character.
_UNPARSABLE = regex(r"\d{100,}|\\0{0,2}[dD][89a-fA-F][0-9a-fA-F]{2}")


def split_at_braces(css: str) -> Iterator[tuple[str, str]]:
    """Yield the text before each brace that opens or closes a block, and that brace. The last text has none.

    Comments are left out, and each ";" that does not end a declaration is escaped.
    """
    text, depth = "", 0
    awaited: list[str] = []  # what closes each open bracket
    for piece in _PIECE.finditer(css):
        plain, comments, mark = piece.groups()
        text += plain.replace(";", _ESCAPED_SEMICOLON) if awaited else plain
        if not awaited and (mark == "{" or (mark == "}" and depth)):
            yield text, mark
            text, depth = "", depth + 1 if mark == "{" else depth - 1
        elif comments:
            if _is_in_word(text[-1:]) and _is_in_word(css[piece.end() : piece.end() + 1]):
                text += "/**/"  # "no/**/ne" is not "none"
        elif not mark:
            break
        else:
            text += _ESCAPED_SEMICOLON if mark == r"\;" else mark.replace(";", _ESCAPED_SEMICOLON)
            if mark in _CLOSING:
                awaited.append(_CLOSING[mark])
            elif awaited and mark == awaited[-1]:
                awaited.pop()
    yield text, ""


def split_at_semicolons(css: str) -> list[str]:
    """List the declarations of a block, without the rules that are nested among them."""
    if _PLAIN_TEXT.fullmatch(css):
        return css.split(";")
    declarations, depth = [], 0
    for text, brace in split_at_braces(css):
        if not depth:
            declarations += text.split(";")[: -1 if brace else None]
        depth += 1 if brace == "{" else -1
    return declarations


def _is_in_word(character: str) -> bool:
    return character.isalnum() or character == "-"


def without_needless_escapes(css: str) -> str:
    """Write out each escaped character that would mean the same if it were not escaped."""
    import tinycss2  # type: ignore[import-untyped]

    try:
        return str(tinycss2.serialize(tinycss2.parse_component_value_list(_UNPARSABLE.sub("\ufffd", css))))
    except RecursionError:  # nothing valid has hundreds of nested brackets
        return css


def unescaped(name_or_string: str) -> str:
    """Return the characters that a name, or the inside of a string, stands for."""
    return _ESCAPE.sub(_character_of, name_or_string) if "\\" in name_or_string else name_or_string


def _character_of(escape: re.Match[str]) -> str:
    if escape[0][1] not in string.hexdigits:
        return escape[0][1]
    code = int(escape[0][1:], 16)
    return chr(code) if 0 < code <= sys.maxunicode else "\ufffd"
