"""Talk to an OAuth issuer: learn its addresses, and get tokens from it."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from oauthlib.oauth2 import WebApplicationClient

from nbmail.imap import web
from nbmail.imap.account import Account
from nbmail.imap.failures import LoginProblem, SignInNeeded, Unreachable
from nbmail.imap.refusals import quoted, without_secrets
from nbmail.wording import sentences, tr

_TEMPORARY_ERRORS = ("temporarily_unavailable", "server_error")
_CLIENT_ERRORS = ("invalid_client", "unauthorized_client")


class Issuer(NamedTuple):
    """What an issuer says of itself in its OpenID configuration."""

    authorization_endpoint: str
    token_endpoint: str
    device_endpoint: str
    """Empty if it has no device flow."""
    scopes: list[str]


class Grant(NamedTuple):
    """All that is needed to get a new access token. The keyring holds it as JSON."""

    issuer: str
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
    if not web.https_host(address):
        raise LoginProblem(tr("The address of an OAuth issuer begins with https://."))
    said = _json_from(f"{address}/.well-known/openid-configuration", account)
    names = "authorization_endpoint", "token_endpoint", "device_authorization_endpoint"
    # Anything else could send a token in clear text, or make the system open something that is no web page.
    endpoints = [said[name] if web.https_host(said.get(name)) else "" for name in names]
    if not all(endpoints[:2]):
        raise LoginProblem(tr("{address} does not describe an OAuth issuer that uses HTTPS.", address=address))
    scopes = said.get("scopes_supported")
    return Issuer(endpoints[0], endpoints[1], endpoints[2], scopes if isinstance(scopes, list) else [])


def post(endpoint: str, form: str, account: Account) -> dict[str, Any]:
    """Send a form to an issuer, and return its answer, which may be an error. Raises if it is out of service."""
    said = _json_from(endpoint, account, form)
    if said.get("error") in _TEMPORARY_ERRORS or not said.keys() & {"error", "access_token", "device_code"}:
        raise _out_of_service(endpoint)
    return said


def refreshed(account: Account, grant: Grant) -> tuple[str, Grant]:
    """Get a new access token, and the grant as it now is. Some issuers replace the refresh token each time."""
    form = WebApplicationClient(grant.client_id).prepare_refresh_body(
        refresh_token=grant.refresh_token, client_id=grant.client_id, client_secret=grant.client_secret or None
    )
    said = post(grant.token_endpoint, form, account)
    if not said.get("access_token"):
        if said.get("error") in _CLIENT_ERRORS:
            lead = tr("The issuer does not accept the client id or its secret; sign in again with the right ones.")
        else:
            lead = tr("The sign-in of {user} has expired or was withdrawn; sign in again.", user=account.user)
        raise SignInNeeded(sentences(lead, words_of(said, grant.refresh_token, grant.client_secret)))
    return str(said["access_token"]), grant._replace(
        refresh_token=str(said.get("refresh_token") or grant.refresh_token)
    )


def words_of(answer: Mapping[str, Any], *secrets: str) -> str:
    """Quote the error in an issuer's answer."""
    return quoted(without_secrets(str(answer.get("error_description") or answer.get("error") or ""), *secrets))


def _json_from(address: str, account: Account, form: str | None = None) -> dict[str, Any]:
    """Return the JSON object at an address, or an empty one if anything else is there."""
    status, body = web.ask(address, account.ca_file, form)
    if status >= 500 or status == 429:
        raise _out_of_service(address)
    try:
        said = json.loads(body)
    except ValueError:
        return {}
    return said if isinstance(said, dict) else {}


def _out_of_service(address: str) -> Unreachable:
    return Unreachable(tr("{host} is out of service for now.", host=web.https_host(address)))
