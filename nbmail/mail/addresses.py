"""The name and the address in a From header, however sloppy."""

import functools
import re

from nbmail.mail.text import decode_header

_QUOTED = re.compile(rb'"(?:[^"\\]|\\.)*+"')
_BRACKETED = re.compile(rb"<\s*+(?:mailto:)?([^<>]*+)>?")
_BARE = re.compile(r"""(?<![^\s<>()\[\],;:"'])([^\s<>()\[\],;:"'@][^\s<>()\[\],;:"@]*+)(?:@| at )([\w.-]++)""")


def parse_sender(value: bytes, charset: bytes = b"") -> tuple[str, str]:
    """(display name, bare address in lower case)"""
    return _parse(value[:1000], charset)


@functools.lru_cache(maxsize=1024)  # most mail comes from a few senders
def _parse(value: bytes, charset: bytes) -> tuple[str, str]:
    # An address inside the quoted name is decoration, or a disguise.
    masked = _QUOTED.sub(lambda quoted: b"_" * len(quoted[0]), value)
    bracketed = [found for found in _BRACKETED.finditer(masked) if b"@" in found[1]]
    if bracketed:
        start, end = bracketed[0].span(1)
        name, address = decode_header(value[: bracketed[0].start()], charset), decode_header(value[start:end])
    else:
        text = decode_header(value, charset)
        candidates = list(_BARE.finditer(text))
        if not candidates:
            name = _tidy(text)
            return name, name.lower() if name.isascii() and " " not in name else ""
        bare = next((found for found in candidates if "@" in found[0]), candidates[0])
        name, address = text[: bare.start()] + text[bare.end() :], f"{bare[1]}@{bare[2]}"
        name = name.strip(" <>")
        name = name[1:-1] if name.startswith("(") and name.endswith(")") else name
    return _tidy(name), address.strip().lower()


def _tidy(name: str) -> str:
    return name.strip(" ,;").strip("\"' ").removeprefix("<>").replace('\\"', '"')
