"""Find the site that a host belongs to: the part of its name that somebody has registered."""

import functools
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


@functools.lru_cache(maxsize=4096)
def site_of(host: str) -> str:
    """Return the domain that was bought from a registry, such as example.co.uk, or "" if the host has none.

    Free subdomains, such as those of firebaseapp.com, all belong to their provider's site.
    """
    return _registries().privatesuffix(host) or "" if "." in host else ""


def is_within(host: str, site: str) -> bool:
    return host == site or host.endswith(f".{site}")


def have_one_owner(host: str, other: str) -> bool:
    """Tell whether two hosts are aligned as DMARC means it (RFC 7489). Two free subdomains of one provider are not."""
    if host == other:
        return bool(host)
    if not site_of(host) or site_of(host) != site_of(other):
        return False
    if is_within(host, other) or is_within(other, host):
        return True
    if site_of(host) == "onmicrosoft.com":  # each of Microsoft's customers has one, and the list does not say so
        return False
    return bool(_registries(False).privatesuffix(host) == _registries(False).privatesuffix(other))


@functools.cache
def _registries(only_icann: bool = True) -> "PublicSuffixList":
    from publicsuffixlist import PSLFILE, PublicSuffixList  # the filter's start-up time counts

    with open(PSLFILE, encoding="utf-8") as file:
        text = file.read().partition("// ===END ICANN DOMAINS===")[0] if only_icann else file.read()
    # Skipping the comments, and encoding the few suffixes that are not in ASCII, would take the library far longer.
    return PublicSuffixList(re.findall(r"\n([^/\s]\S*)", text), accept_encoded_idn=False)
