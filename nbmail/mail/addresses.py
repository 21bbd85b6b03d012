"""Read the name and the address in a From header, even one that breaks the standard."""

import functools
import re

from nbmail.mail.text import decode_header
from nbmail.patterns import regex

_LONGEST_HEADER = 1000  # a line's limit in RFC 5322; it also bounds the cache
# `email.utils` ends the sender at an unquoted comma or "@" in the name, as in `Lund, Ada <ada@example.org>`, so this
# form is split here. It skips quoted text, where an address is decoration or a disguise.
_NAME_AND_ADDRESS = regex(rb'((?>[^<"]++|"(?>[^"\\]++|\\.)*+"|"|<(?![^<>@]*+@))*+)<\s*+(?:mailto:)?([^<>]*+)')
_QUOTED_OR_COMMENT = regex(rb'("(?>[^"\\]|\\.)*+")|\((?>[^()]|\([^()]*+\))*+\)')
_ROUTE = regex(r"^@[^:]*+:")  # obsolete, in RFC 5322, section 4.4
_COMMENT_OR_SPACE = regex(r'("[^"]*+")|\s*+\((?>[^()]|\([^()]*+\))*+\)\s*+|\s++(?=[@.])|(?<=[@.])\s++')
_SPELLED_OUT = regex(r"(?<=\S) at (?=[\w-]+\.\w)")  # as in Mailman's archives
_SECOND_HOST = regex(r'(@[\w.-]++)"?@[\w.-]++')  # a relay adds its own to an address that it cannot parse
_USER_IN_BRACKETS = regex(r"(?P<name>[^<]*+)< ?(?P<user>[\w.+=/!%$-]++) ?>(?: ?\(.*\))?", re.ASCII)
_USER_AND_COMMENT = regex(r"(?P<user>[\w.+=/!%$-]++) \((?P<name>.*)\)", re.ASCII)
_BESIDE_NAME = regex(r"([^(<@]* )?([^\s(<@\[]++@[\w.-]++)( [^(<@]*)?")  # `email.utils` would join the two


def parse_sender(value: bytes, charset: bytes = b"") -> tuple[str, str]:
    """Return the display name, and the bare address in lower case."""
    return _parse(value[:_LONGEST_HEADER], charset)


@functools.lru_cache(maxsize=4096)  # most mail comes from a few senders
def _parse(value: bytes, charset: bytes) -> tuple[str, str]:
    if b"(" in value and b"@" in _QUOTED_OR_COMMENT.sub(b"", value):  # then an address in a comment is not the sender
        value = _QUOTED_OR_COMMENT.sub(lambda piece: piece[1] or piece[0].translate(None, b"<>"), value)
    if found := _NAME_AND_ADDRESS.match(value):
        return _name_and_address(found, charset)
    text = decode_header(value, charset)
    text = _SECOND_HOST.sub(r"\1", text) if "@" in text else _SPELLED_OUT.sub("@", text, count=1)
    if found := _NAME_AND_ADDRESS.match(text.encode()):  # some mailers encode the address along with the name
        return _name_and_address(found, b"utf-8")
    if "@" not in text:
        return _without_domain(text)
    beside = _BESIDE_NAME.fullmatch(text)
    name, address = (beside[1] or beside[3] or "", beside[2]) if beside else _first_address(text)
    return _trimmed(name), address.strip("\"'").lower()


def _without_domain(text: str) -> tuple[str, str]:
    """Read a sender that has no domain. It is a local user, such as "root", or else only a name."""
    if found := _USER_IN_BRACKETS.fullmatch(text) or _USER_AND_COMMENT.fullmatch(text):
        return _trimmed(found["name"]) or found["user"], found["user"].lower()
    name = _trimmed(text)
    return name, name.lower() if name.isascii() and " " not in name else ""


def _name_and_address(found: re.Match[bytes], charset: bytes) -> tuple[str, str]:
    address = _ROUTE.sub("", decode_header(found[2]).strip().lower())
    if "(" in address or " " in address:
        address = _COMMENT_OR_SPACE.sub(lambda piece: piece[1] or "", address)
    return _trimmed(decode_header(found[1], charset)), address[1:-1] if address[:1] == address[-1:] == '"' else address


def _first_address(text: str) -> tuple[str, str]:
    import email.utils  # slow to import, and most senders do not need it

    # Newer Pythons give up on a sloppy header unless told not to, and the sender must not depend on the version.
    options = {"strict": False} if getattr(email.utils, "supports_strict_parsing", False) else {}
    try:
        pairs = email.utils.getaddresses([text], **options)
    except RecursionError:  # on hundreds of nested comments or groups
        pairs = []
    return next((pair for pair in pairs if "@" in pair[1]), (text, ""))


def _trimmed(name: str) -> str:
    return name.strip(" ,;").strip("\"' ").removeprefix("<>").replace('\\"', '"')
