"""Find the links whose text names one site and whose target is another."""

import functools
import itertools
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from publicsuffixlist import PublicSuffixList

from nbmail.mail.page.blocks import Block, paragraphs_in
from nbmail.patterns import regex

_HOST = r"((?:[\w-]{1,63}+\.){1,8}(?:[a-zA-Z]{2,63}+(?=[\u3040-\u30ff\u3400-\u9fff])|[\w-]{2,63}+))"
"""Chinese or Japanese may follow a host's name with no space."""
_ADDRESS_IN_TEXT = regex(rf"(?i)(?:https?://|(?<![\w.@-])(?=www\.)){_HOST}")
_BARE_NAME = regex(rf"\W{{0,3}}{_HOST}(?::\d++)?(?:[/?#]\S*+|\W{{0,3}})")
_FILE_SUFFIXES = frozenset("md py sh rs pl pm so zip mov java cc ml mk tf ps am in ac run app".split())
"""These end the names of files far more often than those of sites."""
_RESERVED_SUFFIXES = ("example", "test", "invalid")
_INVISIBLE = regex("[\u00ad\u034f\u200b-\u200f\u2060\ufeff]")
_CONTROL = regex(r"[\x00-\x1f\x7f]")


class MisleadingLink(NamedTuple):
    """The host that a link names and the one that it leads to. Both are in ASCII, to expose look-alike letters."""

    named: str
    target: str


def misleading_links(blocks: list[Block]) -> list[MisleadingLink]:
    """List the links whose text names one site and whose target is another, each once."""
    found = [
        MisleadingLink(named, target)
        for text, link in _links(blocks)
        if (named := _host_named_in(text)) and (target := _host_of(link)) and _site(named) != _site(target)
    ]
    return list(dict.fromkeys(found))


def _links(blocks: list[Block]) -> Iterator[tuple[str, str]]:
    """Yield the text and the target of each link."""
    for paragraph in paragraphs_in(blocks):
        for link, runs in itertools.groupby(paragraph.runs, lambda run: run.look.link):
            if link:
                yield "".join(run.text for run in runs if not (run.look.is_remark or run.look.is_hidden)), link


def _host_named_in(text: str) -> str:
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text[:500])).strip()
    if found := _ADDRESS_IN_TEXT.search(text):
        return _in_ascii(found[1])
    if not (found := _BARE_NAME.fullmatch(text)):
        return ""
    host = _in_ascii(found[1])
    suffix = host.rpartition(".")[2]
    is_known = suffix in _RESERVED_SUFFIXES or _suffixes().publicsuffix(host, accept_unknown=False)
    return host if is_known and suffix not in _FILE_SUFFIXES else ""


def _host_of(link: str) -> str:
    try:
        parts = urlsplit(link.replace("\\", "/"))  # as browsers read it
        return _in_ascii(unquote(parts.hostname or "")) if parts.scheme in ("http", "https") else ""
    except ValueError:
        return ""


def _in_ascii(host: str) -> str:
    """Write a host's name in visible ASCII. A link can spell any character with percent signs."""
    host = _CONTROL.sub(lambda found: quote(found[0]), host[:253].lower().rstrip("."))
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host.encode("ascii", "backslashreplace").decode()


def _site(host: str) -> str:
    """Return the part of a host's name that its owner has registered."""
    host = host.removeprefix("www.")
    return host if host.replace(".", "").isdigit() else _suffixes().privatesuffix(host) or host


@functools.cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
