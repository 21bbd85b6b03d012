"""What finding a server and signing in talk to: an HTTPS site, an OAuth issuer, a name server and a keyring."""

import base64
import contextlib
import hashlib
import json
import secrets
import socket
import socketserver
import ssl
import threading
import urllib.request
import webbrowser
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

import dns.message
import dns.resolver
import dns.rrset
import keyring.backend
import keyring.errors

from tests.imap_server import PASSWORD


@contextlib.contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Site(socketserver.ThreadingTCPServer):
    """Serves `pages`, which are functions by host and path. Each takes the form, and returns a status and a body."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _PageHandler)
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        self.pages, self.asked, self.host = {}, [], f"127.0.0.1:{self.server_address[1]}"

    def finish_request(self, request, address):
        with contextlib.suppress(OSError), self.context.wrap_socket(request, server_side=True) as wrapped:
            super().finish_request(wrapped, address)


class _PageHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()))
        self.server.asked.append(address := self.headers["Host"] + self.path)
        status, body = self.server.pages.get(address, lambda _: (404, ""))(form)
        self.send_response(status)
        if status == 302:
            self.send_header("Location", body)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class Issuer:
    """Takes each refresh token once, and makes them long. Its access token is the password that Dovecot takes."""

    def __init__(self, site):
        self.url, self.refresh_token, self.forms = f"https://{site.host}", None, []
        self.request, self.refusal, self.polls_left = {}, {}, 1
        endpoints = {
            f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "device_authorization")
        }
        offer = {"device_code": "d", "user_code": "WXYZ-42", "verification_uri": f"{self.url}/device", "interval": 0}
        self.configuration = endpoints | {"scopes_supported": ["imap", "calendar", "offline_access"]}
        site.pages[f"{site.host}/.well-known/openid-configuration"] = lambda _: (200, self.configuration)
        site.pages[f"{site.host}/device_authorization"] = lambda _: (200, offer)
        site.pages[f"{site.host}/token"] = self._token

    def be_the_browser(self, monkeypatch):
        def agree(address):
            self.request = dict(parse_qsl(urlsplit(address).query))
            back, opener = self.request["redirect_uri"], urllib.request.build_opener(urllib.request.ProxyHandler({}))
            try:
                opener.open(f"{back}?code=another&state=wrong")
            except urllib.error.HTTPError as error:
                error.close()
            answer = (self.refusal or {"code": "c"}) | {"state": self.request["state"]}
            opener.open(f"{back}?{urlencode(answer)}").close()
            return True

        monkeypatch.setenv("BROWSER", "any")
        monkeypatch.setattr(webbrowser, "open", agree)

    def _token(self, form):
        self.forms.append(form)
        digest = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest()).rstrip(b"=")
        if "device_code" in form and self.polls_left:
            self.polls_left -= 1
            return 400, {"error": "authorization_pending"}
        has_code = form.get("code") == "c" and digest.decode() == self.request["code_challenge"]
        if not (has_code or form.get("device_code") == "d" or form.get("refresh_token", "") == self.refresh_token):
            return 400, {"error": "invalid_grant", "error_description": "It has been revoked."}
        self.refresh_token = secrets.token_hex(1200)
        return 200, {"access_token": PASSWORD, "token_type": "Bearer", "refresh_token": self.refresh_token}


def use_a_keyring_in_memory(monkeypatch):
    """Replace the system's keyrings by one that, like Windows' own, holds one short entry for each service."""

    class Keyring:
        priority, is_locked = 5, False

        def get_password(self, service, name):
            if self.is_locked:
                raise keyring.errors.KeyringLocked("locked")
            return self.entries.get(service)

        def set_password(self, service, name, password):
            assert len(password) <= 1280
            self.entries[service] = password

        def delete_password(self, service, name):
            del self.entries[service]

    Keyring.entries = {}
    monkeypatch.setattr(keyring.backend, "get_all_keyring", list)
    monkeypatch.setattr(keyring.backend.KeyringBackend, "get_viable_backends", lambda: [Keyring])
    return Keyring


@contextlib.contextmanager
def closed_world(site, records, monkeypatch):
    """Answer every DNS query from `records`, by name and type, and lead every HTTPS address to the site."""

    class NameServer(socketserver.BaseRequestHandler):
        def handle(self):
            query = dns.message.from_wire(self.request[0])
            response, (question,) = dns.message.make_response(query), query.question
            if texts := records.get((str(question.name).rstrip("."), question.rdtype.name)):
                response.answer.append(dns.rrset.from_text(question.name, 60, "IN", question.rdtype, *texts))
            self.request[1].sendto(response.to_wire(), self.client_address)

    def on_loopback(_host, port, *more, look_up=socket.getaddrinfo):
        return look_up("127.0.0.1", site.server_address[1] if port == 443 else port, *more)

    with running(socketserver.UDPServer(("127.0.0.1", 0), NameServer)) as names:
        resolver = dns.resolver.Resolver(configure=False)
        resolver.port, resolver.nameservers = names.server_address[1], ["127.0.0.1"]
        monkeypatch.setattr(dns.resolver, "default_resolver", resolver)
        monkeypatch.setattr(socket, "getaddrinfo", on_loopback)
        monkeypatch.setenv("no_proxy", "*")
        yield
