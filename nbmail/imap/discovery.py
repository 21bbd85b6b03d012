"""Find an address's IMAP server, by asking its own domain and the DNS."""

import logging
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import dns.exception
import dns.resolver

from nbmail.imap import web
from nbmail.imap.account import TLS_PORT
from nbmail.imap.failures import Unreachable
from nbmail.imap.providers import provider_behind, provider_of
from nbmail.mail.sites import site_of
from nbmail.patterns import regex
from nbmail.wording import tr

_log = logging.getLogger(__name__)
_SECONDS = 8
_HOST = regex(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})+")
_THUNDERBIRDS_DATABASE = "https://autoconfig.thunderbird.net/v1.1/"


class FoundServer(NamedTuple):
    host: str
    user: str
    port: int = TLS_PORT
    starttls: bool = False


def find_server(address: str, ca_file: str, check: Callable[[], None], asks_database: bool) -> FoundServer | None:
    """Look for the server as Thunderbird does. Its database is a third party, so only `asks_database` asks that."""
    if provider := provider_of(address):
        return FoundServer(provider.host, address)
    local_part, _, domain = address.rpartition("@")
    try:
        domain = domain.lower().encode("idna").decode()
    except UnicodeError:
        return None
    for found in _lookups(address, domain, ca_file, asks_database) if local_part and _HOST.fullmatch(domain) else ():
        check()
        if found and _HOST.fullmatch(found.host) and 0 < found.port < 1 << 16:
            return found
    return None


def _lookups(address: str, domain: str, ca_file: str, asks_database: bool) -> Iterator[FoundServer | None]:
    """Yield the result of each way to look, the most reliable first. None of them is told the whole address."""

    def configured_at(page: str) -> FoundServer | None:
        try:
            status, body = web.ask(page, ca_file, seconds=_SECONDS)
            return _from_autoconfig(body, address, domain) if status == 200 else None
        except (Unreachable, ElementTree.ParseError, ValueError, LookupError) as error:
            _log.info("No settings at %s: %s", page, error)
            return None

    yield configured_at(f"https://autoconfig.{domain}/mail/config-v1.1.xml")
    yield configured_at(f"https://{domain}/.well-known/autoconfig/mail/config-v1.1.xml")
    records = sorted(_records(domain, "MX"), key=lambda record: record.preference)
    exchanger = _name_of(records[0].exchange) if records else ""
    if provider := provider_behind(exchanger):
        yield FoundServer(provider.host, address)
    for service in ("_imaps", "_imap"):  # RFC 6186
        for record in sorted(_records(f"{service}._tcp.{domain}", "SRV"), key=lambda one: (one.priority, -one.weight)):
            yield FoundServer(_name_of(record.target), address, record.port, starttls=service == "_imap")
    hoster = site_of(exchanger)
    if hoster and hoster != domain:
        yield configured_at(f"https://autoconfig.{hoster}/mail/config-v1.1.xml")
    for name in dict.fromkeys(filter(None, (domain, hoster))) if asks_database else ():
        yield configured_at(_THUNDERBIRDS_DATABASE + name)


def _from_autoconfig(body: bytes, address: str, domain: str) -> FoundServer | None:
    """Read Thunderbird's autoconfig format. A server without encryption is never chosen."""
    gaps = {"%EMAILADDRESS%": address, "%EMAILLOCALPART%": address.rpartition("@")[0], "%EMAILDOMAIN%": domain}
    found = []
    for server in ElementTree.fromstring(body).iterfind("emailProvider/incomingServer[@type='imap']"):
        host, user, port, security = (
            re.sub("|".join(gaps), lambda gap: gaps[gap[0]], server.findtext(name, "").strip())
            for name in ("hostname", "username", "port", "socketType")
        )
        if security in ("SSL", "STARTTLS") and user.isprintable():
            found.append(FoundServer(host.lower(), user or address, int(port), security == "STARTTLS"))
    return min(found, key=lambda server: server.starttls, default=None)


def _records(name: str, kind: str) -> list[Any]:
    try:
        return list(dns.resolver.resolve(f"{name}.", kind, lifetime=_SECONDS))
    except dns.exception.DNSException as error:
        # Some name servers fail on any SRV query, so only the one for MX shows whether the network works.
        if kind == "MX" and not isinstance(error, dns.resolver.NXDOMAIN | dns.resolver.NoAnswer):
            raise Unreachable(tr("Cannot find {host}; check its name and the network.", host=name)) from None
        _log.info("No %s record for %s: %s", kind, name, error)
        return []


def _name_of(name: Any) -> str:
    return str(name).rstrip(".").lower()
