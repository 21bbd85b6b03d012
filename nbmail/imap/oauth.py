"""Talk to an OAuth issuer: learn its addresses, and get tokens from it."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from oauthlib.oauth2 import WebApplicationClient

from nbmail.imap import web
from nbmail.imap.account import Account
from nbmail.imap.failures import LoginProblem, SignInNeeded, Unreachable
from nbmail.imap.refusals import quoted
from nbmail.mail.text import one_line
from nbmail.wording import sentences, tr

_TEMPORARY_ERRORS = ("temporarily_unavailable", "server_error")


class Issuer(NamedTuple):
    """What an issuer says of itself in its OpenID configuration."""

    authorization_endpoint: str
    token_endpoint: str
    device_endpoint: str
    """Empty if it has no device flow."""
    scopes: list[str]


class Grant(NamedTuple):
    """All that is needed to get a new access token. The keyring holds it as JSON."""

    token_endpoint: str
    refresh_token: str
    client_id: str
    client_secret: str

    def as_text(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_text(cls, text: str) -> "Grant":
        return cls(*json.loads(text))


def issuer_of(account: Account) -> Issuer:
    address = account.oauth_issuer.rstrip("/")
    if not address.startswith("https://"):
        raise LoginProblem(tr("The address of an OAuth issuer begins with https://."))
    said = _json_from(f"{address}/.well-known/openid-configuration", account)
    names = "authorization_endpoint", "token_endpoint", "device_authorization_endpoint"
    # Anything else could send a token in clear text, or make the system open something that is no web page.
    endpoints = [text if (text := str(said.get(name))).startswith("https://") else "" for name in names]
    if not all(endpoints[:2]):
        raise LoginProblem(tr("{address} does not describe an OAuth issuer that uses HTTPS.", address=address))
    return Issuer(endpoints[0], endpoints[1], endpoints[2], list(said.get("scopes_supported") or ()))


def post(endpoint: str, form: str, account: Account) -> dict[str, Any]:
    """Send a form to an issuer, and return its answer, which may be an error. Raises if it is out of service."""
    said = _json_from(endpoint, account, form)
    if not said or said.get("error") in _TEMPORARY_ERRORS:
        lead = tr("{host} is out of service for now.", host=urlsplit(endpoint).hostname)
        raise Unreachable(sentences(lead, words_of(said)))
    return said


def refreshed(account: Account, grant: Grant) -> tuple[str, Grant]:
    """Get a new access token, and the grant as it now is. Some issuers replace the refresh token each time."""
    form = WebApplicationClient(grant.client_id).prepare_refresh_body(
        refresh_token=grant.refresh_token, client_id=grant.client_id, client_secret=grant.client_secret or None
    )
    said = post(grant.token_endpoint, form, account)
    if not said.get("access_token"):
        lead = tr("The sign-in of {user} has expired or was withdrawn; sign in again.", user=account.user)
        raise SignInNeeded(sentences(lead, words_of(said).replace(grant.refresh_token, "…")))
    return str(said["access_token"]), grant._replace(refresh_token=said.get("refresh_token") or grant.refresh_token)


def words_of(answer: Mapping[str, Any]) -> str:
    """Quote the error in an issuer's answer."""
    return quoted(one_line(str(answer.get("error_description") or answer.get("error") or ""))[:300])


def _json_from(address: str, account: Account, form: str | None = None) -> dict[str, Any]:
    """Return the JSON object at an address, or an empty one if the server is failing or answers with anything else."""
    status, body = web.ask(address, account.ca_file, form)
    try:
        said = json.loads(body)
    except ValueError:
        return {}
    return said if isinstance(said, dict) and status < 500 and status != 429 else {}
