"""Tell whether a text is written from right to left."""

from nbmail.patterns import regex

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_WORD = regex(f"[{_RIGHT_TO_LEFT}]+")
_OTHER_WORD = regex(rf"[^\W\d_{_RIGHT_TO_LEFT}]+")
_ADDRESS = regex(r"https?://\S+")


def runs_right_to_left(text: str) -> bool | None:
    """Tell whether most words run right to left, or return None without words. The first may be a foreign name."""
    text = _ADDRESS.sub("", text[:2000])
    leftward = 0 if text.isascii() else len(_RIGHT_TO_LEFT_WORD.findall(text))
    if not leftward:
        return False if _OTHER_WORD.search(text) else None
    return leftward >= len(_OTHER_WORD.findall(text))
