"""Ask a web server for a small document, only ever over verified HTTPS."""

import http.client
import ssl
import urllib.error
import urllib.request
from urllib.parse import urlsplit

from nbmail import __version__
from nbmail.errors import cause_of, worded_cause
from nbmail.imap.failures import Unreachable
from nbmail.imap.tls import verifying_context
from nbmail.wording import tr

_MOST_BYTES = 1 << 20


def ask(address: str, ca_file: str, form: str | None = None, seconds: float = 30) -> tuple[int, bytes]:
    """Get a page, or post a form to it. Return the status and the body, whether or not it is a success."""
    opener = urllib.request.OpenerDirector()  # it has no handler for plain HTTP, so no redirect can lead there
    for handler in (
        urllib.request.ProxyHandler(),
        urllib.request.HTTPSHandler(context=verifying_context(ca_file, with_the_systems=True)),
        urllib.request.HTTPRedirectHandler(),
        urllib.request.HTTPErrorProcessor(),
        urllib.request.HTTPDefaultErrorHandler(),
        urllib.request.UnknownHandler(),
    ):
        opener.add_handler(handler)
    host, headers = address, {"User-Agent": f"nbmail/{__version__}"}
    try:
        host = urlsplit(address).hostname or address
        try:
            response = opener.open(
                urllib.request.Request(address, form.encode() if form else None, headers), None, seconds
            )
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read(_MOST_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Unreachable(tr("Cannot reach {host}: {cause}.", host=host, cause=_cause_of(error))) from None


def https_host(address: object) -> str:
    """Return the host of a well-formed HTTPS address, or "" for anything else."""
    try:
        parts = urlsplit(address if isinstance(address, str) and address.isprintable() else "")
        return parts.hostname or "" if parts.scheme == "https" else ""
    except ValueError:
        return ""


def _cause_of(error: Exception) -> str:
    reason = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(reason, ssl.SSLCertVerificationError):
        return tr("its certificate is not trusted")
    return worded_cause(cause_of(reason)) if isinstance(reason, OSError) else str(reason)
