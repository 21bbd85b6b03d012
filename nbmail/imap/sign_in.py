"""Let the user sign in at an OAuth issuer: in a browser on this computer, or with a code on another device."""

import contextlib
import html
import os
import queue
import secrets
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from oauthlib.oauth2 import DeviceClient, WebApplicationClient

from nbmail.imap import oauth
from nbmail.imap.account import Account
from nbmail.imap.failures import LoginProblem, Unreachable
from nbmail.imap.oauth import Grant, Issuer
from nbmail.imap.providers import OAuthPreset, preset_for
from nbmail.mail.text import one_line
from nbmail.wording import sentences, tr

_PATIENCE = 900
"""How many seconds the user has to sign in."""
_USUAL_SCOPES = ("openid", "email", "imap", "urn:ietf:params:oauth:scope:mail", "offline_access")
"""Of these, an issuer without a preset is asked for those that it offers."""


class Invitation(NamedTuple):
    """Where the user is to sign in."""

    address: str
    code: str = ""
    """What they must type there, in the device flow."""

    @property
    def sentence(self) -> str:
        """What to tell the user, above the address."""
        if self.code:
            return tr("On any device, open this address and enter the code {code}:", code=self.code)
        return tr("Sign in with your browser. If it does not open, open this address on this computer:")


@dataclass
class SignIn:
    """One attempt to sign in. `invite` shows the user where to go, and `check` raises once they have cancelled."""

    account: Account
    client_secret: str
    invite: Callable[[Invitation], object]
    check: Callable[[], None]

    def run(self, on_another_device: bool = False) -> tuple[str, Grant]:
        """Wait for the user to agree, and return an access token with the grant that gives later ones."""
        issuer = oauth.issuer_of(self.account)
        usual = OAuthPreset("", " ".join(scope for scope in _USUAL_SCOPES if scope in issuer.scopes))
        preset = preset_for(self.account.oauth_issuer) or usual
        preset = preset._replace(scope=self.account.oauth_scope or preset.scope)
        has_device_flow = bool(issuer.device_endpoint) and preset.has_device_flow
        if on_another_device and not has_device_flow:
            raise LoginProblem(tr("This issuer cannot sign you in to mail with a code on another device."))
        said = None
        if not (has_device_flow and (on_another_device or not _has_browser())):
            said = self._in_browser(issuer, preset, can_do_without=has_device_flow)
        said = said or self._with_device_code(issuer, preset)
        if not said.get("access_token"):
            raise LoginProblem(
                sentences(tr("The issuer has not signed you in."), oauth.words_of(said, self.client_secret))
            )
        if not said.get("refresh_token"):
            raise LoginProblem(tr("The issuer gives no refresh token; allow the client offline access."))
        account, refresh_token = self.account, str(said["refresh_token"])
        grant = Grant(account.oauth_issuer, issuer.token_endpoint, refresh_token, account.client_id, self.client_secret)
        return str(said["access_token"]), grant

    def _in_browser(self, issuer: Issuer, preset: OAuthPreset, can_do_without: bool) -> dict[str, Any] | None:
        """Run the code flow of RFC 8252. Return None if no browser opens and the caller `can_do_without`."""
        client, state = WebApplicationClient(self.account.client_id), secrets.token_urlsafe()
        verifier = client.create_code_verifier(64)
        answers: queue.SimpleQueue[dict[str, str] | None] = queue.SimpleQueue()

        def open_browser() -> None:
            if not (_has_browser() and webbrowser.open(address)) and can_do_without:
                answers.put(None)

        with _listening(state, answers.put) as port:
            redirect = f"http://{preset.loopback_host}:{port}/"
            challenge, extras = client.create_code_challenge(verifier, "S256"), dict(preset.parameters)
            address = client.prepare_request_uri(
                issuer.authorization_endpoint, redirect, preset.scope, state, challenge, "S256",
                login_hint=self.account.user, **extras,
            )  # fmt: skip
            self.invite(Invitation(address))
            threading.Thread(target=open_browser, daemon=True).start()  # some browsers return only when they close
            self._wait(_PATIENCE, until=lambda: not answers.empty())
        if answers.empty():
            raise _too_late()
        if (answer := answers.get()) is None or "code" not in answer:
            return answer and {"error": answer.get("error_description") or answer["error"]}
        form = client.prepare_request_body(
            answer["code"], redirect, code_verifier=verifier, client_secret=self.client_secret or None
        )
        return oauth.post(issuer.token_endpoint, form, self.account)

    def _with_device_code(self, issuer: Issuer, preset: OAuthPreset) -> dict[str, Any]:
        """Run the device flow of RFC 8628."""
        secret = {"client_secret": self.client_secret} if self.client_secret else {}
        asked = urlencode({"client_id": self.account.client_id, "scope": preset.scope, **secret})
        offer = oauth.post(issuer.device_endpoint, asked, self.account)
        if not {"device_code", "user_code", "verification_uri"} <= offer.keys():
            return offer
        self.invite(Invitation(one_line(str(offer["verification_uri"])), one_line(str(offer["user_code"]))))
        client = DeviceClient(self.account.client_id)
        form = client.prepare_request_body(str(offer["device_code"]), include_client_id=True, **secret)
        interval = given if isinstance(given := offer.get("interval"), int) else 5
        end = time.monotonic() + _PATIENCE
        while time.monotonic() < end:
            self._wait(max(interval, 0.5))
            try:
                said = oauth.post(issuer.token_endpoint, form, self.account)
            except Unreachable:  # the user may be in the middle of signing in, so ask again later
                said = {"error": "slow_down"}
            if said.get("error") == "slow_down":
                interval += 5
            elif said.get("error") != "authorization_pending":
                return said
        raise _too_late()

    def _wait(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end and not until():
            self.check()
            time.sleep(0.05)


def _too_late() -> LoginProblem:
    return LoginProblem(tr("The sign-in was not finished in time."))


def _has_browser() -> bool:
    """Tell whether a browser can show a sign-in page here. Those that run in a terminal cannot."""
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


@contextlib.contextmanager
def _listening(state: str, on_answer: Callable[[dict[str, str]], object]) -> Iterator[int]:
    """Listen on a loopback port for the browser's return. Any page can call it, so only the right state counts."""

    class RedirectHandler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            answer = dict(parse_qsl(urlsplit(self.path).query))
            is_ours = secrets.compare_digest(answer.get("state", "").encode(), state.encode())
            if not (is_ours and answer.keys() & {"code", "error"}):
                self.send_error(400)
                return
            text = tr("You can close this page, and go back to nbmail.")
            page = f"<!doctype html><meta charset=utf-8><title>nbmail</title><p>{html.escape(text)}".encode()
            try:
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Content-Length", str(len(page)))
                self.end_headers()
                self.wfile.write(page)
            finally:
                on_answer(answer)

        def log_message(self, *_: object) -> None:
            """Log nothing, since the address holds the code."""

    with ThreadingTCPServer(("127.0.0.1", 0), RedirectHandler) as server:
        server.daemon_threads = True  # browsers open spare connections, and send nothing on them
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
