"""Keep a verified, logged-in connection to an account, and turn its failures into sentences."""

import base64
import contextlib
import imaplib
import logging
import socket
import ssl
import threading
from collections.abc import Callable, Iterator

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import LoginError

from nbmail import __version__
from nbmail.errors import cause_of, worded_cause
from nbmail.imap.account import Account
from nbmail.imap.failures import CutOff, Refused, Unreachable
from nbmail.imap.refusals import failure_of_command, failure_of_login, without_secrets
from nbmail.imap.tls import verifying_context
from nbmail.patterns import regex
from nbmail.wording import tr

_log = logging.getLogger(__name__)
_TIMEOUT = SocketTimeout(connect=20, read=120)
_ATOM = regex(r'[^ (){%*"\\]+')
"""Matches the user names that LOGIN can send, since imaplib does not quote them."""
_NOTABLE_LINE = regex(rb"(?i)\S++ (?:(NO|BAD|BYE) |OK (?=\[ALERT\]))(.*)")
_BASE64 = regex(r"[A-Za-z0-9+/]{8,}+")
_MOST_ALERTS = 5

vars(imaplib)["_MAXLINE"] = 1 << 26  # a folder's UIDs come on one line, and the usual limit holds only 140,000


class Connection:
    """A connection that can be opened again after a cut. `secret` gives the password or the token for each login."""

    client: IMAPClient

    def __init__(self, account: Account, secret: Callable[[], str]) -> None:
        self._account, self._secret = account, secret
        self._cancelled = threading.Event()
        self._is_open = False
        self._last_refusal = self._sent_secret = ""
        self.greeting = ""
        self.alerts: list[str] = []
        """What the server has marked with [ALERT], which a client must show to the user."""

    def open(self) -> None:
        """Connect and log in, in place of any earlier connection."""
        self.close()
        account, context = self._account, verifying_context(self._account.ca_file)
        self.pause(0)
        self._sent_secret = self._secret()
        with self.translating_errors():
            self.client = IMAPClient(
                account.host, account.port, ssl=not account.starttls, ssl_context=context, timeout=_TIMEOUT
            )
            self._is_open = True
            self.pause(0)
            self._prepare(self.client._imap)
            if account.starttls:
                self.client.starttls(context)
            self._log_in()

    def log_out(self) -> None:
        with contextlib.suppress(OSError, imaplib.IMAP4.error):  # the work is done, and some servers just hang up
            self.client.logout()

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            with contextlib.suppress(OSError):  # it may be closed already
                self.client.shutdown()

    def cancel(self) -> None:
        """End any wait for the server, for good. Another thread may call this."""
        self._cancelled.set()
        if self._is_open:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self.client.socket(), socket.SHUT_RDWR)  # bypasses TLS, which is in use

    def pause(self, seconds: float) -> None:
        """Wait, and raise as soon as the connection is cancelled."""
        if self._cancelled.wait(seconds):
            raise Unreachable(tr("The connection to {host} was cut.", host=self._account.host))

    @contextlib.contextmanager
    def translating_errors(self) -> Iterator[None]:
        host, self._last_refusal = self._account.host, ""
        try:
            yield
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.rstrip(".")
            text = tr(
                "The certificate of {host} is not trusted ({cause}), so no password was sent.", host=host, cause=cause
            )
            raise Unreachable(text) from None  # it may be temporary, as behind a hotel's login page
        except imaplib.IMAP4.readonly:  # a kind of abort, though the connection is good
            raise Refused(tr("{host} lets this folder only be read.", host=host)) from None
        except (ssl.SSLEOFError, ConnectionResetError, BrokenPipeError, imaplib.IMAP4.abort):
            raise failure_of_command(host, self._last_refusal, is_connected=False) from None
        except ssl.SSLError:
            port = str(self._account.port)
            raise Unreachable(tr("TLS failed with {host}; check the port, {port}.", host=host, port=port)) from None
        except (socket.gaierror, UnicodeError):
            raise Unreachable(tr("Cannot find {host}; check its name and the network.", host=host)) from None
        except OSError as error:
            text = tr("Cannot reach {host}: {cause}.", host=host, cause=worded_cause(cause_of(error)))
            raise (CutOff if self._is_open else Unreachable)(text) from None
        except imaplib.IMAP4.error as error:
            said = error.args[0] if error.args else ""  # it is bytes for a greeting that turns us away
            words = self._fit_to_show(said.decode(errors="replace") if isinstance(said, bytes) else str(said))
            raise failure_of_command(host, self._last_refusal or words, is_connected=True) from None

    @contextlib.contextmanager
    def optional(self, name: str) -> Iterator[None]:
        """Run a command that nbmail can do without. If the server refuses it, log that and go on."""
        try:
            with self.translating_errors():
                yield
        except Refused as error:
            _log.info("%s: going on without %s: %s", self._account.name, name, error)

    def _prepare(self, imap: imaplib.IMAP4) -> None:
        read_line = imap._get_line
        vars(imap)["_get_line"] = lambda: self._noticing(read_line())  # imaplib drops the words of many answers
        vars(imap)["_encoding"] = "utf-8"  # some servers name folders in UTF-8, and must get the same name back
        imap.debug = 0  # otherwise every line goes to `logging`, including passwords and mail
        self.client.folder_encode = self.client.normalise_times = False
        self.greeting = self._noticing(imap.welcome).decode(errors="replace")

    def _noticing(self, line: bytes) -> bytes:
        """Keep the words of a refusal or an alert, and pass the line on."""
        if found := _NOTABLE_LINE.match(line):
            words = self._fit_to_show(found[2].decode(errors="replace"))
            if found[1]:
                self._last_refusal = words
            if words.upper().startswith("[ALERT]") and words not in self.alerts:
                self.alerts = [*self.alerts, words][-_MOST_ALERTS:]
        return line

    def _fit_to_show(self, words: str) -> str:
        """Make a server's words fit to show. It may repeat the secret, or the base64 that it was sent in."""
        encoded = [
            text
            for text in _BASE64.findall(words)
            if self._sent_secret and self._sent_secret.encode() in _decoded(text)
        ]
        return without_secrets(words, self._sent_secret, *encoded)

    def _log_in(self) -> None:
        client, account, secret = self.client, self._account, self._sent_secret
        given, earlier_alerts = account.user + secret, list(self.alerts)
        try:
            if not account.uses_token:
                is_plain = given.isascii() and given.isprintable() and _ATOM.fullmatch(account.user)
                (client.login if is_plain else client.plain_login)(account.user, secret)
            elif client.has_capability("AUTH=OAUTHBEARER") and not client.has_capability("AUTH=XOAUTH2"):
                self._send_token("OAUTHBEARER", f"n,a={account.user},")
            else:
                self._send_token("XOAUTH2", f"user={account.user}")
        except (LoginError, imaplib.IMAP4.error) as error:
            if isinstance(error, imaplib.IMAP4.abort) or isinstance(error.__context__, imaplib.IMAP4.abort):
                raise imaplib.IMAP4.abort from None
            alerts = [alert for alert in self.alerts if alert not in earlier_alerts]
            raise failure_of_login(account, self._last_refusal, alerts) from None
        with self.optional("ID"):
            if client.has_capability("ID"):  # 163 and 126 open no folder without it
                client.id_({"name": "nbmail", "version": __version__})
        with self.optional("CONDSTORE"):
            if client.has_capability("ENABLE") and client.has_capability("CONDSTORE"):
                client.enable("CONDSTORE")

    def _send_token(self, mechanism: str, identity: str) -> None:
        """Log in with a token. A server that refuses it asks once more, and gives its reason after an empty answer."""
        answers = iter([f"{identity}\x01auth=Bearer {self._sent_secret}\x01\x01"])
        empty = "\x01" if mechanism == "OAUTHBEARER" else ""
        self.client.sasl_login(mechanism, lambda _: next(answers, empty))


def _decoded(text: str) -> bytes:
    return base64.b64decode(text + "A" * (-len(text) % 4))
