"""Find the site that a host belongs to: the part of its name that somebody has registered."""

import functools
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


@functools.cache
def _registries() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # the filter's start-up time counts

    # Encoding the few suffixes that are not in ASCII would take most of the time to load the list.
    return PublicSuffixList(only_icann=True, accept_encoded_idn=False)
