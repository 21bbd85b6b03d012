"""Read what the receiving server found when it checked the sender, by SPF, DKIM and DMARC."""

import re
from collections.abc import Iterator

from nbmail.mail.headers import Headers

_LONGEST_HEADER = 8000
_COMMENT_OR_QUOTED = re.compile(rb'"[^"]*+"|\((?:[^()]|\([^()]*+\))*+\)')
_SERVER = re.compile(rb"\s*+([\w.-]++)(?:\s++\d++)?\s*+;")
_RESULT = re.compile(rb"(?:^|[;\s])(dmarc|compauth|dkim|spf)=([a-z]+)")
_CHECK = re.compile(rb"(?:^|;)\s*+(?:dmarc|dkim|spf)=([a-z]++)([^;]*+)")
_CHECKED_DOMAIN = re.compile(rb"\b(?:header\.(?:d|i|from)|smtp\.mailfrom)=(?:[^\s@]*+@)?([\w.-]++)")


def failed_authentication(headers: Headers) -> bool:
    """Tell whether the receiving server found that the sender is not who From says.

    The server writes its results above any that the sender has forged. So the first result of each method counts, and
    a pass counts only if the receiving server wrote it.
    """
    results: dict[bytes, bytes] = {}
    for name, text, is_receivers in _reports(headers):
        if name == b"received-spf":
            results.setdefault(b"spf", b"".join(text.split()[:1]))
        else:
            found = [pair for pair in _RESULT.findall(text) if is_receivers or pair[1] != b"pass"]
            # Of several signatures, one valid one is enough.
            results = dict(found) | ({b"dkim": b"pass"} if (b"dkim", b"pass") in found else {}) | results
    for method in (b"dmarc", b"compauth"):
        if results.get(method) in (b"pass", b"fail"):
            return results[method] == b"fail"
    checks = results.get(b"spf"), results.get(b"dkim")
    return b"pass" not in checks and (b"fail" in checks or b"softfail" in checks)


def checked_domains(headers: Headers) -> list[tuple[str, bool]]:
    """List the domains that the receiving server checked, each with whether the message proved to come from it."""
    return [
        (domain.decode().rstrip("."), result == b"pass")
        for _, text, is_receivers in _reports(headers)
        if is_receivers
        for result, details in _CHECK.findall(text)
        for domain in _CHECKED_DOMAIN.findall(details)
    ]


def _reports(headers: Headers) -> Iterator[tuple[bytes, bytes, bool]]:
    """Yield the name and the text of each header that reports a check, and whether the receiver surely wrote it.

    Anyone can write such a header. The receiver is the domain that wrote the topmost Authentication-Results.
    """
    receiver = None
    for name, value in headers:
        if name == b"authentication-results":
            text = _COMMENT_OR_QUOTED.sub(b" ", value[:_LONGEST_HEADER].lower())
            domain = server[1].split(b".")[-2:] if (server := _SERVER.match(text)) else []
            yield name, text, receiver is None or (bool(domain) and domain == receiver)
            receiver = domain if receiver is None else receiver
        elif name == b"received-spf":
            yield name, value[:20].lower(), False
