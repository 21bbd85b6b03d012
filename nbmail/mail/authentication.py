"""Read what the user's own server found when it checked the sender, by SPF, DKIM and DMARC.

Anyone can write such results into a message. So a pass counts only if that server wrote it, and only for the domain
that it names. A failure counts wherever it stands, since no sender gains by claiming one.
"""

import enum
import re
from typing import NamedTuple

from nbmail.mail.border import COMMENT, border_of
from nbmail.mail.headers import Header
from nbmail.mail.sites import have_one_owner, site_of
from nbmail.patterns import regex

_LONGEST_HEADER, _MOST_REPORTS = 8000, 20
_SPF_RESULT = b"received-spf"
TRACE_HEADERS = {b"received", b"authentication-results", _SPF_RESULT}
"""The headers that `read_authentication` needs."""
_COMMENT_OR_QUOTED = regex(rb'"[^"]*+"|' + COMMENT.pattern)
_SERVER = regex(rb"\s*+([\w.-]++)(?:\s++\d++)?\s*+;")
_CHECK = regex(
    rb"(?:^|[;\s])(dmarc|compauth|dkim|spf)=([a-z]++)((?>[^; \t-\r]++|\s(?!(?:dmarc|compauth|dkim|spf)=))*+)"
)
_DOMAIN = rb'<?(?:"[^"]*+"@|"?[^\s";]*@)?([\w.-]++)'
"""Matches a domain, or an address with the domain after its last @."""
_DOMAINS = {
    b"dmarc": regex(rb"\bheader\.from=" + _DOMAIN),
    b"dkim": regex(rb"\bheader\.[di]=" + _DOMAIN),
    b"spf": regex(rb"\bsmtp\.(?:mail(?:from)?|mfrom)=" + _DOMAIN),
}
_SPF_SENDER, _SPF_HOST = (
    regex(rb"(?:domain of |envelope-from=)" + _DOMAIN),
    regex(rb"\bsmtp\.helo=" + _DOMAIN),
)
_DOMAIN_AT_END = regex(rb'@[\w.-]++(?="\Z)')
_ABOUT_FROM = (b"dmarc", b"compauth")
"""These methods check From itself. The second is Microsoft's."""
_WRITE_BELOW_THE_BORDER = {"google.com", "outlook.com", "qq.com", "yandex.net", "yandex.ru"}
"""These put their results where a sender's would stand. They always write them, so the first are their own."""


class Proof(enum.IntEnum):
    """What the receiving server's checks say about the address in From. Below NONE, it may be forged.

    The index stores these numbers.
    """

    FAILED = 0
    OF_ANOTHER_DOMAIN = 1
    """The checks were about some other domain, as they are for a forgery, and for mail that a list passes on."""
    NONE_AND_TO_ITSELF = 2
    """Nothing proves it, and the message is addressed to it, as spam that claims to be from its recipient is."""
    NONE = 3
    NOT_DELIVERED = 4
    """No server has received the message, so it is a draft or the sender's own copy."""
    PROVEN = 5


class Check(NamedTuple):
    method: bytes
    result: bytes
    domain: str
    """The domain that it names, if any."""
    is_in_results: bool = True
    """False for the check in a Received-SPF header."""

    @property
    def has_failed(self) -> bool:
        return self.result in (b"fail", b"softfail")


class Authentication(NamedTuple):
    """What a message's headers report of the checks on its sender."""

    checks: tuple[Check, ...] = ()
    """The receiving server's checks, as far as they can be told from a sender's."""
    failed_methods: frozenset[bytes] = frozenset()
    is_sure: bool = False
    """Whether those checks stand where no sender can have put them."""
    is_from_elsewhere: bool = False
    """Whether nothing ties them to the user's server, as with those that a list's own server has written."""

    @property
    def passes(self) -> list[Check]:
        return [check for check in self.checks if check.result == b"pass"]

    @property
    def named_domains(self) -> list[str]:
        """The domains that SPF and DKIM were asked about, whatever the result. Microsoft writes "none" for none."""
        return [check.domain for check in self.checks if "." in check.domain and check.method not in _ABOUT_FROM]

    def proof_of(self, sender: str) -> Proof:
        domain, passes, named = sender.rpartition("@")[2], self.passes, self.named_domains
        is_aligned = any(
            have_one_owner(one.domain, domain) if one.domain else one.method in _ABOUT_FROM for one in passes
        )
        if is_aligned and self.is_sure and not any(check[:2] == (b"dmarc", b"fail") for check in self.checks):
            return Proof.PROVEN
        if b"dmarc" in self.failed_methods:
            return Proof.FAILED
        if is_aligned:
            return Proof.NONE
        if b"compauth" in self.failed_methods or (self.failed_methods and not passes):
            return Proof.FAILED
        is_elsewhere = any(one.domain for one in passes) or (
            named and not any(have_one_owner(one, domain) for one in named)
        )
        return Proof.OF_ANOTHER_DOMAIN if is_elsewhere or self.failed_methods else Proof.NONE


NO_AUTHENTICATION = Authentication()


def read_authentication(headers: list[Header]) -> Authentication:
    """Collect from the `TRACE_HEADERS` the checks of the user's server, and the failures that they do not overrule."""
    border = border_of(headers)
    found = [at for at, (name, _) in enumerate(headers) if name != b"received"]
    reports = [_read_report(*headers[at], at < border.position) for at in found[:_MOST_REPORTS]]
    writes_below = bool(border.sites & _WRITE_BELOW_THE_BORDER)
    own = _receivers_reports(reports, border.sites) or (_likely_reports(reports)[: 1 if writes_below else None])
    is_sure = writes_below or all(report.is_above_border for report in own)
    checks = [check for report in own for check in report.checks]
    settled = {check.method for check in checks if is_sure}
    elsewhere = [check for report in reports for check in report.checks if check.method not in settled]
    failed = {check.method for check in (*checks, *elsewhere) if check.has_failed}
    if not is_sure:  # a sender's pass must not outweigh another header's failure
        failing = [one for one in reports if any(check.has_failed and check.method != b"dkim" for check in one.checks)]
        checks = [check for report in own if not failing or report in failing for check in report.checks]
    if any(check[:2] == (b"dkim", b"pass") for check in checks):  # of several signatures, one valid one is enough
        failed.discard(b"dkim")
    is_from_elsewhere = not (is_sure or (own[0].writer and own[0].writer in border.sites))
    return Authentication(tuple(checks), frozenset(failed), is_sure, is_from_elsewhere)


class _Report(NamedTuple):
    """One header that reports checks."""

    writer: str | None
    """The site that it names as its writer. It is empty for Microsoft's, and None for a Received-SPF header."""
    checks: list[Check]
    is_above_border: bool


def _receivers_reports(reports: list[_Report], own_sites: set[str]) -> list[_Report]:
    """Pick the reports that the user's server surely wrote. They stand above the border, under that server's name."""
    results = [report for report in reports if report.writer is not None]
    spf = [report for report in reports if report.writer is None and report.is_above_border][:1]
    if not (above := [report for report in results if report.is_above_border]):
        return [] if results else spf
    receiver = next(
        (report.writer for report in above if report.writer and report.writer in own_sites), above[0].writer
    )
    own = [report for report in above if report.writer in (receiver, "localhost")] if receiver else above[:1]
    return own if any(check.method == b"spf" for report in own for check in report.checks) else own + spf


def _likely_reports(reports: list[_Report]) -> list[_Report]:
    """Pick the reports of the topmost writer. Many servers put theirs just below the border, where a sender can too."""
    results = [report for report in reports if report.writer is not None] or reports[:1]
    return [report for report in results if report.writer == results[0].writer] if results[0].writer else results[:1]


def _read_report(name: bytes, value: bytes, is_above_border: bool) -> _Report:
    text = value[:_LONGEST_HEADER].lower()
    if name == _SPF_RESULT:
        return _Report(
            None, [Check(b"spf", b"".join(text.split()[:1]), _domain(_SPF_SENDER, text), False)], is_above_border
        )
    text = _COMMENT_OR_QUOTED.sub(_without_free_text, text)
    checks = [
        Check(method, result, _checked_domain(method, details)) for method, result, details in _CHECK.findall(text)
    ]
    server = found[1].decode() if (found := _SERVER.match(text)) else ""
    return _Report(site_of(server) or server, checks, is_above_border)


def _without_free_text(found: re.Match[bytes]) -> bytes:
    """Reduce a comment to a space, and a quoted address to its domain. The sender may have chosen the rest."""
    if found[0].startswith(b"("):
        return b" "
    return domain[0] if (domain := _DOMAIN_AT_END.search(found[0])) else b""


def _checked_domain(method: bytes, details: bytes) -> str:
    domain = _domain(_DOMAINS[method], details) if method in _DOMAINS else ""
    return domain or (_domain(_SPF_HOST, details) if method == b"spf" else "")  # a bounce has no sender to check


def _domain(pattern: re.Pattern[bytes], text: bytes) -> str:
    return found[1].decode().rstrip(".") if (found := pattern.search(text)) else ""
