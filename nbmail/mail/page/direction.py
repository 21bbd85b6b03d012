"""Tell which way a text runs."""

import re

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_WORD = re.compile(f"[{_RIGHT_TO_LEFT}]+")
_OTHER_WORD = re.compile(rf"[^\W\d_{_RIGHT_TO_LEFT}]+")
_ADDRESS = re.compile(r"https?://\S+")


def runs_right_to_left(text: str) -> bool | None:
    """Judge by most of the words, since a sentence may start with a foreign name. None if there are no words."""
    text = _ADDRESS.sub("", text[:2000])
    leftward = 0 if text.isascii() else len(_RIGHT_TO_LEFT_WORD.findall(text))
    if not leftward:
        return False if _OTHER_WORD.search(text) else None
    return leftward >= len(_OTHER_WORD.findall(text))
