"""IMAP's modified UTF-7 (RFC 3501, section 5.1.3), in which servers and Maildirs name their folders."""

import base64
import re

from nbmail.patterns import regex

_SHIFTED = regex(r"&([A-Za-z0-9+,]*)-")


def from_imap_utf7(name: str) -> str:
    """Decode a name. One that is not in that form is left alone."""

    def unshift(run: re.Match[str]) -> str:
        return base64.b64decode(run[1].replace(",", "/") + "==").decode("utf-16-be") if run[1] else "&"

    try:
        return _SHIFTED.sub(unshift, name)
    except ValueError:
        return name


def to_imap_utf7(name: str) -> str:
    def shift(run: re.Match[str]) -> str:
        return "&" + base64.b64encode(run[0].encode("utf-16-be"), b"+,").decode().rstrip("=") + "-"

    return re.sub(r"[^ -~]+", shift, name.replace("&", "&-"))
