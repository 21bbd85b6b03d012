"""Shorten a style sheet before it is parsed.

Most of a template is for parts that the message does not have, and parsing all of it would take longer than reading
the rest of the message. Only plainly written rules are removed. Anything unusual is left for the parser.
"""

import functools
import re

from nbmail.mail.styles.syntax import PLAIN_BLOCK

# The group matches what must stay: places where "/*" starts no comment, and a comment that separates two tokens.
_COMMENT = re.compile(
    r"""(?=["'u\\/])(?:(?<![^\s{};])/\*.*?(?:\*/|\Z)
      | ("(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | url\((?!\s*+["'])[^)]*+ | \\. | /\*.*?(?:\*/|\Z)))""",
    re.I | re.S | re.X,
)
_PLAIN_RULE = re.compile(rf"(?<![^{{}}])(\s*+@font-face\s*+|[\w\s.#,>+~:-]++)\{{({PLAIN_BLOCK.pattern})\}}")
_NEVER_HIDES = re.compile(
    r"(?<![^;])\s*+(?:font-(?:family|weight)|line-|text-(?:align|dec)|border|mso-|-ms-|(?:max-)?width)[^;]*+;?"
)
_CLASS_OR_ID = re.compile(r"[.#][\w-]++")
_ESCAPE_OF_BRACKET_OR_SPACE = re.compile(r"\\[{})\s]")

_Piece = tuple[str, list[list[str]]]
"""Part of a sheet, with the classes and ids that each of its selectors needs."""


def without_unused_rules(sheet: str, names: set[str], wanted: re.Pattern[str] | None) -> str:
    """Remove rules that set no `wanted` property, or need a class or id that is not among the lower-case `names`."""
    return "".join(text for text, needs in _pieces_of(sheet, wanted) if any(map(names.issuperset, needs)))


@functools.lru_cache(maxsize=64)  # a sender uses the same few sheets in each message
def _pieces_of(sheet: str, wanted: re.Pattern[str] | None) -> list[_Piece]:
    """Split a sheet into its wanted plain rules and the other text, which is always kept."""
    if _ESCAPE_OF_BRACKET_OR_SPACE.search(sheet):
        return [(sheet, [[]])]
    sheet = _COMMENT.sub(lambda found: found[1] or "", sheet)
    pieces: list[_Piece] = []
    position = 0
    for rule in _PLAIN_RULE.finditer(sheet):
        selectors, body = rule[1].lower(), rule[2].lower()
        pieces.append((sheet[position : rule.start()], [[]]))
        if "@" not in selectors and (not wanted or wanted.search(body)):
            text = f"{rule[1]}{{{_NEVER_HIDES.sub('', rule[2].strip()) if wanted else rule[2]}}}"
            pieces.append((text, [_CLASS_OR_ID.findall(selector) for selector in selectors.split(",")]))
        position = rule.end()
    return [*pieces, (sheet[position:], [[]])]
